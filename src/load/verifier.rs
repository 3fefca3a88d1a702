//! [`Verifier`]: a thread that checks the shards of an epoch against their checksums.
//!
//! A checksum covers a whole file, so the few rows that a batch reads cannot be checked alone.
//! Small datasets are checked before the first batch. Large ones are checked while the epoch runs,
//! and its last batch waits for that.

use std::io;
use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;

use kifuset_core::{ArrayName, Error, ErrorKind, Result};

use super::sampling::{Sampling, UsedShard};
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
    /// The thread should check as many rows as were given, finish that shard, and end.
    EpochEnds,
}

impl Verifier {
    /// A rank whose `place` is a third of the way into the epoch starts a third of the way into the
    /// shards, so ranks check different shards. If `is_paced`, the thread reads only a little faster
    /// than the loader gives rows.
    pub fn start(sampling: &Sampling, place: u64, is_paced: bool) -> Result<Self> {
        let mut order = sampling.used_shards.clone();
        let all_rows: u64 = order.iter().map(|used| used.rows).sum();
        let mut rows_before =
            (u128::from(place) * u128::from(all_rows) / u128::from(sampling.epoch_rows)) as u64;
        let mut first_index = 0;
        while rows_before >= order[first_index].rows {
            rows_before -= order[first_index].rows;
            first_index += 1;
        }
        order.rotate_left(first_index);

        let (messages, inbox) = channel();
        let thread = BackgroundThreads::new(NonZeroUsize::MIN)?;
        let list = sampling.reader.shards.clone();
        let used_shards = sampling.used_shards.clone();
        let first = thread.spawn(move || verify_small_datasets(&list, &used_shards));
        let list = sampling.reader.shards.clone();
        let mut pacer = Pacer { inbox, is_paced, credit: 0.0, rows_before, is_ending: false };
        let rest = thread.spawn(move || {
            for used in order.iter().filter(|used| !list.shards[used.index].is_verified()) {
                if pacer.is_ending && pacer.credit <= 0.0 {
                    break;
                }
                let shard = &list.shards[used.index];
                let arrays = &list.datasets[shard.dataset].arrays;
                verify(&list, shard, arrays, &mut |part| pacer.spend(part * used.rows as f64))?;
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

    /// Whether as many rows have passed as the epoch has given. It waits no longer than `patience`.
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
fn verify_small_datasets(list: &ShardList, used_shards: &[UsedShard]) -> Result<()> {
    let rows_of = |shards: &[&Shard]| -> u64 { shards.iter().map(|shard| shard.entry.rows).sum() };
    let shards: Vec<_> = used_shards.iter().map(|used| &list.shards[used.index]).collect();
    let mut datasets: Vec<_> = shards.chunk_by(|a, b| a.dataset == b.dataset).collect();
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

/// `progress` is told the size of each piece that was read, as a fraction of the shard.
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
        for array in arrays {
            let mut after_piece = |piece: usize| progress(piece as f64 / bytes as f64);
            dataset.verify_array_in_pieces(&shard.entry, array, &mut after_piece)?;
        }
        Ok(())
    })?;
    shard.set_verified();
    Ok(())
}
