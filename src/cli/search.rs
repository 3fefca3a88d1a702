//! `search` on the command line: one query, or a prompt for many.

use std::io::{self, BufRead, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use kifuset_core::{Coordinates, Error, GameName, IoContext, QueryOptions, Result};

use super::console::{Console, RejectOutput, say};
use super::filters::FilterArgs;
use super::print::{self, escaped};
use super::read::ReadArgs;
use super::show::RecordPlace;
use super::status::DONE;
use crate::commands::{Collection, Hit, MoveResults, MoveTable, RecordJob, search_once};
use crate::config::RecordCommand;
use crate::games::parse_query;
use crate::input::{formats, is_file_or_member};
use crate::summary::counted;

/// The largest Go board has under 3,000 bytes.
const MAX_QUERY_BYTES: u64 = 16 << 10;

#[derive(Args)]
pub(super) struct SearchArgs {
    #[command(flatten)]
    pub read: ReadArgs,
    /// The position, as an SFEN, a Go board or startpos, which moves may follow (default: ask for one after another, until q)
    #[arg(long, visible_alias = "position")]
    pub sfen: Option<String>,
    /// Take the position from this record, at --move
    #[arg(long, value_name = "FILE", conflicts_with = "sfen")]
    pub record: Option<PathBuf>,
    #[command(flatten)]
    pub place: RecordPlace,
    /// Find its mirror images too; Go is always sought under all eight symmetries
    #[arg(long)]
    pub mirror: bool,
    /// Only where the same side is to move
    #[arg(long)]
    pub same_turn: bool,
    /// For Go: how the points of the moves are named
    #[arg(long, default_value = "sgf")]
    pub coordinates: Coordinates,
    /// Print each hit as a line of JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub filters: FilterArgs,
}

pub(super) fn search(arguments: SearchArgs) -> Result<u8> {
    let SearchArgs { read, sfen, record, place, mirror, same_turn, coordinates, json, filters } =
        arguments;
    let options = QueryOptions { game: read.game, size: read.size, mirror, same_turn, coordinates };
    let job = RecordJob::open(read.into_config(RecordCommand::Search, filters))?;
    match (sfen, record) {
        (_, None) if place.is_given() => {
            return Err(Error::usage("--move and --game-index need --record"));
        }
        (Some(sfen), _) => answer_once(&job, &sfen, options, json)?,
        (None, Some(file)) => {
            answer_once(&job, &place.position_in(&file, options.game)?, options, json)?
        }
        (None, None) => answer_prompts(&job, options, json)?,
    }
    Ok(DONE)
}

fn answer_once(job: &RecordJob, position: &str, options: QueryOptions, json: bool) -> Result<()> {
    let query = parse_query(position, options).map_err(Error::data)?;
    let mut answer = Answer::new(json);
    let mut console = Console::new(true, RejectOutput::Skipped);
    let summary = search_once(job, &*query, &mut console, |hit| answer.add(hit))?;
    if !job.config.shared.quiet {
        say(&print::records_summary(&summary));
    }
    answer.finish()
}

/// Loads the games, and then answers one query after another.
fn answer_prompts(job: &RecordJob, options: QueryOptions, json: bool) -> Result<()> {
    let quiet = job.config.shared.quiet;
    if job.records.inputs.has_stdin() {
        return Err(Error::usage(
            "standard input cannot bring both the games and the queries; use --sfen",
        ));
    }
    let (collection, summary) =
        Collection::load(job, &mut Console::new(quiet, RejectOutput::Skipped))?;
    if !quiet {
        say(&print::records_summary(&summary));
        say("Enter an SFEN, a Go board, or a record's file and a move number; q quits.");
    }
    while let Some(line) = ask()? {
        match line.trim_start_matches('\u{feff}').trim() {
            "" => {}
            "q" | "Q" | "quit" | "exit" => break,
            text => {
                match position_named(text, options.game)
                    .and_then(|text| parse_query(&text, options))
                {
                    Ok(query) => {
                        let mut answer = Answer::new(json);
                        for hit in collection.find(&*query) {
                            answer.add(&hit)?;
                        }
                        answer.finish()?;
                    }
                    Err(why) => say(&format!("error: {why}")),
                }
            }
        }
    }
    Ok(())
}

/// A line of the prompt is `FILE`, `FILE MOVE`, or the position itself.
fn position_named(line: &str, game: Option<GameName>) -> Result<String, String> {
    let numbered = line
        .rsplit_once(char::is_whitespace)
        .and_then(|(file, ply)| Some((file.trim_end(), Some(ply.parse().ok()?))));
    // A path inside an archive may end with anything, so the reading with a number is tried first.
    let whole = (line, None);
    let is_whole_file = Path::new(line).is_file();
    let mut readings = numbered.filter(|_| !is_whole_file).into_iter().chain([whole]);
    match readings.find(|(file, _)| is_file_or_member(Path::new(file))) {
        Some((file, ply)) => RecordPlace { ply, game_index: None }
            .position_in(Path::new(file), game)
            .map_err(|why| why.to_string()),
        None => match formats::of_name(numbered.map_or(line, |(file, _)| file)) {
            Some(_) => Err(format!("{line}: there is no such file")),
            None => Ok(line.into()),
        },
    }
}

/// `None` at the end of standard input.
fn ask() -> Result<Option<String>> {
    _ = write!(io::stderr(), "sfen> ");
    let name = Path::new("standard input");
    let mut stdin = io::stdin().lock();
    let mut line = Vec::new();
    let length =
        (&mut stdin).take(MAX_QUERY_BYTES).read_until(b'\n', &mut line).cannot("read", name)?;
    if length as u64 == MAX_QUERY_BYTES {
        stdin.skip_until(b'\n').cannot("read", name)?;
    }
    Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).into_owned()))
}

