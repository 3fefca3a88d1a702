//! The boards of a report. A square is ten units wide.

use maud::{Markup, html};

use super::examples::Example;
use super::figures::HeatMap;
use crate::picture::grid;

fn view([ranks, files]: [usize; 2]) -> String {
    format!("-0.5 -0.5 {} {}", 10 * files + 1, 10 * ranks + 1)
}

pub(super) fn heat_map(map: &HeatMap, board: [usize; 2]) -> Markup {
    let most = map.shares.iter().flatten().copied().fold(f64::MIN_POSITIVE, f64::max);
    html! {
        figure {
            svg viewBox=(view(board)) role="img" aria-label={ (map.color) " " (map.piece) } {
                @for (rank, shares) in map.shares.iter().enumerate() {
                    @for (file, share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
                        // Without the square root, a piece's home square would make all others look empty.
                        rect.bar x=(10 * file) y=(10 * rank) width="10" height="10" opacity=(format!("{:.2}", (share / most).sqrt())) {
                            title { (format!("{:.2}%", 100.0 * share)) }
                        }
                    }
                }
                path.faint d=(grid(board, false)) {}
            }
            figcaption { (map.color) " " (map.piece) }
        }
    }
}

pub(super) fn position(example: &Example, board: [usize; 2]) -> Markup {
    html! {
        svg.board viewBox=(view(board)) role="img" aria-label=(example.position) {
            (example.picture.board())
        }
    }
}
