//! The options of sampling and labelling, checked and turned into samplers and labellers.

use super::Variant;
use super::endgame::History;
use super::sampling::{Constraints, MOST_OPENING_PLIES, Player, Playouts, Selfplay, Uniform};
use super::search::{MAX_DEPTH, MOST_MATE_PLIES, search, shortest_mate};
use super::usi::{Pool, Settings};
use crate::error::{Error, Result};
use crate::game::{
    Generate, Generation, Generator, Label, Labeller, Labels, MATE_EVAL, Method, Note, Sample,
    Sampler, SoftMove, Span,
};

/// Labels 100,000 Gorogoro positions in seconds.
const DEFAULT_NODES: u64 = 500;
const DEFAULT_PLIES: u8 = 5;
const DEFAULT_OPENING: Span = Span { low: 6, high: 12 };

impl<V: Variant> Generate for V {
    fn settle(options: &mut Generation) -> Result<()> {
        let is_selfplay = options.method == Some(Method::Selfplay);
        let own_label = if options.engine.is_some() { Label::Usi } else { Label::Search };
        let label =
            match options.label.unwrap_or(if options.only_mates { Label::Mate } else { own_label })
            {
                // The players have searched every position already.
                label if is_selfplay && label == own_label => Label::Record,
                label => label,
            };
        options.label = Some(label);
        refuse_conflicts(options, label)?;
        if (is_selfplay || matches!(label, Label::Search | Label::Usi)) && options.depth.is_none() {
            options.nodes.get_or_insert(DEFAULT_NODES);
        }
        if label == Label::Mate {
            options.plies.get_or_insert(DEFAULT_PLIES);
        }
        if is_selfplay {
            options.opening_plies.get_or_insert(DEFAULT_OPENING);
        }
        Constraints::new(options, V::RULES)?;
        let has_lines = Settings::new(options)?.is_some_and(|settings| settings.lines > 1);
        options.has_soft_policy = has_lines && matches!(label, Label::Usi | Label::Record);
        Ok(())
    }

    fn sampler(options: &Generation) -> Result<Box<dyn Sampler<V>>> {
        let save_records = options.save_records;
        let opening_plies = options.opening_plies.unwrap_or(DEFAULT_OPENING);
        Ok(match (options.method, Settings::new(options)?) {
            (Some(Method::Uniform | Method::Reachable), _) => {
                Box::new(Uniform::new(Constraints::new(options, V::RULES)?)?)
            }
            (Some(Method::Selfplay), Some(settings)) => Box::new(Selfplay {
                player: Pool::<V>::start(settings)?,
                opening_plies,
                save_records,
            }),
            (Some(Method::Selfplay), None) => {
                Box::new(Selfplay { player: Searcher::new(options), opening_plies, save_records })
            }
            (Some(Method::Playout) | None, _) => Box::new(Playouts { save_records }),
        })
    }

    fn labeller(options: &Generation) -> Result<Option<Box<dyn Labeller<V>>>> {
        Ok(match (options.label, Settings::new(options)?) {
            (Some(Label::Search), _) => Some(Box::new(Searcher::new(options))),
            (Some(Label::Mate), _) => {
                Some(Box::new(MateSolver(options.plies.unwrap_or(DEFAULT_PLIES))))
            }
            (Some(Label::Usi), Some(settings)) => Some(Box::new(Pool::start(settings)?)),
            _ => None,
        })
    }
}

fn refuse_conflicts(options: &Generation, label: Label) -> Result<()> {
    let Generation { method, depth, plies, opening_plies, .. } = *options;
    let (is_selfplay, has_engine) = (method == Some(Method::Selfplay), options.engine.is_some());
    let is_uniform = matches!(method, Some(Method::Uniform | Method::Reachable));
    let searches = is_selfplay || matches!(label, Label::Search | Label::Usi);
    let is_constrained = options.material.is_some()
        || options.no_hands
        || options.no_promotions
        || options.on_board.is_some();
    let conflicts = [
        (
            method.is_some() && !is_selfplay && label == Label::Record,
            "sampled positions have no record; use --label search, mate, usi or none",
        ),
        (
            options.nodes.is_some() && !searches,
            "--nodes needs --label search or usi, or --method selfplay",
        ),
        (depth.is_some() && !searches, "--depth needs --label search or usi, or --method selfplay"),
        (
            depth.is_some_and(|depth| depth == 0 || depth > MAX_DEPTH && !has_engine),
            &format!("--depth is at least 1, and at most {MAX_DEPTH} for the built-in search"),
        ),
        (plies.is_some() && label != Label::Mate, "--plies needs --label mate"),
        (
            plies.is_some_and(|plies| !(1..=MOST_MATE_PLIES).contains(&plies)),
            &format!("--plies takes 1 to {MOST_MATE_PLIES}"),
        ),
        (options.only_mates && label != Label::Mate, "--only-mates needs --label mate"),
        (label == Label::Usi && !has_engine, "--label usi needs --engine PATH"),
        (
            has_engine && label != Label::Usi && !is_selfplay,
            "--engine needs --label usi or --method selfplay",
        ),
        (!options.engine_option.is_empty() && !has_engine, "--engine-option needs --engine"),
        (options.engine_timeout.is_some() && !has_engine, "--engine-timeout needs --engine"),
        (opening_plies.is_some() && !is_selfplay, "--opening-plies needs --method selfplay"),
        (
            opening_plies.is_some_and(|span| span.high > MOST_OPENING_PLIES),
            &format!("--opening-plies may be {MOST_OPENING_PLIES} at most"),
        ),
        (
            options.save_records && (is_uniform || method.is_none()),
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

/// The built-in search, within its limits.
struct Searcher {
    nodes: u64,
    depth: u8,
}

impl Searcher {
    fn new(options: &Generation) -> Self {
        Self { nodes: options.nodes.unwrap_or(u64::MAX), depth: options.depth.unwrap_or(MAX_DEPTH) }
    }
}

impl Generator for Searcher {
    fn cost(&self) -> u64 {
        self.nodes.min(3_u64.saturating_pow(u32::from(self.depth) + 3)).min(1 << 32) / 4
    }
}

impl<V: Variant> Labeller<V> for Searcher {
    fn label(
        &self,
        sample: &mut Sample<V>,
        _: &mut Vec<SoftMove>,
        _: &mut Vec<Note>,
    ) -> Result<()> {
        search(&[sample.position.position()], self.nodes, self.depth).label(&mut sample.labels);
        Ok(())
    }
}

impl<V: Variant> Player<V> for Searcher {
    fn think(
        &self,
        game: &History<V>,
        labels: &mut Labels,
        _: &mut Vec<SoftMove>,
        _: &mut Vec<Note>,
    ) -> Result<()> {
        search(game.positions(), self.nodes, self.depth).label(labels);
        Ok(())
    }
}

/// Looks for mates of this many plies at most.
struct MateSolver(u8);

impl Generator for MateSolver {
    fn cost(&self) -> u64 {
        3_u64.pow(self.0.into()) / 16 + 1
    }
}

impl<V: Variant> Labeller<V> for MateSolver {
    fn label(
        &self,
        sample: &mut Sample<V>,
        _: &mut Vec<SoftMove>,
        _: &mut Vec<Note>,
    ) -> Result<()> {
        if let Some((first, plies)) = shortest_mate(&sample.position.position(), self.0) {
            let (move_code, mate) = (first.code(), plies as i8);
            sample.labels = Labels {
                move_code,
                mate,
                value: 1.0,
                eval: MATE_EVAL,
                swappable: true,
                ..sample.labels
            };
        }
        Ok(())
    }
}
