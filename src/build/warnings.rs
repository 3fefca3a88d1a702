//! What a job warns of: options that change nothing, and data that is worse than it looks.

use std::path::Path;

use kifuset_core::{Event, GameName, Label, Method, name_of};

use super::options::{BuildOptions, JobKind};
use super::pipeline::Pipeline;
use crate::config::{Config, Dedup};
use crate::dataset::{ENGINE_FAILURES, folder_and_split, is_dataset};
use crate::select::DropReason;
use crate::summary::Summary;

/// The warnings that are known before the job starts. An option that contradicts another is an
/// error instead, in `options.rs` or in the game's crate.
pub(super) fn of_options(config: &Config, pipeline: &Pipeline) -> Vec<String> {
    let options = &pipeline.options;
    let is_replay = options.kind == JobKind::Replay;
    let is_go = options.game == Some(GameName::Go);
    let reads_only_datasets =
        is_replay && config.inputs.iter().all(|input| is_dataset(folder_and_split(input).0));
    let draws_at_random = !is_replay || config.shuffle || config.fraction.is_some();
    let without_effect = [
        (
            config.seed.is_some() && !draws_at_random,
            "--seed",
            "replay uses it only for --shuffle and --fraction",
        ),
        (
            (!is_replay || reads_only_datasets)
                && config.extra.iter().any(|extra| extra.column().is_some() && !extra.is_for_go()),
            "--extra time, rating, rank or last-move",
            "only records give these, so they stay unknown unless an input dataset has them",
        ),
        (
            reads_only_datasets && config.extra.iter().any(|extra| extra.is_for_go()),
            "--extra komi, score or ownership",
            "they stay unknown unless an input dataset has them",
        ),
        (
            !config.freeze.is_empty() && config.split.is_none(),
            "--freeze",
            "the dataset has no --split",
        ),
        (config.no_check && is_go, "--no-check", "Go has no checks"),
        (
            config.no_handicap && !is_replay && config.start.is_none(),
            "--no-handicap",
            "generated games have no handicap",
        ),
        (config.from.is_some() && reads_only_datasets, "--from", "the inputs are datasets"),
        (
            config.all_results && reads_only_datasets,
            "--all-results",
            "a dataset has only the results that it was written with",
        ),
    ];
    let mut warnings = no_effect_warnings(&without_effect);
    warnings.extend(of_teacher_options(config));
    warnings
}

fn of_teacher_options(config: &Config) -> Vec<String> {
    let Some(format) = config.to.as_ref().map(name_of) else { return Vec::new() };
    let why = "--to writes no arrays and no shards";
    let mut warnings = no_effect_warnings(&[
        (config.encoding.is_some() && config.model.is_none(), "--encoding", why),
        (config.view.is_some() && config.model.is_none(), "--view", why),
        (config.storage.is_some(), "--storage", why),
        (!config.extra.is_empty(), "--extra", why),
        (config.shard_size.is_some(), "--shard-size", why),
    ]);
    if config.dedup == Some(Dedup::Merge) {
        warnings.push(format!(
            "{format} cannot hold averaged results, so each became the nearest of win, draw and loss"
        ));
    }
    let extension = config.output.as_deref().and_then(Path::extension).unwrap_or_default();
    let names_other = ["psv", "hcpe", "hcpe3", "gz", "bz2", "xz", "zst", "zip", "7z"]
        .iter()
        .any(|&known| known != format && extension == known);
    if names_other && config.split.is_none() {
        warnings.push(format!(
            "the output is plain {format}, but its name ends in .{}",
            extension.display()
        ));
    }
    warnings
}

/// What `value` is worth in a job of random games. This is no warning, because such a job is the default.
pub(super) fn remark_on_values(options: &BuildOptions) -> Option<String> {
    if options.generate.method != Some(Method::Playout) || options.model.is_some() {
        return None;
    }
    let has_eval = matches!(options.generate.labels.label, Some(Label::Search | Label::Usi));
    let advice = match (options.game == Some(GameName::Go), has_eval) {
        (true, _) => "",
        (false, true) => "; train on eval, or use --method selfplay",
        (false, false) => "; --method selfplay gives results of real play",
    };
    Some(format!(
        "value is the result of random play, and says little about who stands better{advice}"
    ))
}

/// The warnings that follow from the final counts.
pub(super) fn of_counts(summary: &Summary) -> Vec<String> {
    let removed_nothing = |reason: DropReason| summary.removed.get(&name_of(&reason)) == Some(&0);
    let has_games = summary.games > 0;
    let mut warnings = no_effect_warnings(&[
        (
            removed_nothing(DropReason::MaxEval) && summary.rows_with_eval == 0,
            "--max-eval",
            "no position has an eval",
        ),
        (
            removed_nothing(DropReason::UniqueGames) && !has_games,
            "--unique-games",
            "the positions are from no game",
        ),
        (
            removed_nothing(DropReason::NoHandicap) && !has_games,
            "--no-handicap",
            "the positions are from no game",
        ),
    ]);
    warnings.extend(summary.omission_warnings());
    for (split, rows) in &summary.splits {
        if *rows == 0 {
            warnings.push(format!("{split} has no rows"));
        }
    }
    let rows_without_move = summary.rows - summary.rows_with_policy;
    if summary.removed.contains_key(&name_of(&DropReason::Quiescent)) && rows_without_move > 0 {
        warnings.push(format!(
            "{rows_without_move} rows have no move, so --quiescent drop tested them only for a check; \
             --quiescent leaf needs no move"
        ));
    }
    if summary.duplicate_games > 0 {
        warnings.push(format!(
            "{} of the games are duplicates of earlier ones, or symmetric copies; \
             --unique-games removes them",
            summary.duplicate_games
        ));
    }
    if let Some(failures) = summary.notes.get(Event::ENGINE_FAILED) {
        warnings.push(format!(
            "the engine failed on {failures} positions, which have no label from it; \
             {ENGINE_FAILURES} lists them"
        ));
    }
    if let Some(positions) = summary.notes.get(Event::NO_EXACT_SCORE) {
        warnings.push(format!(
            "the engine gave no exact score for {positions} positions, which have a move but no eval"
        ));
    }
    warnings
}

/// Each item says whether it applies, and has the flag and the reason.
fn no_effect_warnings(items: &[(bool, &str, &str)]) -> Vec<String> {
    let applying = items.iter().filter(|(applies, ..)| *applies);
    applying.map(|(_, flag, why)| format!("{flag} has no effect: {why}")).collect()
}
