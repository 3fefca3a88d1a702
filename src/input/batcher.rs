//! Cutting files, streams and datasets into batches, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use kifuset_core::text::count_lines;
use kifuset_core::{
    ArrayName, Error, ErrorKind, Format, IoContext, RejectKind, Result, Rows, TextEncoding,
    utf16_encoding,
};

use super::archive::{Container, Content, MAGIC_LENGTH};
use super::batch::{Batch, FilePosition, Part, Section, StoredPart};
use super::file::{FileKind, FileName};
use super::formats;
use super::large_file::{LargeFile, READ_BYTES, read_more};
use super::ledger::Ledger;
use super::limit::DecompressionLimit;
use super::member::WantedMember;
use super::reject::Reject;
use super::saved::SavedRecord;
use super::stored::{StoredGames, StoredRows};
use crate::dataset::{Dataset, ShardReader};

/// About how much text one task gets. A larger file is cut into several batches.
const BATCH_BYTES: usize = READ_BYTES;
/// Each part counts as this many bytes more than it has, so that empty files fill a batch too.
const PART_BYTES: usize = 256;
/// About how much memory the rows of one batch from a dataset take.
const STORED_BYTES_PER_BATCH: usize = 512 << 10;
/// The soft policy of a row is taken to be this long: about 100 moves.
const SOFT_POLICY_BYTES: usize = 800;
const STORED_GAME_BYTES_PER_BATCH: usize = 256 << 10;
/// How deep archives may be nested. A `.tar.gz` is two deep.
const MAX_NESTING: usize = 6;

pub(super) struct Batcher<'a> {
    /// Takes a batch, and returns false if it wants no more.
    take: &'a mut dyn FnMut(Batch) -> Result<bool>,
    /// What `take` returned last.
    wants_more: Result<bool>,
    /// The value of `--from`.
    format: Option<Format>,
    /// See [`Inputs::copies`](super::Inputs::copies).
    copies: usize,
    /// The batch that is being filled, and its size in weighted bytes. See [`formats::weight`].
    parts: Vec<Part>,
    weight: usize,
    /// The stored bytes of the files that have been read to their end.
    bytes_read: u64,
    /// The counts of the file that is open.
    limit: Rc<DecompressionLimit>,
    /// Whether the file that is open is an archive or a large file of records.
    holds_games: bool,
    /// Set while only a part of an archive is read.
    member: Option<WantedMember>,
    /// Only for a job that writes a dataset.
    pub ledger: Option<&'a mut Ledger>,
}

impl<'a> Batcher<'a> {
    pub fn new(
        format: Option<Format>,
        copies: usize,
        take: &'a mut dyn FnMut(Batch) -> Result<bool>,
    ) -> Self {
        Self {
            take,
            wants_more: Ok(true),
            format,
            copies,
            parts: Vec::new(),
            weight: 0,
            bytes_read: 0,
            limit: Rc::default(),
            holds_games: false,
            member: None,
            ledger: None,
        }
    }

    fn weight_of(&self, format: Format) -> usize {
        formats::weight(format) * self.copies
    }

    pub fn has_stopped(&self) -> bool {
        !matches!(self.wants_more, Ok(true))
    }

    pub fn finish(mut self) -> Result<()> {
        self.send_batch();
        self.wants_more.map(drop)
    }

    pub fn add_reject(&mut self, reject: Reject) {
        self.push(Part::Reject(reject), 0);
    }

    pub fn add_ignored(&mut self, extension: String) {
        self.push(Part::Ignored(extension), 0);
    }

    pub fn add_saved(&mut self, format: Format, length: usize, record: Arc<SavedRecord>) {
        self.push(Part::Saved(record), length * self.weight_of(format));
    }

    /// `length` is `None` for a pipe.
    pub fn add_file(&mut self, path: PathBuf, name: FileName, length: Option<u64>) {
        if let (Some(ledger), Some(length)) = (&mut self.ledger, length) {
            match ledger.admits_file(&path, &name.text, length) {
                Ok(true) => {}
                Ok(false) => {
                    self.bytes_read += length;
                    return;
                }
                Err(error) => {
                    self.wants_more = Err(error);
                    return;
                }
            }
        }
        if let Some(length) = length
            && let Some(weight) = formats::of_name(&name.text).map(|format| self.weight_of(format))
            && length <= (BATCH_BYTES / weight) as u64
        {
            self.bytes_read += length;
            let length = length as usize;
            self.push(Part::Unread { path, name, length }, length * weight);
            return;
        }
        if let Err(error) = self.read_file(&path, &name) {
            self.add_reject(Reject::unreadable(&name.text, &error));
        }
    }

