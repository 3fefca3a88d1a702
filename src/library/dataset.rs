//! [`Dataset`]: one split of a dataset, for a program in Rust.

use std::path::Path;

use kifuset_core::{Error, GameName, Result};
use serde_json::json;

use super::arrays::{Batch, Row};
use crate::load::SplitReader;

/// One split of a dataset, in the encoding and the view that it was written with.
///
/// Every storage gives the same arrays. A shard's checksums are checked when it is first read.
/// Several threads can read at once.
///
/// ```
/// # let scratch = tempfile::tempdir()?;
/// # let folder = scratch.path().join("gorogoro");
/// let mut config = kifuset::Config::default();
/// config.n = Some(100.try_into()?);
/// config.output = Some(folder.clone());
/// kifuset::sample(&config)?;
///
/// let data = kifuset::Dataset::open(&folder, "train")?;
/// for batch in data.batches(50) {
///     let planes = batch?.planes.mapv(f32::from);
///     assert_eq!(planes.len_of(kifuset::ndarray::Axis(0)), 50);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Dataset(SplitReader);

// A dataset always has a row.
#[allow(clippy::len_without_is_empty)]
impl Dataset {
    /// Opens the split `train`, `val` or `test` of the dataset in `folder`.
    ///
    /// ```
    /// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
    /// # let (scratch, _) = support::example_dataset()?;
    /// # let folder = scratch.path();
    /// assert!(kifuset::Dataset::open(folder, "train").is_ok());
    /// assert!(kifuset::Dataset::open(folder, "val").is_err());
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn open(folder: impl AsRef<Path>, split: &str) -> Result<Self, Error> {
        let options = json!({ "split": split, "verify": true }).to_string();
        SplitReader::open(&[folder.as_ref().into()], &options).map(Self)
    }

    /// The number of rows.
    ///
    /// ```
    /// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
    /// # let (_scratch, data) = support::example_dataset()?;
    /// assert_eq!(data.len(), 5);
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn len(&self) -> u64 {
        self.0.rows()
    }

    /// The game of the rows.
    ///
    /// ```
    /// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
    /// # let (_scratch, data) = support::example_dataset()?;
    /// assert_eq!(data.game(), kifuset::GameName::Shogi);
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn game(&self) -> GameName {
        self.0.encoder().game.spec().id.name
    }

    /// The planes, ranks and files of a row.
    ///
    /// ```
    /// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
    /// # let (_scratch, data) = support::example_dataset()?;
    /// assert_eq!(data.row(0)?.planes.shape(), data.shape());
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn shape(&self) -> [usize; 3] {
        self.0.encoder().encoder.spec().shape()
    }

    /// The number of policy labels.
    ///
    /// ```
    /// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
    /// # let (_scratch, data) = support::example_dataset()?;
    /// assert!((0..data.policy_size() as i16).contains(&data.row(0)?.policy));
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn policy_size(&self) -> usize {
        self.0.encoder().encoder.spec().policy_size
    }

    /// The row with this number, counted from 0.
    ///
    /// ```
    /// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
    /// # let (_scratch, data) = support::example_dataset()?;
    /// assert_eq!(data.row(2)?.usi.as_deref(), Some("8h2b+"));
    /// assert!(data.row(5).is_err());
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn row(&self, number: u64) -> Result<Row, Error> {
        Row::read(&self.0, number)
    }

    /// The rows with these numbers, in this order.
    ///
    /// ```
    /// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
    /// # let (_scratch, data) = support::example_dataset()?;
    /// assert_eq!(data.batch(&[3, 0])?.ply.to_vec(), [3, 0]);
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn batch(&self, numbers: &[u64]) -> Result<Batch, Error> {
        Batch::read(&self.0, numbers)
    }

    /// All rows in their order, `size` at a time. The last batch may be smaller.
    ///
    /// # Panics
    ///
    /// If `size` is 0.
    ///
    /// ```
    /// # mod support { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/example.rs")); }
    /// # let (_scratch, data) = support::example_dataset()?;
    /// let batches: Vec<kifuset::Batch> = data.batches(2).collect::<Result<_, _>>()?;
    /// assert_eq!(batches[2].ply.to_vec(), [4]);
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn batches(&self, size: usize) -> impl Iterator<Item = Result<Batch, Error>> {
        (0..self.len()).step_by(size).map(move |first| {
            let end = self.len().min(first.saturating_add(size as u64));
            self.0.require_memory((end - first) as usize)?;
            self.batch(&Vec::from_iter(first..end))
        })
    }
}
