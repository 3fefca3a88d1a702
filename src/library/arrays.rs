//! The rows of a dataset as `ndarray` arrays.

use bytemuck::Pod;
use kifuset_core::{Error, Result};
use ndarray::{Array, Array1, Array2, Array3, Array4, Axis, Dimension};

use super::board::Board;
use crate::load::{NamedArray, SplitReader};

/// Some rows of a [`Dataset`](crate::Dataset). The fields are the dataset's arrays of the same names.
///
/// ```
/// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
/// # let (_scratch, data) = support::example_dataset()?;
/// let batch = data.batch(&[0, 1])?;
/// assert_eq!(batch.value.to_vec(), [1.0, -1.0]);
/// assert!(batch.legal.is_none());
/// # Ok::<(), kifuset::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// Zeros and ones, with the axes rows, planes, ranks and files.
    /// It has no planes in an encoding of features.
    pub planes: Array4<u8>,
    /// Only in an encoding of features: for each row, the mover's indices and the opponent's.
    pub features: Option<Array3<i32>>,
    /// The label of the move, or -1 for none.
    pub policy: Array1<i16>,
    /// The result for the side to move: 1, 0 or -1. NaN if it is unknown.
    pub value: Array1<f32>,
    /// The score for the side to move, in centipawns. NaN if it is unknown.
    pub eval: Array1<f32>,
    /// The number of moves before the position, or 65535 if it is unknown.
    pub ply: Array1<u16>,
    /// The game's line in `games.jsonl`, counted from 0, or -1 for none.
    pub game: Array1<i64>,
    /// The length of the shortest mate, in a dataset of `--label mate`.
    pub mate: Option<Array1<i8>>,
    /// How many rows were merged into each one, in a dataset of `--dedup merge`.
    pub count: Option<Array1<u32>>,
    /// What the move does, as bits, in a dataset of `--extra flags`.
    pub flags: Option<Array1<u8>>,
    /// The labels of the legal moves, as packed bits, in a dataset of `--extra legal`.
    pub legal: Option<Array2<u8>>,
    /// Where the soft policy of each row starts in the next two arrays, and where the last one ends.
    pub soft_offsets: Option<Array1<i64>>,
    /// The policy labels of the soft policies.
    pub soft_labels: Option<Array1<i64>>,
    /// The weights of the soft policies. Those of one row add up to 1.
    pub soft_weights: Option<Array1<f32>>,
}

/// One row of a [`Dataset`](crate::Dataset). Its labels are as in a [`Batch`].
///
/// ```
/// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
/// # let (_scratch, data) = support::example_dataset()?;
/// let row = data.row(0)?;
/// assert_eq!(row.sfen, "lnsgkgsnl/1r5b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL b - 1");
/// assert_eq!((row.value, row.eval), (1.0, 30.0));
/// # Ok::<(), kifuset::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The position, as an SFEN or a Go board.
    pub sfen: String,
    /// The move in USI, or a point of Go.
    pub usi: Option<String>,
    /// Zeros and ones, with the axes planes, ranks and files.
    pub planes: Array3<u8>,
    /// See [`Batch::features`].
    pub features: Option<ndarray::Array2<i32>>,
    /// See [`Batch::policy`].
    pub policy: i16,
    /// See [`Batch::value`].
    pub value: f32,
    /// See [`Batch::eval`].
    pub eval: f32,
    /// See [`Batch::ply`].
    pub ply: u16,
    /// See [`Batch::game`].
    pub game: i64,
}

impl Batch {
    pub(super) fn read(reader: &SplitReader, numbers: &[u64]) -> Result<Self> {
        let mut arrays = reader.gather(numbers, 0)?;
        let arrays = &mut arrays;
        let [ranks, files] = reader.encoder().game.spec().board;
        let no_planes = || Array4::zeros([numbers.len(), 0, ranks, files]);
        Ok(Self {
            planes: optional(arrays, "planes")?.unwrap_or_else(no_planes),
            features: optional(arrays, "features")?,
            policy: required(arrays, "policy")?,
            value: required(arrays, "value")?,
            eval: required(arrays, "eval")?,
            ply: required(arrays, "ply")?,
            game: required(arrays, "game")?,
            mate: optional(arrays, "mate")?,
            count: optional(arrays, "count")?,
            flags: optional(arrays, "flags")?,
            legal: optional(arrays, "legal")?,
            soft_offsets: optional(arrays, "soft_offsets")?,
            soft_labels: optional(arrays, "soft_labels")?,
            soft_weights: optional(arrays, "soft_weights")?,
        })
    }
}

impl Row {
    pub(super) fn read(reader: &SplitReader, number: u64) -> Result<Self> {
        let batch = Batch::read(reader, &[number])?;
        let rows = reader.read_rows(number..number + 1)?;
        let row = rows.last();
        Ok(Self {
            sfen: Board::of_row(reader, number)?.sfen(),
            usi: reader.encoder().game.move_text(row.position, row.labels.move_code),
            planes: batch.planes.index_axis_move(Axis(0), 0),
            features: batch.features.map(|features| features.index_axis_move(Axis(0), 0)),
            policy: batch.policy[0],
            value: batch.value[0],
            eval: batch.eval[0],
            ply: batch.ply[0],
            game: batch.game[0],
        })
    }
}

fn optional<T: Pod, D: Dimension>(
    arrays: &mut [NamedArray],
    name: &str,
) -> Result<Option<Array<T, D>>> {
    let Some(array) = arrays.iter_mut().find(|array| array.name == name) else { return Ok(None) };
    let items = bytemuck::cast_slice(array.memory.bytes_mut()).to_vec();
    let shaped = Array::from_shape_vec(&array.shape[..], items);
    shaped.and_then(Array::into_dimensionality).map(Some).map_err(Error::data)
}

fn required<T: Pod, D: Dimension>(arrays: &mut [NamedArray], name: &str) -> Result<Array<T, D>> {
    optional(arrays, name)?.ok_or_else(|| Error::data(format!("the dataset has no {name}")))
}
