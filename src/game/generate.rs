//! Making up positions and labels: the options, and what a game must offer for them.

use std::ops::Not;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Game, Label, Method, Outcome, Random, Reason, Sample, SoftMove, Span};
use crate::error::Result;

/// The options of sampling and labelling. Its keys are config keys.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Generation {
    /// `None` unless the job samples.
    pub method: Option<Method>,
    /// `None` until it is settled. `Record` keeps the labels that the source gave.
    pub label: Option<Label>,
    pub nodes: Option<u64>,
    pub depth: Option<u8>,
    pub plies: Option<u8>,
    #[serde(skip_serializing_if = "Not::not")]
    pub only_mates: bool,
    pub engine: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub engine_option: Vec<String>,
    /// Seconds.
    #[serde(skip)]
    pub engine_timeout: Option<f64>,
    pub opening_plies: Option<Span>,
    #[serde(skip_serializing_if = "Not::not")]
    pub save_records: bool,
    pub material: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub no_hands: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub no_promotions: bool,
    pub on_board: Option<Span>,
    /// Also a filter, which removes what a sampler lets through.
    #[serde(skip)]
    pub no_check: bool,
    /// Each side has its own pieces, unpromoted, on the board.
    #[serde(skip)]
    pub starting_pieces: bool,
    /// Set by [`Generate::settle`] if the sampler or the labeller gives a soft policy.
    #[serde(skip)]
    pub has_soft_policy: bool,
}

/// A game whose positions can be made up and labelled.
pub(crate) trait Generate: Game {
    /// Fills in the defaults, the label among them, and refuses what makes no sense.
    /// It starts no process, as the loader calls it too.
    fn settle(options: &mut Generation) -> Result<()>;

    /// The options are settled, and have a method.
    fn sampler(options: &Generation) -> Result<Box<dyn Sampler<Self>>>;

    /// The options are settled. `None` for [`Label::Record`] and [`Label::None`].
    fn labeller(options: &Generation) -> Result<Option<Box<dyn Labeller<Self>>>>;
}

/// What samplers and labellers have in common.
pub(crate) trait Generator: Send + Sync {
    /// About how many microseconds one position takes. It only sizes the tasks.
    fn cost(&self) -> u64;

    /// The outside engine, for the manifest.
    fn engine(&self) -> Option<serde_json::Value> {
        None
    }
}

/// A source of random positions.
pub(crate) trait Sampler<G: Game>: Generator {
    /// About how many samples a draw gives. It only sizes the tasks.
    fn positions_per_draw(&self) -> usize;

    /// Appends the samples of one draw, and describes the game they came from, if any.
    /// A sampler that can give no sample must end with an error.
    fn draw(
        &self,
        random: &mut Random,
        rows: &mut super::Rows<G>,
        notes: &mut Vec<Note>,
    ) -> Result<Option<PlayedGame<G>>>;
}

/// A source of labels.
pub(crate) trait Labeller<G: Game>: Generator {
    /// The sample comes with no move, eval or mate. Its soft policy is appended to `soft`.
    fn label(
        &self,
        sample: &mut Sample<G>,
        soft: &mut Vec<SoftMove>,
        notes: &mut Vec<Note>,
    ) -> Result<()>;
}

/// A game that a sampler played.
pub(crate) struct PlayedGame<G: Game> {
    pub start: G::Packed,
    /// Every move's code.
    pub moves: Vec<u16>,
    pub outcome: Option<Outcome>,
    pub reason: Reason,
    /// With `save_records`: one line of USI that `replay` reads, without its line break.
    pub record: Option<String>,
}

/// Something that the summary counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
pub(crate) enum Note {
    /// A candidate was passed over, as its reachability was still open at the search's limit.
    Undecided,
    EngineRestarted,
    /// The position has no label from the engine.
    EngineFailed,
}
