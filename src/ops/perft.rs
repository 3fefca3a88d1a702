//! `perft`: counting move paths, the usual proof of a move generator.

use crate::catalog::with_shogi;
use crate::error::{Error, Result};
use crate::game::GameName;
use crate::pipeline::Workers;
use crate::shogi::{Position, Sfen, Variant};

/// Without `game`, an SFEN is taken for the game that it looks like, and no SFEN for shogi's start.
pub(crate) fn perft(
    game: Option<GameName>,
    sfen: Option<&str>,
    depth: u8,
    workers: &Workers,
) -> Result<u64> {
    let sfen = sfen.map(|text| Sfen::from_argument(text, game)).transpose().map_err(Error::data)?;
    let natural = sfen.as_ref().and_then(|sfen| sfen.setup.natural_rules()).map(|rules| rules.name);
    let game = game.or(natural).unwrap_or(GameName::Shogi);
    with_shogi!(game, V => count::<V>(sfen.as_ref(), depth, workers), Err(Error::usage("perft is for shogi and its variants")))
}

fn count<V: Variant>(sfen: Option<&Sfen>, depth: u8, workers: &Workers) -> Result<u64> {
    let root = sfen.map_or(Ok(Position::<V>::start()), |sfen| Position::from_setup(&sfen.setup));
    let root = root.map_err(|why| Error::data(format!("the position is not playable: {why}")))?;
    Ok(match depth {
        0 => 1,
        _ => workers.sum(&root.legal_moves(), |&mv| root.after(mv).perft(depth - 1)),
    })
}
