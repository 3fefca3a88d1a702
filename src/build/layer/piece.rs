//! The task that labels a piece of a shard, on a thread or on a cluster's worker.

use std::hash::Hasher;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kifuset_core::{Error, Result, Rows, push_json_line};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use twox_hash::XxHash3_64;

use super::options::pipeline_of;
use crate::build::engine_keeper;
use crate::build::finish::finish;
use crate::build::pipeline::Pipeline;
use crate::build::row_counts::RowCounts;
use crate::build::sorted::{absolute, load_spec, make_engine_absolute};
use crate::config::Config;
use crate::dataset::{
    Dataset, LayerWork, RowCheck, SchemaArray, ShardEntry, ShardLayout, WorkDir, is_label_array,
    unique_name,
};
use crate::exec::TaskRunner;
use crate::model::Model;
use crate::summary::Summary;

/// A piece of a search or an engine should take about this long.
const PIECE_MICROS: u64 = 1_000_000;
const MAX_PIECE_ROWS: u64 = 64 << 10;
/// A piece of a model has this many batches.
const PIECE_BATCHES: u64 = 16;
/// Without a model, this many rows are labelled at a time. A task can be cancelled only in between.
const BLOCK_ROWS: u64 = 64;
const WORKER_SPEC: &str = "job.json";

/// Some rows of a shard.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::build) struct Piece {
    shard: ShardEntry,
    pub rows: Range<u64>,
}

/// The first line of a piece's file. The bytes of each array follow it.
#[derive(Serialize, Deserialize)]
pub(super) struct PieceHeader {
    pub lengths: Vec<usize>,
    checksum: u64,
    pub summary: Summary,
}

impl Piece {
    pub(super) fn all_of(shard: &ShardEntry, rows: u64) -> impl Iterator<Item = Self> {
        let starts = (0..shard.rows).step_by(rows as usize);
        starts.map(move |start| Self {
            shard: shard.clone(),
            rows: start..shard.rows.min(start + rows),
        })
    }

    pub(super) fn is_last(&self) -> bool {
        self.rows.end == self.shard.rows
    }

    pub(super) fn file_name(&self) -> String {
        format!("{}{}-{}.piece", LayerWork::prefix_of(&self.shard), self.rows.start, self.rows.end)
    }

    /// The header and the arrays. `None` unless the piece has been saved, and is sound.
    pub(super) fn load(&self, work: &WorkDir) -> Result<Option<(PieceHeader, Vec<u8>)>> {
        let mut bytes = work.load_bytes(&self.file_name())?;
        let Some(line_end) = bytes.iter().position(|&byte| byte == b'\n') else { return Ok(None) };
        let header = serde_json::from_slice::<PieceHeader>(&bytes[..line_end]).ok();
        bytes.drain(..=line_end);
        Ok(header
            .filter(|header| header.checksum == XxHash3_64::oneshot(&bytes))
            .map(|header| (header, bytes)))
    }
}

pub(super) struct PieceLabeller {
    pub dataset: Arc<Dataset>,
    pipeline: Arc<Pipeline>,
    work: WorkDir,
    is_cancelled: AtomicBool,
}

impl PieceLabeller {
    pub fn new(dataset: Arc<Dataset>, pipeline: Arc<Pipeline>, work: WorkDir) -> Self {
        Self { dataset, pipeline, work, is_cancelled: false.into() }
    }

    /// The arrays of the layer.
    pub fn arrays(&self) -> impl Iterator<Item = &SchemaArray> {
        self.pipeline.encoder.schema.arrays.iter().filter(|array| is_label_array(&array.name))
    }

    pub fn piece_rows(&self) -> Result<u64> {
        Ok(match &self.pipeline.options.model {
            Some(model) => PIECE_BATCHES * model.batch_rows() as u64,
            None => {
                (PIECE_MICROS / self.pipeline.labelling_cost()?.max(1)).clamp(1, MAX_PIECE_ROWS)
            }
        })
    }

