//! `perft`: counting the move sequences of a given length.

use kifuset_core::{GameName, Result};

use crate::exec::ThreadPool;

pub(crate) fn perft(
    game: Option<GameName>,
    sfen: Option<&str>,
    depth: u8,
    pool: &ThreadPool,
) -> Result<u64> {
    let tasks = kifuset_shogi::perft_tasks(game, sfen, depth)?;
    Ok(pool.sum(&tasks, |task| task()))
}
