//! What is written of a generated game: its count for `games.jsonl`, and its SGF.

use std::fmt::Write;

use kifuset_core::{Outcome, Scoring};

use crate::records::line_text;
use crate::rules::{AREA_RULES, AreaCount, GoLine};

/// `count` is `None` for a game that was stopped before its end.
pub(super) fn scoring(komi: f64, count: Option<&AreaCount>) -> Scoring {
    Scoring { rules: AREA_RULES, komi, margin: count.map(|count| count.lead.abs()) }
}

/// The game as one line of SGF, from which `replay` gives the same labels.
pub(super) fn sgf_of_game(
    line: &GoLine,
    komi: f64,
    outcome: Option<Outcome>,
    count: Option<&AreaCount>,
) -> String {
    let mut root = format!("RU[{AREA_RULES}]KM[{komi}]");
    let margin = count.map(|count| count.lead.abs().to_string()).unwrap_or_default();
    _ = match outcome {
        Some(Outcome::Black) => write!(root, "RE[B+{margin}]"),
        Some(Outcome::White) => write!(root, "RE[W+{margin}]"),
        Some(Outcome::Draw) if count.is_some() => write!(root, "RE[0]"),
        Some(Outcome::Draw) => write!(root, "RE[Draw]"),
        None => Ok(()),
    };
    let territories = count.map(|count| territories(line, count)).unwrap_or_default();
    line_text(line, &root, &territories)
}

/// `TB` and `TW`, with the empty points that each side owns.
fn territories(line: &GoLine, count: &AreaCount) -> String {
    let board = line.final_position().board;
    let mut text = String::new();
    for (name, side) in [("TB", 1), ("TW", -1)] {
        let owned = line.size.points().zip(&count.owners).filter(|&(_, &owner)| owner == side);
        let empty = owned.map(|(point, _)| point).filter(|&point| board.get(point).is_none());
        let points: Vec<String> = empty.map(|point| point.to_string()).collect();
        _ = write!(text, "{name}[{}]", points.join("]["));
    }
    text
}
