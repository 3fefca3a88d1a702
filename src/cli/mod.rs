//! The command line: arguments, progress and printing. It is the only module that prints.

mod args;
mod console;
mod count;
mod filters;
mod host;
mod inspect;
mod job;
mod layers;
mod overrides;
mod print;
mod read;
mod run_records;
mod search;
mod show;
mod status;

use std::ffi::OsString;
use std::io;

use clap::error::{ContextKind, ContextValue};
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use kifuset_core::{ErrorKind, QUARTER_TURN_NOTE, Result};

use self::args::{Cli, Command, JobArgs};
use self::host::Host;
pub use self::host::PythonHost;
use self::job::run_job;
use self::overrides::{given_keys, with_opposites};
use self::status::{BAD_USAGE, DONE, FAILED};
use crate::build::JobKind;
use crate::commands;
use crate::config::{Config, is_quarter_turn};
use crate::exec::ThreadPool;

/// Runs the command line, program name first, and returns the exit status.
/// Without `python`, a job with a cluster or a model is handed to the Python package.
pub fn main(arguments: Vec<OsString>, python: Option<PythonHost>) -> u8 {
    if arguments.get(1).is_some_and(|command| command == "run") {
        match run_records::config_of(command_line(), &arguments) {
            Ok(Some(config)) => {
                return match run_records::command_line(&config)
                    .try_get_matches_from(&arguments[1..])
                {
                    Ok(matches) => exit_status(run_records::run(&config, &matches)),
                    Err(error) => print_clap_error(&error),
                };
            }
            Ok(None) => {}
            Err(error) => return exit_status(Err(error)),
        }
    }
    let matches = match command_line().try_get_matches_from(&arguments) {
        Ok(matches) => matches,
        Err(error) => return print_clap_error(&error),
    };
    let cli = match Cli::from_arg_matches(&matches) {
        Ok(cli) => cli,
        Err(error) => return print_clap_error(&error),
    };
    exit_status(run(cli.command, &matches, Host { arguments: &arguments, python }))
}

/// Prints the error, if there is one.
fn exit_status(result: Result<u8>) -> u8 {
    match result {
        Ok(status) => status,
        // The reader of a pipe, such as `head`, has all that it wants.
        Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe) => DONE,
        Err(error) => {
            console::say(&format!("error: {error}"));
            if error.kind() == ErrorKind::Usage { BAD_USAGE } else { FAILED }
        }
    }
}

fn command_line() -> clap::Command {
    Cli::command().mut_subcommands(|command| match command.get_name() {
        "sample" | "replay" | "run" => with_opposites(command),
        _ => command,
    })
}

/// Clap also reports `--help` and `--version` as errors.
fn print_clap_error(error: &clap::Error) -> u8 {
    _ = error.print();
    if let Some(ContextValue::String(value)) = error.get(ContextKind::InvalidValue)
        && is_quarter_turn(value)
    {
        console::say(QUARTER_TURN_NOTE);
    }
    if error.use_stderr() { BAD_USAGE } else { DONE }
}

fn run(command: Command, matches: &ArgMatches, host: Host) -> Result<u8> {
    match command {
        Command::Sample(JobArgs { config, json }) => run_job(&config, JobKind::Sample, json, host),
        Command::Replay(JobArgs { config, json }) => run_job(&config, JobKind::Replay, json, host),
        Command::Run { file, job } => {
            let flags = matches.subcommand().map_or(matches, |(_, flags)| flags);
            let config =
                Config::from_file(file)?.with_keys(given_keys(job.config.keys()?, flags))?;
            run_job(&config, JobKind::of(&config), job.json, host)
        }
        Command::Label(arguments) => layers::label(arguments, host),
        Command::Layers(arguments) => layers::layers(arguments),
        Command::Check(arguments) => read::check(arguments),
        Command::Convert(arguments) => read::convert(arguments.into_config()),
        Command::Augment(arguments) => read::augment(arguments.into_config()),
        Command::Search(arguments) => search::search(arguments),
        Command::Show(arguments) => show::show(&arguments),
        Command::Info(arguments) => inspect::info(arguments),
        Command::Verify(arguments) => inspect::verify(arguments),
        Command::Report(arguments) => inspect::report(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kifuset", &mut script);
            print::result(&String::from_utf8_lossy(&script))
        }
        Command::Count(arguments) => count::count(&arguments),
        Command::Perft { game, depth, sfen, threads, json } => {
            let nodes = commands::perft(game, sfen.as_deref(), depth, &ThreadPool::new(threads)?)?;
            print::result(&if json {
                print::json(&serde_json::json!({ "depth": depth, "nodes": nodes }))
            } else {
                format!("{nodes}\n")
            })
        }
    }
}
