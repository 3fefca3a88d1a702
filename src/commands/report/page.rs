//! The page. Its template escapes every text, and it runs no script and loads nothing.

use indicatif::HumanCount;
use kifuset_core::name_of;
use maud::{Markup, PreEscaped, html};

use super::examples::Example;
use super::figures::Figures;
use super::{board, chart};
use crate::dataset::{REPORT_START, SPLITS};

const SHOWN_INPUTS: usize = 20;

pub(super) fn page(figures: &Figures) -> Markup {
    let body = html! {
        (overview(figures))
        h2 { "Distributions" }
        p.none { "Of positions and games, without their symmetric copies." }
        @if let Some(layer) = &figures.labels { p.none { "Moves, values and evals are those of the layer " (layer) "." } }
        (distributions(figures))
        h2 { "Sample rows" }
        p.none { "The move goes from the blue square to the red one." }
        section.examples { @for example in &figures.samples { (sample(example, figures.board)) } }
        h2 { "Where the pieces stand" }
        section.maps { @for map in &figures.heat_maps { (board::heat_map(map, figures.board)) } }
        h2 { "How it was made" }
        (how_it_was_made(figures))
    };
    frame(&figures.dataset, body)
}

pub(super) fn frame(title: &str, body: Markup) -> Markup {
    html! {
        (PreEscaped(REPORT_START))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) " · kifuset report" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                (body)
            }
        }
    }
}

/// The counts with their names, the largest first.
fn named<K: AsRef<str>>(
    counts: &std::collections::BTreeMap<K, u64>,
) -> impl Iterator<Item = (&str, u64)> {
    let mut counts: Vec<_> = counts.iter().map(|(name, &count)| (name.as_ref(), count)).collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.into_iter()
}

fn overview(figures: &Figures) -> Markup {
    let Figures { games, rows, positions, rejected, removed, removed_games, .. } = figures;
    let totals = [
        ("games", *games),
        ("positions", *positions),
        ("rows", *rows),
        ("shards", figures.shards as u64),
    ];
    let all_games = games + rejected.values().chain(removed_games.values()).sum::<u64>();
    let splits = SPLITS.into_iter().filter_map(|split| Some((split, *figures.splits.get(split)?)));
    html! {
        h1 { bdi { (figures.dataset) } }
        p.none { (figures.game) ", " (name_of(&figures.encoding)) " planes, " (name_of(&figures.storage)) " storage" }
        section.totals { @for (name, count) in totals { div { b { (HumanCount(count)) } " " (name) } } }
        @for warning in &figures.warnings { p.warning { (warning) } }
        section {
            (chart::counts("Rows by split", splits, *rows))
            (chart::counts("Positions removed", named(removed), positions + removed.values().sum::<u64>()))
            (chart::counts("Games rejected or removed", named(rejected).chain(named(removed_games)), all_games))
            @if !figures.notes.is_empty() { (chart::counts("Noted", named(&figures.notes), *positions)) }
        }
    }
}

fn distributions(figures: &Figures) -> Markup {
    html! {
        section {
            (chart::histogram("Ply", &figures.ply))
            (chart::histogram("Rating", &figures.rating))
            (chart::histogram(&format!("Eval, without {} mate scores", HumanCount(figures.mate_evals)), &figures.eval))
            (chart::calibration(&figures.calibration))
            div {
                (chart::counts("Result for the side to move", named(&figures.result), figures.positions))
                (chart::counts("Winner", named(&figures.winner), figures.games))
            }
            (chart::counts("Ending", named(&figures.ending), figures.games))
        }
    }
}

fn sample(example: &Example, size: [usize; 2]) -> Markup {
    let side = |side: usize| {
        html! {
            div.side {
                span { (["Black", "White"][side]) " " bdi { (example.players[side].as_deref().unwrap_or_default()) } }
                span lang="ja" { (example.picture.hands[side].as_deref().unwrap_or_default()) }
            }
        }
    };
    html! {
        figure {
            (side(1))
            (board::position(example, size))
            (side(0))
            figcaption {
                "Row " (example.row) ": " (example.to_move)
                @match &example.r#move { Some(text) => { " plays " b { (text) } } None => " to move", }
                @if let Some(ply) = example.ply { ", ply " (ply) }
                @if let Some(value) = example.value { ", value " (value) }
                @if let Some(eval) = example.eval { ", eval " (eval.round()) }
                @if let Some(file) = &example.file { br; bdi title=(file) { (file.rsplit(['/', '\\']).next().unwrap_or(file)) } }
            }
        }
    }
}

fn how_it_was_made(figures: &Figures) -> Markup {
    html! {
        dl {
            @for input in figures.inputs.iter().take(SHOWN_INPUTS) { dt { "input" } dd { bdi { (input) } } }
            @if figures.inputs.len() > SHOWN_INPUTS { dt { "input" } dd { (figures.inputs.len() - SHOWN_INPUTS) " more" } }
            @for (key, value) in figures.config.as_object().into_iter().flatten() { dt { (key) } dd { bdi { (value) } } }
            @for (name, layer) in &figures.layers { dt { "layer " (name) } dd { bdi { (layer.describe()) } } }
        }
    }
}
