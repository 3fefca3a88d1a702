//! The flags of `run` that override the keys of its config file.

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Map, Value};

/// Gives each option of a job a hidden opposite, such as `--no-shuffle`, which restores its default.
/// Of the two, the later one counts.
pub(super) fn with_opposites(command: Command) -> Command {
    let opposites = command.get_arguments().filter_map(|option| {
        let long = option.get_long().filter(|&long| long != "output" && long != "json")?;
        let opposite = Arg::new(opposite_of(long))
            .long(opposite_of(long))
            .action(ArgAction::SetTrue)
            .overrides_with(option.get_id())
            .hide(true);
        Some(opposite)
    });
    let opposites: Vec<Arg> = opposites.collect();
    command.args(opposites)
}

/// `shuffle` becomes `no-shuffle`, and `no-hands` becomes `hands`.
fn opposite_of(key: &str) -> String {
    key.strip_prefix("no-").map_or_else(|| format!("no-{key}"), String::from)
}

/// Those of `keys` whose flag the user really gave, or whose opposite the user gave.
pub(super) fn given_keys(mut keys: Map<String, Value>, matches: &ArgMatches) -> Map<String, Value> {
    let is_given = |id: &str| {
        matches.try_contains_id(id).is_ok()
            && matches.value_source(id) == Some(ValueSource::CommandLine)
    };
    keys.retain(|key, _| is_given(&key.replace('-', "_")) || is_given(&opposite_of(key)));
    keys
}
