//! [`BatchReader`]: reading the records of a batch, one by one or as blocks of rows.

use kifuset_core::{ParseError, RawRecord, RecordFile, TeacherFormat};

use super::batch::{Batch, FilePosition, Item};
use super::reject::Reject;

/// Rows of HCPE or PSV that follow each other in their file. The last one may be cut short.
#[derive(Clone, Copy)]
pub(crate) struct TeacherRows<'a> {
    pub format: TeacherFormat,
    pub bytes: &'a [u8],
    /// The index of the first row in its file.
    pub first: u64,
    pub(super) file: &'a RecordFile,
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
    fn read_record(&mut self, raw: &RawRecord) -> Result<usize, ParseError>;

    /// Reads rows up to the first bad one, and returns that row's index and error too.
    /// `None` has the rows handed to [`BatchReader::read_record`] instead.
    fn read_rows(&mut self, _rows: TeacherRows) -> Option<(usize, Option<(usize, ParseError)>)> {
        None
    }
}

impl<F: FnMut(&RawRecord) -> Result<usize, ParseError>> BatchReader for F {
    fn read_record(&mut self, raw: &RawRecord) -> Result<usize, ParseError> {
        self(raw)
    }
}

/// Everything in a batch that was not a good record.
#[derive(Default)]
pub(crate) struct Rejects {
    /// Each comes with the amount of output before it, so that it can be reported in its place.
    pub list: Vec<(usize, Reject)>,
    pub ignored_files: u64,
}

impl Batch {
    pub fn read_records(&self, reader: &mut dyn BatchReader) -> Rejects {
        let mut rejects = Rejects::default();
        let mut output = 0;
        self.for_each(&mut |item| match item {
            Item::Record(raw) => read_record(raw, reader, &mut output, &mut rejects),
            Item::Rows(rows) => read_rows(rows, reader, &mut output, &mut rejects),
            Item::Reject(reject) => rejects.list.push((output, reject)),
            Item::Ignored => rejects.ignored_files += 1,
        });
        rejects
    }
}

#[inline]
fn read_record(
    raw: &RawRecord,
    reader: &mut dyn BatchReader,
    output: &mut usize,
    rejects: &mut Rejects,
) {
    match reader.read_record(raw) {
        Ok(so_far) => *output = so_far,
        Err(error) => rejects.list.push((*output, Reject::of_record(raw, &error))),
    }
}

fn read_rows(
    mut rows: TeacherRows,
    reader: &mut dyn BatchReader,
    output: &mut usize,
    rejects: &mut Rejects,
) {
    while let Some((so_far, fault)) = reader.read_rows(rows) {
        *output = so_far;
        let Some((index, error)) = fault else { return };
        rows.skip(index);
        rejects
            .list
            .extend(rows.take_record().map(|raw| (so_far, Reject::of_record(&raw, &error))));
    }
    while let Some(raw) = rows.take_record() {
        read_record(&raw, reader, output, rejects);
    }
}
