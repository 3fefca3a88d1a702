//! Perft counts the move sequences of a given length. It is the usual test of a move generator.

use kifuset_core::{Error, GameName, Result};

use crate::rules::{Position, Sfen, Variant, with_variant};

/// A task that counts the sequences that start with one move.
pub type PerftTask = Box<dyn Fn() -> u64 + Send + Sync>;

/// Splits a perft into tasks, whose results add up to the count.
///
/// Without `game`, the variant is guessed from the SFEN. If that fails, the game is shogi.
pub fn perft_tasks(
    game: Option<GameName>,
    sfen: Option<&str>,
    depth: u8,
) -> Result<Vec<PerftTask>> {
    let sfen = sfen.map(|text| Sfen::from_argument(text, game)).transpose().map_err(Error::data)?;
    let guessed_rules = sfen.as_ref().and_then(|sfen| sfen.setup.guess_rules());
    let guessed_game = guessed_rules.map_or(GameName::Shogi, |rules| rules.name);
    let game = game.unwrap_or(guessed_game);
    with_variant!(game, V => tasks::<V>(sfen.as_ref(), depth))
        .ok_or_else(|| Error::usage("perft is for shogi and its variants"))?
}

fn tasks<V: Variant>(sfen: Option<&Sfen>, depth: u8) -> Result<Vec<PerftTask>> {
    let root = match sfen {
        Some(sfen) => Position::<V>::from_setup(&sfen.setup)
            .map_err(|why| Error::data(format!("the position is not playable: {why}")))?,
        None => Position::start(),
    };
    if depth == 0 {
        return Ok(vec![Box::new(|| 1)]);
    }
    let task = |mv| -> PerftTask {
        let position = root.after(mv);
        Box::new(move || position.perft(depth - 1))
    };
    Ok(root.legal_moves().into_iter().map(task).collect())
}
