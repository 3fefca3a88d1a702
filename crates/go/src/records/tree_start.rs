//! Finding the places where a tree may start, without reading the trees.

use kifuset_core::text::leading_padding;
use memchr::memmem;

use super::property::PropertyName;
use super::token::{LeadBytes, Token, Tokens};

/// How many bytes of a node are searched for a property that only a root node has.
const ROOT_SEARCH_BYTES: usize = 256;

/// Whether a file starts with a tree. `head` is the start of the file.
pub fn starts_with_tree(head: &[u8]) -> bool {
    let start = leading_padding(head);
    matches!(head.get(start), Some(b'(' | b';'))
        && first_tree_start(head) == Some(start)
        && has_tree(head)
}

/// Whether a tree starts anywhere in `head`, which is the start of a file.
pub fn has_tree(head: &[u8]) -> bool {
    let Some(start) = first_tree_start(head) else { return false };
    let mut tokens = Tokens::new(head, start, LeadBytes::Plain);
    let after_opening =
        tokens.find(|token| !matches!(token, Token::Open | Token::Node | Token::Name(_)));
    after_opening.is_some_and(|token| token != Token::Unexpected)
}

/// Where the first tree starts. Other text may come before it.
pub(super) fn first_tree_start(bytes: &[u8]) -> Option<usize> {
    let text_start = leading_padding(bytes);
    let mut tokens = Tokens::new(bytes, text_start, LeadBytes::Plain);
    // Some files of the Fox server lack their first `(`, and start like `;GM[`.
    let lacks_parenthesis = tokens.next() == Some(Token::Node)
        && matches!(tokens.next(), Some(Token::Name(_)))
        && bytes.get(tokens.end) == Some(&b'[');
    if lacks_parenthesis { Some(text_start) } else { possible_starts(bytes, 0).next() }
}

/// The places from `from` on at which a tree could start. The start of a variation looks the same.
pub(super) fn possible_starts(bytes: &[u8], from: usize) -> impl Iterator<Item = usize> {
    let candidates = memchr::memchr2_iter(b'(', b';', &bytes[from..]).map(move |at| from + at);
    candidates.filter(|&at| is_possible_start(bytes, at))
}

/// Whether [`possible_starts`] would find anything.
///
/// This is faster, because it does not stop at the `;` of every move.
pub(super) fn has_possible_start(bytes: &[u8], from: usize) -> bool {
    let rest = &bytes[from..];
    let parentheses = memchr::memchr_iter(b'(', rest);
    // A `;` can start a tree only if `GM[` follows it, so the byte before each `GM[` is tried.
    let before_gm = memmem::find_iter(rest, b"GM[")
        .filter_map(|at| rest[..at].trim_ascii_end().len().checked_sub(1));
    parentheses.chain(before_gm).any(|at| is_possible_start(bytes, from + at))
}

/// Whether the text at `at` is like `(;`, like `(GM[` without a `;`, or `;GM[` without a `(`.
///
/// [`has_possible_start`] relies on these three forms.
#[inline]
fn is_possible_start(bytes: &[u8], at: usize) -> bool {
    match (bytes[at], bytes[at + 1..].trim_ascii_start()) {
        (b'(', [b';', ..] | [b'A'..=b'Z', b'A'..=b'Z', b'[', ..]) => true,
        (b';', [b'G', b'M', b'[', ..]) => !bytes[..at].trim_ascii_end().ends_with(b"("),
        _ => false,
    }
}

/// Whether the node at `start` looks like the root of a game, and not like the start of a
/// variation.
pub(super) fn is_root(bytes: &[u8], start: usize) -> bool {
    let head = &bytes[..bytes.len().min(start + ROOT_SEARCH_BYTES)];
    let mut name = PropertyName::EMPTY;
    for (index, token) in Tokens::new(head, start, LeadBytes::Plain).enumerate() {
        match token {
            Token::Open | Token::Node if index < 2 => {}
            Token::Name(next_name) => name = next_name,
            Token::Value(span) => {
                // In a tree that a comment quotes, each `]` is escaped, so its values run together.
                if head[span].contains(&b'[') {
                    return false;
                }
                // The roots of Sina and Nihon Ki-in have none of the properties below. They can be
                // told by their missing `;`.
                let lacks_semicolon = index == 2 && head[start] == b'(';
                if lacks_semicolon || name.is_among(&["GM", "FF", "SZ", "CA"]) {
                    return true;
                }
            }
            _ => return false,
        }
    }
    false
}
