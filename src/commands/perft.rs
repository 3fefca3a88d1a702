//! `perft`: counting the move sequences of a given length.

use kifuset_core::{Error, GameName, Result};

use crate::exec::ThreadPool;
use crate::games::{after_moves, is_go};

pub(crate) fn perft(
    game: Option<GameName>,
    sfen: Option<&str>,
    depth: u8,
    pool: &ThreadPool,
) -> Result<u64> {
    if is_go(sfen.unwrap_or_default(), game) {
        return Err(Error::usage("perft is for shogi and its variants"));
    }
    let sfen = sfen.map(|text| after_moves(text, game)).transpose().map_err(Error::data)?;
    let tasks = kifuset_shogi::perft_tasks(game, sfen.as_deref(), depth)?;
    Ok(pool.sum(&tasks, |task| task()))
}
