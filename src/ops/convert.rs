//! `convert`: records in another format.

use std::io::Write;
use std::path::Path;

use super::output::OutputFile;
use super::scan::Reading;
use crate::catalog::{RecordVisitor, read_any};
use crate::error::{Error, IoContext, Result};
use crate::format::{Cause, RawRecord, Target};
use crate::input::Batch;
use crate::pipeline::{Findings, Observer, Summary, Supported, Tally};

pub(crate) struct Conversion<'a> {
    pub target: Target,
    /// `None` is standard output.
    pub path: Option<&'a Path>,
    pub strict: bool,
    pub force: bool,
}

struct Converted {
    target: Target,
    bytes: Vec<u8>,
    games: u64,
}

impl RecordVisitor for Converted {
    type Output = usize;

    fn visit<G: Supported>(&mut self, raw: &RawRecord, record: G::Record<'_>) -> usize {
        G::write(&record, raw, self.target, &mut self.bytes);
        self.games += 1;
        self.bytes.len()
    }
}

pub(crate) fn convert(
    reading: &Reading,
    conversion: &Conversion,
    stdout: &mut dyn Write,
    observer: &mut dyn Observer,
) -> Result<Summary> {
    let Conversion { target, path, strict, force } = *conversion;
    if let Some(path) = path.filter(|path| force && path.is_file() && reading.inputs.covers(path)) {
        return Err(Error::data(format!(
            "{} is among the inputs, so it is not replaced",
            path.display()
        )));
    }
    let mut file = path.map(|path| OutputFile::create(path, force)).transpose()?;
    let mut write = |bytes: &[u8]| match &mut file {
        Some(file) => file.write(bytes),
        None => stdout.write_all(bytes).cannot("write to", Path::new("standard output")),
    };
    let mut tally = Tally::new(observer, move |cause| strict || cause == Cause::DamagedArchive);
    let game = reading.game;
    let work = move |batch: &Batch| {
        let mut converted = Converted { target, bytes: Vec::new(), games: 0 };
        let findings = Findings::gather(batch, |raw| read_any(raw, game, &mut converted));
        (converted, findings)
    };
    reading.scan(work, |(converted, findings), bytes_read| {
        let mut written = 0;
        for (before, reject) in &findings.rejects {
            write(&converted.bytes[written..*before])?;
            written = *before;
            tally.reject(reject)?;
        }
        write(&converted.bytes[written..])?;
        tally.summary.games += converted.games;
        tally.summary.ignored_files += findings.ignored_files;
        tally.progress(bytes_read, None).map(|()| true)
    })?;
    if tally.summary.games == 0 {
        return Err(tally.nothing_usable());
    }
    file.map_or(Ok(()), OutputFile::finish)?;
    Ok(tally.finish())
}
