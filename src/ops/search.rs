//! `search`: the games that reach a position.

use std::collections::HashMap;

use serde::Serialize;

use super::scan::Reading;
use crate::catalog::read_any;
use crate::error::{Error, Result};
use crate::format::{Fault, Query, RawRecord, Trace};
use crate::game::{Color, GameName, Outcome};
use crate::pipeline::{Observer, Summary, Tally};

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
    /// In the frame of the query.
    pub r#move: Option<String>,
    pub symmetry: &'static str,
    pub winner: Option<Outcome>,
    #[serde(skip)]
    mover: Color,
    #[serde(skip)]
    mover_in_query: Color,
}

/// All that is kept of a game, besides 8 bytes of index a position.
struct Entry {
    /// The file's name and the players', one after another.
    names: Box<str>,
    name_starts: [u32; 2],
    game: u64,
    winner: Option<Outcome>,
    trace: Box<dyn Trace>,
}

impl Entry {
    fn hit(&self, ply: usize, query: &Query) -> Option<Hit<'_>> {
        let found = self.trace.find(ply, query)?;
        let [black, white] = self.name_starts.map(|start| start as usize);
        let players = [&self.names[black..white], &self.names[white..]];
        Some(Hit {
            file: &self.names[..black],
            game: self.game,
            ply,
            player: Some(players[found.mover.index()]).filter(|name| !name.is_empty()),
            color: found.mover.key(),
            r#move: found.next_move,
            symmetry: found.symmetry,
            winner: self.winner,
            mover: found.mover,
            mover_in_query: found.mover_in_query,
        })
    }
}

/// With a key for each position.
fn trace(raw: &RawRecord, game: Option<GameName>) -> Result<(Entry, Vec<u32>), Fault> {
    let record = read_any(raw, game)?;
    let (facts, mut keys) = (record.facts().unwrap_or_default(), Vec::new());
    let [file, black, white] = [Some(&*raw.file.name), facts.players.black, facts.players.white]
        .map(Option::unwrap_or_default);
    let entry = Entry {
        names: [file, black, white].concat().into(),
        name_starts: [file.len() as u32, (file.len() + black.len()) as u32],
        game: raw.game,
        winner: facts.result,
        trace: record.trace(&mut keys),
    };
    Ok((entry, keys))
}

/// Answers one query as the games stream by, and keeps nothing.
pub(crate) fn search_once(
    reading: &Reading,
    query: &Query,
    strict: bool,
    observer: &mut dyn Observer,
    mut found: impl FnMut(&Hit) -> Result<()>,
) -> Result<Summary> {
    let (mut tally, wanted) = (Tally::skipping(observer, strict), query.keys());
    reading.for_each_game(trace, &mut tally, |(entry, keys)| {
        let plies = (0..keys.len()).filter(|&ply| wanted.contains(&keys[ply]));
        plies.filter_map(|ply| entry.hit(ply, query)).try_for_each(|hit| found(&hit))
    })?;
    Ok(tally.finish())
}

/// Games in memory, for one query after another.
pub(crate) struct Collection {
    entries: Vec<Entry>,
    /// The number of each game's first position.
    starts: Vec<u32>,
    /// Sorted. Each is a position's key above its number.
    index: Vec<u64>,
}

impl Collection {
    pub fn load(
        reading: &Reading,
        strict: bool,
        observer: &mut dyn Observer,
    ) -> Result<(Self, Summary)> {
        let mut tally = Tally::skipping(observer, strict);
        let mut all = Self { entries: Vec::new(), starts: Vec::new(), index: Vec::new() };
        reading.for_each_game(trace, &mut tally, |(entry, keys)| {
            let start = all.index.len() as u64;
            if start + keys.len() as u64 > u64::from(u32::MAX) {
                return Err(Error::data(
                    "four billion positions are the most that can be loaded; --sfen has no limit",
                ));
            }
            all.entries.push(entry);
            all.starts.push(start as u32);
            all.index
                .extend((start..).zip(keys).map(|(number, key)| u64::from(key) << 32 | number));
            Ok(())
        })?;
        reading.workers.sort(&mut all.index);
        tally.summary.rows = all.index.len() as u64;
        Ok((all, tally.finish()))
    }

    /// In the order of the inputs.
    pub fn find(&self, query: &Query) -> impl Iterator<Item = Hit<'_>> {
        let with_key = |key: u32| {
            let first = self.index.partition_point(|&entry| entry >> 32 < u64::from(key));
            self.index[first..]
                .iter()
                .take_while(move |&&entry| entry >> 32 == u64::from(key))
                .map(|&entry| entry as u32)
        };
        let mut numbers: Vec<u32> = query.keys().into_iter().flat_map(with_key).collect();
        numbers.sort();
        numbers.into_iter().filter_map(move |number| {
            let game = self.starts.partition_point(|&start| start <= number) - 1;
            self.entries[game].hit((number - self.starts[game]) as usize, query)
        })
    }
}

/// The moves played from a position, with the wins, draws, losses and unknown results of each.
#[derive(Default)]
pub(crate) struct MoveTally(HashMap<(Color, Option<String>), [u64; 4]>);

impl MoveTally {
    pub fn add(&mut self, hit: &Hit) {
        let column = match hit.winner.map(Outcome::winner) {
            Some(Some(winner)) if winner == hit.mover => 0,
            Some(None) => 1,
            Some(Some(_)) => 2,
            None => 3,
        };
        self.0.entry((hit.mover_in_query, hit.r#move.clone())).or_default()[column] += 1;
    }

    /// The most played first.
    pub fn rows(self) -> Vec<(Color, Option<String>, [u64; 4])> {
        let mut rows: Vec<_> =
            self.0.into_iter().map(|((side, mv), counts)| (side, mv, counts)).collect();
        rows.sort_by_cached_key(|(side, mv, counts)| {
            (std::cmp::Reverse(counts.iter().sum::<u64>()), side.index(), mv.clone())
        });
        rows
    }
}
