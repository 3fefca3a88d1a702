//! From a source of positions to shards: filter, split, deduplicate, label, augment, shuffle, store.
//! Imports every module above it, and is generic over the game.
//!
//! Workers turn slices of the source into [`Chunk`]s of samples. The calling thread takes the chunks
//! in order and numbers their games. A job that streams cuts the rows into shards at once; any other
//! is [`staged`].

mod chunk;
mod filter;
mod job;
mod journal;
mod layout;
mod plan;
mod recipe;
mod register;
mod shards;
mod split;
mod staged;
mod stored;
mod summary;
mod tally;
mod workers;
mod writer;

pub(crate) use chunk::Chunk;
use filter::Removal;
pub(crate) use plan::Plan;
pub(crate) use recipe::{Recipe, Source};
pub use staged::Cluster;
pub(crate) use staged::{Brief, Receipt, Remote, Task, fetch_chunk, perform};
pub(crate) use stored::{StoredGame, has_legal_moves, stored_sample};
pub use summary::Summary;
pub(crate) use tally::{Findings, Observer, Progress, Tally};
pub(crate) use workers::{Queue, Workers};
pub(crate) use writer::{DatasetWriter, Setting};

use crate::encode::Encodable;
use crate::format::Recorded;
use crate::game::{Game, Generate};

/// A game that every command works on.
pub(crate) trait Supported: Recorded + Encodable + Generate {}

impl<G: Recorded + Encodable + Generate> Supported for G {}

/// The first symmetry that turns one position into the other, whatever their history.
#[inline]
pub(crate) fn symmetry_between<G: Game>(from: &G::Packed, to: &G::Packed) -> Option<G::Symmetry> {
    let (&identity, others) = G::SYMMETRIES.split_first()?;
    if from.as_ref() == to.as_ref() {
        return Some(identity);
    }
    others.iter().copied().find(|&symmetry| G::transform(from, symmetry).as_ref() == to.as_ref())
}
