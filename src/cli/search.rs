//! `search` on the command line: one query, or a prompt for many.

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::console::{Console, Faults, say};
use super::print::{self, counted, inert};
use super::read::ReadArgs;
use super::show::Place;
use crate::error::{Error, IoContext, Result};
use crate::format::{Format, Query};
use crate::ops::{Collection, Hit, MoveTally, Reading, search_once};

/// The largest Go board has under 3,000 bytes.
const MAX_QUERY_BYTES: u64 = 16 << 10;

#[derive(Args)]
pub(super) struct SearchArgs {
    #[command(flatten)]
    pub read: ReadArgs,
    /// The position, as an SFEN or a Go board (default: ask for one after another, until q)
    #[arg(long, visible_alias = "position")]
    pub sfen: Option<String>,
    /// Take the position from this record, at --move
    #[arg(long, value_name = "FILE", conflicts_with = "sfen")]
    pub record: Option<PathBuf>,
    #[command(flatten)]
    pub place: Place,
    /// Find its mirror images too; Go is always sought under all eight symmetries
    #[arg(long)]
    pub mirror: bool,
    /// Only where the same side is to move
    #[arg(long)]
    pub same_turn: bool,
    /// Print each hit as a line of JSON
    #[arg(long)]
    pub json: bool,
}

pub(super) fn search(reading: &Reading, arguments: &SearchArgs) -> Result<()> {
    let SearchArgs { read, sfen, record, place, mirror, same_turn, json } = arguments;
    let parse = |text: &str| Query::parse(text, read.game, *mirror, *same_turn);
    if record.is_none() && place.is_given() {
        return Err(Error::usage("--move and --game-index need --record"));
    }
    let recorded = record.as_ref().map(|file| place.position_in(file, read.game)).transpose()?;
    if let Some(sfen) = sfen.as_ref().or(recorded.as_ref()) {
        let (query, mut answer) = (parse(sfen).map_err(Error::data)?, Answer::new(*json));
        let summary = search_once(
            reading,
            &query,
            read.strict,
            &mut Console::new(true, Faults::Skipped),
            |hit| answer.add(hit),
        )?;
        if !read.quiet {
            say(&print::records_summary(&summary));
        }
        return answer.finish();
    }
    if reading.inputs.has_stdin() {
        return Err(Error::usage(
            "standard input cannot bring both the games and the queries; use --sfen",
        ));
    }
    let (collection, summary) =
        Collection::load(reading, read.strict, &mut Console::new(read.quiet, Faults::Skipped))?;
    if !read.quiet {
        say(&format!(
            "{}\nEnter an SFEN, a Go board, or a record's file and a move number; q quits.",
            print::records_summary(&summary)
        ));
    }
    while let Some(line) = ask()? {
        match line.trim_start_matches('\u{feff}').trim() {
            "" => {}
            "q" | "Q" | "quit" | "exit" => break,
            text => match position_named(text, read).and_then(|text| parse(&text)) {
                Ok(query) => {
                    let mut answer = Answer::new(*json);
                    collection.find(&query).try_for_each(|hit| answer.add(&hit))?;
                    answer.finish()?;
                }
                Err(why) => say(&format!("error: {why}")),
            },
        }
    }
    Ok(())
}

/// A line of the prompt is `FILE`, `FILE MOVE`, or the position itself.
fn position_named(line: &str, read: &ReadArgs) -> Result<String, String> {
    let numbered = line
        .rsplit_once(char::is_whitespace)
        .and_then(|(file, ply)| Some((file.trim_end(), Some(ply.parse().ok()?))));
    let mut readings = [(line, None)].into_iter().chain(numbered);
    match readings.find(|(file, _)| Path::new(file).is_file()) {
        Some((file, ply)) => Place { ply, game_index: None }
            .position_in(Path::new(file), read.game)
            .map_err(|why| why.to_string()),
        None => match Format::from_name(numbered.map_or(line, |(file, _)| file)) {
            Some(_) => Err(format!("{line}: there is no such file")),
            None => Ok(line.into()),
        },
    }
}

/// `None` at the end of standard input.
fn ask() -> Result<Option<String>> {
    _ = write!(io::stderr(), "sfen> ");
    let (mut stdin, mut line, name) = (io::stdin().lock(), Vec::new(), Path::new("standard input"));
    if (&mut stdin).take(MAX_QUERY_BYTES).read_until(b'\n', &mut line).cannot("read", name)? as u64
        == MAX_QUERY_BYTES
    {
        stdin.skip_until(b'\n').cannot("read", name)?;
    }
    Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
}

/// The hits of one query, then their tally.
struct Answer {
    out: BufWriter<io::Stdout>,
    /// `None` for JSON, which has no tally.
    tally: Option<MoveTally>,
    hits: u64,
}

impl Answer {
    fn new(json: bool) -> Self {
        Self { out: BufWriter::new(io::stdout()), tally: (!json).then(MoveTally::default), hits: 0 }
    }

    fn add(&mut self, hit: &Hit) -> Result<()> {
        self.hits += 1;
        let Some(tally) = &mut self.tally else { return self.write(&print::json(hit)) };
        tally.add(hit);
        let game = if hit.game > 0 { format!(" game {}", hit.game) } else { String::new() };
        let mark = if hit.symmetry == "identity" {
            String::new()
        } else {
            format!("  [{}]", hit.symmetry)
        };
        let (player, mv) =
            (inert(hit.player.unwrap_or(hit.color)), hit.r#move.as_deref().unwrap_or("(end)"));
        self.write(&format!(
            "{}{game}  move {}  {player}  {mv}{mark}\n",
            inert(hit.file),
            hit.ply + 1
        ))
    }

    fn finish(mut self) -> Result<()> {
        if let Some(rows) = self.tally.take().map(MoveTally::rows) {
            let mut text = format!("{}\n", counted(self.hits, "hit"));
            if !rows.is_empty() {
                text += "move    side    played    won  drawn   lost  unknown  score\n";
            }
            for (side, mv, [won, drawn, lost, unknown]) in rows {
                let (known, mv) = (won + drawn + lost, mv.as_deref().unwrap_or("(end)"));
                let score = (100 * won + 50 * drawn + known / 2)
                    .checked_div(known)
                    .map_or("-".into(), |share| format!("{share}%"));
                text += &format!(
                    "{mv:8}{:6}{:8}{won:7}{drawn:7}{lost:7}{unknown:9}{score:>7}\n",
                    side.key(),
                    known + unknown
                );
            }
            self.write(&text)?;
        }
        self.out.flush().cannot_print()
    }

    fn write(&mut self, text: &str) -> Result<()> {
        self.out.write_all(text.as_bytes()).cannot_print()
    }
}
