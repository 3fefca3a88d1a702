//! [`BatchReader`]: reading the records of a batch, one by one or as blocks of rows.

use kifuset_core::{ParseError, RawRecord, RecordFile, RecordStats, TeacherFormat};

use super::batch::{Batch, FilePosition, Item};
use super::read_log::{Note, ReadLog};

/// Rows of HCPE or PSV that follow each other in their file. The last one may be cut short.
#[derive(Clone, Copy)]
pub(crate) struct TeacherRows<'a> {
    pub format: TeacherFormat,
    pub bytes: &'a [u8],
    /// The index of the first row in its file.
    pub first: u64,
    pub file: &'a RecordFile,
}

impl<'a> TeacherRows<'a> {
    pub fn whole_rows(&self) -> usize {
        self.bytes.len() / self.format.row_bytes()
    }

    /// The number of rows before `fault`, which is the index and the error of a bad row.
    pub fn good_rows(&self, fault: &Option<(usize, ParseError)>) -> usize {
        fault.as_ref().map_or(self.whole_rows(), |(index, _)| *index)
    }

    /// Takes the first row. `None` if there is none.
    fn take_record(&mut self) -> Option<RawRecord<'a>> {
        let row = self.bytes.chunks(self.format.row_bytes()).next()?;
        let raw = RawRecord::new(self.file, row, self.first, FilePosition::START.line);
        self.bytes = &self.bytes[row.len()..];
        self.first += 1;
        Some(raw)
    }

    fn skip(&mut self, rows: usize) {
        self.bytes = &self.bytes[rows * self.format.row_bytes()..];
        self.first += rows as u64;
    }
}

/// A reader of the records of a batch. Each method returns how much output there is so far.
pub(crate) trait BatchReader {
    fn read_record(&mut self, raw: &RawRecord) -> Result<(usize, RecordStats), ParseError>;

    /// Reads rows up to the first bad one, and returns that row's index and error too.
    /// `None` has the rows handed to [`BatchReader::read_record`] instead.
    fn read_rows(&mut self, _rows: TeacherRows) -> Option<(usize, Option<(usize, ParseError)>)> {
        None
    }
}

/// A function that looks at each record, and has nothing to say of it.
impl<F: FnMut(&RawRecord) -> usize> BatchReader for F {
    fn read_record(&mut self, raw: &RawRecord) -> Result<(usize, RecordStats), ParseError> {
        Ok((self(raw), RecordStats::default()))
    }
}

impl Batch {
    pub fn read_records(&self, reader: &mut dyn BatchReader) -> ReadLog {
        let mut log = ReadLog::default();
        let mut output = 0;
        self.for_each(&mut |item| match item {
            Item::Record(raw) => read_record(raw, reader, &mut output, &mut log),
            Item::Rows(rows) => read_rows(rows, reader, &mut output, &mut log),
            Item::Reject(reject) => log.rejects.push((output, reject)),
            Item::Ignored(extension) => log.notes.push((output, Note::IgnoredFile(extension))),
        });
        log
    }
}

#[inline]
fn read_record(
    raw: &RawRecord,
    reader: &mut dyn BatchReader,
    output: &mut usize,
    log: &mut ReadLog,
) {
    match reader.read_record(raw) {
        Ok((so_far, stats)) => {
            log.add_stats(*output, raw, stats);
            *output = so_far;
        }
        Err(error) => log.add_error(*output, raw, &error),
    }
}

fn read_rows(
    mut rows: TeacherRows,
    reader: &mut dyn BatchReader,
    output: &mut usize,
    log: &mut ReadLog,
) {
    while let Some((so_far, fault)) = reader.read_rows(rows) {
        // Every row of these formats has a score.
        log.add_evals(*output, rows.good_rows(&fault) as u64);
        *output = so_far;
        let Some((index, error)) = fault else { return };
        rows.skip(index);
        if let Some(raw) = rows.take_record() {
            log.add_error(so_far, &raw, &error);
        }
    }
    while let Some(raw) = rows.take_record() {
        read_record(&raw, reader, output, log);
    }
}