    /// The job has checked the checksums of the shard.
    fn label(&self, piece: &Piece) -> Result<()> {
        let Self { dataset, pipeline, .. } = self;
        let layout = ShardLayout::new(
            dataset,
            &piece.shard,
            &dataset.row_arrays(dataset.manifest.encoding),
        )?;
        let block_rows =
            pipeline.options.model.as_ref().map_or(BLOCK_ROWS, |model| model.batch_rows() as u64);
        let mut arrays: Vec<Vec<u8>> = self.arrays().map(|_| Vec::new()).collect();
        let mut soft_moves = 0;
        let mut counts = RowCounts::new(None);
        let mut summary = Summary::default();
        let mut rows = Rows::new(pipeline.stride);
        let stored = layout.read_part(dataset, &piece.shard, piece.rows.clone())?;
        let length = piece.rows.end - piece.rows.start;
        for first in (0..length).step_by(block_rows as usize) {
            if self.is_cancelled.load(Ordering::Relaxed) {
                return Err(Error::data("the job was cancelled"));
            }
            rows.clear();
            for row in first..length.min(first + block_rows) {
                stored.read_row(row as usize, RowCheck::Nothing, &mut rows)?;
            }
            summary.count_events(&finish(pipeline, &mut rows)?.events);
            counts.add_all(rows.view());
            for (array, bytes) in self.arrays().zip(&mut arrays) {
                pipeline.encoder.encode(array, rows.view(), soft_moves, bytes);
            }
            soft_moves += rows.view().soft().len() as u64;
        }
        counts.add_to(&mut summary);
        self.save(piece, &arrays, summary)
    }

    fn save(&self, piece: &Piece, arrays: &[Vec<u8>], summary: Summary) -> Result<()> {
        let mut hasher = XxHash3_64::new();
        arrays.iter().for_each(|bytes| hasher.write(bytes));
        let header = PieceHeader {
            lengths: arrays.iter().map(Vec::len).collect(),
            checksum: hasher.finish(),
            summary,
        };
        let mut bytes = Vec::new();
        push_json_line(&header, &mut bytes);
        arrays.iter().for_each(|array| bytes.extend_from_slice(array));
        self.work.save_bytes(&piece.file_name(), &bytes, false)
    }
}

impl TaskRunner for PieceLabeller {
    type Task = Piece;
    type Output = Piece;

    fn run(&self, piece: Piece) -> Result<Piece> {
        if piece.load(&self.work)?.is_none() {
            self.label(&piece)?;
        }
        Ok(piece)
    }

    fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

/// All that a cluster's worker needs to know of the job.
#[derive(Serialize, Deserialize)]
pub(super) struct WorkerSpec {
    version: String,
    /// This is new each time the job is started or resumed.
    attempt: String,
    dataset: PathBuf,
    config: Map<String, Value>,
}

impl WorkerSpec {
    pub fn new(config: &Config, dataset: &Dataset) -> Result<Self> {
        let mut config = config.clone();
        make_engine_absolute(&mut config)?;
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").into(),
            attempt: unique_name("attempt"),
            dataset: absolute(dataset.folder())?,
            config: config.keys()?,
        })
    }

    /// Returns the path under which the workers find the work folder.
    pub fn save(&self, work: &WorkDir) -> Result<PathBuf> {
        work.save(WORKER_SPEC, self)?;
        absolute(work.path())
    }
}

/// On a worker: labels a piece, and returns the result as JSON.
pub(in crate::build) fn run_piece_task(
    work: WorkDir,
    piece: Piece,
    model: Option<Arc<dyn Model>>,
) -> Result<String> {
    let spec = load_spec(&work, WORKER_SPEC, |spec: &WorkerSpec| &spec.version)?;
    let config = Config::default().with_keys(spec.config)?;
    let dataset = Arc::new(Dataset::open(&spec.dataset)?);
    let mut pipeline = Arc::new(pipeline_of(&config, &dataset, model)?);
    if config.engine.is_some() {
        pipeline = engine_keeper::share(&spec.attempt, &work, pipeline);
    }
    let piece = PieceLabeller::new(dataset, pipeline, work).run(piece)?;
    serde_json::to_string(&piece).map_err(Error::data)
}
