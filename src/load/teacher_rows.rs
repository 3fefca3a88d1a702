//! [`TeacherRows`]: rows of PSV or HCPE that a loader has fetched, and decodes together.

use kifuset_core::{Error, FactFinder, Result, Rows, RowsOut, TeacherCodec};

use crate::dataset::TeacherFile;

/// The rows of a file have no checksum, so each is checked against the rules as it is decoded.
pub(super) struct TeacherRows<'a> {
    codec: Option<&'static dyn TeacherCodec>,
    ignores_moves: bool,
    /// All these rows have one format.
    bytes: Vec<u8>,
    /// The file and the number of each row.
    places: Vec<(&'a TeacherFile, u64)>,
}

impl<'a> TeacherRows<'a> {
    pub fn new(codec: Option<&'static dyn TeacherCodec>, ignores_moves: bool) -> Self {
        Self { codec, ignores_moves, bytes: Vec::new(), places: Vec::new() }
    }

    /// Adds row number `row` of `file`. The rows that wait go to `out` if they have another format.
    #[inline]
    pub fn add(
        &mut self,
        file: &'a TeacherFile,
        row: u64,
        bytes: &[u8],
        out: &mut Rows,
    ) -> Result<()> {
        if self.places.last().is_some_and(|(last, _)| last.format != file.format) {
            self.decode(out)?;
        }
        self.bytes.extend_from_slice(bytes);
        self.places.push((file, row));
        Ok(())
    }

    /// Appends the rows that wait to `out`, with the labels that a dataset of them would have.
    pub fn decode(&mut self, out: &mut Rows) -> Result<()> {
        let Some((first, _)) = self.places.first() else { return Ok(()) };
        let codec = self.codec.ok_or_else(|| Error::usage("teacher files hold only shogi"))?;
        let start = out.len();
        let mut finder = self.ignores_moves.then(|| FactFinder::new(true, false));
        let read = codec.read(first.format, &self.bytes, RowsOut::Packed(out), finder.as_mut());
        if let Err((index, error)) = read {
            let (file, row) = self.places[index];
            return Err(file.damaged(row, &error));
        }
        out.labels_mut()[start..].iter_mut().for_each(|labels| labels.round_mate_score());
        self.bytes.clear();
        self.places.clear();
        Ok(())
    }
}
