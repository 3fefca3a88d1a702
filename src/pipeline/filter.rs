//! Which games and positions a job keeps.

use std::ops::Not;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::recipe::span;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::format::GameFacts;
use crate::game::{Game, Labels, Reason, Sample, Span, UNKNOWN_PLY, name_of};

/// Why a position is not in the dataset, by the name of the flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub(crate) enum Removal {
    MinRating,
    Length,
    Ending,
    Player,
    Date,
    NoHandicap,
    UniqueGames,
    Ply,
    WinnerOnly,
    Fraction,
    NoCheck,
    MaxEval,
    OnlyMates,
    Exclude,
    /// An earlier split has it.
    Leak,
    Dedup,
}

/// Its keys are config keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Filters {
    min_rating: Option<f64>,
    length: Option<Span>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ending: Vec<Reason>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    player: Vec<String>,
    date: Option<String>,
    /// As numbers like 20240131.
    #[serde(skip)]
    days: Option<Span>,
    #[serde(skip_serializing_if = "Not::not")]
    no_handicap: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub unique_games: bool,
    ply: Option<Span>,
    #[serde(skip_serializing_if = "Not::not")]
    winner_only: bool,
    fraction: Option<f64>,
    #[serde(skip_serializing_if = "Not::not")]
    no_check: bool,
    max_eval: Option<f64>,
}

impl Filters {
    pub fn new(config: &Config) -> Result<Self> {
        let bounds = [
            (
                config.fraction,
                f64::MIN_POSITIVE..=1.0,
                "--fraction takes a share above 0 and up to 1",
            ),
            (config.max_eval, 0.0..=f64::MAX, "--max-eval takes centipawns, 0 or more"),
            (config.min_rating, f64::MIN..=f64::MAX, "--min-rating takes a number"),
        ];
        for (number, allowed, why) in bounds {
            if number.is_some_and(|number| !allowed.contains(&number)) {
                return Err(Error::usage(why));
            }
        }
        let days = |text| {
            Span::parse_with("--date", text, "2020..2023-06-30", |end| {
                days_of(end).filter(|_| {
                    end.bytes().all(|byte| byte.is_ascii_digit() || b"-/.".contains(&byte))
                })
            })
        };
        Ok(Self {
            min_rating: config.min_rating,
            length: span("--length", &config.length)?,
            ending: config
                .ending
                .iter()
                .flat_map(|names| names.split(','))
                .map(ending)
                .collect::<Result<_>>()?,
            player: config.player.clone(),
            date: config.date.clone(),
            days: config.date.as_deref().map(days).transpose()?,
            no_handicap: config.no_handicap,
            unique_games: config.unique_games,
            ply: span("--ply", &config.ply)?,
            winner_only: config.winner_only,
            fraction: config.fraction,
            no_check: config.no_check,
            max_eval: config.max_eval,
        })
    }

    /// In the order in which they are applied.
    pub fn in_use(&self) -> impl Iterator<Item = Removal> {
        let all = [
            (self.min_rating.is_some(), Removal::MinRating),
            (self.length.is_some(), Removal::Length),
            (!self.ending.is_empty(), Removal::Ending),
            (!self.player.is_empty(), Removal::Player),
            (self.date.is_some(), Removal::Date),
            (self.no_handicap, Removal::NoHandicap),
            (self.unique_games, Removal::UniqueGames),
            (self.ply.is_some(), Removal::Ply),
            (self.winner_only, Removal::WinnerOnly),
            (self.fraction.is_some(), Removal::Fraction),
            (self.no_check, Removal::NoCheck),
            (self.max_eval.is_some(), Removal::MaxEval),
        ];
        all.into_iter().filter_map(|(is_used, filter)| is_used.then_some(filter))
    }

