//! Perft: counting the move sequences of a given length, which is the usual test of a move generator.

use kifuset_core::{Error, GameName, Result};

use crate::rules::{Position, Sfen, Variant, with_variant};

/// Counts the sequences that start with one move.
pub type PerftTask = Box<dyn Fn() -> u64 + Send + Sync>;

/// Tasks whose results add up to the count.
///
/// Without `game`, the SFEN is taken for the variant that it looks like, or else for shogi.
pub fn perft_tasks(
    game: Option<GameName>,
    sfen: Option<&str>,
    depth: u8,
) -> Result<Vec<PerftTask>> {
    let sfen = sfen.map(|text| Sfen::from_argument(text, game)).transpose().map_err(Error::data)?;
    let natural = sfen.as_ref().and_then(|sfen| sfen.setup.natural_rules()).map(|rules| rules.name);
    let game = game.or(natural).unwrap_or(GameName::Shogi);
    with_variant!(game, V => tasks::<V>(sfen.as_ref(), depth))
        .ok_or_else(|| Error::usage("perft is for shogi and its variants"))?
}

fn tasks<V: Variant>(sfen: Option<&Sfen>, depth: u8) -> Result<Vec<PerftTask>> {
    let root = sfen.map_or(Ok(Position::<V>::start()), |sfen| Position::from_setup(&sfen.setup));
    let root = root.map_err(|why| Error::data(format!("the position is not playable: {why}")))?;
    if depth == 0 {
        return Ok(vec![Box::new(|| 1)]);
    }
    let task = |mv| -> PerftTask {
        let position = root.after(mv);
        Box::new(move || position.perft(depth - 1))
    };
    Ok(root.legal_moves().into_iter().map(task).collect())
}
