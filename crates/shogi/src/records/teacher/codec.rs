//! [`ShogiCodec`]: HCPE and PSV in blocks of rows, without a record for each.

use kifuset_core::{
    Color, Contents, ExportCounts, ExportOptions, GameChoice, Labels, PackedPosition, ParseError,
    Rows, RowsOut, RowsView, TeacherCodec, TeacherFormat, packed,
};

use super::huffman::{self, encode};
use super::layout::{POSITION_BYTES, PSV_BYTES};
use super::read::read_row;
use super::write::{label_words, write};
use crate::rules::{Packed, Position, Shogi};

pub(crate) struct ShogiCodec;

impl TeacherCodec for ShogiCodec {
    fn read(
        &self,
        format: TeacherFormat,
        bytes: &[u8],
        mut out: RowsOut,
    ) -> Result<(), (usize, ParseError)> {
        let mut done = 0;
        let row_bytes = format.row_bytes();
        loop {
            done += read_usual_rows(format, &bytes[done * row_bytes..], &mut out);
            let Some(row) = bytes[done * row_bytes..].chunks(row_bytes).next() else {
                return Ok(());
            };
            read_any_row(format, row, &mut out).map_err(|error| (done, error))?;
            done += 1;
        }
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
) -> Result<(), ParseError> {
    let (position, labels) = read_row::<Shogi>(format, row, GameChoice::Named)?;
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
pub(super) fn read_usual_rows(format: TeacherFormat, bytes: &[u8], out: &mut RowsOut) -> usize {
    #[cfg(target_arch = "x86_64")]
    if kifuset_core::has_fast_instructions() {
        // SAFETY: the processor has just reported all the features that the reader uses.
        return unsafe {
            match format {
                TeacherFormat::Psv => super::avx2::read_rows::<true>(bytes, out),
                _ => super::avx2::read_rows::<false>(bytes, out),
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
