//! The filters of `replay`, as flags of the commands that read records.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::config::{Config, GAME_FILTERS, filter_flags};

/// A config in which only filters are set. Those on positions are hidden flags, so that the command
/// can say why it refuses them.
pub(super) struct FilterArgs(pub Box<Config>);

impl Args for FilterArgs {
    fn augment_args(mut command: Command) -> Command {
        for flag in filter_flags() {
            if command.get_arguments().all(|own| own.get_id() != flag.get_id()) {
                command =
                    command.arg(flag.clone().hide(flag.get_help_heading() != Some(GAME_FILTERS)));
            }
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for FilterArgs {
    /// A `Config` can only be made from matches that have all its flags. So the filters that were
    /// given are parsed again, as the flags of a job.
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut words = Vec::new();
        for flag in filter_flags() {
            let id = flag.get_id().as_str();
            if matches.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            let name = format!("--{}", flag.get_long().unwrap_or(id));
            if flag.get_action().takes_values() {
                let values = matches.get_raw(id).into_iter().flatten();
                words.extend(values.map(|value| format!("{name}={}", value.display())));
            } else {
                words.push(name);
            }
        }
        if words.is_empty() {
            return Ok(Self(Box::default()));
        }
        let job = Config::augment_args(Command::new("job").no_binary_name(true));
        Config::from_arg_matches(&job.try_get_matches_from(words)?).map(Box::new).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
