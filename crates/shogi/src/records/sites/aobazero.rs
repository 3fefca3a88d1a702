//! AobaZero, whose self-play games are CSA with the search's result in a comment on each move.
//!
//! In `'v=0.550,r=0.500,800,7776FU,500A,2726FU,300b`, `v` is the mover's chance to win before the
//! move. Then come the total visits, and pairs of a move and its visits. `v=`, `r=` and the letters
//! after the counts may be absent.

use kifuset_core::text::span_of;
use kifuset_core::{Color, MATE_EVAL, Omission, OmissionKind, SoftMove};

use crate::records::csa::CsaMove;
use crate::records::engine_comment::{EngineComment, Score, ScoredPosition};
use crate::records::record::{CommentStyle, GivenLabels, ShogiRecord};
use crate::rules::{Flip, Position, Variant};

/// The centipawns for one unit of log-odds. dlshogi converts these games with the same number.
const CENTIPAWNS_PER_LOGIT: f64 = 756.0865;
/// No position has more legal moves.
const MAX_CANDIDATES: usize = 593;

#[inline]
pub(crate) fn is_search_comment(text: &str) -> bool {
    match text.as_bytes() {
        [b'v' | b'r', b'=', b'0'..=b'9', ..] => true,
        [b'0'..=b'9', ..] => candidates(text).next().is_some_and(|(mv, _)| is_move_shaped(mv)),
        _ => false,
    }
}

fn is_move_shaped(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0'..=b'9', _, _, b'1'..=b'9', b'A'..=b'Z', b'A'..=b'Z'])
}

pub(crate) fn parse_comment(text: &str) -> Option<EngineComment<'_>> {
    if !is_search_comment(text) {
        return None;
    }
    let mut parsed = EngineComment::about(ScoredPosition::Before);
    parsed.is_for_mover = true;
    let first = text.split(',').next().unwrap_or_default();
    if let Some(win_rate) = first.strip_prefix("v=").or(is_bare_rate(first).then_some(first)) {
        parsed.set_score(win_rate, score_of_win_rate(win_rate));
    }
    Some(parsed)
}

/// A count of visits has no decimal point.
fn is_bare_rate(word: &str) -> bool {
    word.contains('.') && !word.contains('=')
}

fn score_of_win_rate(text: &str) -> Option<Score> {
    let win_rate = text.parse().ok().filter(|rate: &f64| (0.0..=1.0).contains(rate))?;
    let centipawns = -CENTIPAWNS_PER_LOGIT * (1.0 / win_rate - 1.0).ln();
    // A certain result has infinite odds, and becomes a mate.
    let limit = f64::from(MATE_EVAL);
    Some(Score(centipawns.clamp(-limit, limit).round() as i64))
}

/// The text of each move in a comment, and of its visits.
fn candidates(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut words = text.split(',').skip_while(|word| word.contains(['=', '.']));
    let _total_visits = words.next();
    std::iter::from_fn(move || {
        let mv = words.next().filter(|word| !word.is_empty())?;
        Some((mv, words.next().unwrap_or_default()))
    })
}

/// Parses a move, which is written as in CSA but has no sign.
fn parse_move<V: Variant>(text: &str, side: Color) -> Option<CsaMove<V>> {
    let mut signed = [b'+'; 7];
    signed[1..].copy_from_slice(<&[u8; 6]>::try_from(text.as_bytes()).ok()?);
    Some(CsaMove { side, ..CsaMove::parse(&signed)? })
}

/// A comment under a symmetry. Its win rates are the mover's, so they stay as they are.
pub(crate) fn flipped_comment<V: Variant>(text: &str, flip: Flip) -> String {
    let flip_word = |word: &str| match parse_move::<V>(word, Color::Black) {
        Some(mv) => {
            let mut signed = String::new();
            mv.flipped(flip).push_to(&mut signed);
            signed.split_off(1)
        }
        None => word.to_owned(),
    };
    text.split(',').map(flip_word).collect::<Vec<_>>().join(",")
}

/// Gives a record the visits in its comments. `text` is the text that it was read from.
pub(crate) fn read_visits<V: Variant>(record: &mut ShogiRecord<V>, text: &str) {
    let mut visits = Vec::with_capacity(record.main.moves.len());
    let mut omissions = Vec::new();
    for (ply, position) in record.positions().take(record.main.moves.len()).enumerate() {
        let comments = record.main.comments_after(ply + 1).iter();
        let mut hidden = comments.filter(|comment| comment.style == CommentStyle::Hidden);
        let Some(comment) = hidden.find(|comment| is_search_comment(&comment.text)) else {
            visits.push(Vec::new());
            continue;
        };
        let parsed = parse_visits(&comment.text, &position);
        if parsed.is_none() {
            omissions.push(Omission::one(OmissionKind::BadVisits, span_of(&comment.text, text)));
        }
        visits.push(parsed.unwrap_or_default());
    }
    record.main.omissions.extend(omissions);
    if visits.iter().any(|of_move| !of_move.is_empty()) {
        record.given_labels = GivenLabels::Visits(visits);
    }
}

/// The moves that were visited. `None` if one of them is not legal, or has no count.
fn parse_visits<V: Variant>(text: &str, position: &Position<V>) -> Option<Vec<SoftMove>> {
    let mut soft = Vec::new();
    for (mv, count) in candidates(text) {
        let mv = parse_move(mv, position.turn())?.resolve(position).ok()?;
        let count = count.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
        let count: u32 = count.parse().ok()?;
        if !position.is_legal(mv) || soft.len() == MAX_CANDIDATES {
            return None;
        }
        if count > 0 {
            soft.push(SoftMove { code: mv.code(), weight: count as f32 });
        }
    }
    Some(soft)
}
