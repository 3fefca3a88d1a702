//! The options of sampling and labelling, checked and turned into samplers and labellers.

use kifuset_core::{
    Error, GenerateOptions, IntRange, Label, LabelColumn, LabelOptions, Labeller, Method, Result,
    Sampler, name_of,
};

use super::labellers::{MateSolver, Searcher};
use super::sampling::{Constraints, MAX_OPENING_PLIES, Playouts, Selfplay, Uniform};
use super::search::{MAX_DEPTH, MAX_MATE_PLIES};
use super::usi::{Pool, Settings};
use crate::rules::{Rules, Variant};

/// Labels 100,000 Gorogoro positions in seconds.
const DEFAULT_NODES: u64 = 500;
const DEFAULT_PLIES: u8 = 5;
const DEFAULT_OPENING: IntRange = IntRange { low: 6, high: 12 };

/// See `Game::resolve_defaults`.
pub(crate) fn resolve_defaults(options: &mut GenerateOptions, rules: &Rules) -> Result<()> {
    let is_selfplay = options.method == Some(Method::Selfplay);
    let label = chosen_label(&options.labels, is_selfplay);
    refuse_conflicts(options, label)?;
    if is_selfplay {
        options.sampler.opening_plies.get_or_insert(DEFAULT_OPENING);
    }
    Constraints::new(options, rules)?;

    let labels = &mut options.labels;
    labels.label = Some(label);
    if (is_selfplay || matches!(label, Label::Search | Label::Usi)) && labels.depth.is_none() {
        labels.nodes.get_or_insert(DEFAULT_NODES);
    }
    if label == Label::Mate {
        labels.plies.get_or_insert(DEFAULT_PLIES);
        labels.makes_columns = vec![LabelColumn::Mate];
    }
    let scores_several_moves = Settings::new(labels)?.is_some_and(|settings| settings.lines > 1);
    labels.makes_soft_policy = scores_several_moves && matches!(label, Label::Usi | Label::Record);
    Ok(())
}

fn chosen_label(options: &LabelOptions, is_selfplay: bool) -> Label {
    let searcher = if options.engine.is_some() { Label::Usi } else { Label::Search };
    let default = if options.only_mates { Label::Mate } else { searcher };
    let label = options.label.unwrap_or(default);
    // The players of self-play have searched every position already, so their labels are kept.
    if is_selfplay && label == searcher { Label::Record } else { label }
}

pub(crate) fn sampler<V: Variant>(options: &GenerateOptions) -> Result<Box<dyn Sampler>> {
    let save_records = options.sampler.save_records;
    let opening_plies = options.sampler.opening_plies.unwrap_or(DEFAULT_OPENING);
    let method = options.method.unwrap_or(Method::Playout);
    Ok(match (method, Settings::new(&options.labels)?) {
        (Method::Playout, _) => Box::new(Playouts::<V>::new(save_records)),
        (Method::Uniform | Method::Reachable, _) => {
            Box::new(Uniform::<V>::new(Constraints::new(options, V::RULES)?)?)
        }
        (Method::Selfplay, Some(settings)) => {
            let player = Box::new(Pool::<V>::start(settings)?);
            Box::new(Selfplay { player, opening_plies, save_records })
        }
        (Method::Selfplay, None) => {
            let player = Box::new(Searcher::<V>::new(&options.labels));
            Box::new(Selfplay { player, opening_plies, save_records })
        }
        _ => return Err(Error::usage(format!("shogi has no --method {}", name_of(&method)))),
    })
}

pub(crate) fn labeller<V: Variant>(options: &LabelOptions) -> Result<Option<Box<dyn Labeller>>> {
    let label = options.label.unwrap_or(Label::Record);
    let plies = options.plies.unwrap_or(DEFAULT_PLIES);
    Ok(match (label, Settings::new(options)?) {
        (Label::Record | Label::None, _) => None,
        (Label::Search, _) => Some(Box::new(Searcher::<V>::new(options))),
        (Label::Mate, _) => Some(Box::new(MateSolver::<V>::new(plies))),
        (Label::Usi, Some(settings)) => Some(Box::new(Pool::<V>::start(settings)?)),
        _ => return Err(Error::usage(format!("shogi has no --label {}", name_of(&label)))),
    })
}

fn refuse_conflicts(options: &GenerateOptions, label: Label) -> Result<()> {
    let GenerateOptions { method, ref labels, ref sampler } = *options;
    let LabelOptions { depth, plies, .. } = *labels;
    let opening_plies = sampler.opening_plies;
    let is_selfplay = method == Some(Method::Selfplay);
    let has_engine = labels.engine.is_some();
    let is_uniform = matches!(method, Some(Method::Uniform | Method::Reachable));
    let searches = is_selfplay || matches!(label, Label::Search | Label::Usi);
    let is_constrained = sampler.material.is_some()
        || sampler.no_hands
        || sampler.no_promotions
        || sampler.on_board.is_some();
    let conflicts = [
        (
            method.is_some() && !is_selfplay && label == Label::Record,
            "sampled positions have no record; use --label search, mate, usi or none",
        ),
        (
            labels.nodes.is_some() && !searches,
            "--nodes needs --label search or usi, or --method selfplay",
        ),
        (depth.is_some() && !searches, "--depth needs --label search or usi, or --method selfplay"),
        (
            depth.is_some_and(|depth| depth == 0 || depth > MAX_DEPTH && !has_engine),
            &format!("--depth is at least 1, and at most {MAX_DEPTH} for the built-in search"),
        ),
        (plies.is_some() && label != Label::Mate, "--plies needs --label mate"),
        (
            plies.is_some_and(|plies| !(1..=MAX_MATE_PLIES).contains(&plies)),
            &format!("--plies takes 1 to {MAX_MATE_PLIES}"),
        ),
        (labels.only_mates && label != Label::Mate, "--only-mates needs --label mate"),
        (label == Label::Usi && !has_engine, "--label usi needs --engine PATH"),
        (
            has_engine && label != Label::Usi && !is_selfplay,
            "--engine needs --label usi or --method selfplay",
        ),
        (!labels.engine_option.is_empty() && !has_engine, "--engine-option needs --engine"),
        (labels.engine_timeout.is_some() && !has_engine, "--engine-timeout needs --engine"),
        (opening_plies.is_some() && !is_selfplay, "--opening-plies needs --method selfplay"),
        (
            opening_plies.is_some_and(|span| span.high > MAX_OPENING_PLIES),
            &format!("--opening-plies may be {MAX_OPENING_PLIES} at most"),
        ),
        (
            sampler.save_records && (is_uniform || method.is_none()),
            "--save-records needs games: sample with --method selfplay or playout",
        ),
        (
            is_constrained && !is_uniform,
            "--material, --no-hands, --no-promotions and --on-board need sample with \
             --method uniform or reachable",
        ),
    ];
    conflicts.iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, why)| Err(Error::usage(why)))
}
