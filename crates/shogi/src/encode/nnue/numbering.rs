//! [`Numbering`]: the number of each piece in each place. In shogi these are YaneuraOu's numbers.

use kifuset_core::Color;

use crate::rules::{Kind, Piece, Rules};

/// Both tables are indexed by [`Piece::code`], with Black for the viewer and White for its enemy.
pub(super) struct Numbering {
    /// The number of a piece on the first square. The other squares follow.
    pub on_board: [u16; 32],
    /// The number of the first such piece in a hand. Further ones follow.
    pub in_hand: [u16; 32],
    /// How many numbers there are for each square of the viewer's king.
    pub per_king: u16,
}

impl Numbering {
    pub fn new(rules: &Rules, has_kings: bool) -> Self {
        let squares = (rules.files * rules.ranks) as u16;
        let mut numbering = Self { on_board: [0; _], in_hand: [0; _], per_king: 0 };
        let mut next = 0;
        for kind in Kind::BY_VALUE.into_iter().filter(|&kind| rules.copies(kind) > 0) {
            for color in Color::BOTH {
                // The first number of each hand is never used.
                numbering.in_hand[Piece::new(color, kind).code()] = next + 1;
                next += 1 + u16::from(rules.copies(kind));
            }
        }
        let golds = [Kind::PAWN, Kind::LANCE, Kind::KNIGHT, Kind::SILVER].map(Kind::promoted);
        let groups: [&[Kind]; 9] = [
            &[Kind::PAWN],
            &[Kind::LANCE],
            &[Kind::KNIGHT],
            &[Kind::SILVER],
            &[Kind::GOLD, golds[0], golds[1], golds[2], golds[3]],
            &[Kind::BISHOP],
            &[Kind::BISHOP.promoted()],
            &[Kind::ROOK],
            &[Kind::ROOK.promoted()],
        ];
        for group in groups.into_iter().filter(|group| rules.copies(group[0]) > 0) {
            for color in Color::BOTH {
                for &kind in group {
                    numbering.on_board[Piece::new(color, kind).code()] = next;
                }
                next += squares;
            }
        }
        // Both kings share their numbers.
        for color in Color::BOTH {
            numbering.on_board[Piece::new(color, Kind::KING).code()] = next;
        }
        numbering.per_king = next + if has_kings { squares } else { 0 };
        numbering
    }
}
