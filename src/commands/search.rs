//! `search`: the games that reach a position.

use std::collections::HashMap;

use kifuset_core::{Color, Error, Match, Outcome, Query, RawRecord, Record, Result, Trace};
use serde::Serialize;

use super::record_job::RecordJob;
use crate::exec::{Observer, Reporter};
use crate::summary::Summary;

/// One position of a game that equals the query.
#[derive(Serialize)]
pub(crate) struct Hit<'a> {
    pub file: &'a str,
    pub game: u64,
    /// The moves played before the position.
    pub ply: usize,
    /// The name of the side to move.
    pub player: Option<&'a str>,
    /// That side's colour in the record.
    pub color: &'static str,
    /// The next move, as it would be played in the query's position.
    pub r#move: Option<String>,
    pub symmetry: &'static str,
    pub winner: Option<Outcome>,
    #[serde(skip)]
    mover: Color,
    #[serde(skip)]
    mover_in_query: Color,
}

/// All that is kept of a game, besides 8 bytes of index a position.
struct IndexedGame {
    /// The file's name and the players', one after another.
    names: Box<str>,
    name_starts: [u32; 2],
    game: u64,
    winner: Option<Outcome>,
    trace: Box<dyn Trace>,
}

impl IndexedGame {
    fn hits(&self, matches: Vec<Match>) -> Vec<Hit<'_>> {
        matches.into_iter().map(|found| self.hit(found)).collect()
    }

    fn hit(&self, found: Match) -> Hit<'_> {
        let [black, white] = self.name_starts.map(|start| start as usize);
        let players = [&self.names[black..white], &self.names[white..]];
        Hit {
            file: &self.names[..black],
            game: self.game,
            ply: found.ply,
            player: Some(players[found.mover.index()]).filter(|name| !name.is_empty()),
            color: found.mover.key(),
            r#move: found.next_move,
            symmetry: found.symmetry,
            winner: self.winner,
            mover: found.mover,
            mover_in_query: found.mover_in_query,
        }
    }
}

/// The game in its small form, and a key for each of its positions.
fn trace(raw: &RawRecord, record: &dyn Record) -> (IndexedGame, Vec<u32>) {
    let info = record.info().unwrap_or_default();
    let mut keys = Vec::new();
    let file = &*raw.file.name;
    let black = info.players.black.unwrap_or_default();
    let white = info.players.white.unwrap_or_default();
    let game = IndexedGame {
        names: [file, black, white].concat().into(),
        name_starts: [file.len() as u32, (file.len() + black.len()) as u32],
        game: raw.game,
        winner: info.result,
        trace: record.trace(&mut keys),
    };
    (game, keys)
}

/// Gives `take` each game that passes the filters. It is an error if no record is good.
fn for_each_trace(
    job: &RecordJob,
    reporter: &mut Reporter,
    mut take: impl FnMut(IndexedGame, Vec<u32>) -> Result<()>,
) -> Result<()> {
    job.selection
        .for_each_game(&job.records, trace, reporter, |(game, keys), _| take(game, keys))?;
    if reporter.summary.removed_games.is_empty() { reporter.require_game() } else { Ok(()) }
}

/// Answers one query as the games stream by, and keeps nothing.
pub(crate) fn search_once(
    job: &RecordJob,
    query: &dyn Query,
    observer: &mut dyn Observer,
    mut found: impl FnMut(&Hit) -> Result<()>,
) -> Result<Summary> {
    let mut reporter = job.reporter(observer);
    for_each_trace(job, &mut reporter, |game, keys| {
        game.hits(game.trace.find_by_keys(&keys, query)).iter().try_for_each(&mut found)
    })?;
    Ok(reporter.finish())
}

/// Games in memory, for one query after another.
pub(crate) struct Collection {
    games: Vec<IndexedGame>,
    /// The number of each game's first position.
    starts: Vec<u32>,
    /// One item for each position: its key in the high 32 bits, and its number in the low. Sorted.
    index: Vec<u64>,
}

impl Collection {
    pub fn load(job: &RecordJob, observer: &mut dyn Observer) -> Result<(Self, Summary)> {
        let mut reporter = job.reporter(observer);
        let mut all = Self { games: Vec::new(), starts: Vec::new(), index: Vec::new() };
        for_each_trace(job, &mut reporter, |game, keys| {
            let start = all.index.len() as u64;
            if start + keys.len() as u64 > u64::from(u32::MAX) {
                return Err(Error::data(
                    "four billion positions are the most that can be loaded; --sfen has no limit",
                ));
            }
            all.games.push(game);
            all.starts.push(start as u32);
            all.index
                .extend((start..).zip(keys).map(|(number, key)| u64::from(key) << 32 | number));
            Ok(())
        })?;
        job.records.pool.sort(&mut all.index);
        reporter.summary.rows = all.index.len() as u64;
        Ok((all, reporter.finish()))
    }

    /// The hits, in the order of the inputs.
    pub fn find(&self, query: &dyn Query) -> impl Iterator<Item = Hit<'_>> {
        let with_key = |key: u32| {
            let first = self.index.partition_point(|&entry| entry >> 32 < u64::from(key));
            self.index[first..]
                .iter()
                .take_while(move |&&entry| entry >> 32 == u64::from(key))
                .map(|&entry| entry as u32)
        };
        let mut numbers: Vec<u32> = query.keys().iter().copied().flat_map(with_key).collect();
        numbers.sort();
        // Several copies of a symmetric query can have the same key.
        numbers.dedup();
        let mut numbers = numbers.into_iter().peekable();
        let hits_of_next_game = move || {
            let first = *numbers.peek()?;
            let game = self.starts.partition_point(|&start| start <= first) - 1;
            let end = self.starts.get(game + 1).copied().unwrap_or(u32::MAX);
            let mut plies = Vec::new();
            while let Some(number) = numbers.next_if(|&number| number < end) {
                plies.push((number - self.starts[game]) as usize);
            }
            let game = &self.games[game];
            Some(game.hits(game.trace.find(&plies, query)))
        };
        std::iter::from_fn(hits_of_next_game).flatten()
    }
}

/// How the games went in which one move was played, for the side that played it.
#[derive(Clone, Copy, Default)]
pub(crate) struct MoveResults {
    pub won: u64,
    pub drawn: u64,
    pub lost: u64,
    pub unknown: u64,
}

impl MoveResults {
    pub fn played(self) -> u64 {
        self.won + self.drawn + self.lost + self.unknown
    }
}

/// The moves that were played from a position, by side. A move is `None` where the game ended.
#[derive(Default)]
pub(crate) struct MoveTable(HashMap<(Color, Option<String>), MoveResults>);

impl MoveTable {
    pub fn add(&mut self, hit: &Hit) {
        let results = self.0.entry((hit.mover_in_query, hit.r#move.clone())).or_default();
        match hit.winner.map(Outcome::winner) {
            Some(Some(winner)) if winner == hit.mover => results.won += 1,
            Some(Some(_)) => results.lost += 1,
            Some(None) => results.drawn += 1,
            None => results.unknown += 1,
        }
    }

    /// The most played move comes first.
    pub fn rows(self) -> Vec<(Color, Option<String>, MoveResults)> {
        let mut rows: Vec<_> =
            self.0.into_iter().map(|((side, mv), results)| (side, mv, results)).collect();
        rows.sort_by_cached_key(|(side, mv, results)| {
            (std::cmp::Reverse(results.played()), side.index(), mv.clone())
        });
        rows
    }
}
