//! One parallel pass over records, with the results in order.

use crate::catalog::read_any;
use crate::error::Result;
use crate::format::{Fault, Format, RawRecord};
use crate::game::{Edition, GameName};
use crate::input::{Batch, Inputs};
use crate::pipeline::{Findings, Tally, Workers};

/// What to read, and with what.
pub(crate) struct Reading {
    pub inputs: Inputs,
    /// `None` takes each record for the game that it looks like.
    pub game: Option<GameName>,
    pub workers: Workers,
}

impl Reading {
    /// Hands `take` the result of `work` for each batch, and the bytes read, until it says false.
    pub(super) fn scan<T: Send + 'static>(
        &self,
        work: impl Fn(&Batch) -> T + Clone + Send + 'static,
        mut take: impl FnMut(T, u64) -> Result<bool>,
    ) -> Result<()> {
        let (mut queue, mut wanted) = (self.workers.queue(8), true);
        self.inputs.read(&mut |batch| {
            let work = work.clone();
            if let Some((result, bytes_read)) = queue.push(move || (work(&batch), batch.bytes_read))
            {
                wanted = take(result, bytes_read)?;
            }
            Ok(wanted)
        })?;
        while wanted && let Some((result, bytes_read)) = queue.pop() {
            wanted = take(result, bytes_read)?;
        }
        Ok(())
    }

    /// Hands `take` what `read` makes of each good game, and `tally` the rest, all in order.
    /// It is an error if there is no good game.
    pub(super) fn for_each_game<T: Send + 'static>(
        &self,
        read: impl Fn(&RawRecord, Option<GameName>) -> Result<T, Fault> + Clone + Send + 'static,
        tally: &mut Tally,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let game = self.game;
        let work = move |batch: &Batch| {
            let mut outputs = Vec::new();
            let findings = Findings::gather(batch, |raw| {
                outputs.push(read(raw, game)?);
                Ok(outputs.len())
            });
            (outputs, findings)
        };
        self.scan(work, |(outputs, findings), bytes_read| {
            tally.summary.games += outputs.len() as u64;
            tally.summary.ignored_files += findings.ignored_files;
            let mut rejects = findings.rejects.iter().peekable();
            for (index, output) in outputs.into_iter().enumerate() {
                while let Some((_, reject)) = rejects.next_if(|(before, _)| *before <= index) {
                    tally.reject(reject)?;
                }
                take(output)?;
            }
            rejects.try_for_each(|(_, reject)| tally.reject(reject))?;
            tally.progress(bytes_read, None).map(|()| true)
        })?;
        if tally.summary.games == 0 { Err(tally.nothing_usable()) } else { Ok(()) }
    }

    /// The positions that `replay` would take, up to `limit`.
    pub(super) fn count_positions(&self, limit: u64) -> Result<u64> {
        let (game, mut positions) = (self.game, 0);
        self.scan(
            move |batch| Census::take(batch, game).0,
            |census, _| {
                positions += census.positions;
                Ok(positions < limit)
            },
        )?;
        Ok(positions.min(limit))
    }
}

/// The good records of a batch, counted.
#[derive(Default)]
pub(super) struct Census {
    pub games: u64,
    pub positions: u64,
    pub record_bytes: u64,

    pub first_edition: Option<Edition>,
    pub has_soft_policy: bool,
}

impl Census {
    pub fn take(batch: &Batch, game: Option<GameName>) -> (Self, Findings) {
        let mut census = Self::default();
        let findings = Findings::gather(batch, |raw| {
            let record = read_any(raw, game)?;
            census.games += 1;
            census.positions += record.count_samples() as u64;
            census.record_bytes += raw.bytes.len() as u64;
            census.first_edition.get_or_insert(record.edition());
            census.has_soft_policy |= raw.file.format == Format::Hcpe3;
            Ok(0)
        });
        (census, findings)
    }
}
