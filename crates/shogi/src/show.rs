//! Describing an SFEN for the `show` command.

use kifuset_core::{Error, GameName, Result, ShownPosition, SymmetryChoice};

use crate::encode::plane_numbers;
use crate::rules::{Flip, Rules, Sfen, draw};

/// Describes the position that `text` gives, after applying `symmetry`. It need not be playable.
pub fn show_position(
    text: &str,
    game: Option<GameName>,
    symmetry: Option<SymmetryChoice>,
) -> Result<ShownPosition> {
    let mut sfen = Sfen::from_argument(text, game).map_err(Error::data)?;
    if let Some(symmetry) = symmetry {
        let &[flip] = Flip::chosen(symmetry)? else {
            return Err(Error::usage("show takes one symmetry at a time"));
        };
        sfen.setup = sfen.setup.flipped(flip);
    }
    let setup = &sfen.setup;
    let rules = game.and_then(Rules::of).or_else(|| setup.guess_rules());
    let fault = setup.why_unplayable(rules).map(|why| why.to_string());
    let numbers = rules.and_then(|rules| plane_numbers(setup, rules));
    let index = numbers.map(|numbers| numbers.chunks(setup.files).map(<[usize]>::to_vec).collect());
    Ok(ShownPosition {
        diagram: draw(setup),
        sfen: sfen.to_string(),
        game: rules.map(|rules| rules.name),
        playable: fault.is_none(),
        fault,
        index,
    })
}
