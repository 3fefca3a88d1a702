//! `check`: reporting every error in the records.

use kifuset_core::{RawRecord, Record, Result};

use super::record_job::RecordJob;
use crate::exec::{BatchStats, Observer, Reporter, StopAt};
use crate::summary::Summary;

/// Each error goes to `observer`. The summary counts the good games that pass the filters, and its
/// `rows` are their positions. A bad game is reported whatever the filters are.
pub(crate) fn check(job: &RecordJob, observer: &mut dyn Observer) -> Result<Summary> {
    let RecordJob { records, selection, config } = job;
    let stop_at = if config.shared.strict { StopAt::AnyReject } else { StopAt::Nothing };
    let mut reporter = Reporter::new(observer, stop_at);
    if !selection.takes_all() {
        let mut rows = 0;
        let count_rows = |_: &RawRecord, record: &dyn Record| record.count_rows() as u64;
        selection.for_each_game(records, count_rows, &mut reporter, |of_game, _| {
            rows += of_game;
            Ok(())
        })?;
        return Ok(Summary { rows, ..reporter.finish() });
    }
    let game = records.game;
    records.for_each_batch(
        move |batch| BatchStats::of(batch, game),
        |stats, bytes_read| {
            reporter.add_log(&stats.log)?;
            reporter.summary.games += stats.games;
            reporter.summary.rows += stats.positions;
            reporter.progress(bytes_read, None)?;
            Ok(true)
        },
    )?;
    reporter.require_record()?;
    Ok(reporter.finish())
}
