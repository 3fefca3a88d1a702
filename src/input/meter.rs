//! Counting the bytes that go into an archive and come out, to stop one that grows without end.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

/// Records shrink about tenfold. An input may expand to this many times its size, plus the slack.
const MAX_RATIO: u64 = 250;
const SLACK: u64 = 256 << 20;

/// The counts for one input, with all that is nested in it.
#[derive(Default)]
pub(super) struct Meter {
    length: Option<u64>,
    stored: Cell<u64>,
    expanded: Cell<u64>,
}

impl Meter {
    pub fn new(length: Option<u64>) -> Self {
        Self { length, ..Self::default() }
    }

    /// Bytes that are read twice count once, at worst.
    pub fn bytes_stored(&self) -> u64 {
        self.stored.get().min(self.length.unwrap_or(u64::MAX))
    }

    pub fn has_tripped(&self) -> bool {
        self.expanded.get()
            > self
                .length
                .unwrap_or(self.stored.get())
                .saturating_mul(MAX_RATIO)
                .saturating_add(SLACK)
    }

    pub fn stored<R>(&self, source: R) -> Metered<'_, R> {
        Metered { source, meter: self, count: &self.stored }
    }

    pub fn expanded<R>(&self, source: R) -> Metered<'_, R> {
        Metered { source, meter: self, count: &self.expanded }
    }
}

pub(super) struct Metered<'a, R> {
    source: R,
    meter: &'a Meter,
    count: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.count.set(self.count.get() + length as u64);
        if self.meter.has_tripped() {
            let why = format!(
                "an archive may expand to 256 MiB plus {MAX_RATIO} times its size; the rest was not read"
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
        }
        Ok(length)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to)
    }
}
