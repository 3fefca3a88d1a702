//! [`Budget`]: how `--memory` is shared out among threads, queues and tasks.

use std::num::NonZeroUsize;

use super::sort::run_bytes;

const DEFAULT_MEMORY: u64 = 1 << 30;
/// The program's code, and the buffers of the thread that reads.
const PROGRAM_BYTES: u64 = 12 << 20;
/// The least that a thread can work with: one chunk, some rows, and the write buffers of a shard.
const THREAD_BYTES: u64 = 12 << 20;
/// The batches of a job are cut so that a chunk takes about this much at most.
const CHUNK_BYTES: u64 = 3 << 20;
const MAX_CHUNKS_PER_THREAD: u64 = 4;
const MIN_TASK_MEMORY: u64 = 256 << 10;
/// Even the smallest budget allows this many threads, because the second one needs little memory.
const MIN_THREADS: usize = 2;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// How many bytes of rows one task may hold.
    pub task_memory: usize,
    /// A sorted job whose rows fit in this many bytes keeps them all in memory.
    pub whole_job_memory: usize,
    /// How many chunks may be queued for each thread.
    pub chunks_per_thread: usize,
}

impl Budget {
    /// `memory` is the value of `--memory`.
    pub fn new(memory: Option<u64>, threads: usize) -> Self {
        let threads = threads as u64;
        let for_rows = memory.unwrap_or(DEFAULT_MEMORY).saturating_sub(PROGRAM_BYTES);
        // Half is for one task on each thread, one task that is queued, and one that is being filled.
        // A third is for chunks, and the rest is for write buffers and the allocator's waste.
        let task_memory = (for_rows / 2 / (threads + 2)).max(MIN_TASK_MEMORY);
        let chunks = (for_rows / 3 / CHUNK_BYTES / threads).clamp(1, MAX_CHUNKS_PER_THREAD);
        Self {
            task_memory: run_bytes(task_memory.try_into().unwrap_or(usize::MAX), 0),
            whole_job_memory: (for_rows / 2).try_into().unwrap_or(usize::MAX),
            chunks_per_thread: chunks as usize,
        }
    }

    /// How many of the `wanted` threads have room in `--memory`. Without that flag, all are used.
    pub fn threads_within(memory: Option<u64>, wanted: NonZeroUsize) -> NonZeroUsize {
        let room = memory.map_or(u64::MAX, |bytes| bytes.saturating_sub(PROGRAM_BYTES));
        let most = usize::try_from(room / THREAD_BYTES).unwrap_or(usize::MAX).max(MIN_THREADS);
        NonZeroUsize::new(most).map_or(wanted, |most| wanted.min(most))
    }
}
