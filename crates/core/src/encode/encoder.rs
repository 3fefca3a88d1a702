//! [`Encoder`]: one encoding of one game, in one view.

use crate::{ArrayName, ArraySpec, Dtype, Encoding, PlaneForm, RowsView, Storage};

/// Makes the arrays that a network reads. An encoder declares its own arrays, so they can be planes
/// of bits or lists of feature indices. For planes, implement [`PlaneEncoding`](crate::PlaneEncoding).
pub trait Encoder: Send + Sync {
    fn spec(&self) -> &EncoderSpec;

    /// The arrays that the encoder makes with this storage. One of them is `policy`, an `int16`
    /// that holds the label of the row's move, or -1 if it has none.
    fn arrays(&self, storage: Storage) -> Vec<(ArrayName, ArraySpec)>;

    /// Writes one of those arrays. `out` is zeroed, and has exactly one row for each of `rows`.
    fn encode(&self, array: &ArrayName, storage: Storage, rows: RowsView, out: &mut [u8]);

    /// If this is false, `out` need not be zeroed for planes of bits, or for features.
    fn needs_zeros(&self) -> bool {
        true
    }

    /// Appends the policy label of each of `moves`.
    fn policy_labels(&self, position: &[u8], moves: &[u16], out: &mut Vec<i16>);

    /// Whether the encoding has room for all that is in the position. No other may be encoded.
    fn can_show(&self, _position: &[u8]) -> bool {
        true
    }
}

/// What the manifest says of an encoding.
#[derive(Clone, Debug, Default)]
pub struct EncoderSpec {
    /// Ranks and files.
    pub board: [usize; 2],
    /// Empty for an encoding that has no planes.
    pub plane_names: Vec<String>,
    /// The planes that show the pieces on the board.
    pub piece_planes: Vec<usize>,
    /// The number of policy labels.
    pub policy_size: usize,
    /// Only for an encoding that has lists of feature indices in place of planes.
    pub features: Option<FeatureSpec>,
}

/// The sizes of an encoding of sparse features.
#[derive(Clone, Copy, Debug)]
pub struct FeatureSpec {
    /// Every index is below this number.
    pub size: usize,
    /// The length of one side's list.
    pub active: usize,
}

impl FeatureSpec {
    /// The array `features`, which has the mover's list and then the opponent's.
    pub fn array(self) -> ArraySpec {
        ArraySpec { dtype: Dtype::Int32, shape: vec![2, self.active] }
    }
}

impl EncoderSpec {
    /// The array that a network reads.
    pub fn input_array(&self) -> ArrayName {
        if self.features.is_some() { ArrayName::FEATURES } else { ArrayName::PLANES }
    }

    /// The shape of one row of that array.
    pub fn input_shape(&self) -> Vec<usize> {
        self.features.map_or_else(|| self.shape().to_vec(), |features| features.array().shape)
    }

    /// The planes, ranks and files of a row.
    pub fn shape(&self) -> [usize; 3] {
        [self.plane_names.len(), self.board[0], self.board[1]]
    }

    /// The number of squares in all planes of a row.
    pub fn squares(&self) -> usize {
        self.shape().iter().product()
    }
}

/// One stored row of planes, in an encoding that shows earlier boards.
pub struct StoredPlanes<'a> {
    pub encoding: Encoding,
    pub form: PlaneForm,
    /// Exactly as long as the encoding and the form require.
    pub bytes: &'a [u8],
}
