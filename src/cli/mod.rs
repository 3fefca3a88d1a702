//! The command line: arguments, progress and printing. The only module that prints.

mod args;
mod console;
mod print;
mod search;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use clap::Parser;

use self::args::{Cli, Command, Job, ReadArgs, ShowArgs};
use self::console::{Console, Faults};
use crate::config::Config;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::input::Inputs;
use crate::ops::{self, Augmentation, Conversion, Reading};
use crate::pipeline::{Source, Workers};

const DONE: u8 = 0;
const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;

/// Runs the command line, program name first, and returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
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
    match run(cli.command) {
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

fn run(command: Command) -> Result<u8> {
    match command {
        Command::Sample(Job { config, json }) => build(&config, Source::Sample, json),
        Command::Replay(Job { config, json }) => build(&config, Source::Replay, json),
        Command::Run { file, job } => {
            let config = Config::from_file(file)?.overridden_by(&job.config)?;
            build(&config, ops::source_of(&config), job.json)
        }
        Command::Check { read, json } => {
            let faults = if json { Faults::ResultAsJson } else { Faults::Result };
            let summary = ops::check(
                &reading(&read, None)?,
                read.strict,
                &mut Console::new(read.quiet, faults),
            )?;
            if !read.quiet {
                console::say(&print::records_summary(&summary));
            }
            Ok(if summary.rejected.is_empty() { DONE } else { FAILED })
        }
        Command::Convert { read, to, output, split, all_results, force } => {
            let path = output.as_deref().filter(|path| !crate::input::is_stdin(path));
            let conversion =
                Conversion { target: to, path, all_results, strict: read.strict, force };
            let mut console = Console::new(read.quiet || path.is_none(), Faults::Skipped);
            let mut reading = reading(&read, path)?;
            reading.inputs.split = split;
            let stdout = &mut io::BufWriter::with_capacity(64 << 10, io::stdout().lock());
            let (summary, left_out) = ops::convert(&reading, &conversion, stdout, &mut console)?;
            drop(console);
            if left_out > 0 {
                console::say(&format!(
                    "skipped {}: the format needs a result and both kings",
                    print::counted(left_out, "position")
                ));
            }
            if !read.quiet && (path.is_some() || !summary.rejected.is_empty()) {
                console::say(&print::records_summary(&summary));
            }
            Ok(DONE)
        }
        Command::Augment { read, output, symmetry, force } => {
            let job = Augmentation { folder: &output, symmetry, strict: read.strict, force };
            let (summary, files) = ops::augment(
                &reading(&read, Some(&output))?,
                &job,
                &mut Console::new(read.quiet, Faults::Logged),
            )?;
            if !read.quiet || !summary.rejected.is_empty() {
                console::say(&print::copies_summary(&summary, files, &output));
            }
            Ok(DONE)
        }
        Command::Search(arguments) => {
            search::search(&reading(&arguments.read, None)?, &arguments).map(|()| DONE)
        }
        Command::Show(arguments) => show(&arguments),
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

fn build(config: &Config, source: Source, json: bool) -> Result<u8> {
    let summary = ops::build(config, source, &mut Console::new(config.quiet, Faults::Logged))?;
    let folder = config.output.as_deref().unwrap_or(Path::new("."));
    if !config.quiet {
        console::say(&print::dataset_summary(&summary, folder));
    } else if !summary.rejected.is_empty() {
        console::say(&format!("warning: {}", print::rejects_line(&summary, Some(folder))));
    }
    if json { result(&print::json(&summary)) } else { Ok(DONE) }
}

fn reading(arguments: &ReadArgs, output: Option<&Path>) -> Result<Reading> {
    let inputs = Inputs::new(&arguments.inputs, arguments.from, output)?;
    Ok(Reading { inputs, game: arguments.game, workers: Workers::new(arguments.threads)? })
}

fn show(arguments: &ShowArgs) -> Result<u8> {
    let ShowArgs { what, game, symmetry, row, index, json } = arguments;
    let what = what.join(" ");
    if row.is_some() || Path::new(&what).is_dir() {
        if symmetry.is_some() {
            return Err(Error::usage(
                "--symmetry is for an SFEN; a dataset's turned copies are rows of their own",
            ));
        }
        let shown = ops::show_row(Path::new(&what), row.unwrap_or(0))?;
        return result(&if *json { print::json(&shown) } else { print::row(&shown, *index) });
    }
    let shown = ops::show_sfen(&what, *game, *symmetry)?;
    result(&if *json { print::json(&shown) } else { print::position(&shown, *index)? })
}

fn result(text: &str) -> Result<u8> {
    io::stdout().write_all(text.as_bytes()).cannot("write to", Path::new("standard output"))?;
    Ok(DONE)
}
