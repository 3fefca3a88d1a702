//! From a source of positions to shards: label, augment, encode, store.
//! Imports every module above it, and is generic over the game.
//!
//! Workers turn slices of the source into [`Chunk`]s of samples. The calling thread puts the chunks
//! in order and cuts them into shards, which workers encode and write, several at a time.

mod chunk;
mod layout;
mod plan;
mod recipe;
mod shards;
mod stored;
mod tally;
mod workers;
mod writer;

pub(crate) use chunk::Chunk;
pub(crate) use plan::Plan;
pub(crate) use recipe::{Recipe, Source};
pub(crate) use stored::stored_sample;
pub use tally::Summary;
pub(crate) use tally::{Findings, Observer, Progress, Tally};
pub(crate) use workers::{Queue, Workers};
pub(crate) use writer::DatasetWriter;

use crate::encode::Encodable;
use crate::format::Recorded;
use crate::game::Generate;

/// A game that every command works on.
pub(crate) trait Supported: Recorded + Encodable + Generate {}

impl<G: Recorded + Encodable + Generate> Supported for G {}
