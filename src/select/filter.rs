//! The filters on whole games.
//!
//! To add one, add its flag to `Config` and a variant to [`GameFilter`]. The compiler then asks for
//! its reason and its test, and warns until [`GameFilters::new`] creates it.

use std::sync::Arc;

use kifuset_core::{
    Error, GameInfo, IntRange, Outcome, Query, QueryOptions, Reason, Record, Result, Sides,
    name_of, parse_player_rank,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::dates::DateRange;
use super::komi::KomiRange;
use super::reason::DropReason;
use crate::config::{Config, Keep, parse_choice};
use crate::games::parse_query;
use crate::summary::Summary;

#[derive(Clone, Serialize)]
#[serde(untagged)]
enum GameFilter {
    MinRating(f64),
    MinRank(Parsed<i8>),
    Length(IntRange),
    Ending(Vec<Reason>),
    Winner(Outcome),
    Player(Vec<String>),
    PlayerContains(Vec<String>),
    Black(Vec<String>),
    White(Vec<String>),
    Date(DateRange),
    NoHandicap,
    Komi(KomiRange),
    Reaches(Parsed<Arc<dyn Query>>),
    UniqueGames,
}

/// A flag's value. The manifest gets it as the user wrote it.
#[derive(Clone, Serialize)]
#[serde(transparent)]
struct Parsed<T> {
    text: String,
    #[serde(skip)]
    value: T,
}

/// A game that is being filtered.
#[derive(Clone, Copy)]
pub(crate) struct GameFacts<'a> {
    pub info: &'a GameInfo<'a>,
    /// `None` for a generated game, and for one from a dataset.
    pub record: Option<&'a dyn Record>,
}

/// Why a filter removes a game.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Removal {
    pub reason: DropReason,
    /// Whether the game only failed because it does not say what the filter asks for.
    pub is_unknown: bool,
}

impl Removal {
    pub fn count_in(self, summary: &mut Summary) {
        let name = name_of(&self.reason);
        if self.is_unknown {
            *summary.removed_as_unknown.entry(name.clone()).or_default() += 1;
        }
        *summary.removed_games.entry(name).or_default() += 1;
    }
}

impl From<DropReason> for Removal {
    fn from(reason: DropReason) -> Self {
        Self { reason, is_unknown: false }
    }
}

/// The filters that are on, in the order in which they are applied.
#[derive(Clone)]
pub(crate) struct GameFilters {
    filters: Vec<GameFilter>,
    /// Which of several equal games stays. `None` without `--unique-games`.
    pub keep: Option<Keep>,
}

impl GameFilters {
    pub fn new(config: &Config) -> Result<Self> {
        if config.min_rating.is_some_and(|rating| !rating.is_finite()) {
            return Err(Error::usage("--min-rating takes a number"));
        }
        if config.keep.is_some() && !config.unique_games {
            return Err(Error::usage("--keep needs --unique-games"));
        }
        let names = |names: &Vec<String>| (!names.is_empty()).then(|| names.clone());
        let length = config.length.as_deref().map(|text| IntRange::parse("--length", text));
        let endings = parse_endings(&config.ending)?;
        let reaches = config.reaches.as_deref().map(|text| parse_position(text, config));
        let filters = [
            config.min_rating.map(GameFilter::MinRating),
            config.min_rank.as_deref().map(parse_rank).transpose()?.map(GameFilter::MinRank),
            length.transpose()?.map(GameFilter::Length),
            (!endings.is_empty()).then_some(GameFilter::Ending(endings)),
            config.winner.map(GameFilter::Winner),
            names(&config.player).map(GameFilter::Player),
            names(&config.player_contains).map(GameFilter::PlayerContains),
            names(&config.black).map(GameFilter::Black),
            names(&config.white).map(GameFilter::White),
            config.date.as_deref().map(DateRange::parse).transpose()?.map(GameFilter::Date),
            config.no_handicap.then_some(GameFilter::NoHandicap),
            config.komi.as_deref().map(KomiRange::parse).transpose()?.map(GameFilter::Komi),
            reaches.transpose()?.map(GameFilter::Reaches),
            config.unique_games.then_some(GameFilter::UniqueGames),
        ];
        let keep = config.unique_games.then(|| config.keep.unwrap_or(Keep::First));
        Ok(Self { filters: filters.into_iter().flatten().collect(), keep })
    }

    pub fn is_empty(&self) -> bool {
        self.filters.is_empty()
    }

    /// The first filter that removes the game. `game` is `None` for a position that is from no game.
    pub fn check(&self, game: Option<GameFacts>) -> Option<Removal> {
        self.filters.iter().find_map(|filter| {
            let passes = match game {
                Some(game) => filter.passes(game),
                None => matches!(filter, GameFilter::NoHandicap | GameFilter::UniqueGames)
                    .then_some(true),
            };
            let removal = Removal { reason: filter.reason(), is_unknown: passes.is_none() };
            (passes != Some(true)).then_some(removal)
        })
    }

