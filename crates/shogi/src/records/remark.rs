//! The comments in which engines leave a score and a principal variation.
//!
//! | Writer | Comment, after its marker |
//! |---|---|
//! | Floodgate | `* 42 -5354FU +2858HI` |
//! | ShogiGUI and its like | `*対局 ... 評価値 88 読み筋 ▲７六歩(77)`, or `*解析 ... 候補1 ...` |
//! | ShogiHome | `*評価値=80`, `*読み筋=▲７六歩`, `*詰み=先手勝ち`; with `#` for analysis |

use super::csa::CsaMove;
use super::japanese::{Written, push_flipped, side_marked};
use super::record::{Comment, Style};
use crate::rules::{Flip, Move, Position, Variant};
use kifuset_core::text::span_of;
use kifuset_core::{Color, MATE_EVAL, Symmetry};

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

    /// `-35`, `88↑`, `+詰` or `先手勝ち:15手`.
    #[inline]
    fn parse(text: &str) -> Option<Self> {
        let mate_if = |words: [&str; 3], sign: i64| {
            words.iter().any(|word| text.starts_with(word)).then_some(sign * MATE_EVAL as i64)
        };
        let number = text.trim_end_matches(['↑', '↓']).parse().ok();
        number
            .or_else(|| mate_if(["+詰", "先手勝ち", "下手勝ち"], 1))
            .or_else(|| mate_if(["-詰", "後手勝ち", "上手勝ち"], -1))
            .map(Self)
    }
}

/// The text of a score for the other side.
fn negated(score: &str) -> String {
    let swaps = [("+詰", "-詰"), ("先手", "後手"), ("下手", "上手")]
        .into_iter()
        .flat_map(|(a, b)| [(a, b), (b, a)]);
    let swapped =
        swaps.into_iter().find_map(|(old, new)| Some(format!("{new}{}", score.strip_prefix(old)?)));
    let negated = swapped.unwrap_or_else(|| match score.strip_prefix('-') {
        Some(size) => size.to_owned(),
        None if Score::parse(score) == Some(Score(0)) => score.to_owned(),
        None => format!("-{}", score.trim_start_matches('+')),
    });
    // A lower bound becomes an upper one.
    negated
        .chars()
        .map(|letter| match letter {
            '↑' => '↓',
            '↓' => '↑',
            _ => letter,
        })
        .collect()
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
    /// With its text.
    pub score: Option<(Score, &'a str)>,
    pub variation: Option<&'a str>,
    /// False for an analysis of the second best move, or a later one.
    pub is_best: bool,
}

impl<'a> Remark<'a> {
    #[inline]
    pub fn parse(comment: &'a Comment) -> Option<Self> {
        let text = Some(&*comment.text).filter(|_| comment.style == Style::Shown)?;
        let (subject, body) = match text.as_bytes().first()? {
            b'*' => (Subject::Before, text[1..].trim_ascii_start()),
            b'#' => (Subject::After, &text[1..]),
            _ => return None,
        };
        let blank = Self { subject, score: None, variation: None, is_best: true };
        let (first, rest) = split_word(body);
        if let Ok(number) = first.parse() {
            return (subject == Subject::Before).then_some(Self {
                score: Some((Score(number), first)),
                variation: Some(rest),
                ..blank
            });
        }
        let score = |text: &'a str| {
            Some(split_word(text).0).and_then(|word| Some((Score::parse(word)?, word)))
        };
        let after = |key: &str| body.split_once(key).map(|(_, value)| value.trim_ascii_start());
        Some(match first.split_once('=').map_or(first, |(key, _)| key) {
            "評価値" | "詰み" => Self { score: after("=").and_then(score), ..blank },
            "読み筋" => Self { variation: after("="), ..blank },
            purpose @ ("対局" | "解析" | "検討") => Self {
                subject: if purpose == "対局" { Subject::Before } else { Subject::After },
                score: after("評価値").and_then(score),
                variation: after("読み筋"),
                is_best: after("候補").is_none_or(|rank| split_word(rank).0 == "1"),
            },
            _ => return None,
        })
    }
}

#[inline]
fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| byte <= b' ').unwrap_or(text.len()))
}

