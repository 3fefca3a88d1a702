//! Reading the moves of a principal variation, which may be in CSA, USI or Japanese notation.

use crate::records::csa::CsaMove;
use crate::records::japanese::{JapaneseMove, side_of_mark};
use crate::rules::{Move, Position, Variant};

/// A part of the text of a principal variation.
pub(super) enum PvToken<V> {
    Csa(CsaMove<V>),
    Usi(Move<V>),
    Japanese(JapaneseMove<V>),
    /// One character of white space.
    Space,
    /// A word that is not a move.
    Other,
}

/// Cuts a principal variation into tokens, each with its text. No character is left out.
pub(super) fn pv_tokens<V: Variant>(mut rest: &str) -> impl Iterator<Item = (PvToken<V>, &str)> {
    std::iter::from_fn(move || {
        let (token, length) = first_token(rest)?;
        let text = &rest[..length];
        rest = &rest[length..];
        Some((token, text))
    })
}

/// The token that `text` starts with, and its length in bytes.
fn first_token<V: Variant>(text: &str) -> Option<(PvToken<V>, usize)> {
    let first = text.chars().next()?;
    if first.is_whitespace() {
        return Some((PvToken::Space, first.len_utf8()));
    }
    if side_of_mark(first).is_some()
        && let Some((japanese, rest)) = JapaneseMove::parse(text)
    {
        return Some((PvToken::Japanese(japanese), text.len() - rest.len()));
    }
    // Japanese moves need no space between them, so a mark such as ▲ ends a word too.
    let ends_word = |letter: char| letter.is_whitespace() || side_of_mark(letter).is_some();
    let word_end = text.char_indices().skip(1).find(|&(_, letter)| ends_word(letter));
    let length = word_end.map_or(text.len(), |(at, _)| at);
    let word = &text.as_bytes()[..length];
    let token = if let Some(csa) = CsaMove::parse(word) {
        PvToken::Csa(csa)
    } else if let Some(mv) = Move::from_usi(word) {
        PvToken::Usi(mv)
    } else {
        PvToken::Other
    };
    Some((token, length))
}

/// Reads the principal variation in a comment on `played`, as far as its moves are legal.
///
/// `before` is the position before `played`. The result starts with the reply to `played`.
pub(crate) fn read_pv<V: Variant>(
    text: &str,
    before: &Position<V>,
    played: Move<V>,
) -> Vec<Move<V>> {
    let tokens = pv_tokens(text).map(|(token, _)| token);
    let mut tokens = tokens.filter(|token| !matches!(token, PvToken::Space)).peekable();
    // Some engines start with the played move itself.
    tokens.next_if(|token| legal_move(token, before, played) == Some(played));

    let mut moves = Vec::new();
    let mut position = before.after(played);
    let mut last_move = played;
    for token in tokens {
        let Some(mv) = legal_move(&token, &position, last_move) else { break };
        position.play_unchecked(mv);
        moves.push(mv);
        last_move = mv;
    }
    moves
}

/// The move that a token stands for, if it is a legal move of the side to move.
fn legal_move<V: Variant>(
    token: &PvToken<V>,
    position: &Position<V>,
    last_move: Move<V>,
) -> Option<Move<V>> {
    let turn = position.turn();
    let mv = match token {
        PvToken::Csa(csa) if csa.side == turn => csa.resolve(position).ok()?,
        PvToken::Japanese(japanese) if japanese.side == Some(turn) => {
            japanese.resolve(position, Some(last_move.to())).ok()?
        }
        PvToken::Usi(mv) => *mv,
        _ => return None,
    };
    if position.is_legal(mv) { Some(mv) } else { None }
}
