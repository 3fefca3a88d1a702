//! The command line: arguments, progress and printing. The only module that prints.

mod args;
mod console;
mod count;
mod inspect;
mod job;
mod print;
mod read;
mod search;
mod show;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command, Job};
use self::job::{Host, build};
use crate::config::Config;
use crate::error::{ErrorKind, IoContext, Result};
use crate::ops;
use crate::pipeline::{Cluster, Source, Workers};

const DONE: u8 = 0;
const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;

/// Runs the command line, program name first, and returns the exit status.
/// Without a `cluster`, a job for one is handed to the Python package.
pub fn main(arguments: Vec<OsString>, cluster: Option<&mut dyn Cluster>) -> u8 {
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => {
            _ = error.print();
            if !error.use_stderr() {
                return DONE;
            }
            explain_quarter_turn(&error.to_string());
            return BAD_USAGE;
        }
    };
    match run(cli.command, Host { arguments: &arguments, cluster }) {
        Ok(status) => status,
        // The reader of a pipe, such as `head`, has all that it wants.
        Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe) => DONE,
        Err(error) => {
            console::say(&format!("error: {error}"));
            if error.kind() != ErrorKind::Usage {
                return FAILED;
            }
            explain_quarter_turn(&error.to_string());
            BAD_USAGE
        }
    }
}

fn explain_quarter_turn(complaint: &str) {
    let mut quoted = complaint.split(['\'', '`']).skip(1).step_by(2);
    if quoted.any(|word| matches!(word, "rot90" | "rot270" | "90" | "270" | "quarter")) {
        console::say(
            "note: a quarter turn of a shogi board is not shogi: pieces, zones and the two-pawn rule \
             all know which way is forward. `rotate` is the half turn, with the colours swapped.",
        );
    }
}

fn run(command: Command, host: Host) -> Result<u8> {
    match command {
        Command::Sample(Job { config, json }) => build(&config, Source::Sample, json, host),
        Command::Replay(Job { config, json }) => build(&config, Source::Replay, json, host),
        Command::Run { file, job } => {
            let config = Config::from_file(file)?.overridden_by(&job.config)?;
            build(&config, ops::source_of(&config), job.json, host)
        }
        Command::Check(arguments) => read::check(arguments),
        Command::Convert(arguments) => read::convert(arguments),
        Command::Augment(arguments) => read::augment(arguments),
        Command::Search(arguments) => {
            search::search(&read::reading(&arguments.read, None)?, &arguments).map(|()| DONE)
        }
        Command::Show(arguments) => show::show(&arguments),
        Command::Verify(arguments) => inspect::verify(arguments),
        Command::Report(arguments) => inspect::report(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kifuset", &mut script);
            result(&String::from_utf8_lossy(&script))
        }
        Command::Count(arguments) => count::count(&arguments),
        Command::Perft { game, depth, sfen, threads, json } => {
            let nodes = ops::perft(game, sfen.as_deref(), depth, &Workers::new(threads)?)?;
            result(&if json {
                print::json(&serde_json::json!({ "depth": depth, "nodes": nodes }))
            } else {
                format!("{nodes}\n")
            })
        }
    }
}

fn result(text: &str) -> Result<u8> {
    io::stdout().write_all(text.as_bytes()).cannot_print()?;
    Ok(DONE)
}
