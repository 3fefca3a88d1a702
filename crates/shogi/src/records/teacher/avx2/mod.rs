//! Reading HCPE and PSV with AVX2. It takes the usual rows, and leaves any other to the plain reader.
//!
//! Squares keep the formats' own order here, file by file. `squares` decodes them, `hands` decodes the
//! rest of the position, and `rules::avx2` checks the position and the move.

mod hands;
mod hash;
mod squares;

use std::sync::LazyLock;

use kifuset_core::{Color, FactFinder, PackedPosition, RowFacts, RowsOut, TeacherFormat};

use self::hands::HandTable;
use self::hash::HashTable;
use self::squares::{GROUP_ROWS, GroupDecoder, SquareTable};
use super::codec::push_exported;
use super::family::Family;
use super::huffman::encode;
use super::read::labels_without_move;
use crate::rules::avx2::{Board, RuleTables};
use crate::rules::file_major::LAST_SQUARE;
use crate::rules::{Kind, Packed, Shogi};

/// The origin of a pawn drop.
const PAWN_IN_HAND: usize = LAST_SQUARE + Kind::PAWN.index();

struct Tables {
    squares: SquareTable,
    hands: HandTable,
    keys: HashTable,
}

impl Tables {
    fn of(family: Family) -> &'static Self {
        static TABLES: [LazyLock<Box<Tables>>; 2] = [
            LazyLock::new(|| Tables::new(Family::Apery)),
            LazyLock::new(|| Tables::new(Family::YaneuraOu)),
        ];
        &TABLES[family as usize]
    }

    fn new(family: Family) -> Box<Self> {
        Box::new(Self {
            squares: SquareTable::new(family),
            hands: HandTable::new(family),
            keys: HashTable::new(),
        })
    }
}

/// Reads rows up to one that is bad or unusual, and returns their number.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,lzcnt")]
pub(super) fn read_rows<const IS_PSV: bool>(
    bytes: &[u8],
    out: &mut RowsOut,
    mut finder: Option<&mut FactFinder>,
) -> usize {
    let ignores_moves = finder.as_ref().is_some_and(|finder| finder.ignores_moves);
    let format = if IS_PSV { TeacherFormat::Psv } else { TeacherFormat::Hcpe };
    let family = Family::from(format);
    let row_bytes = format.row_bytes();
    let tables = Tables::of(family);
    let rules = RuleTables::get();
    let mut decoder = GroupDecoder::default();
    let mut done = 0;
    for group in bytes[..bytes.len() / row_bytes * row_bytes].chunks(GROUP_ROWS * row_bytes) {
        let rows = || group.chunks_exact(row_bytes).filter_map(<[u8]>::split_first_chunk);
        decoder.decode(&tables.squares, rows().map(|(bits, _)| bits));
        for (index, (bits, words)) in rows().enumerate() {
            let turn = Color::white_if(bits[0] & 1 == 1);
            let kings = [usize::from(bits[0] >> 1), usize::from(bits[1] & 0x7f)];
            if (kings[0] == kings[1]) | (kings[0].max(kings[1]) > LAST_SQUARE) {
                return done;
            }
            let board = Board::around_kings(decoder.cells(index), kings);
            let Some((hands, is_in_order)) = tables.hands.decode(decoder.stream(index), &board)
            else {
                return done;
            };
            let Ok((mut labels, packed_move)) = labels_without_move(turn, family, words) else {
                return done;
            };
            let split = family.split_move(packed_move);
            let mut mv = split.flatten();
            let mut has_ignored_move = split.is_none();
            labels.move_code = loop {
                if let Some(code) = rules.check(&board, kings, &hands, turn, mv) {
                    break code;
                }
                // Only the plain reader can tell whether a pawn may be dropped with a check.
                if !ignores_moves || mv.is_none_or(|mv| mv.from == PAWN_IN_HAND) {
                    return done;
                }
                mv = None;
                has_ignored_move = true;
            };
            if has_ignored_move && !ignores_moves {
                return done;
            }
            if let Some(finder) = &mut finder {
                // The position is not playable with the other side to move if there is a check.
                let is_in_check = finder.finds_checks
                    && rules.check(&board, kings, &hands, !turn, None).is_none();
                let is_forcing = mv.is_some_and(|mv| mv.promotes | (board.code_on(mv.to) != 0));
                finder.facts.push(RowFacts::new(is_in_check, is_forcing, has_ignored_move));
            }

            let pack = || {
                let (codes, occupied) = board.row_major();
                Packed::<Shogi>::from_codes(&codes, occupied, &hands, turn)
            };
            match out {
                RowsOut::Nothing => {}
                RowsOut::Packed(rows) => pack().push_to(rows, labels),
                RowsOut::Exported(rows, hashes) => {
                    // The hands of old files are in another order than the encoder's.
                    let bits = if is_in_order { Some(*bits) } else { encode(&pack(), family) };
                    push_exported(format, bits.as_ref(), turn, &labels, rows);
                    if let Some(hashes) = hashes {
                        hashes.push(tables.keys.hash(&board, hands, turn));
                    }
                }
            }
            done += 1;
        }
    }
    done
}
