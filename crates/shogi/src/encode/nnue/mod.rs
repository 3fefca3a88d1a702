//! The sparse features of NNUE: `halfkp` and `halfka-hm`. `docs/encodings.md` defines them.
//!
//! A view lists its pieces in the order of the packed position. `halfkp` has no entry for a king,
//! so the last entry takes each king's place.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod numbering;

use arrayvec::ArrayVec;
use kifuset_core::{
    ArrayName, ArraySpec, Color, Dtype, Encoder, EncoderSpec, FeatureSpec, GameName,
    PackedPosition, RowsView, Storage, View, has_fast_instructions,
};

use self::numbering::Numbering;
use super::hands::with_equal_before;
use super::pieces::PiecesEncoder;
use crate::rules::{Kind, Packed, Piece, Variant};

/// The entry of a piece that the position lacks.
const PADDING: i32 = -1;
const MAX_PIECES: usize = 40;

/// One index, as the bytes of an `int32`. A shard's buffer is not aligned for that type.
type Entry = [u8; 4];

pub(super) struct NnueEncoder<V> {
    /// True for `halfka-hm`.
    has_kings: bool,
    numbering: Numbering,
    spec: EncoderSpec,
    /// The policy labels are those of `pieces` in the mover's view.
    policy: PiecesEncoder<V>,
}

impl<V: Variant> NnueEncoder<V> {
    pub fn new(has_kings: bool) -> Self {
        let numbering = Numbering::new(V::RULES, has_kings);
        let policy = PiecesEncoder::new(View::Mover, false);
        let king_files = if has_kings { V::FILES.div_ceil(2) } else { V::FILES };
        let features = FeatureSpec {
            size: king_files * V::RANKS * usize::from(numbering.per_king),
            active: V::RULES.pieces() - if has_kings { 0 } else { 2 },
        };
        let spec = EncoderSpec {
            board: [V::RANKS, V::FILES],
            policy_size: policy.spec().policy_size,
            features: Some(features),
            ..EncoderSpec::default()
        };
        Self { has_kings, numbering, spec, policy }
    }

    #[allow(unsafe_code)]
    fn encode_features(&self, rows: RowsView, out: &mut [Entry]) {
        #[cfg(target_arch = "x86_64")]
        if V::RULES.name == GameName::Shogi && has_fast_instructions() {
            let tables = avx2::Tables::new(&self.numbering, self.has_kings);
            let encode_plainly =
                |position: &[u8], out: &mut [Entry]| self.encode_plainly(position, out);
            // SAFETY: the processor has just reported all the features that the function uses.
            return unsafe { tables.encode_rows(rows, out, &encode_plainly) };
        }
        let out_rows = out.chunks_exact_mut(out.len() / rows.len());
        for (position, out) in rows.positions().zip(out_rows) {
            self.encode_plainly(position, out);
        }
    }

    fn encode_plainly(&self, position: &[u8], out: &mut [Entry]) {
        let position = Packed::<V>::from_row(position);
        let (first, second) = out.split_at_mut(out.len() / 2);
        for (viewer, out) in [(position.turn(), first), (!position.turn(), second)] {
            out.fill(PADDING.to_ne_bytes());
            for (index, out) in self.view(&position, viewer).into_iter().zip(out) {
                *out = index.to_ne_bytes();
            }
        }
    }

    /// The indices as `viewer` sees the position. There are none if it has no king.
    fn view(&self, position: &Packed<V>, viewer: Color) -> ArrayVec<i32, MAX_PIECES> {
        // Bit 4 of a code is the colour. After this, it is set for the viewer's enemy.
        let relative = |code: u8| usize::from(code ^ (viewer.index() as u8) << 4) % 32;
        // Each piece on the board as its code, its file and its rank. Both count from 0.
        let mut on_board = ArrayVec::<_, MAX_PIECES>::new();
        let held = position.visit_board(|square, code| {
            let index = square.index();
            let index = if viewer == Color::White { V::SQUARES - 1 - index } else { index };
            _ = on_board.try_push((
                relative(code),
                V::FILES - 1 - index % V::FILES,
                index / V::FILES,
            ));
        });
        let own_king = Piece::new(Color::Black, Kind::KING).code();
        let Some(&(_, king_file, king_rank)) = on_board.iter().find(|piece| piece.0 == own_king)
        else {
            return ArrayVec::new();
        };
        let is_mirrored = self.has_kings && king_file >= V::FILES.div_ceil(2);
        let square_of = |file: usize, rank: usize| {
            V::RANKS * (if is_mirrored { V::FILES - 1 - file } else { file }) + rank
        };
        let Numbering { on_board: board_bases, in_hand, per_king } = &self.numbering;
        let offset = usize::from(*per_king) * square_of(king_file, king_rank);
        let of_board = on_board
            .iter()
            .map(|&(code, file, rank)| usize::from(board_bases[code]) + square_of(file, rank));
        let of_hands = with_equal_before(held)
            .map(|(code, equal_before)| usize::from(in_hand[relative(code)]) + equal_before);
        let all = of_board.chain(of_hands).take(MAX_PIECES);
        let mut indices: ArrayVec<_, _> = all.map(|number| (offset + number) as i32).collect();
        if !self.has_kings {
            for at in (0..on_board.len()).rev().filter(|&at| on_board[at].0 % 16 == own_king) {
                indices.swap_remove(at);
            }
        }
        indices
    }
}

impl<V: Variant> Encoder for NnueEncoder<V> {
    fn spec(&self) -> &EncoderSpec {
        &self.spec
    }

    fn arrays(&self, storage: Storage) -> Vec<(ArrayName, ArraySpec)> {
        let mut arrays = vec![(ArrayName::POLICY, ArraySpec::scalar(Dtype::Int16))];
        let features = self.spec.features.filter(|_| storage != Storage::Compact);
        arrays.extend(features.map(|features| (ArrayName::FEATURES, features.array())));
        arrays
    }

    fn encode(&self, array: &ArrayName, storage: Storage, rows: RowsView, out: &mut [u8]) {
        if *array == ArrayName::POLICY {
            self.policy.encode(array, storage, rows, out);
        } else if !rows.is_empty() {
            self.encode_features(rows, out.as_chunks_mut().0);
        }
    }

    fn needs_zeros(&self) -> bool {
        false
    }

    fn policy_labels(&self, position: &[u8], moves: &[u16], out: &mut Vec<i16>) {
        self.policy.policy_labels(position, moves, out);
    }
}

#[cfg(test)]
mod tests {
    use kifuset_core::{Labels, Rows};

    use super::*;
    use crate::rules::packed::length;
    use crate::rules::tests::random_games;
    use crate::rules::{Shogi, VariantData};

    #[test]
    fn the_vector_version_equals_the_plain_one() {
        let mut rows = Rows::new(length(Shogi::RULES));
        for (position, _) in random_games::<Shogi>(60).into_iter().flatten() {
            Packed::new(&position).push_to(&mut rows, Labels::UNKNOWN);
        }
        for (has_kings, entries) in [(false, 76), (true, 80)] {
            let encoder = NnueEncoder::<Shogi>::new(has_kings);
            let mut all = vec![Entry::default(); entries * rows.len()];
            encoder.encode_features(rows.view(), &mut all);
            for (position, chosen) in rows.view().positions().zip(all.chunks(entries)) {
                let mut plain = vec![Entry::default(); entries];
                encoder.encode_plainly(position, &mut plain);
                assert!(plain == chosen, "{}", Packed::<Shogi>::from_row(position).position());
            }
        }
    }
}
