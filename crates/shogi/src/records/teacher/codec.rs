//! [`ShogiCodec`]: HCPE and PSV in blocks of rows, without a record for each.

use kifuset_core::{
    Color, Contents, GameChoice, Labels, PackedPosition, ParseError, Rows, RowsOut, RowsView,
    TeacherCodec, TeacherFormat, packed,
};

use super::family::Family;
use super::huffman::{self, HuffmanEncoder};
use super::layout::{POSITION_BYTES, PSV_BYTES};
use super::read::{read_labels, read_row};
use super::write::label_words;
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
            let bits = HuffmanEncoder::new(&position, format.into()).map(|encoder| encoder.bytes());
            push_exported(format, bits.as_ref(), position.turn(), labels, &mut exported);
        }
        exported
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
    push_row(format, &position, None, &labels, out);
    Ok(())
}

/// Reads rows with vector instructions, up to one that is bad or unusual. Returns their number.
#[allow(unsafe_code)]
pub(super) fn read_usual_rows(format: TeacherFormat, bytes: &[u8], out: &mut RowsOut) -> usize {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") & has!("bmi1") & has!("bmi2") & has!("popcnt") & has!("lzcnt") {
            // SAFETY: the processor has just reported all five features.
            return unsafe {
                match format {
                    TeacherFormat::Psv => read_with_avx2::<true>(bytes, out),
                    _ => read_with_avx2::<false>(bytes, out),
                }
            };
        }
    }
    0
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt,lzcnt")]
fn read_with_avx2<const IS_PSV: bool>(bytes: &[u8], out: &mut RowsOut) -> usize {
    use super::huffman::{GROUP_ROWS, GroupDecoder};

    let format = if IS_PSV { TeacherFormat::Psv } else { TeacherFormat::Hcpe };
    let family = Family::from(format);
    let row_bytes = format.row_bytes();
    let mut decoder = GroupDecoder::new(family);
    let mut done = 0;
    for group in bytes[..bytes.len() / row_bytes * row_bytes].chunks(GROUP_ROWS * row_bytes) {
        let rows = || group.chunks_exact(row_bytes).filter_map(<[u8]>::split_first_chunk);
        decoder.start(rows().map(|(bits, _)| bits));
        for (index, (bits, words)) in rows().enumerate() {
            let Some((position, is_in_order)) = decoder.position(index) else { return done };
            let Ok(labels) = read_labels(&position, family, words) else { return done };
            push_row(format, &position, is_in_order.then_some(bits), &labels, out);
            done += 1;
        }
    }
    done
}

/// `bits` are the position as the file has it, if the encoder would make the same of it.
#[inline(always)]
fn push_row(
    format: TeacherFormat,
    position: &Position<Shogi>,
    bits: Option<&[u8; POSITION_BYTES]>,
    labels: &Labels,
    out: &mut RowsOut,
) {
    match out {
        RowsOut::Nothing => {}
        RowsOut::Packed(rows) => Packed::new(position).push_to(rows, *labels),
        RowsOut::Exported(rows, hashes) => {
            let bits = bits.copied().or_else(|| encode(position, format));
            push_exported(format, bits.as_ref(), position.turn(), labels, rows);
            if let Some(hashes) = hashes {
                hashes.push(position.symmetric_hash());
            }
        }
    }
}

#[inline(never)]
fn encode(position: &Position<Shogi>, format: TeacherFormat) -> Option<[u8; POSITION_BYTES]> {
    HuffmanEncoder::new(&Packed::new(position), format.into()).map(|encoder| encoder.bytes())
}

/// `bits` is `None` for a position that lacks a king.
#[inline(always)]
fn push_exported(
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
