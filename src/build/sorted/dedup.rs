//! The dedup task: equal positions meet, and the rows that are kept are finished and sorted again.

use std::collections::BTreeMap;
use std::ops::Range;

use kifuset_core::{Contents, EngineFailure, LabelColumn, Result, Rows};

use super::averager::LabelAverager;
use super::row::{FinalOrder, Origin, push_exported, push_row, read_labels, read_row};
use super::task::{SCANNED, TaskResult};
use super::task_context::{RunWriter, TaskContext};
use crate::build::drop_counts::DropCounts;
use crate::build::finish::{changes_nothing, finish};
use crate::build::row_counts::RowCounts;
use crate::config::Dedup;
use crate::exec::sort::{Entry, GroupVisitor, SortedReader, group_equal_positions};
use crate::select::DropReason;
use crate::summary::Summary;

/// Rows are finished in blocks of this many, or of fewer if labelling them would take longer than
/// [`BLOCK_MICROS`]. A task can be cancelled only between blocks.
const MAX_BLOCK_ROWS: u64 = 256;
const BLOCK_MICROS: u64 = 20_000;

pub(super) fn dedup_and_label(context: &TaskContext, ranges: Range<usize>) -> Result<TaskResult> {
    let pipeline = &*context.pipeline;
    let options = &pipeline.options;
    let work = &context.target.work;
    let scanned = context.input(SCANNED)?;
    let mut reader = SortedReader::new(work, &scanned.runs, ranges, context.memory / 2)?;
    let block_rows = (BLOCK_MICROS / pipeline.labelling_cost()?.max(1)).clamp(1, MAX_BLOCK_ROWS);
    let mut task = DedupTask {
        context,
        kept: Rows::new(pipeline.stride),
        origins: Vec::new(),
        block_rows: options.model.as_ref().map_or(block_rows as usize, |model| model.batch_rows()),
        order: FinalOrder::new(options, scanned.positions),
        writer: context.run_writer(&scanned.runs)?,
        copies_payloads: pipeline.exports_early
            || (options.to.is_none() && changes_nothing(pipeline)),
        compares_komi: options.dedup.is_some() && pipeline.has_column(LabelColumn::Komi),
        counts: RowCounts::new(options.to),
        dropped: DropCounts::default(),
        summary: Summary::default(),
        engine_failures: Vec::new(),
        scratch: Rows::new(pipeline.stride),
    };
    if options.compares_positions() {
        group_equal_positions(reader, &mut task)?;
    } else {
        while let Some(entry) = reader.next()? {
            task.keep(entry)?;
        }
    }
    task.finish_block()?;
    task.counts.add_to(&mut task.summary);
    task.dropped.add_to(&mut task.summary);
    Ok(TaskResult {
        runs: task.writer.finish()?,
        summary: task.summary,
        engine_failures: task.engine_failures,
        ..TaskResult::default()
    })
}

struct DedupTask<'a> {
    context: &'a TaskContext,
    /// The rows that wait to be finished, and where each came from.
    kept: Rows,
    origins: Vec<Origin>,
    block_rows: usize,
    order: FinalOrder,
    writer: RunWriter<'a>,
    /// Whether a row that is kept needs no finishing, so that it need not be unpacked.
    copies_payloads: bool,
    /// Whether two rows are duplicates only if they have the same komi.
    compares_komi: bool,
    counts: RowCounts,
    dropped: DropCounts,
    summary: Summary,
    engine_failures: Vec<EngineFailure>,
    /// Holds one row at a time while it is merged.
    scratch: Rows,
}

/// The rows whose positions are equal, or symmetric copies of each other.
struct Group {
    /// The origin of the first row. That row decides which split keeps the position.
    origin: Origin,
    /// Only with `--dedup merge`.
    averager: Option<Box<LabelAverager>>,
    /// Only if the task compares the komi.
    komis: Option<Box<Komis>>,
}

/// The komis of one position, each as the bits of its label.
struct Komis {
    first: u32,
    /// The rows of each other komi, with the payload of the first of them.
    others: BTreeMap<u32, (Group, Vec<u8>)>,
}