    /// What a record does not say cannot pass. `None` is a position from no game.
    pub fn judge_game(&self, facts: Option<&GameFacts>) -> Option<Removal> {
        let unknown = GameFacts::default();
        let GameFacts { players, ratings, reason, moves, date, handicap, .. } =
            facts.unwrap_or(&unknown);
        let is_weak = |least| {
            [ratings.black, ratings.white]
                .iter()
                .any(|rating| rating.is_none_or(|rating| rating < least))
        };
        let plays = |name: &String| [players.black, players.white].contains(&Some(name));
        let is_within = |days: Span| {
            date.and_then(days_of)
                .is_some_and(|(first, last)| days.contains(first) && days.contains(last))
        };
        if self.min_rating.is_some_and(is_weak) {
            Some(Removal::MinRating)
        } else if self
            .length
            .is_some_and(|length| facts.is_none() || !length.contains(*moves as u64))
        {
            Some(Removal::Length)
        } else if !self.ending.is_empty()
            && (facts.is_none() || !self.ending.contains(&reason.unwrap_or(Reason::Unfinished)))
        {
            Some(Removal::Ending)
        } else if !self.player.is_empty() && !self.player.iter().any(plays) {
            Some(Removal::Player)
        } else if self.days.is_some_and(|days| !is_within(days)) {
            Some(Removal::Date)
        } else {
            (self.no_handicap && *handicap).then_some(Removal::NoHandicap)
        }
    }

    pub fn judges_positions(&self) -> bool {
        self.ply.is_some() || self.winner_only || self.fraction.is_some() || self.no_check
    }

    /// `identity` is the seed, something of the position's game, and its place there.
    #[inline]
    pub fn judge_position<G: Game>(
        &self,
        sample: &Sample<G>,
        identity: [u64; 3],
    ) -> Option<Removal> {
        let Labels { ply, value, .. } = sample.labels;
        let lot = || {
            let position = XxHash3_64::oneshot(sample.position.as_ref());
            let hash = XxHash3_64::oneshot_with_seed(
                position,
                identity.map(u64::to_le_bytes).as_flattened(),
            );
            (hash >> 11) as f64 / (1_u64 << 53) as f64
        };
        if self.ply.is_some_and(|plies| ply == UNKNOWN_PLY || !plies.contains(ply.into())) {
            Some(Removal::Ply)
        } else if self.winner_only && (value.is_nan() || value <= 0.0) {
            Some(Removal::WinnerOnly)
        } else if self.fraction.is_some_and(|fraction| lot() >= fraction) {
            Some(Removal::Fraction)
        } else {
            (self.no_check && G::in_check(&sample.position)).then_some(Removal::NoCheck)
        }
    }

    /// An unknown eval passes.
    #[inline]
    pub fn judge_eval(&self, eval: f32) -> Option<Removal> {
        self.max_eval.is_some_and(|most| f64::from(eval.abs()) > most).then_some(Removal::MaxEval)
    }
}

fn ending(name: &str) -> Result<Reason> {
    Reason::from_str(name.trim(), true).map_err(|_| {
        let names: Vec<String> = Reason::value_variants().iter().map(name_of).collect();
        Error::usage(format!(
            "--ending: unknown variant `{name}`, expected one of `{}`",
            names.join("`, `")
        ))
    })
}

/// The first and the last day that the first date in `text` can mean. It may lack its day or month.
fn days_of(text: &str) -> Option<(u64, u64)> {
    let narrow = |letter| match letter {
        '０'..='９' => char::from(b'0' + (letter as u32 - '０' as u32) as u8),
        _ => letter,
    };
    let text: String = text.chars().take(64).map(narrow).collect();
    let mut groups =
        text.split(|letter: char| !letter.is_ascii_digit()).filter(|group| !group.is_empty());
    let parts = match groups.find(|group| group.len() >= 4)? {
        year if year.len() == 4 => [Some(year), groups.next(), groups.next()],
        joined if joined.len() >= 8 => [&joined[..4], &joined[4..6], &joined[6..8]].map(Some),
        _ => return None,
    };
    match parts.map(|part| part.and_then(|digits| digits.parse::<u64>().ok()).unwrap_or(0)) {
        [year, 0, _] => Some((year * 10_000 + 101, year * 10_000 + 1231)),
        [year, month @ 1..=12, day @ 0..=31] => {
            let start = year * 10_000 + month * 100;
            Some(if day == 0 { (start + 1, start + 31) } else { (start + day, start + day) })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn dates_are_read_as_records_spell_them() {
        let cases = [
            ("2023/01/05 10:00:00", Some((20230105, 20230105))),
            ("２０２３年１月５日(木)", Some((20230105, 20230105))),
            ("20230105100000", Some((20230105, 20230105))),
            ("2023-01-05,06", Some((20230105, 20230105))),
            ("2023-02", Some((20230201, 20230231))),
            ("1846", Some((18460101, 18461231))),
            ("2023-13-01", None),
            ("yesterday", None),
        ];
        cases.iter().for_each(|(text, days)| assert_eq!(super::days_of(text), *days, "{text}"));
    }
}
