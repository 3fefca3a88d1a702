//! The ratings, scores and results that shogi-server, the software of floodgate, writes in comments.

use std::fmt::{self, Write};

use kifuset_core::{Color, Outcome, Reason};

use crate::records::ending::Ending;
use crate::records::engine_comment::{EngineComment, Score, ScoredPosition, split_word};
use crate::records::header::{Header, PLAYER_ID_KEYS, PLAYER_KEYS, RATING_KEYS, one_line};
use crate::records::record::{Comment, CommentStyle};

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

/// Parses what follows the `*` in `* 42 -5354FU +2858HI`: a score, and then the moves.
#[inline]
pub(crate) fn parse_comment(body: &str) -> Option<EngineComment<'_>> {
    let (number, pv) = split_word(body);
    let mut parsed = EngineComment::about(ScoredPosition::Before);
    parsed.score = Some((Score(number.parse().ok()?), number));
    parsed.pv = Some(pv);
    Some(parsed)
}

/// The score of such a comment, if it has at most seven characters and moves follow it.
///
/// Many games have one on every move. So the digits are read all at once, because a loop over them
/// would mispredict its end.
#[inline(always)]
pub(crate) fn usual_score(comment: &Comment) -> Option<Score> {
    const ONES: u64 = u64::MAX / 0xff;
    let rest = comment.text.as_bytes().strip_prefix(b"* ")?;
    let word = u64::from_le_bytes(*rest.first_chunk()?);
    let is_negative = word as u8 == b'-';
    let digits = (word >> (8 * u32::from(is_negative))) ^ (ONES * u64::from(b'0'));
    // Adding 0x76 sets the high bit of each byte that is over 9.
    let others = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80);
    let bits = others.trailing_zeros() & !7;
    let ends_in_space = digits.checked_shr(bits)? as u8 == b' ' ^ b'0';
    if bits == 0 || !ends_in_space || comment.style != CommentStyle::Shown {
        return None;
    }
    // Each step joins neighbours: into numbers of two digits, of four, and of eight.
    let mut value = digits << (64 - bits);
    value = (value.wrapping_mul(10) + (value >> 8)) & 0x00ff_00ff_00ff_00ff;
    value = (value.wrapping_mul(100) + (value >> 16)) & 0x0000_ffff_0000_ffff;
    value = (value.wrapping_mul(10_000) + (value >> 32)) & 0xffff_ffff;
    Some(Score(if is_negative { -(value as i64) } else { value as i64 }))
}

/// The comment in which kifuset writes a score that a record had in another form.
pub(crate) fn score_comment(score: Score) -> String {
    format!("* {}", score.with_plain_mate().0)
}

/// Adds a comment such as `black_rate:id:3100.0` to the header. Returns false for any other
/// comment.
pub(crate) fn read_rating<'a>(comment: &'a str, header: &mut Header<'a>) -> bool {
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
pub(crate) struct FloodgateSummary<'a> {
    /// The word for the reason, such as `toryo`.
    pub word: &'static str,
    pub reason: Reason,
    /// The summary's own word for the reason, if that is not known.
    pub unknown_word: Option<&'a str>,
    first_name: &'a str,
    second_name: &'a str,
    /// The outcome if the first name is Black's.
    outcome_in_order: Outcome,
}

impl<'a> FloodgateSummary<'a> {
    pub fn parse(comment: &'a str) -> Option<Self> {
        let (word, players) = comment.strip_prefix("summary:")?.split_once(':')?;
        // An unknown reason counts as a lost connection, so that its result is not trusted.
        let known = REASONS.into_iter().find(|&(known, _)| known == word);
        let unknown_word = known.is_none().then_some(word);
        let (word, reason) = known.unwrap_or(DISCONNECTION);
        // Each form is the text after the first name, the text after the second, and the outcome.
        let forms = [
            (" win:", " lose", Outcome::Black),
            (" lose:", " win", Outcome::White),
            (" draw:", " draw", Outcome::Draw),
        ];
        forms.into_iter().find_map(|(middle, end, outcome_in_order)| {
            let (first_name, second_name) = players.strip_suffix(end)?.split_once(middle)?;
            Some(Self { word, reason, unknown_word, first_name, second_name, outcome_in_order })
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

pub(crate) fn write_ratings(header: &Header, out: &mut String) -> fmt::Result {
    for (side, prefix) in RATING_PREFIXES.into_iter().enumerate() {
        let Some(rating) = header.get(RATING_KEYS[side]) else { continue };
        let id = header.get(PLAYER_ID_KEYS[side]).or(header.get(PLAYER_KEYS[side]));
        writeln!(out, "'{prefix}{}:{}", one_line(id.unwrap_or_default()), one_line(rating))?;
    }
    Ok(())
}

/// Writes the summary, if the record was read with one, or if CSA has no marker for its ending.
pub(crate) fn write_summary(
    ending: &Ending,
    mover: Color,
    header: &Header,
    out: &mut String,
) -> fmt::Result {
    let mut word = ending.summary_word;
    if word.is_none() && !ending.has_exact_marker(mover) {
        word = REASONS.iter().find(|&&(_, reason)| reason == ending.reason).map(|&(word, _)| word);
    }
    let Some(word) = word else { return Ok(()) };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_reading_of_a_score_equals_the_plain_one() {
        let mut quick_readings = 0;
        for digits in ["", "0", "7", "42", "305", "9999", "30000", "100000", "9876543", "12345678"]
        {
            for sign in ["", "-", "+", "--"] {
                for rest in ["", " +7776FU", ".5 +7776FU", "x +7776FU", "歩 +7776FU", ": 1234567"]
                {
                    let text = format!("* {sign}{digits}{rest}");
                    let comment = Comment::before_first_move(&text, CommentStyle::Shown);
                    let Some(quick) = usual_score(&comment) else { continue };
                    assert_eq!(Some(quick), format!("{sign}{digits}").parse().ok().map(Score));
                    assert!(rest.starts_with(' '), "{text}");
                    quick_readings += 1;
                }
            }
        }
        assert_eq!(quick_readings, 15);
    }
}
