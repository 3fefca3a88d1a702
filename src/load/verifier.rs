//! [`Verifier`]: a thread that checks the shards of an epoch against their checksums.
//!
//! A checksum covers a whole file, so the few rows that a batch reads cannot be checked alone.
//! Small datasets are checked before the first batch. Large ones are checked while the epoch runs,
//! and its last batch waits for that.

use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;

use kifuset_core::{ArrayName, Error, ErrorKind, Result};

use super::shards::{ListedDataset, Shard, ShardList};
use crate::exec::{BackgroundThreads, Pending};

/// At most this much is read before the first batch.
const BYTES_AT_ONCE: u64 = 256 << 20;
/// For each row that the loader gives, a paced verifier checks this many.
const PACE: f64 = 1.25;

pub(super) struct Verifier {
    /// The check of the small datasets, and that of the others. Each is `None` once it has passed.
    first: Option<Pending<Result<()>>>,
    rest: Option<Pending<Result<()>>>,
    /// Dropping this stops the thread.
    messages: Sender<Message>,
}

enum Message {
    RowsGiven(u64),
    /// The thread should check what the rows given so far call for, and then end.
    EpochEnds,
}

impl Verifier {
    /// Checks the shards that hold `rows`. It starts at `first_row`, so that ranks check different
    /// shards. If it `is_paced`, it reads little more than the loader does, and leaves the disk to that.
    pub fn start(
        list: &Arc<ShardList>,
        rows: Range<u64>,
        first_row: u64,
        is_paced: bool,
    ) -> Result<Self> {
        let indices = list.locate(rows.start).0..list.locate(rows.end - 1).0 + 1;
        let (first_index, rows_before) = list.locate(first_row);
        let (messages, inbox) = channel();
        let thread = BackgroundThreads::new(NonZeroUsize::MIN)?;
        let first = thread.spawn({
            let list = list.clone();
            let indices = indices.clone();
            move || verify_small_datasets(&list, indices)
        });
        let list = list.clone();
        let mut pacer = Pacer { inbox, is_paced, credit: 0.0, rows_before, is_ending: false };
        let order = (first_index..indices.end).chain(indices.start..first_index);
        let rest = thread.spawn(move || {
            for shard in order.map(|index| &list.shards[index]).filter(|shard| !shard.is_verified())
            {
                if pacer.is_ending && pacer.credit <= 0.0 {
                    break;
                }
                verify(&list, shard, &list.datasets[shard.dataset].arrays, &mut |rows| {
                    pacer.spend(rows)
                })?;
            }
            Ok(())
        });
        Ok(Self { first: Some(first), rest: Some(rest), messages })
    }

    /// Whether the small datasets have passed. It waits for that, but no longer than `patience`.
    pub fn allows_first_batch(&mut self, patience: Duration) -> Result<bool> {
        has_passed(&mut self.first, patience)
    }

    /// Fails if damage has been found.
    pub fn note_batch(&mut self, rows: u64) -> Result<()> {
        _ = self.messages.send(Message::RowsGiven(rows));
        has_passed(&mut self.rest, Duration::ZERO).map(drop)
    }

    /// Whether all that the epoch calls for has passed. It waits no longer than `patience`.
    pub fn allows_last_batch(&mut self, patience: Duration) -> Result<bool> {
        _ = self.messages.send(Message::EpochEnds);
        has_passed(&mut self.rest, patience)
    }
}

fn has_passed(check: &mut Option<Pending<Result<()>>>, patience: Duration) -> Result<bool> {
    if let Some(result) = check.as_ref().and_then(|check| check.wait(patience)) {
        *check = None;
        result?;
    }
    Ok(check.is_none())
}

/// Counts how many rows the thread may still check.
struct Pacer {
    inbox: Receiver<Message>,
    is_paced: bool,
    credit: f64,
    /// The rows of the first shard that lie before this rank's start. The rank checks them too.
    rows_before: u64,
    is_ending: bool,
}

impl Pacer {
    /// Notes that some rows were checked, and waits until the thread may go on.
    fn spend(&mut self, rows: f64) -> Result<()> {
        self.credit -= rows;
        loop {
            match self.inbox.try_recv() {
                Ok(message) => self.take(message),
                Err(TryRecvError::Disconnected) => return Err(cancelled()),
                Err(TryRecvError::Empty)
                    if self.is_paced && !self.is_ending && self.credit <= 0.0 =>
                {
                    self.wait_for_message()?;
                }
                Err(TryRecvError::Empty) => return Ok(()),
            }
        }
    }

    fn wait_for_message(&mut self) -> Result<()> {
        let message = self.inbox.recv().map_err(|_| cancelled())?;
        self.take(message);
        Ok(())
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::RowsGiven(rows) => self.credit += PACE * rows as f64,
            Message::EpochEnds => {
                self.credit += std::mem::take(&mut self.rows_before) as f64;
                self.is_ending = true;
            }
        }
    }
}

/// The error of a task whose epoch has been dropped. Nobody sees it.
pub(super) fn cancelled() -> Error {
    Error::new(ErrorKind::Io(io::ErrorKind::Interrupted), "the epoch was ended")
}

/// Checks as many datasets as fit in [`BYTES_AT_ONCE`], the smallest first. While there is room, this
/// includes the arrays that the loader does not read.
fn verify_small_datasets(list: &ShardList, indices: Range<usize>) -> Result<()> {
    let rows_of = |shards: &[Shard]| -> u64 { shards.iter().map(|shard| shard.entry.rows).sum() };
    let mut datasets: Vec<_> =
        list.shards[indices].chunk_by(|a, b| a.dataset == b.dataset).collect();
    datasets.sort_by_key(|shards| rows_of(shards));
    let mut room = BYTES_AT_ONCE;
    for shards in datasets {
        let ListedDataset { dataset, arrays, .. } = &list.datasets[shards[0].dataset];
        let all_arrays: Vec<_> = dataset.manifest.arrays.keys().cloned().collect();
        let bytes_of =
            |arrays: &[ArrayName]| rows_of(shards).saturating_mul(dataset.row_bytes_of(arrays));
        let Some(arrays) =
            [&all_arrays, arrays].into_iter().find(|arrays| bytes_of(arrays) <= room)
        else {
            continue;
        };
        room -= bytes_of(arrays);
        for shard in shards.iter().filter(|shard| !shard.is_verified()) {
            verify(list, shard, arrays, &mut |_| Ok(()))?;
        }
    }
    Ok(())
}

/// `progress` is told how many rows each piece that was read is worth.
fn verify(
    list: &ShardList,
    shard: &Shard,
    arrays: &[ArrayName],
    progress: &mut dyn FnMut(f64) -> Result<()>,
) -> Result<()> {
    list.with_dataset(shard, |ListedDataset { dataset, .. }| {
        let mut bytes = 0;
        for array in arrays {
            bytes += dataset.open_array(&shard.entry, array)?.1.end;
        }
        let rows_per_byte = shard.entry.rows as f64 / bytes as f64;
        for array in arrays {
            let mut after_piece = |piece: usize| progress(piece as f64 * rows_per_byte);
            dataset.verify_array_in_pieces(&shard.entry, array, &mut after_piece)?;
        }
        Ok(())
    })?;
    shard.set_verified();
    Ok(())
}
