//! The loops that all encodings of binary planes share.

use crate::{
    ArrayName, ArraySpec, Color, Dtype, Encoder, EncoderSpec, PackedPosition, PlaneForm, RowsView,
    Storage, with_fast_instructions,
};

/// An encoding of binary planes, written for one position at a time. Each is an [`Encoder`].
pub trait PlaneEncoding: Send + Sync {
    type Position: PackedPosition;

    fn spec(&self) -> &EncoderSpec;

    /// Sets the ones in a zeroed row that has one byte for each square.
    fn encode_bytes(&self, position: &Self::Position, row: &mut [u8]);

    /// The same with one bit for each square, in the order of `numpy.packbits`.
    fn encode_bits(&self, position: &Self::Position, row: &mut [u8]);

    /// See [`Encoder::needs_zeros`].
    fn writes_every_bit(&self) -> bool {
        false
    }

    /// The move's policy label. -1 if `move_code` is 0.
    fn policy_label(&self, mover: Color, move_code: u16) -> i16;

    /// See [`Encoder::can_show`].
    fn has_room_for(&self, _position: &Self::Position) -> bool {
        true
    }
}

impl<E: PlaneEncoding> Encoder for E {
    fn spec(&self) -> &EncoderSpec {
        PlaneEncoding::spec(self)
    }

    fn arrays(&self, storage: Storage) -> Vec<(ArrayName, ArraySpec)> {
        let spec = PlaneEncoding::spec(self);
        let mut arrays = vec![(ArrayName::POLICY, ArraySpec::scalar(Dtype::Int16))];
        if let Some(form) = storage.plane_form() {
            let planes = match form {
                PlaneForm::Bytes => ArraySpec { dtype: Dtype::Uint8, shape: spec.shape().to_vec() },
                PlaneForm::Bits => ArraySpec::bytes(spec.squares().div_ceil(8)),
            };
            arrays.push((ArrayName::PLANES, planes));
        }
        arrays
    }

    fn encode(&self, array: &ArrayName, storage: Storage, rows: RowsView, out: &mut [u8]) {
        let Some(first_row) = rows.positions().next() else { return };
        if *array == ArrayName::POLICY {
            let labelled = rows.positions().zip(rows.labels());
            for ((position, labels), out) in labelled.zip(out.as_chunks_mut().0) {
                let mover = E::Position::turn_in(position);
                *out = self.policy_label(mover, labels.move_code).to_ne_bytes();
            }
            return;
        }
        let out_rows = out.chunks_exact_mut(out.len() / rows.len());
        let is_bits = storage.plane_form() == Some(PlaneForm::Bits);
        with_fast_instructions(
            #[inline(always)]
            || {
                let mut position = E::Position::from_row(first_row);
                for (packed, row) in rows.positions().zip(out_rows) {
                    position.read_row(packed);
                    if is_bits {
                        self.encode_bits(&position, row);
                    } else {
                        self.encode_bytes(&position, row);
                    }
                }
            },
        );
    }

    fn needs_zeros(&self) -> bool {
        !self.writes_every_bit()
    }

    fn policy_labels(&self, position: &[u8], moves: &[u16], out: &mut Vec<i16>) {
        let mover = E::Position::turn_in(position);
        out.extend(moves.iter().map(|&code| self.policy_label(mover, code)));
    }

    fn can_show(&self, position: &[u8]) -> bool {
        self.has_room_for(&E::Position::from_row(position))
    }
}