    /// The flag of a filter that needs more of a game than `games.jsonl` has.
    pub fn flag_that_needs_records(&self) -> Option<&'static str> {
        if self.filters.iter().any(|filter| matches!(filter, GameFilter::Reaches(_))) {
            return Some("--reaches");
        }
        (self.keep == Some(Keep::Richest)).then_some("--keep richest")
    }

    /// Each filter with its value, which is null for a flag that takes none.
    pub fn settings(&self) -> impl Iterator<Item = (DropReason, Value)> {
        self.filters.iter().map(|filter| (filter.reason(), json!(filter)))
    }
}

impl GameFilter {
    fn reason(&self) -> DropReason {
        match self {
            Self::MinRating(_) => DropReason::MinRating,
            Self::MinRank(_) => DropReason::MinRank,
            Self::Length(_) => DropReason::Length,
            Self::Ending(_) => DropReason::Ending,
            Self::Winner(_) => DropReason::Winner,
            Self::Player(_) => DropReason::Player,
            Self::PlayerContains(_) => DropReason::PlayerContains,
            Self::Black(_) => DropReason::Black,
            Self::White(_) => DropReason::White,
            Self::Date(_) => DropReason::Date,
            Self::NoHandicap => DropReason::NoHandicap,
            Self::Komi(_) => DropReason::Komi,
            Self::Reaches(_) => DropReason::Reaches,
            Self::UniqueGames => DropReason::UniqueGames,
        }
    }

    /// `None` if the game does not say enough to tell.
    fn passes(&self, GameFacts { info, record }: GameFacts) -> Option<bool> {
        let is_among = |names: &[String], name: &str| names.iter().any(|known| known == name);
        match self {
            Self::MinRating(least) => both(info.ratings, |rating| rating >= *least),
            Self::MinRank(least) => both(info.ranks, |rank| rank >= least.value),
            Self::Length(moves) => Some(moves.contains(info.moves as u64)),
            Self::Ending(reasons) => match info.reason {
                Some(reason) => Some(reasons.contains(&reason)),
                None => reasons.contains(&Reason::Unfinished).then_some(true),
            },
            Self::Winner(winner) => Some(info.result? == *winner),
            Self::Player(names) => either(info.players, |name| is_among(names, name)),
            Self::PlayerContains(parts) => {
                either(info.players, |name| parts.iter().any(|part| name.contains(part)))
            }
            Self::Black(names) => Some(is_among(names, info.players.black?)),
            Self::White(names) => Some(is_among(names, info.players.white?)),
            Self::Date(days) => days.contains(info.date?),
            Self::NoHandicap => Some(!info.handicap),
            Self::Komi(range) => Some(range.points.contains(&info.komi?)),
            Self::Reaches(query) => Some(reaches(record?, &*query.value)),
            // Only a `RepeatFinder` can apply this one, because it sees all games in their order.
            Self::UniqueGames => Some(true),
        }
    }
}

/// Whether both sides pass a test. `None` if that depends on a side that is not known.
fn both<T>(sides: Sides<Option<T>>, test: impl Fn(T) -> bool) -> Option<bool> {
    either(sides, |side| !test(side)).map(|has_failed| !has_failed)
}

/// Whether at least one side passes a test. `None` if that depends on a side that is not known.
fn either<T>(sides: Sides<Option<T>>, test: impl Fn(T) -> bool) -> Option<bool> {
    match [sides.black.map(&test), sides.white.map(&test)] {
        [Some(true), _] | [_, Some(true)] => Some(true),
        [Some(false), Some(false)] => Some(false),
        _ => None,
    }
}

fn reaches(record: &dyn Record, query: &dyn Query) -> bool {
    let mut keys = Vec::new();
    let trace = record.trace(&mut keys);
    !trace.find_by_keys(&keys, query).is_empty()
}

fn parse_position(text: &str, config: &Config) -> Result<Parsed<Arc<dyn Query>>> {
    let options = QueryOptions { game: config.game, size: config.size, ..QueryOptions::default() };
    let query =
        parse_query(text, options).map_err(|why| Error::usage(format!("--reaches: {why}")))?;
    Ok(Parsed { text: text.into(), value: query.into() })
}

fn parse_rank(text: &str) -> Result<Parsed<i8>> {
    let rank = parse_player_rank(text).map(|value| Parsed { text: text.into(), value });
    rank.ok_or_else(|| {
        Error::usage(format!("--min-rank takes a rank like 5k, 3d, 1p or 初段, not {text:?}"))
    })
}

/// Each value may be a list with commas, on the command line and in a config alike.
fn parse_endings(values: &[String]) -> Result<Vec<Reason>> {
    let names = values.iter().flat_map(|value| value.split(','));
    let parse = |name: &str| parse_choice(&name.trim().to_lowercase());
    names.map(|name| parse(name).map_err(|why| Error::usage(format!("--ending: {why}")))).collect()
}
