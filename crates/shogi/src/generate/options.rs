//! Turning the options of a job into a sampler and a labeller.

use kifuset_core::{
    Error, GenerateOptions, Label, LabelColumn, LabelOptions, Labeller, Method, Result, Sampler,
    name_of,
};

use super::conflicts::refuse_conflicts;
use super::labellers::{MateSolver, Searcher};
use super::sampling::{Constraints, Playouts, Selfplay, Uniform};
use super::usi::{EnginePool, EngineSettings};
use crate::rules::{Rules, Variant};

/// With this many nodes, 100,000 Gorogoro positions are labelled in seconds.
pub(super) const DEFAULT_NODES: u64 = 500;
const DEFAULT_PLIES: u8 = 5;
/// With `--temperature`, an engine scores this many moves, unless the user has set `MultiPV`.
const DEFAULT_MULTI_PV: usize = 4;

/// Fills in the defaults, and refuses options that are invalid or do not fit together.
pub(crate) fn resolve_defaults(options: &mut GenerateOptions, rules: &Rules) -> Result<()> {
    let is_selfplay = options.is_selfplay();
    let label = chosen_label(&options.labels, is_selfplay);
    refuse_conflicts(options, label)?;
    if options.sampler.komi.is_some() {
        return Err(Error::usage("--komi is for Go, not shogi"));
    }
    // The constraints are built here only to report their errors early.
    Constraints::new(options, rules)?;

    let labels = &mut options.labels;
    labels.label = Some(label);
    let selfplay = &options.sampler.selfplay;
    let searches =
        (is_selfplay && !selfplay.model_plays) || matches!(label, Label::Search | Label::Usi);
    if searches && labels.depth.is_none() {
        labels.nodes.get_or_insert(DEFAULT_NODES);
    }
    if label == Label::Mate {
        labels.plies.get_or_insert(DEFAULT_PLIES);
        labels.makes_columns = vec![LabelColumn::Mate];
    }
    if let Some(settings) = EngineSettings::new(labels)?.filter(|_| selfplay.temperature() > 0.0) {
        if settings.given("MultiPV").is_none() {
            labels.engine_option.push(format!("MultiPV={DEFAULT_MULTI_PV}"));
        } else if settings.multi_pv == 1 {
            return Err(Error::usage("with MultiPV=1, --temperature has no moves to choose from"));
        }
    }
    let scores_several_moves =
        EngineSettings::new(labels)?.is_some_and(|settings| settings.multi_pv > 1);
    labels.makes_soft_policy = scores_several_moves && matches!(label, Label::Usi | Label::Record);
    Ok(())
}

/// The source of the labels, from `--label` or from the other options.
fn chosen_label(options: &LabelOptions, is_selfplay: bool) -> Label {
    let searcher = if options.engine.is_some() { Label::Usi } else { Label::Search };
    let default = if options.only_mates { Label::Mate } else { searcher };
    let label = options.label.unwrap_or(default);
    // The players of self-play have searched every position already, so their labels are kept.
    if is_selfplay && label == searcher { Label::Record } else { label }
}

pub(crate) fn sampler<V: Variant>(options: &GenerateOptions) -> Result<Box<dyn Sampler>> {
    let method = options.method.unwrap_or(Method::Playout);
    Ok(match (method, EngineSettings::new(&options.labels)?) {
        (Method::Playout, _) => Box::new(Playouts::<V>::new(options.sampler.save_records)),
        (Method::Uniform | Method::Reachable, _) => {
            Box::new(Uniform::<V>::new(Constraints::new(options, V::RULES)?)?)
        }
        (Method::Selfplay, Some(settings)) => {
            let player = Box::new(EnginePool::<V>::start(settings)?);
            Box::new(Selfplay::new(player, &options.sampler))
        }
        (Method::Selfplay, None) => {
            let player = Box::new(Searcher::<V>::new(&options.labels));
            Box::new(Selfplay::new(player, &options.sampler))
        }
        _ => return Err(Error::usage(format!("shogi has no --method {}", name_of(&method)))),
    })
}

pub(crate) fn labeller<V: Variant>(options: &LabelOptions) -> Result<Option<Box<dyn Labeller>>> {
    let label = options.label.unwrap_or(Label::Record);
    let plies = options.plies.unwrap_or(DEFAULT_PLIES);
    Ok(match (label, EngineSettings::new(options)?) {
        (Label::Record | Label::None, _) => None,
        (Label::Search, _) => Some(Box::new(Searcher::<V>::new(options))),
        (Label::Mate, _) => Some(Box::new(MateSolver::<V>::new(plies))),
        (Label::Usi, Some(settings)) => Some(Box::new(EnginePool::<V>::start(settings)?)),
        _ => return Err(Error::usage(format!("shogi has no --label {}", name_of(&label)))),
    })
}