    /// Reads one file or folder of an archive. The ledger is not told, because it knows whole files.
    pub fn add_member(&mut self, archive: &Path, member: &Path) -> Result<()> {
        let name = FileName::named_by_user(archive);
        self.member = Some(WantedMember::new(&name, member));
        let read = self.read_file(archive, &name);
        let wanted = self.member.take();
        read.cannot("read", archive)?;
        // An archive that is damaged has left its reject, which must be reported first.
        self.send_batch();
        match wanted {
            Some(wanted) if !wanted.was_found && !self.has_stopped() => Err(Error::data(format!(
                "{} has no member {}",
                archive.display(),
                member.display()
            ))),
            _ => Ok(()),
        }
    }

    fn read_file(&mut self, path: &Path, name: &FileName) -> io::Result<()> {
        let file = File::open(path)?;
        let before = file.metadata()?;
        self.holds_games = false;
        self.add_stream(name, before.is_file().then_some((&file, before.len())), &mut &file);
        if self.holds_games && before.is_file() {
            let after = file.metadata()?;
            if after.len() != before.len() || after.modified().ok() != before.modified().ok() {
                let why = "the file changed while it was read";
                self.add_reject(Reject::fatal(&name.text, RejectKind::Unreadable, why));
            }
        }
        Ok(())
    }

    /// Unless `source` is a pipe, `file` is the same file with its length.
    pub fn add_stream(
        &mut self,
        name: &FileName,
        file: Option<(&File, u64)>,
        source: &mut dyn Read,
    ) {
        let limit = Rc::new(DecompressionLimit::new(file.map(|(_, length)| length)));
        self.limit = limit.clone();
        let result =
            self.read(name, &mut limit.count_stored(source), file.map(|(file, _)| file), 0);
        self.bytes_read += limit.bytes_stored();
        self.limit = Rc::default();

        let Err(error) = result else { return };
        // A decoder may hide the cause of an error, so the counter is asked first.
        self.add_reject(if let Some(failure) = limit.take_read_failure() {
            Reject {
                fatal: Some(ErrorKind::Io(failure.kind())),
                ..Reject::unreadable(&name.text, &failure)
            }
        } else if limit.is_exceeded() || error.kind() == io::ErrorKind::FileTooLarge {
            Reject::fatal(&name.text, RejectKind::TooLarge, error)
        } else if error.kind() == io::ErrorKind::Unsupported {
            Reject::fatal(&name.text, RejectKind::UnknownFormat, error)
        } else if error.raw_os_error().is_some() {
            Reject::unreadable(&name.text, &error)
        } else {
            Reject::fatal(
                &name.text,
                RejectKind::DamagedArchive,
                format!("the archive is damaged: {error}"),
            )
        });
    }

    /// Adds the games of a dataset, and then its rows.
    pub fn add_dataset(&mut self, dataset: &Arc<Dataset>) -> Result<()> {
        if self.ledger.as_mut().is_some_and(|ledger| !ledger.admits_dataset(dataset)) {
            return Ok(());
        }
        let games = self.add_stored_games(dataset)?;
        let rows_per_batch = self.rows_per_batch(dataset);
        for entry in dataset.shards() {
            if self.has_stopped() {
                break;
            }
            let shard = ShardReader::open(dataset, entry, true)?;
            let all = StoredRows::new(dataset.clone(), shard, entry, games);
            for first in all.rows.clone().step_by(rows_per_batch) {
                let mut part = all.clone();
                part.rows = first..all.rows.end.min(first + rows_per_batch);
                self.push_alone(StoredPart::Rows(part));
            }
        }
        Ok(())
    }

    fn rows_per_batch(&self, dataset: &Dataset) -> usize {
        let manifest = &dataset.manifest;
        let mut row_bytes = Rows::row_bytes(dataset.encoder.stride());
        if manifest.arrays.contains_key(&ArrayName::SOFT_OFFSETS) {
            row_bytes += SOFT_POLICY_BYTES;
        }
        STORED_BYTES_PER_BATCH / row_bytes / self.copies
    }

    /// Returns the number of games. Even a dataset without games sends a batch, which names its game.
    fn add_stored_games(&mut self, dataset: &Arc<Dataset>) -> Result<u64> {
        let part = |first, lines| {
            StoredPart::Games(StoredGames { dataset: dataset.clone(), first, lines })
        };
        let mut file = dataset.open_games()?;
        let mut lines = Vec::new();
        let mut first = 0;
        let mut games = 0;
        while !self.has_stopped() {
            if file.read_until(b'\n', &mut lines).cannot("read the games of", dataset.folder())?
                == 0
            {
                break;
            }
            games += 1;
            if lines.len() >= STORED_GAME_BYTES_PER_BATCH {
                self.push_alone(part(first, std::mem::take(&mut lines)));
                first = games;
            }
        }
        self.push_alone(part(first, lines));
        Ok(games)
    }

