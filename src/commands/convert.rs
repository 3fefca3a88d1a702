//! `convert`: records in another format.

use std::io::Write;
use std::sync::Arc;

use indicatif::HumanCount;
use kifuset_core::{
    Error, ExportCounts, ExportOptions, Format, LabelColumn, RawRecord, Record, Result, RowsView,
    Target, TeacherCodec, name_of, value_of_name,
};

use super::convert_writer::{GameText, GameWriter};
use super::output::{CopyName, Packing};
use super::record_job::RecordJob;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::exec::Observer;
use crate::games::read_record;
use crate::input::formats;
use crate::select::RepeatFinder;
use crate::summary::{Summary, counted};

/// Returns the summary, and for a binary format what became of the rows.
pub(crate) fn convert(
    job: &RecordJob,
    stdout: &mut dyn Write,
    observer: &mut dyn Observer,
) -> Result<(Summary, ExportCounts)> {
    let RecordJob { records, selection, config } = job;
    let Config { all_results, has_eval, .. } = config.shared;
    let export = ExportOptions { target: target_of(job)?, all_results, has_eval };
    if export.target.is_binary() {
        records.inputs.require_results_of_games()?;
    }
    let mut reporter = job.reporter(observer);
    reporter.summary.warnings = warnings_for(job, export)?;
    let mut writer = GameWriter::new(job, export.target, stdout, &mut reporter.summary)?;
    let mut counts = ExportCounts::default();
    let mut take = |game: Result<ConvertedGame>, split| {
        let game = game?;
        counts += game.counts;
        writer.write(game.text, split)
    };
    let work = move |raw: &RawRecord, record: &dyn Record| convert_game(raw, record, export);
    let repeats = if selection.takes_all() && matches!(export.target, Target::Hcpe | Target::Psv) {
        // Rows of these two formats become each other in blocks.
        let read = move |raw: &RawRecord, game| {
            let record = read_record(raw, game)?;
            Ok((work(raw, &*record), record.stats(raw)))
        };
        let read_block = Arc::new(move |codec: &dyn TeacherCodec, rows: RowsView| {
            let mut block = ConvertedGame::default();
            block.counts = codec.convert(rows, export, &mut block.text.bytes);
            Ok(block)
        });
        records.for_each_game_or_block(read, Some(read_block), &mut reporter, |game| {
            take(game, None)
        })?;
        RepeatFinder::of_first_games()
    } else {
        selection.for_each_game(records, work, &mut reporter, take)?
    };
    reporter.require_game()?;
    if export.target.is_binary() && counts.written == 0 {
        let mut message = format!("no position can be written as {}", name_of(&export.target));
        if let Some(skipped) = describe_skipped(&counts) {
            message += &format!("; {skipped}");
        }
        return Err(Error::data(message));
    }
    reporter.summary.rows = counts.written;
    writer.finish(repeats, &mut reporter.summary)?;
    Ok((reporter.finish(), counts))
}

/// The value of `--to`, or else the format that the output's name says.
pub(crate) fn target_of(job: &RecordJob) -> Result<Target> {
    let target = job.config.write.to.or(target_in_name(job)?);
    target.ok_or_else(|| {
        Error::usage("convert needs --to FORMAT, or an output with a name like games.csa")
    })
}

fn target_in_name(job: &RecordJob) -> Result<Option<Target>> {
    let Some(path) = job.output() else { return Ok(None) };
    let (_, extension) = Packing::of(path)?;
    let by_other_name = || formats::of_name(&format!(".{extension}")).map(Format::target);
    Ok(value_of_name(extension.replace("jsonl", "json").as_str()).or_else(by_other_name))
}

/// How many rows were skipped, and why. `None` if none was.
pub(crate) fn describe_skipped(counts: &ExportCounts) -> Option<String> {
    let causes = [
        (counts.skipped_for_result, "a result"),
        (counts.skipped_for_move, "a move"),
        (counts.skipped_for_eval, "an eval"),
        (counts.skipped_for_king, "both kings"),
    ];
    let total: u64 = causes.iter().map(|(count, _)| count).sum();
    let parts: Vec<String> = causes
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, lacking)| format!("{} without {lacking}", HumanCount(*count)))
        .collect();
    (total > 0).then(|| format!("skipped {}: {}", counted(total, "position"), parts.join(", ")))
}

/// `None` if every row that was written has its eval.
pub(crate) fn describe_unknown_evals(counts: &ExportCounts) -> Option<String> {
    let positions = counted(counts.unknown_evals, "position");
    (counts.unknown_evals > 0).then(|| {
        format!(
            "the unknown eval of {positions} was written as 0, which means an even position; \
             --has-eval skips such positions"
        )
    })
}

fn warnings_for(job: &RecordJob, export: ExportOptions) -> Result<Vec<String>> {
    let ExportOptions { target, all_results, has_eval } = export;
    let inputs = &job.records.inputs;
    let mut warnings = Vec::new();
    if inputs.datasets().any(Dataset::mixes_splits) {
        warnings.push("all splits of the dataset were written together; --split picks one".into());
    }
    for (flag, is_given) in [("--all-results", all_results), ("--has-eval", has_eval)] {
        if is_given && !target.is_binary() {
            warnings.push(format!("{flag} has no effect: it is for the binary formats"));
        }
    }
    if all_results && target == Target::Pack {
        warnings
            .push("--all-results has no effect: pack keeps every result with its reason".into());
    }
    // A file of lines may have any of their extensions, and JKF is JSON.
    let family = |target| match target {
        Target::Sfen | Target::Fen => Target::Usi,
        Target::Jkf => Target::Json,
        other => other,
    };
    if let Some(named) = target_in_name(job)?.filter(|&named| family(named) != family(target)) {
        warnings.push(format!(
            "the output is {}, but its name says {}",
            name_of(&target),
            name_of(&named)
        ));
    }
    if job.config.shared.force && job.output().is_none() {
        warnings.push("--force has no effect without -o".into());
    }
    let count = LabelColumn::Count.array();
    if target.is_binary()
        && inputs.datasets().any(|dataset| dataset.manifest.arrays.contains_key(&count))
    {
        warnings.push(
            "the format cannot hold averaged results, so each became the nearest of win, draw and loss"
                .into(),
        );
    }
    Ok(warnings)
}

#[derive(Default)]
struct ConvertedGame {
    text: GameText,
    /// Only for a binary format.
    counts: ExportCounts,
}

fn convert_game(
    raw: &RawRecord,
    record: &dyn Record,
    export: ExportOptions,
) -> Result<ConvertedGame> {
    let target = export.target;
    let mut game = ConvertedGame::default();
    if target.may_fill_a_folder() {
        game.text.name = CopyName::of(raw.file);
    }
    if target.is_binary() {
        game.counts = record.export(export, &mut game.text.bytes)?;
    } else {
        record.write(raw, target, &mut game.text.bytes)?;
    }
    Ok(game)
}
