//! The task in which equal positions meet, and the survivors become finished rows.

use std::ops::Range;

use super::merger::Merger;
use super::row::{self, Origin, scatter};
use super::stages::{Listing, SCANNED};
use super::task::{Output, Receipt, TasksOf};
use crate::config::Dedup;
use crate::error::Result;
use crate::game::{Label, Note, Rows, Sample, SoftMove, Symmetry};
use crate::pipeline::{Removal, Summary, Supported, symmetry_between};
use crate::store::sort::Merge;

/// The rows that share a position, or a symmetric twin of it.
struct Class<G: Supported> {
    /// The earliest in the first split that has it.
    first: Sample<G>,
    origin: Origin,
    merger: Option<Merger>,
}

struct Refinery<'a, G: Supported> {
    tasks: &'a TasksOf<G>,
    output: Output<'a>,
    /// Spreads the positions' numbers over all keys of a split.
    stride: u64,
    summary: Summary,
    removals: [u64; 3],
    notes: Vec<Note>,
    copy: Rows<G>,
}

const REMOVALS: [Removal; 3] = [Removal::Exclude, Removal::Leak, Removal::Dedup];

pub(super) fn refine<G: Supported>(tasks: &TasksOf<G>, ranges: Range<usize>) -> Result<Receipt> {
    let (work, recipe) = (&tasks.site.work, &tasks.plan.recipe);
    let scanned: Listing = work.require(SCANNED)?;
    let mut merge = Merge::new(work, &scanned.runs, ranges, tasks.memory / 2)?;
    let mut refinery = Refinery {
        tasks,
        output: tasks.output(scanned.runs.len()),
        stride: (1 << 62) / scanned.positions.max(1),
        summary: Summary::default(),
        removals: [0; _],
        notes: Vec::new(),
        copy: Rows::default(),
    };
    let (compares, with_history) = (recipe.compares_positions(), recipe.encoding.shows_history());
    // More than one class only where different positions have one key.
    let (mut classes, mut key, mut soft) = (Vec::new(), 0, Vec::new());
    while let Some(record) = merge.next()? {
        if std::mem::replace(&mut key, record.key) != record.key {
            refinery.close(&mut classes, &mut soft)?;
        }
        soft.clear();
        let origin = Origin::of_tie(record.tie);
        let sample =
            row::decode(record.payload, with_history && origin.split.is_some(), &mut soft)?;
        if !compares || refinery.survives(&sample, &soft, origin, &mut classes) {
            refinery.emit(sample, &mut soft, origin)?;
        }
    }
    refinery.close(&mut classes, &mut soft)?;
    let Refinery { output, mut summary, removals, .. } = refinery;
    REMOVALS
        .into_iter()
        .zip(removals)
        .for_each(|(removal, count)| summary.count_removed(removal, count));
    Ok(Receipt { runs: output.finish()?, summary, ..Receipt::default() })
}

impl<G: Supported> Refinery<'_, G> {
    /// Whether the row is to be written as it is.
    #[inline]
    fn survives(
        &mut self,
        sample: &Sample<G>,
        soft: &[SoftMove],
        origin: Origin,
        classes: &mut Vec<Class<G>>,
    ) -> bool {
        let dedup = self.tasks.plan.recipe.dedup;
        let found = classes.iter_mut().find_map(|class| {
            Some((symmetry_between::<G>(&sample.position, &class.first.position)?, class))
        });
        let Some((symmetry, class)) = found else {
            let mut merger =
                (dedup == Some(Dedup::Merge) && origin.split.is_some()).then(Merger::default);
            merger.iter_mut().for_each(|merger| merger.add(sample, soft, G::Symmetry::IDENTITY));
            let survives = origin.split.is_some() && merger.is_none();
            classes.push(Class { first: *sample, origin, merger });
            return survives;
        };
        let removal = match class.origin.split {
            _ if origin.split.is_none() => return false,
            None => Removal::Exclude,
            split if split != origin.split => Removal::Leak,
            _ if dedup.is_none() => return true,
            _ => {
                class.merger.iter_mut().for_each(|merger| merger.add(sample, soft, symmetry));
                Removal::Dedup
            }
        };
        self.removals[removal as usize - REMOVALS[0] as usize] += 1;
        false
    }

    #[inline]
    fn close(&mut self, classes: &mut Vec<Class<G>>, soft: &mut Vec<SoftMove>) -> Result<()> {
        for Class { mut first, origin, merger } in classes.drain(..) {
            if let Some(merger) = merger {
                merger.finish(&mut first.labels, soft);
                self.emit(first, soft, origin)?;
            }
        }
        Ok(())
    }

    /// Labels a position, and spills it and its symmetric copies under their final places.
    #[inline]
    fn emit(
        &mut self,
        mut sample: Sample<G>,
        soft: &mut Vec<SoftMove>,
        origin: Origin,
    ) -> Result<()> {
        self.tasks.check_cancelled()?;
        let plan = &*self.tasks.plan;
        if plan.recipe.generation.label != Some(Label::Record) {
            soft.clear();
            let removal = plan.relabel(&mut sample, soft, &mut self.notes)?;
            self.summary.count_notes(self.notes.drain(..));
            if let Some(removal) = removal {
                self.summary.count_removed(removal, 1);
                return Ok(());
            }
        }
        soft.extend(plan.certain_move(&sample.labels));
        for (index, &symmetry) in (0..).zip(&plan.symmetries) {
            let identity = origin.number << 8 | u64::from(index);
            let place = if plan.recipe.shuffle {
                scatter(plan.recipe.seed, identity) >> 2
            } else {
                origin.number * self.stride
            };
            self.copy.clear();
            self.copy.push_transformed(&sample, soft, symmetry, index);
            let (copy, with_history) =
                (&self.copy.samples[0], plan.recipe.encoding.shows_history());
            self.summary.count_rows([&copy.labels]);
            let key = u64::from(origin.split.unwrap_or(0)) << 62 | place;
            self.output
                .push(key, identity, |out| row::encode(copy, &self.copy.soft, with_history, out))?;
        }
        Ok(())
    }
}
