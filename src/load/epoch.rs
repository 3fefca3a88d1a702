//! The batches of one epoch, which background threads make ahead of time.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::Duration;

use kifuset_core::{Error, Result};
use serde::Deserialize;

use super::array::{MemoryPool, NamedArray};
use super::options::parse_options;
use super::planner::Planner;
use super::sampling::{Access, Sampling};
use super::share::{Batching, Places, RankShare};
use super::verifier::{Verifier, cancelled};
use crate::exec::{BackgroundThreads, Pending};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Schedule {
    epoch: u64,
    /// The parts of this epoch that were taken with other numbers of ranks or other batch sizes.
    earlier: Vec<Batching>,
    batching: Batching,
    rank: u64,
    threads: NonZeroUsize,
}

type Batch = Vec<NamedArray>;

/// One rank's batches. It has its own threads, so it must be made in the process that reads it.
pub struct Epoch {
    sampling: Arc<Sampling>,
    share: RankShare,
    planner: Planner,
    verifier: Option<Verifier>,
    threads: BackgroundThreads,
    /// The batches that are being made.
    running: VecDeque<Pending<Result<Batch>>>,
    max_running: usize,
    pool: MemoryPool,
    is_dropped: Arc<AtomicBool>,
}

impl Epoch {
    /// `schedule` is JSON.
    pub fn new(sampling: Arc<Sampling>, schedule: &str) -> Result<Self, Error> {
        let Schedule { epoch, earlier, batching, rank, threads } = parse_options(schedule)?;
        let rows = sampling.epoch_rows;
        // The rest of an epoch can be of any length, so only there may a batch be empty.
        if rank >= batching.world_size.get()
            || (earlier.is_empty() && !batching.fills_all_batches(rows))
        {
            let Batching { batch_size, world_size, .. } = batching;
            return Err(Error::usage(format!(
                "{rows} rows cannot give rank {rank} of {world_size} as many batches of {batch_size} as the others"
            )));
        }
        sampling.reader.require_memory(rows.min(batching.batch_size.get()) as usize)?;
        let share = RankShare::new(&Places::left_after(rows, &earlier), batching, rank);
        Ok(Self {
            verifier: start_verifier(&sampling, &share)?,
            planner: Planner::new(sampling.clone(), epoch)?,
            sampling,
            share,
            threads: BackgroundThreads::new(threads)?,
            running: VecDeque::new(),
            max_running: threads.get() + 1,
            pool: MemoryPool::default(),
            is_dropped: Arc::default(),
        })
    }

    /// The next batch, or `None` after the last. It waits no longer than about `patience`, so that
    /// the caller can look for Ctrl-C. After an error, the epoch must be dropped.
    pub fn next_batch(&mut self, patience: Duration) -> Result<Poll<Option<Batch>>, Error> {
        if let Some(verifier) = &mut self.verifier
            && !verifier.allows_first_batch(patience)?
        {
            return Ok(Poll::Pending);
        }
        self.start_batches()?;
        if let Some(verifier) = &mut self.verifier
            && self.share.is_done()
            && self.running.len() == 1
            && !verifier.allows_last_batch(patience)?
        {
            return Ok(Poll::Pending);
        }
        let Some(oldest) = self.running.front() else { return Ok(Poll::Ready(None)) };
        let Some(batch) = oldest.wait(patience) else { return Ok(Poll::Pending) };
        self.running.pop_front();
        Ok(Poll::Ready(Some(batch?)))
    }

    fn start_batches(&mut self) -> Result<()> {
        while self.running.len() < self.max_running
            && let Some(places) = self.share.next()
        {
            if let Some(verifier) = &mut self.verifier {
                verifier.note_batch(places.len())?;
            }
            let plan = self.planner.plan(&places);
            let sampling = self.sampling.clone();
            let pool = self.pool.clone();
            let is_dropped = self.is_dropped.clone();
            self.running.push_back(self.threads.spawn(move || {
                let check_cancelled =
                    || if is_dropped.load(Ordering::Relaxed) { Err(cancelled()) } else { Ok(()) };
                let drawn = plan.fetch(&sampling, &check_cancelled)?;
                sampling.reader.encode(drawn, &pool)
            }));
        }
        Ok(())
    }
}

impl Drop for Epoch {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::Relaxed);
    }
}

fn start_verifier(sampling: &Sampling, share: &RankShare) -> Result<Option<Verifier>> {
    if !sampling.reader.verifies() {
        return Ok(None);
    }
    let place = share.rest().0.first().map_or(0, |places| places.start);
    let is_buffered = matches!(sampling.sources[0].access, Access::Buffered { .. });
    let is_paced = is_buffered || !sampling.fits_in_memory;
    Verifier::start(sampling, place, is_paced).map(Some)
}
