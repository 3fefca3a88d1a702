//! [`Constraints`]: the options that limit the positions of the uniform sampler.

use kifuset_core::{Color, Error, GenerateOptions, IntRange, Method, Result};

use crate::rules::setup::Hand;
use crate::rules::{Kind, Piece, Rules};

/// The conditions that every sampled position must meet.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Constraints {
    /// The pieces that each side owns, on the board or in hand. The count in the slot of the king
    /// is ignored. With `None`, the whole set is divided between the sides in any way.
    pub material: Option<[Hand; 2]>,
    pub no_hands: bool,
    pub no_promotions: bool,
    /// The number of pieces on the board, including the kings.
    pub on_board: Option<IntRange>,
    pub no_check: bool,
    pub only_reachable: bool,
}

impl Constraints {
    pub fn new(options: &GenerateOptions, rules: &Rules) -> Result<Self> {
        let only_reachable = options.method == Some(Method::Reachable);
        let options = &options.sampler;
        let mut material = None;
        if let Some(text) = &options.material {
            let parsed = parse_material(text, rules)
                .map_err(|why| Error::usage(format!("--material {text:?}: {why}")))?;
            material = Some(parsed);
        }
        if only_reachable && material.is_some_and(|owned| count_pieces(&owned) < rules.pieces()) {
            return Err(Error::usage(
                "no game loses a piece, so a reachable position has the whole set; \
                 name all of it in --material, or use --method uniform",
            ));
        }
        if material.is_none() && options.starting_pieces {
            let half_of_set = rules.set.map(|copies| copies / 2);
            material = Some([half_of_set; 2]);
        }
        Ok(Self {
            material,
            no_hands: options.no_hands || options.starting_pieces,
            no_promotions: options.no_promotions || options.starting_pieces,
            on_board: options.on_board,
            no_check: options.no_check,
            only_reachable,
        })
    }

    /// The number of pieces in each position, including the kings.
    pub fn pieces(&self, rules: &Rules) -> usize {
        self.material.as_ref().map_or(rules.pieces(), count_pieces)
    }
}

/// The number of pieces that both sides own, including the two kings.
fn count_pieces(material: &[Hand; 2]) -> usize {
    let mut total = 2;
    for side in material {
        for kind in Kind::IN_HAND {
            total += usize::from(side[kind.slot()]);
        }
    }
    total
}

/// Parses `--material`, such as `GS2Pg3p`. The kings need not be named.
fn parse_material(text: &str, rules: &Rules) -> Result<[Hand; 2], String> {
    let mut owned = [[0_usize; 8]; 2];
    for item in text.trim().split_inclusive(|letter: char| !letter.is_ascii_digit()) {
        let (piece, count) = parse_item(item)?;
        owned[piece.color().index()][piece.kind().slot()] += usize::from(count);
    }
    for (color, side) in Color::BOTH.into_iter().zip(&mut owned) {
        let kings = std::mem::take(&mut side[Kind::KING.slot()]);
        if kings > 1 {
            return Err(format!("{color} has more than one king"));
        }
    }
    for kind in Kind::IN_HAND {
        let set = rules.copies(kind);
        let named = owned[0][kind.slot()] + owned[1][kind.slot()];
        if named > set.into() {
            return Err(format!("{} has {set} {}s, not {named}", rules.name, kind.name()));
        }
    }
    Ok(owned.map(|side| side.map(|count| count as u8)))
}

/// Parses one SFEN letter with an optional count before it, such as `2P`.
fn parse_item(item: &str) -> Result<(Piece, u8), String> {
    let malformed = || format!("expected pieces like GS2Pg3p, but found {item:?}");
    let letter_start = item.find(|c: char| !c.is_ascii_digit()).ok_or_else(malformed)?;
    let (digits, letter) = item.split_at(letter_start);
    let letter = match letter.as_bytes() {
        b"+" => return Err("name pieces unpromoted; each may then stand promoted or not".into()),
        &[letter] => letter,
        _ => return Err(malformed()),
    };
    let kind = Kind::from_letter(letter.to_ascii_uppercase()).ok_or_else(malformed)?;
    let count = if digits.is_empty() { 1 } else { digits.parse().map_err(|_| malformed())? };
    Ok((Piece::new(Color::white_if(letter.is_ascii_lowercase()), kind), count))
}
