//! Telling a comment that has no score from one whose score kifuset cannot read.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::parse::{EngineComment, split_word};
use crate::records::record::{Comment, CommentStyle};
use crate::records::sites::floodgate;

/// A number that follows one of these words is likely to be a score. The Japanese ones mean
/// "score" and "chance to win".
const SCORE_WORDS: [&str; 6] = ["評価値", "勝率", "eval", "Eval", "score", "Score"];
/// The most characters that may stand between such a word and its number, as in `score cp 30`.
const MAX_GAP: usize = 6;

pub(crate) enum ScoreUse {
    /// The comment has no score, or one for a move that was not played.
    None,
    Used,
    NotUnderstood,
}

#[inline(always)]
pub(crate) fn score_use(comment: &Comment) -> ScoreUse {
    if floodgate::usual_score(comment).is_some() {
        ScoreUse::Used
    } else {
        use_of_any_score(comment)
    }
}

#[inline(never)]
fn use_of_any_score(comment: &Comment) -> ScoreUse {
    match EngineComment::parse(comment) {
        Some(parsed) if !parsed.is_best_move => ScoreUse::None,
        Some(parsed) if parsed.score.is_some() => ScoreUse::Used,
        Some(parsed) if parsed.has_bad_score => ScoreUse::NotUnderstood,
        None if looks_like_score(comment) => ScoreUse::NotUnderstood,
        _ => ScoreUse::None,
    }
}

#[inline]
fn looks_like_score(comment: &Comment) -> bool {
    let text = &*comment.text;
    match comment.style {
        CommentStyle::Bookmark => false,
        // A game of floodgate has dozens of hidden comments, so only their first byte is tested.
        CommentStyle::Hidden => match text.as_bytes() {
            [b'0'..=b'9', ..] | [b'+' | b'-', b'0'..=b'9', ..] => starts_with_score(text),
            [b'e' | b'E' | b's' | b'S' | b' ' | 0x80.., ..] => has_score(text),
            _ => false,
        },
        CommentStyle::Shown => has_score(text),
    }
}

fn has_score(text: &str) -> bool {
    starts_with_score(text) || starts_with_score_and_depth(text) || names_score(text)
}

/// Whether a comment starts as those of cutechess do: `+0.50/12 1.2s`, or `-M5/10 0.1s`.
fn starts_with_score_and_depth(text: &str) -> bool {
    let Some((score, depth)) = split_word(text).0.split_once('/') else { return false };
    let number = score.trim_start_matches(['+', '-', 'M']);
    let is_score = score.contains(['.', 'M']) && number.parse::<f64>().is_ok();
    is_score && depth.parse::<u32>().is_ok()
}

/// Whether a comment is a number that stands alone or before moves, such as `* 1.5 +7776FU`.
fn starts_with_score(text: &str) -> bool {
    let mut words = text.trim_start_matches(['*', '#']).split_ascii_whitespace();
    let is_number = |word: &str| {
        word.ends_with(|last: char| last.is_ascii_digit()) && word.parse::<f64>().is_ok()
    };
    let is_move = |word: &str| {
        word.starts_with(['+', '-', '%', '▲', '△'])
            || matches!(word.as_bytes(), [b'1'..=b'9', b'a'..=b'i', ..] | [_, b'*', ..])
    };
    words.next().is_some_and(is_number) && words.next().is_none_or(is_move)
}

fn names_score(text: &str) -> bool {
    static FINDERS: LazyLock<[Finder; SCORE_WORDS.len()]> =
        LazyLock::new(|| SCORE_WORDS.map(Finder::new));
    FINDERS.iter().any(|finder| {
        finder.find_iter(text.as_bytes()).any(|at| {
            let rest = &text[at + finder.needle().len()..];
            rest.chars().take(MAX_GAP + 1).any(|letter| letter.is_ascii_digit())
        })
    })
}