    /// Reads a file, or a member of an archive that is nested `depth` deep.
    fn read(
        &mut self,
        name: &FileName,
        source: &mut dyn Read,
        file: Option<&File>,
        depth: usize,
    ) -> io::Result<()> {
        let mut head = Vec::with_capacity(4096);
        let mut has_ended = read_more(source, &mut head, MAGIC_LENGTH)?;
        if let Some(container) = Container::sniff(&head) {
            return self.read_archive(name, container, &mut head.chain(source), file, depth);
        }
        if self.member.as_ref().is_some_and(|wanted| !wanted.contains(name)) {
            return Ok(());
        }
        has_ended = has_ended || read_more(source, &mut head, BATCH_BYTES)?;
        let by_name = self.format.or_else(|| formats::of_content_named(&name.text));
        let format = by_name.or_else(|| formats::sniff(&head));
        let weight = head.len() * format.map_or(1, |format| self.weight_of(format));
        if has_ended && weight <= BATCH_BYTES + MAGIC_LENGTH {
            self.push(Part::File { name: name.clone(), bytes: head }, weight);
            return Ok(());
        }
        match utf16_encoding(&head) {
            Some(utf16) if name.binary_format(&head, self.format).is_none() => {
                let mut builder = DecodeReaderBytesBuilder::new();
                let mut utf8 =
                    builder.encoding(Some(utf16)).strip_bom(true).build(head.chain(source));
                let mut text = Vec::new();
                read_more(&mut utf8, &mut text, BATCH_BYTES)?;
                self.read_large_file(name, TextEncoding::of(&head, &text), text, &mut utf8)
            }
            _ => self.read_large_file(name, TextEncoding::of(&head, &head), head, source),
        }
    }

    fn read_archive(
        &mut self,
        name: &FileName,
        container: Container,
        source: &mut dyn Read,
        file: Option<&File>,
        depth: usize,
    ) -> io::Result<()> {
        if depth == MAX_NESTING {
            let why = format!("archives may be nested {MAX_NESTING} deep at most");
            self.add_reject(name.reject(None, RejectKind::TooLarge, why));
            return Ok(());
        }
        self.holds_games = true;
        let limit = self.limit.clone();
        container.unpack(source, file, &limit, &mut |member, content| {
            let mut name = member.map_or_else(|| name.clone(), |member| name.member(member));
            if self.member.as_mut().is_some_and(|wanted| !wanted.admits(&mut name)) {
                return Ok(true);
            }
            match content {
                Content::Readable(content) => self.read(&name, content, None, depth + 1)?,
                Content::Encrypted => self.add_reject(name.reject(
                    None,
                    RejectKind::Encrypted,
                    "the file is encrypted",
                )),
            }
            Ok(!self.has_stopped())
        })
    }

    /// `head` is what has been read of the file so far.
    fn read_large_file(
        &mut self,
        name: &FileName,
        encoding: TextEncoding,
        head: Vec<u8>,
        source: &mut dyn Read,
    ) -> io::Result<()> {
        match name.identify(&head, encoding, self.format) {
            FileKind::Other => self.add_ignored(name.extension()),
            FileKind::Rejected(reject) => self.add_reject(reject),
            FileKind::Records(file) => {
                self.holds_games = true;
                let mut file = LargeFile::new(file, head);
                while !self.has_stopped() {
                    match file.cut_records() {
                        Some(Ok(section)) => self.push_section(section),
                        Some(Err(reject)) => self.add_reject(*reject),
                        None => {}
                    }
                    if !file.read_on(source)? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// A section of a heavy format is cut further, so that its rows take no more memory than others.
    fn push_section(&mut self, section: Section) {
        let weight = self.weight_of(section.file.format);
        if weight == 1 || section.records.is_empty() {
            let length = section.bytes.len();
            self.push(Part::Section(section), length);
            return;
        }
        let mut start = section.start;
        let mut offset = 0;
        let batch_of = |record: &Range<usize>| record.start * weight / BATCH_BYTES;
        for group in section.records.chunk_by(|a, b| batch_of(a) == batch_of(b)) {
            let end = group[group.len() - 1].end;
            let bytes = section.bytes[offset..end].to_vec();
            let records = group.iter().map(|at| at.start - offset..at.end - offset).collect();
            let lines = if section.file.format.is_binary() { 0 } else { count_lines(&bytes) };
            let next =
                FilePosition { game: start.game + group.len() as u64, line: start.line + lines };
            let piece = Section { file: section.file.clone(), bytes, records, start };
            self.push(Part::Section(piece), (end - offset) * weight);
            start = next;
            offset = end;
        }
    }

    fn push_alone(&mut self, part: StoredPart) {
        self.send_batch();
        self.push(Part::Stored(part), BATCH_BYTES);
    }

    fn push(&mut self, part: Part, weight: usize) {
        self.parts.push(part);
        self.weight += weight + PART_BYTES;
        if self.weight >= BATCH_BYTES * 3 / 4 {
            self.send_batch();
        }
    }

    fn send_batch(&mut self) {
        let parts = std::mem::take(&mut self.parts);
        self.weight = 0;
        if !parts.is_empty() && !self.has_stopped() {
            let bytes_read = self.bytes_read + self.limit.bytes_stored();
            self.wants_more = (self.take)(Batch { parts, format: self.format, bytes_read });
        }
    }
}
