//! The flags of `run` that override the keys of its config file.

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command};
use kifuset_core::Result;
use serde_json::{Map, Value};

use crate::config::Config;

/// Gives each option of a job a hidden opposite, such as `--no-shuffle`, which restores its default.
/// Of the two, the later one counts.
pub(super) fn with_opposites(command: Command) -> Command {
    let options = Config::augment_args(Command::new("job"));
    let opposites = options.get_arguments().filter_map(|option| {
        let long = option.get_long().filter(|&long| long != "output")?;
        let opposite = Arg::new(opposite_of(long))
            .long(opposite_of(long))
            .action(ArgAction::SetTrue)
            .overrides_with(option.get_id())
            .hide(true);
        Some(opposite)
    });
    command.args(opposites)
}

/// `shuffle` becomes `no-shuffle`, and `no-hands` becomes `hands`.
fn opposite_of(key: &str) -> String {
    key.strip_prefix("no-").map_or_else(|| format!("no-{key}"), String::from)
}

/// The keys of those flags that the user really gave, or whose opposite the user gave.
pub(super) fn given_keys(flags: &Config, matches: &ArgMatches) -> Result<Map<String, Value>> {
    let is_given = |id: &str| {
        matches.try_contains_id(id).is_ok()
            && matches.value_source(id) == Some(ValueSource::CommandLine)
    };
    let mut keys = flags.keys()?;
    keys.retain(|key, _| is_given(&key.replace('-', "_")) || is_given(&opposite_of(key)));
    Ok(keys)
}
