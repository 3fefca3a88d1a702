//! The opening positions of `--start`, from records, books or datasets.

use std::collections::BTreeMap;
use std::path::Path;

use kifuset_core::{
    Error, Game, GameChoice, IntRange, Labels, ParseError, RawRecord, Reason, RecordStats,
    RejectKind, Result, Rows, UNKNOWN_PLY, USUAL_KOMI,
};
use twox_hash::XxHash3_64;

use crate::build::context::BuildContext;
use crate::build::options::BuildOptions;
use crate::dataset::{WorkDir, damaged_work_file};
use crate::exec::RecordScan;
use crate::input::{Batch, BatchReader, Inputs};
use crate::summary::counted;

/// A finished game gives the positions after this many moves, unless `--start-ply` is given.
const DEFAULT_PLIES: IntRange = IntRange { low: 8, high: 24 };
/// Of more positions than fit in this, a seeded sample is taken.
const MAX_BYTES: usize = 32 << 20;
/// The file through which the positions reach a cluster's workers.
const WORK_FILE: &str = "starts.bin";

/// The distinct positions of `path`, in an order that depends only on the seed.
pub(super) fn read_starts(
    path: &Path,
    game: &'static dyn Game,
    options: &BuildOptions,
    context: &mut BuildContext,
) -> Result<Rows> {
    context.check_output()?;
    let inputs = Inputs::new(&[path.into()], None, &context.outputs()?)?;
    if inputs.stats()?.is_none() {
        return Err(Error::usage(
            "--start cannot read standard input or a pipe; save it to a file",
        ));
    }
    let spec = game.spec();
    let scan = RecordScan { inputs, game: Some(spec.id.name), pool: context.executor.pool.clone() };
    let blank = StartReader {
        game,
        plies: options.generate.sampler.selfplay.start_ply,
        needs_history: options.arrays.encoding.shows_history(),
        found: Rows::new(spec.full_stride()),
        unused_records: 0,
    };
    let read_batch = move |batch: &Batch| {
        let mut reader = blank.clone();
        let log = batch.read_records(&mut reader);
        (reader, log.rejects)
    };

    // Sorting by a hash removes the duplicates, shuffles the rest, and makes the first ones a sample.
    let mut by_hash = BTreeMap::new();
    let most = MAX_BYTES / Rows::row_bytes(spec.full_stride());
    let mut is_sample = false;
    let mut unused_records = 0;
    let reporter = &mut context.reporter;
    reporter.requires_one_game = false;
    reporter.requires_one_size = false;
    scan.for_each_batch(read_batch, |(reader, rejects), bytes_read| {
        rejects.iter().try_for_each(|(_, reject)| reporter.add_reject(reject))?;
        unused_records += reader.unused_records;
        for row in reader.found.iter() {
            let board = &row.position[..spec.position_bytes];
            let hash = XxHash3_64::oneshot_with_seed(options.seed, board);
            by_hash.entry(hash).or_insert_with(|| (row.labels.ply, row.position.to_vec()));
            if by_hash.len() > most {
                by_hash.pop_last();
                is_sample = true;
            }
        }
        reporter.progress(bytes_read, None).map(|()| true)
    })?;

    let why_unused = "too short, or over at the start position";
    if by_hash.is_empty() {
        let rejected: u64 = reporter.summary.rejected.values().sum();
        return Err(Error::data(format!(
            "--start {} has no position of {} to play from: {} rejected, and {unused_records} \
             {why_unused}; --game and --size name the game",
            path.display(),
            spec.id.name,
            counted(rejected, "record"),
        )));
    }
    if unused_records > 0 {
        let records = counted(unused_records, "record");
        reporter.warn(format!("--start passed over {records}: {why_unused}"));
    }
    let positions = counted(by_hash.len() as u64, "position");
    let sample = if is_sample { ", a random sample of those in --start" } else { "" };
    reporter.summary.remarks.push(format!("the games start from {positions}{sample}"));
    let mut starts = Rows::new(spec.full_stride());
    for (ply, position) in by_hash.into_values() {
        starts.push(&position, Labels { ply, ..Labels::UNKNOWN }, &[]);
    }
    Ok(starts)
}

#[derive(Clone)]
struct StartReader {
    game: &'static dyn Game,
    /// The value of `--start-ply`.
    plies: Option<IntRange>,
    needs_history: bool,
    found: Rows,
    /// The good records that gave no position.
    unused_records: u64,
}

impl BatchReader for StartReader {
    fn read_record(&mut self, raw: &RawRecord) -> Result<(usize, RecordStats), ParseError> {
        if raw.stored.is_some() && self.needs_history {
            let why = "a dataset's row lacks the earlier boards that the encoding shows";
            return Err(ParseError::new(RejectKind::BadPosition, 0..0, why));
        }
        let record = self.game.read(raw, GameChoice::Named)?;
        record.check_trainable()?;
        let line = record.main_line()?;
        let info = record.info();
        // In Go, the line may start with moves that place the handicap stones.
        let moves = info.as_ref().map_or(line.len() - 1, |info| info.moves) as u64;
        let setup_moves = line.len() - 1 - moves as usize;
        let plies = match info {
            // A single position may come with a move, which is its label.
            None => IntRange { low: 0, high: 0 },
            Some(info) => {
                let has_ending = info.reason.is_some_and(|reason| reason != Reason::Unfinished);
                // A game without an ending is a line of a book.
                let last_position = IntRange { low: moves, high: moves };
                self.plies.unwrap_or(if has_ending { DEFAULT_PLIES } else { last_position })
            }
        };
        let found_before = self.found.len();
        for index in plies.low..=plies.high.min(moves) {
            let position = line.position(setup_moves + index as usize);
            let game = self.game.referee().game_at(position, USUAL_KOMI);
            if game.is_ok_and(|game| game.result().is_none()) {
                let ply = u16::try_from(u64::from(line.labels()[0].ply) + index);
                let labels = Labels { ply: ply.unwrap_or(UNKNOWN_PLY), ..Labels::UNKNOWN };
                self.found.push(position, labels, &[]);
            }
        }
        self.unused_records += u64::from(self.found.len() == found_before);
        Ok((self.found.len(), RecordStats::default()))
    }
}

/// Saves the positions for a cluster's workers. Each follows its ply.
pub(in crate::build) fn save_starts(starts: &Rows, work: &WorkDir) -> Result<()> {
    let mut bytes = Vec::new();
    for row in starts.iter() {
        bytes.extend(row.labels.ply.to_le_bytes());
        bytes.extend(row.position);
    }
    work.save_bytes(WORK_FILE, &bytes, false)
}

pub(in crate::build) fn load_starts(game: &dyn Game, work: &WorkDir) -> Result<Rows> {
    let mut starts = Rows::new(game.spec().full_stride());
    for row in work.load_bytes(WORK_FILE)?.chunks_exact(size_of::<u16>() + starts.stride()) {
        let ply = u16::from_le_bytes([row[0], row[1]]);
        starts.push(&row[size_of::<u16>()..], Labels { ply, ..Labels::UNKNOWN }, &[]);
    }
    if starts.is_empty() { Err(damaged_work_file(&work.file(WORK_FILE))) } else { Ok(starts) }
}