/// Each recorded score, with the number of moves before the position that it scores.
pub(super) fn scores(comments: &[Comment]) -> impl Iterator<Item = (usize, Score)> {
    comments.iter().filter_map(|comment| {
        let remark = Remark::parse(comment).filter(|remark| remark.is_best)?;
        Some((
            comment.after.checked_sub(usize::from(remark.subject == Subject::Before))?,
            remark.score?.0,
        ))
    })
}

/// A piece of a principal variation's text.
enum Token<V> {
    Csa(CsaMove<V>),
    Usi(Move<V>),
    Japanese(Written<V>),
    Space,
    Other,
}

fn tokens<V: Variant>(mut rest: &str) -> impl Iterator<Item = (Token<V>, &str)> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let ends_word = |letter: char| letter.is_whitespace() || side_marked(letter).is_some();
        let word = &rest[..rest
            .char_indices()
            .skip(1)
            .find(|&(_, letter)| ends_word(letter))
            .map_or(rest.len(), |(at, _)| at)];
        let (token, length) = if first.is_whitespace() {
            (Token::Space, first.len_utf8())
        } else if let Some((written, after)) = side_marked(first).and_then(|_| Written::parse(rest))
        {
            (Token::Japanese(written), rest.len() - after.len())
        } else {
            let csa = CsaMove::parse(word.as_bytes()).map(Token::Csa);
            (
                csa.or_else(|| Move::from_usi(word.as_bytes()).map(Token::Usi))
                    .unwrap_or(Token::Other),
                word.len(),
            )
        };
        let text;
        (text, rest) = rest.split_at(length);
        Some((token, text))
    })
}

/// The moves of a principal variation from the reply to `played` on, as far as they are legal.
pub(super) fn read_variation<V: Variant>(
    text: &str,
    before: &Position<V>,
    played: Move<V>,
) -> Vec<Move<V>> {
    let read = |token: &Token<V>, position: &Position<V>, previous: Move<V>| {
        let turn = position.turn();
        let mv = match token {
            Token::Csa(written) if written.side == turn => written.resolve(position).ok()?,
            Token::Japanese(written) if written.side == Some(turn) => {
                written.resolve(position, Some(previous.to())).ok()?
            }
            Token::Usi(mv) => *mv,
            _ => return None,
        };
        position.is_legal(mv).then_some(mv)
    };
    let mut moves = tokens(text)
        .map(|(token, _)| token)
        .filter(|token| !matches!(token, Token::Space))
        .peekable();
    // Some engines start with the move itself.
    moves.next_if(|token| read(token, before, played) == Some(played));
    let (mut position, mut previous) = (before.after(played), played);
    let play = |token| {
        previous = read(&token, &position, previous)?;
        position.play_unchecked(previous);
        Some(previous)
    };
    moves.map_while(play).collect()
}

/// An engine's comment under a symmetry. `None` for a free comment, which stays as it is.
/// Moves are turned one by one, so a variation that is cut short or illegal is turned too.
pub(super) fn flipped<V: Variant>(comment: &Comment, flip: Flip) -> Option<String> {
    let (remark, text) = (Remark::parse(comment)?, &*comment.text);
    let variation =
        remark.variation.map_or(text.len()..text.len(), |variation| span_of(variation, text));
    let mut out = text[..variation.start].to_owned();
    let score = remark.score.map(|(_, score)| (span_of(score, text), score));
    let negate = |(span, _): &&(std::ops::Range<usize>, &str)| {
        flip.swaps_colors() && span.end <= variation.start
    };
    if let Some((span, score)) = score.as_ref().filter(negate) {
        out.replace_range(span.clone(), &negated(score));
    }
    for (token, word) in tokens::<V>(&text[variation]) {
        match (token, word.trim_start_matches('%').split_at_checked(1)) {
            (Token::Csa(written), _) => out += &written.flipped(flip).to_string(),
            (Token::Usi(mv), _) => out += &mv.flipped(flip).to_string(),
            (Token::Japanese(_), _) => push_flipped::<V>(word, flip, &mut out),
            (_, Some((sign @ ("+" | "-"), "PASS" | "ILLEGAL_ACTION"))) if flip.swaps_colors() => {
                out += &word.replace(sign, if sign == "+" { "-" } else { "+" });
            }
            _ if flip.swaps_colors()
                && score.as_ref().is_some_and(|(span, _)| *span == span_of(word, text)) =>
            {
                out += &negated(word)
            }
            _ => out += word,
        }
    }
    Some(out)
}
