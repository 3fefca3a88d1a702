//! Boards as inline SVG. A square is ten units wide.

use kifuset_core::Color;
use maud::{Markup, html};

use super::examples::Example;
use super::figures::HeatMap;

const PIECE_OUTLINE: &str = "M0 -4.4L2.9 -3.2L3.9 4.2H-3.9L-2.9 -3.2Z";

fn view([ranks, files]: [usize; 2]) -> String {
    format!("-0.5 -0.5 {} {}", 10 * files + 1, 10 * ranks + 1)
}

/// Lines between the squares or, for stones, through their middles.
fn grid([ranks, files]: [usize; 2], through_middles: bool) -> String {
    let inset = 5 * usize::from(through_middles);
    let lines = |count: usize| (inset..=10 * count - inset).step_by(10);
    let across = lines(ranks).map(|y| format!("M{inset} {y}H{}", 10 * files - inset));
    across.chain(lines(files).map(|x| format!("M{x} {inset}V{}", 10 * ranks - inset))).collect()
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
    let middle = |square: usize| {
        format!("translate({} {})", 10 * (square % board[1]) + 5, 10 * (square / board[1]) + 5)
    };
    // A game without hands is played with stones.
    let has_stones = example.hands[0].is_none();
    html! {
        svg.board viewBox=(view(board)) role="img" aria-label=(example.position) {
            path.lines d=(grid(board, has_stones)) {}
            @for (square, class) in example.squares.into_iter().zip(["from", "to"]) {
                @if let Some(square) = square {
                    rect class=(class) transform=(middle(square)) x="-5" y="-5" width="10" height="10" rx=(5 * usize::from(has_stones)) {}
                }
            }
            @for figure in &example.pieces {
                @if let Some(glyph) = figure.glyph {
                    g.piece transform={ (middle(figure.square)) @if figure.color == Color::White { " rotate(180)" } } {
                        title { (figure.color) "'s " (figure.name) }
                        path d=(PIECE_OUTLINE) {}
                        text y="2.5" text-anchor="middle" { (glyph) }
                    }
                } @else {
                    circle class=(figure.color.key()) transform=(middle(figure.square)) r="4.6" {}
                }
            }
        }
    }
}
