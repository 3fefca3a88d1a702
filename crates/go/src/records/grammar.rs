//! Checking that the tokens of a tree come in an order that SGF allows.

use kifuset_core::ParseError;

use super::property::PropertyName;
use super::token::{Token, Tokens};

/// The usual cause of text that is not SGF is a value that ended too early.
const UNESCAPED_BRACKET: &str = "this is not SGF; a ] inside a name or comment must be written \\]";

/// A mistake in the grammar of a tree. Unlike a [`ParseError`], it needs no allocation.
#[derive(Clone, Copy)]
pub(super) struct GrammarError {
    at: usize,
    message: &'static str,
}

impl GrammarError {
    pub fn new(at: usize, message: &'static str) -> Self {
        Self { at, message }
    }
}

impl From<GrammarError> for ParseError {
    fn from(GrammarError { at, message }: GrammarError) -> Self {
        Self::syntax(at..at + 1, message)
    }
}

/// The kind of the token before the one that is being checked.
#[derive(Clone, Copy, PartialEq)]
enum After {
    Open,
    Close,
    Node,
    Name,
    /// A name of one or two small letters, such as the `b` of `b[pd]`.
    LowercaseName,
    Value,
}

/// Reads tokens up to the `)` that closes the tree, and checks their order.
pub(super) fn check_grammar(tokens: &mut Tokens, bytes: &[u8]) -> Result<(), GrammarError> {
    let error = |at, message| Err(GrammarError::new(at, message));
    // A tree that lacks its first `(` is open already.
    let mut depth: usize = if bytes.get(tokens.start) == Some(&b'(') { 0 } else { 1 };
    let mut after = After::Node;
    let mut previous_start = tokens.start;
    while let Some(token) = tokens.next() {
        let start = tokens.start;
        after = match (token, after) {
            (Token::Value(_), After::Name | After::Value) => After::Value,
            // Without this error, a move such as `b[pd]` would be lost without a word.
            (Token::Value(_), After::LowercaseName) => {
                return error(previous_start, "a property's name is in capitals");
            }
            (Token::Unclosed, _) => return error(start, "the record ends inside this value"),
            (_, After::Name | After::LowercaseName) => {
                return error(previous_start, UNESCAPED_BRACKET);
            }
            (Token::Node | Token::Name(_), After::Close) => {
                return error(start, "only a variation or a `)` may follow a variation");
            }
            (Token::Node, _) => After::Node,
            (Token::Name(PropertyName::EMPTY), _) if tokens.end - start <= 2 => {
                After::LowercaseName
            }
            (Token::Name(_), _) => After::Name,
            (Token::Open | Token::Close, After::Open) => {
                return error(previous_start, "this tree has no node");
            }
            (Token::Open, _) => {
                depth += 1;
                After::Open
            }
            (Token::Close, _) => {
                depth -= 1;
                if depth == 0 {
                    return Ok(());
                }
                After::Close
            }
            (Token::Value(_), _) => return error(start, "this value has no property"),
            (Token::Unexpected, _) => return error(start, UNESCAPED_BRACKET),
        };
        previous_start = start;
    }
    error(previous_start, "the record ends before the game's last `)`")
}
