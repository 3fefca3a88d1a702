//! Counting the bytes that go into an archive and come out of it, to stop one that grows without end.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

/// An input may expand to this many times its size, plus [`SLACK`]. Records shrink about tenfold.
const MAX_RATIO: u64 = 250;
const SLACK: u64 = 256 << 20;

/// The counts for one input, together with all archives that are nested in it.
#[derive(Default)]
pub(super) struct DecompressionLimit {
    /// The size of the input. `None` for a pipe.
    length: Option<u64>,
    stored: Cell<u64>,
    expanded: Cell<u64>,
    /// The system's code for the error with which a read of the input failed.
    read_failure: Cell<Option<i32>>,
}

impl DecompressionLimit {
    pub fn new(length: Option<u64>) -> Self {
        Self { length, ..Self::default() }
    }

    /// How much of the input has been read. An archive's index may be read twice, so the count is
    /// cut off at the size of the input.
    pub fn bytes_stored(&self) -> u64 {
        self.stored.get().min(self.length.unwrap_or(u64::MAX))
    }

    pub fn is_exceeded(&self) -> bool {
        let size = self.length.unwrap_or(self.stored.get());
        self.expanded.get() > size.saturating_mul(MAX_RATIO).saturating_add(SLACK)
    }

    pub fn take_read_failure(&self) -> Option<io::Error> {
        self.read_failure.take().map(io::Error::from_raw_os_error)
    }

    /// Counts what is read from `source` as stored bytes.
    pub fn count_stored<R>(&self, source: R) -> Counted<'_, R> {
        Counted { source, limit: self, count: &self.stored }
    }

    /// Counts what is read from `source` as expanded bytes.
    pub fn count_expanded<R>(&self, source: R) -> Counted<'_, R> {
        Counted { source, limit: self, count: &self.expanded }
    }
}

/// A reader that counts its bytes, and fails once the limit is exceeded.
pub(super) struct Counted<'a, R> {
    source: R,
    limit: &'a DecompressionLimit,
    count: &'a Cell<u64>,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer).inspect_err(|error| {
            if error.kind() != io::ErrorKind::Interrupted && error.raw_os_error().is_some() {
                self.limit.read_failure.set(error.raw_os_error());
            }
        })?;
        self.count.set(self.count.get() + length as u64);
        if self.limit.is_exceeded() {
            let why = format!(
                "an archive may expand to 256 MiB plus {MAX_RATIO} times its size; the rest was not read"
            );
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
        }
        Ok(length)
    }
}

impl<R: Seek> Seek for Counted<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.source.seek(to)
    }
}
