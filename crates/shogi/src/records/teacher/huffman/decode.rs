//! Reading a position from its 256 bits.

use kifuset_core::Color;

use super::codes::{CodeTables, HEAD_BITS, HuffmanCode, Location};
use crate::records::teacher::family::Family;
use crate::rules::file_major::{LAST_SQUARE, square_of_index};
use crate::rules::{Kind, Piece, Setup, Shogi};

const STREAM_BITS: usize = 256;

/// Decodes a position. `None` if the bits are not one.
///
/// The pieces in the hands and out of play may come in any order.
pub(crate) fn decode(bytes: &[u8; 32], family: Family) -> Option<Setup> {
    let tables = CodeTables::of(family);
    let mut setup = Setup { turn: Color::white_if(bytes[0] & 1 == 1), ..Setup::empty(9, 9) };
    let black_king = eight_bits_at(bytes, 1) & 0x7f;
    let white_king = eight_bits_at(bytes, 8) & 0x7f;
    if black_king == white_king || black_king.max(white_king) > LAST_SQUARE {
        return None;
    }

    let mut at = HEAD_BITS;
    for index in 0..LAST_SQUARE + 1 {
        let piece = if index == black_king {
            Some(Piece::new(Color::Black, Kind::KING))
        } else if index == white_king {
            Some(Piece::new(Color::White, Kind::KING))
        } else if let Some(decoded) = tables.on_board[eight_bits_at(bytes, at)] {
            at += usize::from(decoded.length);
            Some(decoded.piece)
        } else {
            at += usize::from(HuffmanCode::EMPTY_SQUARE.length);
            None
        };
        setup.board[square_of_index::<Shogi>(index)?.index()] = piece;
    }
    while at < STREAM_BITS {
        let decoded = tables.off_board[eight_bits_at(bytes, at)]?;
        if decoded.location == Location::Hand {
            setup.add_to_hand(decoded.piece.color(), decoded.piece.kind(), 1);
        }
        at += usize::from(decoded.length);
    }
    if at == STREAM_BITS { Some(setup) } else { None }
}

/// The eight bits of the stream from bit number `at` on. Bits past its end are 0.
#[inline]
fn eight_bits_at(bytes: &[u8; 32], at: usize) -> usize {
    let byte = |index: usize| bytes.get(index).copied().unwrap_or(0);
    let two_bytes = u16::from_le_bytes([byte(at / 8), byte(at / 8 + 1)]);
    usize::from((two_bytes >> (at % 8)) & 0xff)
}
