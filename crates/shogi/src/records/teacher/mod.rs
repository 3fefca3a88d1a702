//! The binary training formats of dlshogi (HCPE, HCPE3) and YaneuraOu (PackedSfenValue).

mod huffman;
mod read;
mod write;

use std::ops::Range;

pub(super) use read::read;
pub(super) use write::write;

use crate::rules::{Kind, Move, Origin, Square, Variant};
use kifuset_core::Format;

const HCPE_BYTES: usize = 38;
const PSV_BYTES: usize = 40;
/// A position, a count of moves, the result and the opponent.
const HCPE3_HEAD_BYTES: usize = 36;
/// The bits above the winner in HCPE3's result.
const REPETITION: u8 = 4;
const DECLARATION: u8 = 8;
const MOVE_LIMIT: u8 = 16;

/// The two families differ in their piece codes and in how a move marks drops and promotions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Apery,
    YaneuraOu,
}

/// Both number the squares by file, from 1a.
fn file_major<V: Variant>(square: Square<V>) -> usize {
    9 * (usize::from(square.file()) - 1) + square.row()
}

fn square_at<V: Variant>(index: usize) -> Option<Square<V>> {
    Square::at((index / 9 + 1) as u8, (index % 9 + 1) as u8)
}

impl Family {
    fn move16<V: Variant>(self, code: u16) -> u16 {
        let Some(mv) = Move::<V>::from_code(code) else { return 0 };
        let origin = match (mv.origin(), self) {
            (Origin::Board(from), Self::Apery) => {
                file_major(from) | usize::from(mv.promotes()) << 7
            }
            (Origin::Board(from), Self::YaneuraOu) => {
                file_major(from) | usize::from(mv.promotes()) << 8
            }
            (Origin::Hand(kind), Self::Apery) => 80 + kind.index(),
            (Origin::Hand(kind), Self::YaneuraOu) => kind.index() | 1 << 7,
        };
        (origin << 7 | file_major(mv.to())) as u16
    }

    /// `Some(None)` for no move: engines write that, a resignation and a declaration as a move from
    /// a square to itself.
    fn parse_move16<V: Variant>(self, move16: u16) -> Option<Option<Move<V>>> {
        let (marks, from, to) =
            (move16 >> 14, usize::from(move16 >> 7 & 0x7f), usize::from(move16 & 0x7f));
        let drop = |kind| {
            Some(Move::drop(
                Kind::from_index(kind).filter(|kind| kind.can_be_held())?,
                square_at(to)?,
            ))
        };
        match (self, marks) {
            (_, 0) if from == to => Some(None),
            (Self::Apery, 0) if from > 80 => drop(from - 80).map(Some),
            (Self::YaneuraOu, 1) => drop(from).map(Some),
            (_, 0) | (Self::Apery, 1) | (Self::YaneuraOu, 2) => {
                Some(Some(Move::step(square_at(from)?, square_at(to)?, marks != 0)))
            }
            _ => None,
        }
    }
}

fn word_at(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// A record that is cut short comes last, as it is.
pub(crate) fn split(format: Format, bytes: &[u8]) -> Vec<Range<usize>> {
    let game_end = |start: usize| {
        let skip_move = |at: usize, _| Some(at + 6 + 4 * usize::from(word_at(bytes, at + 4)?));
        (0..word_at(bytes, start + 32)?).try_fold(start + HCPE3_HEAD_BYTES, skip_move)
    };
    let record_at = |start: usize| {
        let end = match format {
            Format::Hcpe3 => game_end(start).unwrap_or(usize::MAX),
            Format::Psv => start + PSV_BYTES,
            _ => start + HCPE_BYTES,
        };
        (start < bytes.len()).then(|| start..end.min(bytes.len()))
    };
    std::iter::successors(record_at(0), |last| record_at(last.end)).collect()
}