/// Prints the hits of one query, and then a table of the moves that were played.
struct Answer {
    out: BufWriter<io::Stdout>,
    /// `None` for JSON, which has no table.
    table: Option<MoveTable>,
    hits: u64,
}

impl Answer {
    fn new(json: bool) -> Self {
        Self { out: BufWriter::new(io::stdout()), table: (!json).then(MoveTable::default), hits: 0 }
    }

    fn add(&mut self, hit: &Hit) -> Result<()> {
        self.hits += 1;
        let Some(table) = &mut self.table else { return self.write(&print::json(hit)) };
        table.add(hit);
        let game = if hit.game > 0 { format!(" game {}", hit.game) } else { String::new() };
        let mark = if hit.symmetry == "identity" {
            String::new()
        } else {
            format!("  [{}]", hit.symmetry)
        };
        let player = escaped(hit.player.unwrap_or(hit.color));
        let mv = hit.r#move.as_deref().unwrap_or("(end)");
        self.write(&format!(
            "{}{game}  move {}  {player}  {mv}{mark}\n",
            escaped(hit.file),
            hit.ply + 1
        ))
    }

    fn finish(mut self) -> Result<()> {
        if let Some(rows) = self.table.take().map(MoveTable::rows) {
            let mut text = format!("{}\n", counted(self.hits, "hit"));
            if !rows.is_empty() {
                text += "move    side    played    won  drawn   lost  unknown  score\n";
            }
            for (side, mv, results) in rows {
                let MoveResults { won, drawn, lost, unknown } = results;
                let known = won + drawn + lost;
                let mv = mv.as_deref().unwrap_or("(end)");
                let score = (100 * won + 50 * drawn + known / 2)
                    .checked_div(known)
                    .map_or("-".into(), |share| format!("{share}%"));
                text += &format!(
                    "{mv:8}{:6}{:8}{won:7}{drawn:7}{lost:7}{unknown:9}{score:>7}\n",
                    side.key(),
                    results.played()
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
