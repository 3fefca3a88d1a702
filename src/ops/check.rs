//! `check`: every fault in the records.

use super::scan::{Census, Reading};
use crate::error::Result;
use crate::pipeline::{Observer, Summary, Tally};

/// Each fault goes to `observer`. The summary's `rows` are the positions of the good games.
pub(crate) fn check(
    reading: &Reading,
    strict: bool,
    observer: &mut dyn Observer,
) -> Result<Summary> {
    let (game, mut tally) = (reading.game, Tally::new(observer, move |_| strict));
    reading.scan(
        move |batch| Census::take(batch, game),
        |(census, findings), bytes_read| {
            tally.add(&findings)?;
            tally.summary.games += census.games;
            tally.summary.rows += census.positions;
            tally.progress(bytes_read, None).map(|()| true)
        },
    )?;
    if tally.summary.games == 0 && tally.summary.rejected.is_empty() {
        return Err(tally.nothing_usable());
    }
    Ok(tally.finish())
}
