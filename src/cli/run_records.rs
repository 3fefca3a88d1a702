//! `run` with a config file that names `convert` or `augment`. It then takes that command's flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use kifuset_core::{Error, Result};

use super::overrides::{given_keys, with_opposites};
use super::read::{self, AugmentArgs, ConvertArgs};
use crate::config::{RecordCommand, RecordConfig};

/// The config of `kifuset run FILE ...`, if that file names a command.
pub(super) fn config_of(
    command_line: Command,
    arguments: &[OsString],
) -> Result<Option<RecordConfig>> {
    // The flags after the file may be unknown to `run` itself.
    let matches = command_line.ignore_errors(true).try_get_matches_from(arguments).ok();
    let file = matches
        .as_ref()
        .and_then(|matches| matches.subcommand_matches("run")?.get_one::<PathBuf>("file"));
    file.map_or(Ok(None), |file| RecordConfig::from_file(file))
}

/// The flags of the config's command. The config's file is parsed as the first input.
pub(super) fn command_line(config: &RecordConfig) -> Command {
    let command = Command::new("run").bin_name("kifuset run");
    with_opposites(match config.command {
        RecordCommand::Augment => AugmentArgs::augment_args(command),
        _ => ConvertArgs::augment_args(command),
    })
}

pub(super) fn run(config: &RecordConfig, matches: &ArgMatches) -> Result<u8> {
    let flags = match config.command {
        RecordCommand::Augment => {
            AugmentArgs::from_arg_matches(matches).map(AugmentArgs::into_config)
        }
        _ => ConvertArgs::from_arg_matches(matches).map(ConvertArgs::into_config),
    };
    let mut flags = flags.map_err(Error::usage)?;
    let inputs = flags.shared.inputs.split_off(1);
    let mut given = given_keys(flags.keys()?, matches);
    given.remove("inputs");
    let mut config = config.with_keys(given)?;
    if !inputs.is_empty() {
        config.shared.inputs = inputs;
    }
    match config.command {
        RecordCommand::Augment => read::augment(config),
        _ => read::convert(config),
    }
}
