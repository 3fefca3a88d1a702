//! Rewriting an engine's comment for a symmetric copy of its record.

use kifuset_core::Symmetry;
use kifuset_core::text::span_of;

use super::parse::EngineComment;
use super::pv::{PvToken, pv_tokens};
use super::score::negated_text;
use crate::records::japanese::push_flipped_move;
use crate::records::record::Comment;
use crate::records::sites::aobazero;
use crate::rules::{Flip, Variant};

/// The text of an engine's comment under a symmetry. `None` for any other comment.
///
/// The moves are rewritten one by one and not replayed, so they may be illegal or cut short.
pub(crate) fn flipped<V: Variant>(comment: &Comment, flip: Flip) -> Option<String> {
    let parsed = EngineComment::parse(comment)?;
    let text = &*comment.text;
    if aobazero::is_search_comment(text) {
        return Some(aobazero::flipped_comment::<V>(text, flip));
    }
    let pv_span = parsed.pv.map_or(text.len()..text.len(), |pv| span_of(pv, text));
    let score_span = parsed.score.map(|(_, score)| span_of(score, text));

    // The score usually comes before the principal variation, but it can be one of its words.
    let mut out = text[..pv_span.start].to_owned();
    if flip.swaps_colors()
        && let Some(span) = &score_span
        && span.end <= pv_span.start
    {
        out.replace_range(span.clone(), &negated_text(&text[span.clone()]));
    }
    for (token, word) in pv_tokens::<V>(&text[pv_span.clone()]) {
        match token {
            PvToken::Csa(csa) => csa.flipped(flip).push_to(&mut out),
            PvToken::Usi(mv) => out += &mv.flipped(flip).to_string(),
            PvToken::Japanese(_) => push_flipped_move::<V>(word, flip, &mut out),
            PvToken::Space | PvToken::Other => {
                if !flip.swaps_colors() {
                    out += word;
                } else if score_span == Some(span_of(word, text)) {
                    out += &negated_text(word);
                } else {
                    push_for_other_side(word, &mut out);
                }
            }
        }
    }
    Some(out + &text[pv_span.end..])
}

/// Appends a word. If it is a CSA word that has a side, such as `%+ILLEGAL_ACTION`, that is
/// swapped.
fn push_for_other_side(word: &str, out: &mut String) {
    match word.trim_start_matches('%') {
        "+PASS" | "+ILLEGAL_ACTION" => *out += &word.replace('+', "-"),
        "-PASS" | "-ILLEGAL_ACTION" => *out += &word.replace('-', "+"),
        _ => *out += word,
    }
}