impl GroupVisitor for DedupTask<'_> {
    type Group = Group;

    fn symmetry_between(&self, from: &[u8], to: &[u8]) -> Option<u8> {
        let pipeline = &*self.context.pipeline;
        match pipeline.teacher() {
            Some((format, codec)) if pipeline.exports_early => {
                codec.symmetry_between(format, from, to)
            }
            _ => {
                let length = pipeline.game.spec().position_bytes;
                pipeline.game.symmetry_between(from.get(..length)?, to.get(..length)?)
            }
        }
    }

    #[inline(always)]
    fn start(&mut self, first: Entry) -> Result<Group> {
        let mut group = Group { origin: Origin::from_tie(first.tie), averager: None, komis: None };
        if self.compares_komi && group.origin != Origin::EXCLUDED {
            let first = self.komi_of(first)?;
            group.komis = Some(Box::new(Komis { first, others: BTreeMap::new() }));
        }
        if group.origin.split.is_none() {
            return Ok(group);
        }
        if self.context.pipeline.options.dedup == Some(Dedup::Merge) {
            self.average(group.averager.insert(Box::default()), first, 0)?;
        } else {
            self.keep(first)?;
        }
        Ok(group)
    }

    fn add(&mut self, group: &mut Group, entry: Entry, symmetry: u8) -> Result<()> {
        let origin = Origin::from_tie(entry.tie);
        if let Some(komis) = &mut group.komis
            && group.origin.holding_split() == origin.holding_split()
            && self.komi_of(entry)? != komis.first
        {
            return self.add_with_other_komi(komis, entry);
        }
        if origin.split.is_none() {
            return Ok(());
        }
        if group.origin == Origin::EXCLUDED {
            self.dropped.add(DropReason::Exclude);
        } else if group.origin.holding_split() != origin.split {
            self.dropped.add(DropReason::Leak);
        } else if self.context.pipeline.options.dedup.is_none() {
            self.keep(entry)?;
        } else {
            self.dropped.add(DropReason::Dedup);
            if let Some(averager) = &mut group.averager {
                self.average(averager, entry, symmetry)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn end(&mut self, group: Group, first_payload: &[u8]) -> Result<()> {
        if let Some(komis) = group.komis {
            self.end_other_komis(*komis)?;
        }
        let Some(averager) = group.averager else { return Ok(()) };
        self.scratch.clear();
        read_row(first_payload, &mut self.scratch)?;
        let first = self.scratch.last();
        averager.push_merged(first.position, first.labels, &mut self.kept);
        self.add_origin(group.origin)
    }
}

impl DedupTask<'_> {
    #[inline(always)]
    fn keep(&mut self, entry: Entry) -> Result<()> {
        let origin = Origin::from_tie(entry.tie);
        if !self.copies_payloads {
            read_row(entry.payload, &mut self.kept)?;
            return self.add_origin(origin);
        }
        let pipeline = &*self.context.pipeline;
        let (key, tie) = self.order.key_and_tie(origin, 0);
        let buffer = self.writer.buffer()?;
        if pipeline.exports_early {
            return push_exported(buffer, key, tie, entry.payload, &mut self.counts);
        }
        self.counts.add(Contents::new(&read_labels(entry.payload, pipeline.stride)?, true));
        buffer.push(key, tie, entry.payload)
    }

    fn komi_of(&self, entry: Entry) -> Result<u32> {
        let pipeline = &*self.context.pipeline;
        let komi = match entry.payload.last_chunk() {
            // See `exclude.rs`.
            Some(&bytes) if Origin::from_tie(entry.tie).split.is_none() => {
                f32::from_le_bytes(bytes)
            }
            _ => read_labels(entry.payload, pipeline.stride)?.komi,
        };
        Ok(komi.to_bits())
    }

    fn add_with_other_komi(&mut self, komis: &mut Komis, entry: Entry) -> Result<()> {
        let komi = self.komi_of(entry)?;
        if let Some((group, first)) = komis.others.get_mut(&komi) {
            let symmetry = self.symmetry_between(entry.payload, first).unwrap_or(0);
            return self.add(group, entry, symmetry);
        }
        komis.others.insert(komi, (self.start(entry)?, entry.payload.to_vec()));
        Ok(())
    }

    #[inline(never)]
    fn end_other_komis(&mut self, komis: Komis) -> Result<()> {
        komis.others.into_values().try_for_each(|(group, first)| self.end(group, &first))
    }

    /// Notes the origin of the row that was just added to `kept`, and finishes the block if it is full.
    #[inline]
    fn add_origin(&mut self, origin: Origin) -> Result<()> {
        self.origins.push(origin);
        if self.origins.len() >= self.block_rows {
            self.finish_block()?;
        }
        Ok(())
    }

    /// Adds a row to `averager`, after turning it with `symmetry` to match the first row of its group.
    fn average(&mut self, averager: &mut LabelAverager, entry: Entry, symmetry: u8) -> Result<()> {
        self.scratch.clear();
        read_row(entry.payload, &mut self.scratch)?;
        if symmetry != 0 {
            let mut turned = Rows::new(self.scratch.stride());
            self.context.pipeline.game.augment(self.scratch.view(), &[symmetry], &mut turned);
            self.scratch = turned;
        }
        averager.add(self.scratch.last());
        Ok(())
    }

    /// Finishes the kept rows, and writes each under the key of its final place.
    fn finish_block(&mut self) -> Result<()> {
        self.context.check_cancelled()?;
        let pipeline = &*self.context.pipeline;
        let report = finish(pipeline, &mut self.kept)?;
        self.summary.count_events(&report.events);
        self.engine_failures
            .extend(report.events.iter().filter_map(|(_, event)| event.failure().cloned()));
        // From the last to the first, so that the indices stay right.
        for &(row, reason) in report.dropped.iter().rev() {
            self.dropped.add(reason);
            self.origins.remove(row);
        }
        let exported = pipeline.teacher().map(|(to, codec)| codec.export(to, self.kept.view()));
        let mut rows = exported.as_ref().unwrap_or(&self.kept).iter();
        for origin in self.origins.drain(..) {
            for row in rows.by_ref().take(pipeline.symmetries.len()) {
                let (key, tie) = self.order.key_and_tie(origin, row.labels.symmetry);
                let buffer = self.writer.buffer()?;
                if exported.is_some() {
                    push_exported(buffer, key, tie, row.position, &mut self.counts)?;
                } else {
                    self.counts.add(Contents::new(row.labels, true));
                    push_row(buffer, key, tie, row)?;
                }
            }
        }
        drop(rows);
        self.kept.clear();
        Ok(())
    }
}
