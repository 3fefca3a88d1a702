//! The report on teacher files: an audit of PSV and HCPE, in one pass and in fixed memory.

mod distinct;
mod page;
mod signs;
mod survey;

use std::collections::BTreeMap;
use std::path::PathBuf;

use indicatif::HumanCount;
use kifuset_core::{Error, RejectKind, Result, name_of};
use serde::Serialize;

use self::distinct::DistinctCounter;
pub(super) use self::page::page;
use self::signs::{Agreement, Stretch, Stretches};
use self::survey::{RowCounts, Survey};
use super::chart::percent;
use super::histogram::Histogram;
use crate::exec::{Observer, RecordScan, Reporter, StopAt, ThreadPool};
use crate::input::{Batch, Inputs};
use crate::summary::list_counts;

/// A file is not shuffled if this share of its neighbours look alike, beyond those that do by chance.
const UNSHUFFLED_SHARE: f64 = 0.05;

/// With fewer games than this, a flipped tenth may pass unnoticed.
const FEW_GAMES: u64 = 200;

/// All that the report says of teacher files. They count as one sequence of rows.
#[derive(Serialize)]
pub(crate) struct TeacherFigures {
    pub files: Vec<String>,
    #[serde(flatten)]
    pub counts: RowCounts,
    /// The rows whose position, or a symmetric copy of it, came before.
    pub duplicates: u64,
    pub duplicates_are_estimated: bool,
    /// The damaged rows by cause. No other figure includes them.
    pub rejected: BTreeMap<String, u64>,
    /// Without the mate scores.
    pub eval: Histogram,
    pub sign_agreement: Agreement,
    pub stretches: Vec<Stretch>,
    pub warnings: Vec<String>,
}

pub(super) fn figures(
    paths: &[PathBuf],
    pool: &ThreadPool,
    observer: &mut dyn Observer,
) -> Result<TeacherFigures> {
    let scan =
        RecordScan { inputs: Inputs::new(paths, None, &[])?, game: None, pool: pool.clone() };
    let total_bytes = scan.inputs.stats()?.map(|stats| stats.bytes);
    let mut reporter = Reporter::new(observer, StopAt::FatalReject);
    let mut counts = RowCounts::default();
    let mut distinct = DistinctCounter::default();
    let mut stretches = Stretches::default();
    let mut scores = vec![0; 1 << i16::BITS];
    let survey_of = |batch: &Batch| {
        let mut survey = Survey::default();
        let log = batch.read_records(&mut survey);
        (survey, log.rejects)
    };
    scan.for_each_batch(survey_of, |(survey, rejects), bytes_read| {
        let unknown = rejects.iter().find(|(_, reject)| reject.cause == RejectKind::UnknownFormat);
        if let Some(file) = survey.other_file.or(unknown.map(|(_, reject)| reject.file.clone())) {
            let why = "is not PSV or HCPE with a name that ends in .psv, .bin or .hcpe";
            return Err(Error::usage(format!("{file} {why}; report takes those, or one dataset")));
        }
        for (_, reject) in &rejects {
            reject.fatal_error().map_or(Ok(()), Err)?;
            *reporter.summary.rejected.entry(name_of(&reject.cause)).or_default() += 1;
        }
        counts.add(&survey.counts);
        survey.hashes.iter().for_each(|&hash| distinct.add(hash));
        survey.scores.iter().for_each(|&score| scores[usize::from(score as u16)] += 1);
        survey.parts.iter().for_each(|part| stretches.add(part));
        reporter.summary.rows = counts.rows;
        reporter.progress(bytes_read, total_bytes).map(|()| true)
    })?;
    if counts.rows == 0 {
        return Err(reporter.nothing_usable());
    }
    let scores = (0..=u16::MAX).zip(scores).filter(|(_, rows)| *rows > 0);
    let scores = scores.map(|(score, rows)| (i64::from(score as i16), rows)).collect();
    let stretches = stretches.finish();
    let mut figures = TeacherFigures {
        files: paths.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
        duplicates: counts.rows.saturating_sub(distinct.count()),
        duplicates_are_estimated: distinct.is_estimate(),
        rejected: reporter.finish().rejected,
        eval: Histogram::new(&scores, counts.rows - counts.mate_evals),
        sign_agreement: Agreement::of_all(&stretches),
        warnings: signs::warnings(&stretches),
        stretches,
        counts,
    };
    figures.add_warnings();
    Ok(figures)
}

impl TeacherFigures {
    fn add_warnings(&mut self) {
        let RowCounts { rows, illegal_moves, like_previous_row, like_distant_row, .. } =
            self.counts;
        if !self.rejected.is_empty() {
            let causes = list_counts(&self.rejected);
            self.warnings.push(format!("some rows are damaged ({causes}); `check` lists them"));
        }
        if illegal_moves > 0 {
            let count = HumanCount(illegal_moves);
            self.warnings
                .push(format!("{count} moves are not legal; read them with --ignore-moves"));
        }
        if like_previous_row as f64 > like_distant_row as f64 + UNSHUFFLED_SHARE * rows as f64 {
            self.warnings.push(format!(
                "the rows are not well shuffled: {} look like the row before them, against {} by chance",
                percent(like_previous_row, rows),
                percent(like_distant_row, rows)
            ));
        }
    }

    /// The shares that the page and the terminal show, each with its name.
    fn shares(&self) -> [(&'static str, u64); 7] {
        let duplicates =
            if self.duplicates_are_estimated { "duplicates, about" } else { "duplicates" };
        [
            (duplicates, self.duplicates),
            ("in check", self.counts.in_check),
            ("without a move", self.counts.missing_moves),
            ("with an illegal move", self.counts.illegal_moves),
            ("with a mate score", self.counts.mate_evals),
            ("like the row before", self.counts.like_previous_row),
            ("like a distant row", self.counts.like_distant_row),
        ]
    }

    /// The main figures, as lines of text.
    pub fn describe(&self) -> String {
        let rows = self.counts.rows;
        let mut text = format!("{} rows", HumanCount(rows));
        for (name, count) in self.shares() {
            text += &format!("\n  {name}: {}", percent(count, rows));
        }
        let Agreement { black, white } = self.sign_agreement;
        text +=
            &format!("\n  score and result agree: {black} with Black to move, {white} with White");
        let games = rows - self.counts.like_previous_row;
        if games < FEW_GAMES {
            text +=
                &format!("\nnote: in about {games} games, only a long run of wrong scores shows");
        }
        self.warnings.iter().fold(text, |text, warning| text + "\nwarning: " + warning)
    }
}
