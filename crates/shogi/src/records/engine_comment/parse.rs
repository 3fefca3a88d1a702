//! Finding the score and the principal variation in a comment.

use kifuset_core::Color;
use serde::Serialize;

use super::score::Score;
use crate::records::record::{Comment, CommentStyle};
use crate::records::sites::{
    aobazero, floodgate, gekisashi, kishin, lishogi, piyo, shogi_gui, shogi_home,
};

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
    /// Whether the comment has a score that could not be read.
    pub has_bad_score: bool,
    /// Whether the score is for the side that made the move. Otherwise it is for Black.
    pub is_for_mover: bool,
    /// The text of the principal variation.
    pub pv: Option<&'a str>,
    /// False if the comment analyses the second best move, or a worse one.
    pub is_best_move: bool,
}

impl<'a> EngineComment<'a> {
    /// A comment that says nothing yet.
    #[inline]
    pub fn about(position: ScoredPosition) -> Self {
        Self {
            position,
            score: None,
            has_bad_score: false,
            is_for_mover: false,
            pv: None,
            is_best_move: true,
        }
    }

    /// `score` is what `text` was parsed to.
    #[inline]
    pub fn set_score(&mut self, text: &'a str, score: Option<Score>) {
        self.score = score.map(|score| (score, text));
        self.has_bad_score = score.is_none();
    }

    /// Parses a comment. `None` if it is not an engine's.
    #[inline]
    pub fn parse(comment: &'a Comment) -> Option<Self> {
        let text = &*comment.text;
        match (comment.style, text.as_bytes().first()?) {
            (CommentStyle::Bookmark, _) => None,
            (_, b'v' | b'r' | b'0'..=b'9') if aobazero::is_search_comment(text) => {
                aobazero::parse_comment(text)
            }
            (CommentStyle::Hidden, b'[') => lishogi::parse_comment(text),
            (CommentStyle::Hidden, _) => None,
            (CommentStyle::Shown, b'*') => {
                let body = text[1..].trim_ascii_start();
                floodgate::parse_comment(body)
                    .or_else(|| shogi_home::parse_comment(body, ScoredPosition::Before))
                    .or_else(|| shogi_gui::parse_comment(body))
                    .or_else(|| kishin::parse_comment(body))
            }
            (CommentStyle::Shown, b'#') => {
                let body = &text[1..];
                shogi_home::parse_comment(body, ScoredPosition::After)
                    .or_else(|| shogi_gui::parse_comment(body))
                    .or_else(|| piyo::parse_comment(body))
            }
            (CommentStyle::Shown, b'<') => gekisashi::parse_comment(text),
            (CommentStyle::Shown, _) => lishogi::parse_comment(text),
        }
    }

    /// The score for Black. `mover` is the side that made the move which the comment follows.
    #[inline]
    pub fn score_for_black(&self, mover: Color) -> Option<Score> {
        let (score, _) = self.score?;
        Some(if self.is_for_mover { score.seen_by_black(mover) } else { score })
    }
}

/// Splits `text` before its first space or control character.
#[inline]
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| byte <= b' ').unwrap_or(text.len()))
}

/// Each score in the comments of a line, with the number of moves before the position that it
/// scores. `first_mover` makes the line's first move.
pub(crate) fn scores(
    comments: &[Comment],
    first_mover: Color,
) -> impl Iterator<Item = (usize, Score)> {
    comments.iter().filter_map(move |comment| {
        if let Some(score) = floodgate::usual_score(comment) {
            return Some((comment.moves_before.checked_sub(1)?, score));
        }
        let parsed = EngineComment::parse(comment).filter(|parsed| parsed.is_best_move)?;
        let mover = first_mover.swapped_if(comment.moves_before % 2 == 0);
        let ply = match parsed.position {
            ScoredPosition::Before => comment.moves_before.checked_sub(1)?,
            ScoredPosition::After => comment.moves_before,
        };
        Some((ply, parsed.score_for_black(mover)?))
    })
}
