//! The comments in which engines leave a score and a principal variation.

use super::csa::CsaMove;
use super::record::{Comment, Style};
use crate::game::{Color, MATE_EVAL};
use crate::shogi::{Move, Position, Variant};

/// Engines write a mate as 30000, as 32000 less its length, as 100000 and more besides.
const MATE_THRESHOLD: i64 = 30_000;

/// Centipawns for Black.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Score(pub i64);

impl Score {
    /// The `eval` label of a position with `mover` to move.
    pub fn eval_for(self, mover: Color) -> f32 {
        let score = if mover == Color::Black { self.0 } else { self.0.saturating_neg() };
        match score.saturating_abs() >= MATE_THRESHOLD {
            true => MATE_EVAL.copysign(score as f32),
            false => score as f32,
        }
    }
}

/// Which position a remark on a move is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Subject {
    /// The search that chose the move.
    Before,
    /// A later analysis.
    After,
}

pub(super) struct Remark<'a> {
    pub subject: Subject,
    pub score: Option<Score>,
    pub variation: Option<&'a str>,
}

impl<'a> Remark<'a> {
    #[inline]
    pub fn parse(comment: &'a Comment) -> Option<Self> {
        let text = Some(&*comment.text).filter(|_| comment.style == Style::Shown)?;
        let (subject, body) = match text.as_bytes().first()? {
            b'*' => (Subject::Before, &text[1..]),
            b'#' => (Subject::After, &text[1..]),
            _ => return None,
        };
        if let Some(number) = body.strip_prefix("評価値=") {
            return Some(Self {
                subject,
                score: Some(Score(number.trim().parse().ok()?)),
                variation: None,
            });
        }
        // Floodgate: `* 42 -5354FU +2858HI`
        let body = Some(body.trim_ascii_start()).filter(|_| subject == Subject::Before)?;
        let (number, variation) =
            body.split_at(body.bytes().position(|b| b <= b' ').unwrap_or(body.len()));
        Some(Self { subject, score: Some(Score(number.parse().ok()?)), variation: Some(variation) })
    }
}

/// Each recorded score, with the number of moves before the position that it scores.
pub(super) fn scores(comments: &[Comment]) -> impl Iterator<Item = (usize, Score)> {
    comments.iter().filter_map(|comment| {
        let remark = Remark::parse(comment)?;
        Some((
            comment.after.checked_sub(usize::from(remark.subject == Subject::Before))?,
            remark.score?,
        ))
    })
}

/// The moves of a principal variation from the reply to `played` on, as far as they are legal.
pub(super) fn read_variation<V: Variant>(
    text: &str,
    before: &Position<V>,
    played: Move<V>,
) -> Vec<Move<V>> {
    let read = |word: &str, position: &Position<V>| {
        let csa = CsaMove::parse(word.as_bytes()).filter(|written| written.side == position.turn());
        let mv = csa
            .and_then(|written| written.resolve(position).ok())
            .or_else(|| Move::from_usi(word.as_bytes()));
        mv.filter(|&mv| position.is_legal(mv))
    };
    let mut words = text.split_whitespace().peekable();
    // Some engines start with the move itself.
    words.next_if(|word| read(word, before) == Some(played));
    let mut position = before.after(played);
    words
        .map_while(|word| read(word, &position).inspect(|&mv| position.play_unchecked(mv)))
        .collect()
}
