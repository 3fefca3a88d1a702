//! The options that every kind of self-play has, whoever the players are.

use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::{Error, IntRange, MAX_MOVES, Result, Rows};

const DEFAULT_OPENING: IntRange = IntRange { low: 6, high: 12 };
const NO_OPENING: IntRange = IntRange { low: 0, high: 0 };
const MAX_OPENING_PLIES: u64 = 200;
const MAX_TEMPERATURE: f64 = 100.0;

/// The result of a game that reaches `--max-moves`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum AtLimit {
    /// The game has no result
    Unknown,
    /// The game is a draw
    Draw,
    /// A side wins if the last eval favours it by 300 or more; otherwise the game is a draw
    Eval,
}

/// An option that the user has not given stays `None`, and so stays out of the manifest.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct SelfplayOptions {
    pub opening_plies: Option<IntRange>,
    pub start: Option<PathBuf>,
    pub start_ply: Option<IntRange>,
    pub temperature: Option<f64>,
    pub max_moves: Option<u16>,
    pub at_limit: Option<AtLimit>,
    /// The positions of `start`, each with its history and its `ply`.
    #[serde(skip)]
    pub start_positions: Option<Arc<Rows>>,
    /// Whether the network of `--model` plays the games.
    #[serde(skip)]
    pub model_plays: bool,
}

impl SelfplayOptions {
    /// Fills in the random opening, and refuses options that are out of range or have no use.
    pub fn resolve(&mut self, is_selfplay: bool) -> Result<()> {
        if !is_selfplay {
            let flag = self.first_given_flag();
            return flag.map_or(Ok(()), |flag| refuse(&format!("{flag} needs --method selfplay")));
        }
        // The other players are deterministic, so their games need random moves to differ.
        let varies_anyway = self.model_plays || self.start.is_some();
        let default = if varies_anyway { NO_OPENING } else { DEFAULT_OPENING };
        let opening = *self.opening_plies.get_or_insert(default);
        if opening.high > MAX_OPENING_PLIES {
            return refuse(&format!("--opening-plies may be {MAX_OPENING_PLIES} at most"));
        }
        if self.max_moves.is_some_and(|moves| usize::from(moves) > MAX_MOVES) {
            return refuse(&format!("--max-moves may be {MAX_MOVES} at most"));
        }
        if self.max_moves.is_some_and(|moves| u64::from(moves) <= opening.high) {
            let plies = opening.high;
            return refuse(&format!(
                "--max-moves must be more than {plies}, the most random moves of --opening-plies"
            ));
        }
        if self.start_ply.is_some() && self.start.is_none() {
            return refuse("--start-ply needs --start");
        }
        self.temperature.map_or(Ok(()), check_temperature)
    }

    fn first_given_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--opening-plies", self.opening_plies.is_some()),
            ("--start", self.start.is_some()),
            ("--start-ply", self.start_ply.is_some()),
            ("--temperature", self.temperature.is_some()),
            ("--max-moves", self.max_moves.is_some()),
            ("--at-limit", self.at_limit.is_some()),
        ];
        flags.into_iter().find(|(_, is_given)| *is_given).map(|(flag, _)| flag)
    }

    /// A model's search has the noise of its paper by default. The other players have none.
    pub fn temperature(&self) -> f64 {
        self.temperature.unwrap_or(if self.model_plays { 1.0 } else { 0.0 })
    }
}

pub fn check_temperature(temperature: f64) -> Result<()> {
    if (0.0..=MAX_TEMPERATURE).contains(&temperature) {
        return Ok(());
    }
    refuse(&format!("--temperature takes 0 to {MAX_TEMPERATURE}"))
}

fn refuse(why: &str) -> Result<()> {
    Err(Error::usage(why))
}
