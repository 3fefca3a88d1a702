//! Converting between a move and the fields of its JSON object.

use super::schema::{MoveFields, Place, parse_color, parse_kind};
use crate::records::csa::csa_name;
use crate::records::japanese::{Horizontal, JapaneseMove, Motion, RelativeLetters, RelativeWords};
use crate::records::walk::Step;
use crate::rules::{Kind, Move, Origin, Square, Variant};

/// The letters of `relative`: left, center, right; up, middle, down; and hit, which is a drop.
const LETTERS: RelativeLetters =
    RelativeLetters { horizontal: ['L', 'C', 'R'], motion: ['U', 'M', 'D'], drop: 'H' };

impl MoveFields {
    /// The fields for the move of a step. `kind` is the piece that moves.
    pub fn of<V: Variant>(step: &Step<V>, mv: Move<V>, kind: Kind) -> Self {
        let place = |square: Square<V>| Place { x: square.file(), y: square.rank() };
        let from = match mv.origin() {
            Origin::Board(from) => Some(place(from)),
            Origin::Hand(_) => None,
        };
        let mut relative = String::new();
        RelativeWords::of(mv, kind, &step.position).push_to(&LETTERS, &mut relative);
        Self {
            color: Some(step.position.turn() as u8),
            from,
            to: Some(place(mv.to())),
            piece: csa_name(kind).into(),
            same: if step.last_destination == Some(mv.to()) { Some(true) } else { None },
            promote: step.position.promotion_choice(mv),
            capture: step.position.piece_on(mv.to()).map(|piece| csa_name(piece.kind()).into()),
            relative: if relative.is_empty() { None } else { Some(relative) },
        }
    }

    /// The move that the fields give. `None` if they are not a move of this game.
    ///
    /// If the record `has_origins`, a move without an origin is a drop.
    pub fn to_japanese<V: Variant>(&self, has_origins: bool) -> Option<JapaneseMove<V>> {
        let side = match self.color {
            Some(number) => Some(parse_color(number)?),
            None => None,
        };
        let from = match self.from {
            None | Some(Place { x: 0, y: 0 }) => None,
            Some(Place { x, y }) => Some(Square::at(x, y)?),
        };
        let to = match self.to {
            Some(Place { x, y }) => Some(Square::at(x, y)?),
            None if self.same == Some(true) => None,
            None => return None,
        };
        let mut relative = parse_relative(self.relative.as_deref().unwrap_or_default());
        if has_origins && from.is_none() {
            relative.drop = true;
        }
        let kind = parse_kind(&self.piece)?;
        Some(JapaneseMove { side, to, kind, from, relative, promotes: self.promote == Some(true) })
    }
}

fn parse_relative(text: &str) -> RelativeWords {
    const HORIZONTALS: [Horizontal; 3] =
        [Horizontal::Left, Horizontal::Straight, Horizontal::Right];
    const MOTIONS: [Motion; 3] = [Motion::Forward, Motion::Sideways, Motion::Backward];
    let find = |letters: [char; 3]| letters.iter().position(|&letter| text.contains(letter));
    RelativeWords {
        horizontal: find(LETTERS.horizontal).map(|index| HORIZONTALS[index]),
        motion: find(LETTERS.motion).map(|index| MOTIONS[index]),
        drop: text.contains(LETTERS.drop),
    }
}
