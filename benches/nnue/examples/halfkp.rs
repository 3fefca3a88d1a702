//! `halfkp FILE ROWS` turns the first rows of a PSV file into HalfKP indices with rshogi-core.
//! It prints the sum of all indices, and the seconds that they took.
//!
//! The crate has no reader of PSV, so this program decodes the rows, one bit at a time.

use std::time::Instant;

use rshogi_core::nnue::{FeatureSet, HalfKPFeatureSet};
use rshogi_core::position::Position;
use rshogi_core::types::{Color, Hand, Piece, PieceType};

const ROW_BYTES: usize = 40;
/// The code of each kind in a hand, with its first bit as the lowest, and its length.
/// On the board, a 1 comes before the code.
const CODES: [(u32, u32, PieceType); 7] = [
    (0b0, 1, PieceType::Pawn),
    (0b001, 3, PieceType::Lance),
    (0b101, 3, PieceType::Knight),
    (0b011, 3, PieceType::Silver),
    (0b0111, 4, PieceType::Gold),
    (0b01111, 5, PieceType::Bishop),
    (0b11111, 5, PieceType::Rook),
];

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn bit(&mut self) -> u32 {
        self.at += 1;
        u32::from(self.bytes[(self.at - 1) / 8] >> ((self.at - 1) % 8) & 1)
    }

    fn color(&mut self) -> Color {
        if self.bit() == 1 { Color::White } else { Color::Black }
    }

    fn piece(&mut self) -> Piece {
        let mut code = 0;
        let mut length = 0;
        let kind = loop {
            code |= self.bit() << length;
            length += 1;
            if let Some(found) = CODES.iter().find(|known| (known.0, known.1) == (code, length)) {
                break found.2;
            }
        };
        let is_promoted = kind != PieceType::Gold && self.bit() == 1;
        let piece = Piece::new(self.color(), kind);
        if is_promoted { piece.promote().expect("all but golds promote") } else { piece }
    }
}

fn decode(bytes: &[u8]) -> ([Piece; 81], [Hand; 2], Color) {
    let mut bits = Bits { bytes, at: 0 };
    let turn = bits.color();
    let mut board = [Piece::NONE; 81];
    for color in [Color::Black, Color::White] {
        let square: u32 = (0..7).map(|place| bits.bit() << place).sum();
        board[square as usize] = Piece::new(color, PieceType::King);
    }
    for square in board.iter_mut().filter(|square| square.is_none()) {
        if bits.bit() == 1 {
            *square = bits.piece();
        }
    }
    let mut hands = [Hand::EMPTY; 2];
    while bits.at < 256 {
        let piece = bits.piece();
        let hand = &mut hands[piece.color() as usize];
        *hand = hand.add(piece.piece_type());
    }
    (board, hands, turn)
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let bytes = std::fs::read(&arguments[1]).expect("the first argument is a PSV file");
    let rows = arguments[2].parse().expect("the second argument is a number of rows");
    let mut position = Position::new();
    let mut sum = 0;
    let started = Instant::now();
    for (board, hands, turn) in bytes.chunks_exact(ROW_BYTES).take(rows).map(decode) {
        position.set_from_parts(&board, &hands, turn).expect("the position is playable");
        for viewer in [turn, !turn] {
            let indices = HalfKPFeatureSet::collect_active_indices(&position, viewer);
            sum += indices.iter().sum::<usize>();
        }
    }
    println!("{sum} {}", started.elapsed().as_secs_f64());
}
