//! `augment`: turned copies of records, each in its own format and encoding.

use std::io::Read;
use std::path::Path;

use super::output::{CopyName, OutputFile, OutputTree};
use super::scan::Reading;
use crate::catalog::read_any;
use crate::error::{Error, IoContext, Result};
use crate::format::{Copies, Fault, RawRecord, Spelling, Target};
use crate::game::{GameName, SymmetryChoice, name_of};
use crate::pipeline::{Observer, Summary, Tally};
use crate::store::REJECTED;

pub(crate) struct Augmentation<'a> {
    pub folder: &'a Path,
    pub symmetry: SymmetryChoice,
    pub strict: bool,
    pub force: bool,
}

/// One game under each symmetry.
struct Turned {
    /// The source's name and the game's index in it.
    source: (String, u64),
    name: CopyName,
    target: Target,
    spelling: Spelling,
    texts: Copies,
}

fn turn(
    raw: &RawRecord,
    game: Option<GameName>,
    choice: SymmetryChoice,
) -> Result<Result<Turned>, Fault> {
    let texts = match raw.copies(choice).filter(|_| game.is_none_or(|game| game == GameName::Go)) {
        Some(copies) => Ok(copies?),
        None => match read_any(raw, game)? {
            record if raw.is_text() => record.copies(raw, choice),
            _ => Err(Error::usage(format!(
                "{} is training data, not a record; replay --augment turns that",
                raw.file.name
            ))),
        },
    };
    Ok(texts.map(|texts| Turned {
        source: (raw.file.name.clone(), raw.game),
        name: CopyName::of(raw.file),
        target: raw.file.format.target(),
        spelling: raw.spelling(),
        texts,
    }))
}

/// Also returns the number of files written.
pub(crate) fn augment(
    reading: &Reading,
    job: &Augmentation,
    observer: &mut dyn Observer,
) -> Result<(Summary, u64)> {
    let mut tally = Tally::skipping(observer, job.strict).keeping_a_log();
    let mut tree = OutputTree::new(job.folder, job.force, &reading.inputs);
    // The games of one file stay together, so its copies are open until another file comes.
    let (mut open, mut last): (Vec<OutputFile>, Option<(String, u64)>) = (Vec::new(), None);
    let choice = job.symmetry;
    reading.for_each_game(
        move |raw, game| turn(raw, game, choice),
        &mut tally,
        |copies| {
            let Turned { source, name, target, spelling, texts } = copies?;
            let is_new_file =
                last.as_ref().is_none_or(|last| last.0 != source.0 || last.1 >= source.1);
            if is_new_file {
                open.drain(..).try_for_each(OutputFile::finish)?;
                let extension = name.extension.clone().unwrap_or_else(|| name_of(&target));
                for (symmetry, _) in &texts {
                    open.push(tree.create(&name, &format!("{symmetry}.{extension}"))?);
                }
            }
            last = Some(source);
            let separator = if is_new_file { "" } else { target.separator() };
            let mut copies = open.iter_mut().zip(texts);
            copies.try_for_each(|(file, (_, text))| {
                file.write(&spelling.save(&[separator.as_bytes(), &text].concat(), is_new_file))
            })
        },
    )?;
    open.into_iter().try_for_each(OutputFile::finish)?;

    let has_rejects = !tally.summary.rejected.is_empty();
    if let Some(log) = tally.log()?.filter(|_| has_rejects) {
        let (mut file, mut lines) = (tree.create_at(REJECTED)?, Vec::new());
        log.read_to_end(&mut lines).cannot("read from", &std::env::temp_dir())?;
        file.write(&lines)?;
        file.finish()?;
    }
    Ok((tally.finish(), tree.files()))
}
