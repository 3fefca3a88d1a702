//! Turns board games into training data: shards of `.npy` planes with labels.
//!
//! [`sample`] and [`replay`] are the commands of the same names, and [`Config`] has their flags.
//! [`Dataset`] gives the rows back as arrays, and [`read`] gives records one by one.
//! The rules are in [`shogi`]. Nothing here prints or exits.

#![warn(missing_docs)]
#![deny(unsafe_code)]

// Each module imports only those above it.
mod config;

mod games;

mod summary;

mod picture;

mod dataset;

mod input;

mod exec;

mod select;

mod load;

mod model;

mod build;

mod commands;

mod library;

// Public only for this project's Python binding.
#[doc(hidden)]
pub mod bridge;

#[cfg(any(fuzzing, test))]
pub mod fuzz;

// Public only for this package's own binaries.
#[doc(hidden)]
pub mod cli;

use build::{BuildContext, JobKind};
pub use config::{Config, Dedup, Extra, Keep, Quiescent};
pub use kifuset_core::{
    AtLimit, Augment, Color, Encoding, Error, ErrorKind, Format, GameName, Label, Method, Outcome,
    Storage, TeacherFormat, View,
};
pub use library::{Batch, Dataset, Record, RecordMove, Records, Row, read};
/// The version of `ndarray` that the arrays of a [`Batch`] are from.
pub use ndarray;
pub use summary::Summary;

/// The rules of shogi and four small variants, from one generic bitboard implementation.
///
/// ```
/// use kifuset::shogi::{Gorogoro, Position};
///
/// let mut position = Position::<Gorogoro>::start();
/// assert_eq!(position.legal_moves().len(), 16);
/// position.play("3d3c".parse()?)?;
/// assert_eq!(position.to_string(), "sgkgs/5/1pPp1/1P1P1/5/SGKGS w P 1");
/// # Ok::<(), kifuset::Error>(())
/// ```
pub mod shogi {
    #[doc(inline)]
    pub use kifuset_shogi::{
        Gorogoro, GorogoroPlus, Judkins, Minishogi, Move, Position, Shogi, Variant,
    };
}

/// Writes `config.n` random legal positions, and their symmetric copies, to `config.output`.
///
/// ```
/// # let scratch = tempfile::tempdir()?;
/// # let folder = scratch.path().join("gorogoro");
/// let mut config = kifuset::Config::default();
/// config.game = Some(kifuset::GameName::Gorogoro);
/// config.n = Some(100.try_into()?);
/// config.output = Some(folder);
/// assert_eq!(kifuset::sample(&config)?.rows, 200);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn sample(config: &Config) -> Result<Summary, Error> {
    build_silently(JobKind::Sample, config)
}

/// Writes the position before each move of `config.inputs` to `config.output`.
///
/// Bad games are skipped, counted in the summary and listed in the dataset's `rejected.jsonl`.
///
/// ```
/// # let scratch = tempfile::tempdir()?;
/// # let games = scratch.path().join("games.usi");
/// # let folder = scratch.path().join("data");
/// std::fs::write(&games, "startpos moves 7g7f 3c3d resign\nstartpos moves 7g7e\n")?;
/// let mut config = kifuset::Config::default();
/// config.inputs = vec![games];
/// config.augment = Some(kifuset::Augment::All);
/// config.output = Some(folder);
/// let summary = kifuset::replay(&config)?;
/// assert_eq!((summary.games, summary.rows, summary.rejected["illegal-move"]), (1, 8, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn replay(config: &Config) -> Result<Summary, Error> {
    build_silently(JobKind::Replay, config)
}

/// [`replay`] if the config has inputs, else [`sample`].
///
/// ```no_run
/// kifuset::run(&kifuset::Config::from_file("configs/gorogoro.toml")?)?;
/// # Ok::<(), kifuset::Error>(())
/// ```
pub fn run(config: &Config) -> Result<Summary, Error> {
    build_silently(JobKind::of(config), config)
}

fn build_silently(kind: JobKind, config: &Config) -> Result<Summary, Error> {
    build::build(kind, BuildContext::new(config, &mut (), None)?)
}
