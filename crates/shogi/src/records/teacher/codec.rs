//! [`ShogiCodec`]: HCPE and PSV in blocks of rows, without a record for each.

use kifuset_core::{
    Color, Contents, ExportCounts, ExportOptions, FactFinder, GameChoice, Labels, PackedPosition,
    ParseError, RowFacts, Rows, RowsOut, RowsView, TeacherCodec, TeacherFormat, packed,
};

use super::huffman::{self, encode};
use super::layout::{POSITION_BYTES, PSV_BYTES};
use super::read::read_row;
use super::write::{label_words, write};
use crate::rules::{Move, Packed, Position, Shogi};

/// Two positions are alike if no more squares than this are occupied in only one of them.
/// A move changes one or two.
const MAX_CHANGED_SQUARES: u32 = 6;

pub(crate) struct ShogiCodec;

impl TeacherCodec for ShogiCodec {
    fn read(
        &self,
        format: TeacherFormat,
        bytes: &[u8],
        mut out: RowsOut,
        mut finder: Option<&mut FactFinder>,
    ) -> Result<(), (usize, ParseError)> {
        let mut done = 0;
        let row_bytes = format.row_bytes();
        loop {
            done += read_usual_rows(
                format,
                &bytes[done * row_bytes..],
                &mut out,
                finder.as_deref_mut(),
            );
            let Some(row) = bytes[done * row_bytes..].chunks(row_bytes).next() else {
                return Ok(());
            };
            read_any_row(format, row, &mut out, finder.as_deref_mut())
                .map_err(|error| (done, error))?;
            done += 1;
        }
    }

    fn are_alike(&self, first: &[u8], second: &[u8]) -> bool {
        let [first, second] = [first, second].map(|row| Packed::<Shogi>::from_row(row).occupied());
        (first ^ second).count_ones() <= MAX_CHANGED_SQUARES
    }

    fn export(&self, format: TeacherFormat, rows: RowsView) -> Rows {
        let mut exported = Rows::new(format.stride());
        exported.reserve(rows.len());
        for (position, labels) in rows.positions().zip(rows.labels()) {
            let position = Packed::<Shogi>::from_row(position);
            let bits = encode(&position, format.into());
            push_exported(format, bits.as_ref(), position.turn(), labels, &mut exported);
        }
        exported
    }

    fn convert(&self, rows: RowsView, options: ExportOptions, out: &mut Vec<u8>) -> ExportCounts {
        write(rows, None, options, out)
    }

    fn symmetry_between(&self, format: TeacherFormat, from: &[u8], to: &[u8]) -> Option<u8> {
        // Positions that lack a king have no bits, so they pass for equal. None of them is written.
        let from = from.first_chunk::<POSITION_BYTES>()?;
        let to = to.first_chunk::<POSITION_BYTES>()?;
        if from == to {
            return Some(0);
        }
        let pack = |bits| {
            let setup = huffman::decode(bits, format.into())?;
            Some(Packed::<Shogi>::new(&Position::unchecked(&setup)))
        };
        packed::symmetry_between::<Packed<Shogi>>(pack(from)?.bytes(), pack(to)?.bytes())
    }
}

/// The plain reader, which takes any row and explains what is wrong with it.
pub(super) fn read_any_row(
    format: TeacherFormat,
    row: &[u8],
    out: &mut RowsOut,
    finder: Option<&mut FactFinder>,
) -> Result<(), ParseError> {
    let ignores_moves = finder.as_ref().is_some_and(|finder| finder.ignores_moves);
    let (position, labels, has_ignored_move) =
        read_row::<Shogi>(format, row, GameChoice::Named, ignores_moves)?;
    if let Some(finder) = finder {
        let is_in_check = finder.finds_checks && position.in_check();
        let mv = Move::from_code(labels.move_code);
        let is_forcing = mv.is_some_and(|mv| position.captures_or_promotes(mv));
        finder.facts.push(RowFacts::new(is_in_check, is_forcing, has_ignored_move));
    }
    let packed = Packed::new(&position);
    match out {
        RowsOut::Nothing => {}
        RowsOut::Packed(rows) => packed.push_to(rows, labels),
        RowsOut::Exported(rows, hashes) => {
            push_exported(
                format,
                encode(&packed, format.into()).as_ref(),
                position.turn(),
                &labels,
                rows,
            );
            if let Some(hashes) = hashes {
                hashes.push(packed.symmetric_hash());
            }
        }
    }
    Ok(())
}

/// Reads rows with vector instructions, up to one that is bad or unusual. Returns their number.
#[allow(unsafe_code)]
pub(super) fn read_usual_rows(
    format: TeacherFormat,
    bytes: &[u8],
    out: &mut RowsOut,
    finder: Option<&mut FactFinder>,
) -> usize {
    #[cfg(target_arch = "x86_64")]
    if kifuset_core::has_fast_instructions() {
        // SAFETY: the processor has just reported all the features that the reader uses.
        return unsafe {
            match format {
                TeacherFormat::Psv => super::avx2::read_rows::<true>(bytes, out, finder),
                _ => super::avx2::read_rows::<false>(bytes, out, finder),
            }
        };
    }
    0
}

/// `bits` is `None` for a position that lacks a king.
#[inline(always)]
pub(super) fn push_exported(
    format: TeacherFormat,
    bits: Option<&[u8; POSITION_BYTES]>,
    turn: Color,
    labels: &Labels,
    rows: &mut Rows,
) {
    let mut row = [0; PSV_BYTES + 1];
    row[..POSITION_BYTES].copy_from_slice(bits.unwrap_or(&[0; POSITION_BYTES]));
    row[POSITION_BYTES..PSV_BYTES].copy_from_slice(&label_words(labels, turn, format.into()));
    row[format.row_bytes()] = Contents::new(labels, bits.is_some()).0;
    rows.push(&row[..format.stride()], *labels, &[]);
}
