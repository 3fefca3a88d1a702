//! The ratings and results that shogi-server, the software of floodgate, writes in comments.

use std::fmt::{self, Write};

use kifuset_core::{Color, Outcome, Reason};

use crate::records::ending::Ending;
use crate::records::header::{Header, PLAYER_ID_KEYS, PLAYER_KEYS, RATING_KEYS, one_line};

/// The starts of the comments with Black's rating and with White's.
const RATING_PREFIXES: [&str; 2] = ["black_rate:", "white_rate:"];

const DISCONNECTION: (&str, Reason) = ("abnormal", Reason::Disconnection);
/// The words that a summary can give as the reason.
const REASONS: [(&str, Reason); 12] = [
    ("toryo", Reason::Resignation),
    DISCONNECTION,
    ("time up", Reason::Time),
    ("kachi", Reason::Declaration),
    ("illegal move", Reason::Foul),
    ("illegal kachi", Reason::Foul),  // a wrong declaration
    ("uchifuzume", Reason::Foul),     // a mate by dropping a pawn
    ("oute_kaihimore", Reason::Foul), // a king left in check
    ("outori", Reason::Foul),         // a king captured
    ("oute_sennichite", Reason::PerpetualCheck),
    ("sennichite", Reason::Repetition),
    ("max_moves", Reason::MoveLimit),
];

/// Adds a comment such as `black_rate:id:3100.0` to the header. Returns false for any other
/// comment.
pub(super) fn read_rating<'a>(comment: &'a str, header: &mut Header<'a>) -> bool {
    for (side, prefix) in RATING_PREFIXES.into_iter().enumerate() {
        let Some(rest) = comment.strip_prefix(prefix) else { continue };
        let (id, rating) = rest.rsplit_once(':').unwrap_or(("", rest));
        let rating = rating.trim();
        if !rating.parse().is_ok_and(f64::is_finite) {
            return false;
        }
        if !id.is_empty() && header.get(PLAYER_KEYS[side]) != Some(id) {
            header.add(PLAYER_ID_KEYS[side], id);
        }
        header.add(RATING_KEYS[side], rating);
        return true;
    }
    false
}

/// The server's own account of the result, in a comment such as
/// `summary:toryo:Alpha win:Beta lose`.
pub(super) struct FloodgateSummary<'a> {
    /// The word for the reason, such as `toryo`.
    pub word: &'static str,
    pub reason: Reason,
    first_name: &'a str,
    second_name: &'a str,
    /// The outcome if the first name is Black's.
    outcome_in_order: Outcome,
}

impl<'a> FloodgateSummary<'a> {
    pub fn parse(comment: &'a str) -> Option<Self> {
        let (word, players) = comment.strip_prefix("summary:")?.split_once(':')?;
        // An unknown reason counts as a lost connection, so that its result is not trusted.
        let (word, reason) =
            REASONS.into_iter().find(|&(known, _)| known == word).unwrap_or(DISCONNECTION);
        // Each form is the text after the first name, the text after the second, and the outcome.
        let forms = [
            (" win:", " lose", Outcome::Black),
            (" lose:", " win", Outcome::White),
            (" draw:", " draw", Outcome::Draw),
        ];
        forms.into_iter().find_map(|(middle, end, outcome_in_order)| {
            let (first_name, second_name) = players.strip_suffix(end)?.split_once(middle)?;
            Some(Self { word, reason, first_name, second_name, outcome_in_order })
        })
    }

    /// The outcome of the game.
    ///
    /// Older servers do not always name Black first, so the names are compared with the header's.
    pub fn outcome(&self, header: &Header) -> Outcome {
        let Some(winner) = self.outcome_in_order.winner() else { return Outcome::Draw };
        let [black, white] = PLAYER_KEYS.map(|key| header.get(key));
        let names_white_first = self.first_name != self.second_name
            && white == Some(self.first_name)
            && black == Some(self.second_name);
        Outcome::win_for(winner.swapped_if(names_white_first))
    }
}

pub(super) fn write_ratings(header: &Header, out: &mut String) -> fmt::Result {
    for (side, prefix) in RATING_PREFIXES.into_iter().enumerate() {
        let Some(rating) = header.get(RATING_KEYS[side]) else { continue };
        let id = header.get(PLAYER_ID_KEYS[side]).or(header.get(PLAYER_KEYS[side]));
        writeln!(out, "'{prefix}{}:{}", one_line(id.unwrap_or_default()), one_line(rating))?;
    }
    Ok(())
}

/// Writes the summary, if the record was read with one.
pub(super) fn write_summary(ending: &Ending, header: &Header, out: &mut String) -> fmt::Result {
    let Some(word) = ending.summary_word else { return Ok(()) };
    let Some(outcome) = ending.outcome else { return Ok(()) };
    write!(out, "'summary:{word}")?;
    for color in Color::BOTH {
        let name = header.get(PLAYER_KEYS[color.index()]).unwrap_or_default();
        let result = match outcome.winner() {
            Some(winner) if winner == color => "win",
            Some(_) => "lose",
            None => "draw",
        };
        write!(out, ":{} {result}", one_line(name))?;
    }
    writeln!(out)
}
