//! `check`: reporting every error in the records.

use kifuset_core::Result;

use crate::exec::{BatchStats, Observer, RecordScan, Reporter, StopAt};
use crate::summary::Summary;

/// Each error goes to `observer`. The summary's `rows` are the positions of the good games.
pub(crate) fn check(
    records: &RecordScan,
    strict: bool,
    observer: &mut dyn Observer,
) -> Result<Summary> {
    let game = records.game;
    let mut reporter =
        Reporter::new(observer, if strict { StopAt::AnyReject } else { StopAt::Nothing });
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
