//! Positions as SVG. A square is ten units wide. A picture needs no style sheet.

use kifuset_core::{Color, Game, PieceFigure};
use maud::{Markup, html};

const PIECE_OUTLINE: &str = "M0 -4.4L2.9 -3.2L3.9 4.2H-3.9L-2.9 -3.2Z";
const BOARD_COLOR: &str = "#ecc98b";
const LINE_COLOR: &str = "#5b4420";
const TEXT_COLOR: &str = "#1d1608";
/// The classes and the colours of the square that a move leaves, and of the one that it reaches.
const MARKS: [(&str, &str); 2] = [("from", "#2f6fb5bb"), ("to", "#d43d1fbb")];
/// The room above, below and beside a board that stands alone, for its captions and coordinates.
const MARGIN_ABOVE: usize = 15;
const MARGIN_BELOW: usize = 9;
const MARGIN_BESIDE: usize = 6;
/// A board that stands alone is about this many pixels high.
const PIXELS: usize = 340;

/// What a picture shows of a position.
pub(crate) struct Picture {
    /// Ranks and files.
    board: [usize; 2],
    pieces: Vec<PieceFigure>,
    /// `None` in a game that is played with stones.
    pub hands: [Option<String>; 2],
    turn: Color,
    /// The squares that the marked move leaves and reaches.
    marked: [Option<usize>; 2],
}

/// Lines between the squares or, for stones, through their middles.
pub(crate) fn grid([ranks, files]: [usize; 2], through_middles: bool) -> String {
    let inset = 5 * usize::from(through_middles);
    let lines = |count: usize| (inset..=10 * count - inset).step_by(10);
    let across = lines(ranks).map(|y| format!("M{inset} {y}H{}", 10 * files - inset));
    across.chain(lines(files).map(|x| format!("M{x} {inset}V{}", 10 * ranks - inset))).collect()
}

impl Picture {
    /// `marked_move` is a move's code, or 0 to mark none.
    pub fn new(game: &dyn Game, position: &[u8], marked_move: u16) -> Self {
        Self {
            board: game.spec().board,
            pieces: game.pieces(position),
            hands: Color::BOTH.map(|color| game.hand_text(position, color)),
            turn: game.turn(position),
            marked: game.move_squares(marked_move),
        }
    }

    fn has_stones(&self) -> bool {
        self.hands[0].is_none()
    }

    /// The board and its pieces, to be put inside an `svg` element.
    pub fn board(&self) -> Markup {
        let [ranks, files] = self.board;
        let middle = |square: usize| {
            format!("translate({} {})", 10 * (square % files) + 5, 10 * (square / files) + 5)
        };
        let corner_radius = 5 * usize::from(self.has_stones());
        html! {
            rect width=(10 * files) height=(10 * ranks) fill=(BOARD_COLOR) {}
            path d=(grid(self.board, self.has_stones())) stroke=(LINE_COLOR) stroke-width=".25" {}
            @for (square, (class, color)) in self.marked.into_iter().zip(MARKS) {
                @if let Some(square) = square {
                    rect class=(class) fill=(color) transform=(middle(square)) x="-5" y="-5" width="10" height="10" rx=(corner_radius) {}
                }
            }
            @for figure in &self.pieces {
                @if let Some(glyph) = figure.glyph {
                    g.piece transform={ (middle(figure.square)) @if figure.color == Color::White { " rotate(180)" } } {
                        title { (figure.color) "'s " (figure.name) }
                        path d=(PIECE_OUTLINE) fill="#fbf0d4" stroke=(LINE_COLOR) stroke-width=".2" {}
                        text y="2.5" text-anchor="middle" fill=(TEXT_COLOR) font-size="5.6" { (glyph) }
                    }
                } @else {
                    @let color = ["#15171b", "#fafafa"][figure.color.index()];
                    circle class=(figure.color.key()) fill=(color) stroke=(LINE_COLOR) stroke-width=".3" transform=(middle(figure.square)) r="4.4" {}
                }
            }
        }
    }

    /// A whole SVG image, with the coordinates, the hands and the side to move.
    pub fn image(&self, description: &str) -> String {
        let [ranks, files] = self.board;
        let width = 10 * files + 2 * MARGIN_BESIDE;
        let height = 10 * ranks + MARGIN_ABOVE + MARGIN_BELOW;
        let letter = |index: usize| char::from(b'a' + index as u8);
        let file_name = |column: usize| match self.has_stones() {
            true => letter(column).to_string(),
            false => (files - column).to_string(),
        };
        let caption = |color: Color| {
            let turn = if color == self.turn { " to move" } else { "" };
            format!("{color}{turn} {}", self.hands[color.index()].as_deref().unwrap_or_default())
        };
        let image = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(PIXELS * width / height) height=(PIXELS) viewBox={ "0 0 " (width) " " (height) } role="img" aria-label=(description) font-family="sans-serif" {
                rect width=(width) height=(height) fill="#fff" {}
                g transform={ "translate(" (MARGIN_BESIDE) " " (MARGIN_ABOVE) ")" } {
                    (self.board())
                    g fill=(TEXT_COLOR) font-size=(format!("{:.1}", (height as f64 / 26.0).min(6.0))) {
                        text y="-8" { (caption(Color::White)) }
                        text y=(10 * ranks + 7) { (caption(Color::Black)) }
                        @for column in 0..files {
                            text x=(10 * column + 5) y="-1.5" text-anchor="middle" { (file_name(column)) }
                        }
                        @for rank in 0..ranks {
                            text x=(10 * files + 3) y=(10 * rank + 6) text-anchor="middle" { (letter(rank)) }
                        }
                    }
                }
            }
        };
        image.into_string()
    }
}
