//! Charts, as inline SVG and tables.

use indicatif::HumanCount;
use maud::{Markup, html};

use super::calibration::{Calibration, win_rate};
use super::histogram::Histogram;

pub(super) const WIDTH: f64 = 320.0;
pub(super) const HEIGHT: f64 = 140.0;
/// The SVG view box, which leaves room for the labels of the axes.
pub(super) const VIEW: &str = "-44 -10 380 172";

pub(super) fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

pub(super) fn short(number: f64) -> String {
    format!("{number:.1}")
}

/// `top` labels the upper end of the vertical axis, and `ticks` are shares of the horizontal one.
pub(super) fn axes(top: &str, ticks: &[(f64, String)]) -> Markup {
    html! {
        path.axis d={ "M0 0V" (HEIGHT) "H" (WIDTH) } {}
        text x="-4" y="4" text-anchor="end" { (top) }
        text x="-4" y=(HEIGHT) text-anchor="end" { "0" }
        @for (at, label) in ticks {
            text x=(short(at * WIDTH)) y=(HEIGHT + 15.0) text-anchor="middle" { (label) }
        }
    }
}

pub(super) fn histogram(title: &str, histogram: &Histogram) -> Markup {
    let Histogram { start, width, counts, below, above, unknown, mean, median } = histogram;
    let bins = counts.len();
    let tallest = counts.iter().copied().max().unwrap_or(0).max(1);
    let edge = |bin: usize| start + bin as i64 * width;
    let step = WIDTH / bins as f64;
    let every = [1, 2, 5, 10].into_iter().find(|every| bins as i64 / every <= 5).unwrap_or(10);
    let ticks = (0..=bins)
        .filter(|&bin| edge(bin) % (every * width) == 0)
        .map(|bin| (bin as f64 / bins as f64, edge(bin).to_string()));
    let known = counts.iter().sum::<u64>() + below + above;
    html! {
        figure {
            h3 { (title) }
            @if let (Some(mean), Some(median)) = (mean, median) {
                svg viewBox=(VIEW) role="img" aria-label=(title) {
                    @for (bin, &count) in counts.iter().enumerate() {
                        @let height = HEIGHT * count as f64 / tallest as f64;
                        rect.bar x=(short(bin as f64 * step)) y=(short(HEIGHT - height)) width=(short(0.9 * step)) height=(short(height)) {
                            title { (edge(bin)) " to " (edge(bin + 1) - 1) ": " (HumanCount(count)) }
                        }
                    }
                    (axes(&percent(tallest, known), &ticks.collect::<Vec<_>>()))
                }
                figcaption {
                    "Median " (median) ", mean " (short(*mean)) ". "
                    @if below + above > 0 { (HumanCount(below + above)) " off the chart. " }
                    @if *unknown > 0 { (HumanCount(*unknown)) " unknown." }
                }
            } @else {
                p.none { "None is known." }
            }
        }
    }
}

/// A table with a bar for each count.
pub(super) fn counts<'a>(
    title: &str,
    counts: impl IntoIterator<Item = (&'a str, u64)>,
    whole: u64,
) -> Markup {
    let counts: Vec<_> = counts.into_iter().collect();
    html! {
        figure {
            h3 { (title) }
            @if counts.is_empty() { p.none { "None." } }
            table {
                @for (name, count) in counts {
                    tr {
                        th { (name) }
                        td { (HumanCount(count)) }
                        td { (percent(count, whole)) }
                        td.share { div style={ "width:" (percent(count.min(whole), whole)) } {} }
                    }
                }
            }
        }
    }
}

pub(super) fn calibration(Calibration { scale, bins }: &Calibration) -> Markup {
    let reach = (4.5 * scale.unwrap_or(600.0) / 100.0).ceil() * 100.0;
    let x = |eval: f64| short((eval.clamp(-reach, reach) / reach + 1.0) / 2.0 * WIDTH);
    let y = |rate: f64| short((1.0 - rate) * HEIGHT);
    let most = bins.iter().map(|bin| bin.rows).max().unwrap_or(1) as f64;
    let curve = |scale: f64| {
        (-30..=30)
            .map(|step| f64::from(step) / 30.0 * reach)
            .map(|eval| format!("{},{} ", x(eval), y(win_rate(eval, scale))))
            .collect::<String>()
    };
    html! {
        figure {
            h3 { "Win rate by eval" }
            @if bins.is_empty() {
                p.none { "No row has both an eval and a result." }
            } @else {
                svg viewBox=(VIEW) role="img" aria-label="Win rate by eval" {
                    @if let Some(scale) = scale { polyline.fit points=(curve(*scale)) {} }
                    @for bin in bins {
                        circle.bar cx=(x(bin.eval)) cy=(y(bin.win_rate)) r=(short(1.5 + 4.0 * (bin.rows as f64 / most).sqrt())) {
                            title { (format!("eval {:.0}: {:.1}% of {}", bin.eval, 100.0 * bin.win_rate, HumanCount(bin.rows))) }
                        }
                    }
                    (axes("100%", &[0.0, 0.25, 0.5, 0.75, 1.0].map(|at| (at, format!("{:.0}", (2.0 * at - 1.0) * reach)))))
                }
                figcaption {
                    @match scale {
                        Some(scale) => { "Fitted scale " (format!("{scale:.0}")) ": win rate = 1 / (1 + exp(−eval / scale))." }
                        None => "No scale fits these rows.",
                    }
                }
            }
        }
    }
}
