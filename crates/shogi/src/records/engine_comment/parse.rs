//! Finding the score and the principal variation in a comment.

use serde::Serialize;

use super::score::Score;
use crate::records::record::{Comment, CommentStyle};

/// Which position an engine's comment on a move is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ScoredPosition {
    /// The position before the move. The comment is from the search that chose the move.
    Before,
    /// The position after the move. The comment is from a later analysis.
    After,
}

/// What an engine says in one comment.
pub(crate) struct EngineComment<'a> {
    pub position: ScoredPosition,
    /// The score, and its text in the comment.
    pub score: Option<(Score, &'a str)>,
    /// The text of the principal variation.
    pub pv: Option<&'a str>,
    /// False if the comment analyses the second best move, or a worse one.
    pub is_best_move: bool,
}

impl<'a> EngineComment<'a> {
    /// Parses a comment. `None` if it is not an engine's.
    #[inline]
    pub fn parse(comment: &'a Comment) -> Option<Self> {
        if comment.style != CommentStyle::Shown {
            return None;
        }
        let text = &*comment.text;
        let (position, body) = match text.as_bytes().first()? {
            b'*' => (ScoredPosition::Before, text[1..].trim_ascii_start()),
            b'#' => (ScoredPosition::After, &text[1..]),
            _ => return None,
        };
        let empty = Self { position, score: None, pv: None, is_best_move: true };
        let (first_word, rest) = split_word(body);

        // Floodgate writes a number, and then the moves.
        if let Ok(number) = first_word.parse() {
            if position == ScoredPosition::After {
                return None;
            }
            return Some(Self {
                score: Some((Score(number), first_word)),
                pv: Some(rest),
                ..empty
            });
        }

        let text_after = |key: &str| body.split_once(key).map(|(_, rest)| rest.trim_ascii_start());
        let keyword = first_word.split_once('=').map_or(first_word, |(key, _)| key);
        match keyword {
            // ShogiHome writes each fact in a comment of its own.
            "評価値" | "詰み" => {
                Some(Self { score: text_after("=").and_then(leading_score), ..empty })
            }
            "読み筋" => Some(Self { pv: text_after("="), ..empty }),
            // ShogiGUI writes all the facts in one comment.
            "対局" | "解析" | "検討" => {
                let is_from_game = keyword == "対局";
                Some(Self {
                    position: if is_from_game {
                        ScoredPosition::Before
                    } else {
                        ScoredPosition::After
                    },
                    score: text_after("評価値").and_then(leading_score),
                    pv: text_after("読み筋"),
                    is_best_move: text_after("候補").is_none_or(|rank| split_word(rank).0 == "1"),
                })
            }
            _ => None,
        }
    }
}

/// Parses the first word of `text` as a score, and returns that word too.
#[inline]
fn leading_score(text: &str) -> Option<(Score, &str)> {
    let (word, _) = split_word(text);
    Some((Score::parse(word)?, word))
}

/// Splits `text` before its first space or control character.
#[inline]
fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| byte <= b' ').unwrap_or(text.len()))
}

/// Each score in the comments of a line, with the number of moves before the position that it
/// scores.
pub(crate) fn scores(comments: &[Comment]) -> impl Iterator<Item = (usize, Score)> {
    comments.iter().filter_map(|comment| {
        let parsed = EngineComment::parse(comment).filter(|parsed| parsed.is_best_move)?;
        let (score, _) = parsed.score?;
        let ply = match parsed.position {
            ScoredPosition::Before => comment.moves_before.checked_sub(1)?,
            ScoredPosition::After => comment.moves_before,
        };
        Some((ply, score))
    })
}
