//! The page of a report on teacher files.

use indicatif::HumanCount;
use kifuset_core::Color;
use maud::{Markup, html};

use super::TeacherFigures;
use super::signs::Stretch;
use crate::commands::report::chart::{self, HEIGHT, VIEW, WIDTH, axes, short};
use crate::commands::report::page::frame;

pub(in crate::commands::report) fn page(figures: &TeacherFigures) -> Markup {
    let counts = &figures.counts;
    let more_files = figures.files.len() - 1;
    let body = html! {
        h1 { bdi { (figures.files[0]) } @if more_files > 0 { " and " (more_files) " more" } }
        section.totals { div { b { (HumanCount(counts.rows)) } " rows" } }
        @for warning in &figures.warnings { p.warning { (warning) } }
        section {
            (chart::counts("Rows", figures.shares(), counts.rows))
            (chart::histogram(&format!("Score, without {} mates", HumanCount(counts.mate_evals)), &figures.eval))
        }
        h2 { "How often the score favours the winner" }
        p.none { "Each bar is one stretch of the rows, in their order. Far below 50%, a sign has been flipped." }
        section { @for mover in Color::BOTH { (agreement_chart(figures, mover)) } }
    };
    frame(&figures.files[0], body)
}

fn agreement_chart(figures: &TeacherFigures, mover: Color) -> Markup {
    let step = WIDTH / figures.stretches.len() as f64;
    let title = format!("{mover} to move: {}", figures.sign_agreement.of(mover));
    let bar = |index: usize, stretch: &Stretch| {
        let tally = stretch.sign_agreement.of(mover);
        let share = tally.share().unwrap_or(0.0);
        let height = HEIGHT * share;
        html! {
            rect.bar.flipped[stretch.looks_flipped && share < 0.5] x=(short(index as f64 * step)) y=(short(HEIGHT - height)) width=(short(0.9 * step)) height=(short(height)) {
                title { "From row " (HumanCount(stretch.first_row)) " of " (stretch.file) ": " (tally) }
            }
        }
    };
    html! {
        figure {
            h3 { (title) }
            svg viewBox=(VIEW) role="img" aria-label=(title) {
                @for (index, stretch) in figures.stretches.iter().enumerate() { (bar(index, stretch)) }
                path.fit d={ "M0 " (HEIGHT / 2.0) "H" (WIDTH) } {}
                (axes("100%", &[(0.0, "start".into()), (1.0, "end".into())]))
            }
        }
    }
}
