//! Finishing rows: labelling them, filtering them by their labels, and adding symmetric copies.
//!
//! A job that sorts twice does this after it has dropped the duplicates. Others do it to each chunk.

use kifuset_core::{Event, Labeller, Result, Rows};

use super::pipeline::Pipeline;
use crate::select::DropReason;

/// What happened to a block of rows. Each number is the index that a row had in that block.
#[derive(Default)]
pub(super) struct FinishReport {
    /// In the order of the rows.
    pub dropped: Vec<(usize, DropReason)>,
    pub events: Vec<(usize, Event)>,
}

/// Whether [`finish`] would leave every row as it is.
pub(super) fn changes_nothing(pipeline: &Pipeline) -> bool {
    pipeline.options.generate.labels.keeps_labels()
        && !pipeline.has_soft_policy()
        && pipeline.symmetries.len() == 1
}

/// Finishes `rows` in place. Afterwards each row that is kept is followed by its symmetric copies.
pub(super) fn finish(pipeline: &Pipeline, rows: &mut Rows) -> Result<FinishReport> {
    let mut report = FinishReport::default();
    if !pipeline.options.generate.labels.keeps_labels() {
        rows.clear_for_relabelling();
    }
    if let Some(labeller) = pipeline.labeller()? {
        report.events = label(pipeline, labeller, rows)?;
        report.dropped = filter_by_labels(pipeline, rows);
    }
    if pipeline.has_soft_policy() {
        rows.fill_soft_policies();
    }
    if pipeline.symmetries.len() > 1 {
        let originals = std::mem::replace(rows, Rows::new(pipeline.stride));
        pipeline.game.augment(originals.view(), &pipeline.symmetries, rows);
    }
    Ok(report)
}

fn label(
    pipeline: &Pipeline,
    labeller: &dyn Labeller,
    rows: &mut Rows,
) -> Result<Vec<(usize, Event)>> {
    let mut events = Vec::new();
    labeller.label(rows, &mut events)?;
    pipeline.check_events(&events)?;
    Ok(events)
}

fn filter_by_labels(pipeline: &Pipeline, rows: &mut Rows) -> Vec<(usize, DropReason)> {
    let filters = &pipeline.options.filters;
    let mut dropped = Vec::new();
    if filters.has_label_filters() {
        let reasons: Vec<_> =
            rows.iter().map(|row| filters.check_labelled(pipeline.game, row)).collect();
        rows.retain(|row, _| reasons[row].is_none());
        dropped.extend((0..).zip(reasons).filter_map(|(row, reason)| Some((row, reason?))));
    }
    dropped
}
