//! An SGF tree whose grammar has been checked, and the values of its properties.

use std::ops::Range;

use kifuset_core::ParseError;

use super::grammar::GrammarError;
use super::property::PropertyName;
use super::scan::{best_scan, find_move};
use super::token::{LeadBytes, Token, Tokens};
use super::tree_start::first_tree_start;

const OUTSIDE_TREE: &str = "this stands outside the game's parentheses";

/// One value of a property.
#[derive(Clone, Debug)]
pub(super) struct PropertyValue {
    pub name: PropertyName,
    /// The number of the value's node, counted from 0 in the order of the file.
    pub node: usize,
    pub is_on_main_line: bool,
    /// The bytes between the value's brackets.
    pub span: Range<usize>,
}

/// A tree with correct grammar. It is `bytes[start..end]`, where `bytes` is the whole record.
#[derive(Clone, Copy)]
pub(super) struct SgfTree<'a> {
    pub bytes: &'a [u8],
    pub start: usize,
    pub end: usize,
    pub lead_bytes: LeadBytes,
}

impl<'a> SgfTree<'a> {
    /// Finds and checks the tree of a record. Text may stand around it, but no move or second tree.
    pub fn new(bytes: &'a [u8]) -> Result<Self, ParseError> {
        let start = first_tree_start(bytes).unwrap_or(bytes.len());
        if let Some(at) = find_move(bytes, 0..start) {
            return Err(GrammarError::new(at, OUTSIDE_TREE).into());
        }
        let scan = best_scan(bytes, start, &mut 0);
        if let Some(error) = scan.error {
            return Err(error.into());
        }
        if let Some(at) = scan.next_start {
            return Err(GrammarError::new(at, OUTSIDE_TREE).into());
        }
        Ok(Self { bytes, start, end: scan.end, lead_bytes: scan.lead_bytes })
    }

    pub fn tokens(&self) -> Tokens<'a> {
        Tokens::new(&self.bytes[..self.end], self.start, self.lead_bytes)
    }

    /// Every value, in the order of the file.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = PropertyValue> {
        let mut name = PropertyName::EMPTY;
        let mut node = 0;
        let mut is_on_main_line = true;
        // A `(` starts a node, with or without a `;`. So the `;` right after it starts no other.
        let mut is_after_open = true;
        self.tokens().filter_map(move |token| {
            match token {
                Token::Value(span) => {
                    return Some(PropertyValue { name, node, is_on_main_line, span });
                }
                Token::Name(next_name) => {
                    name = next_name;
                    is_after_open = false;
                }
                Token::Open | Token::Node => {
                    if !is_after_open {
                        node += 1;
                    }
                    is_after_open = matches!(token, Token::Open);
                }
                // The main line is all that comes before the first `)`.
                Token::Close | Token::Unclosed | Token::Unexpected => is_on_main_line = false,
            }
            None
        })
    }

    /// The values of the main line, in the order of the file.
    #[inline]
    pub fn main_values(&self) -> impl Iterator<Item = PropertyValue> {
        self.values().take_while(|value| value.is_on_main_line)
    }

    /// The bytes of a value, without the white space around them.
    #[inline]
    pub fn trimmed(&self, value: &PropertyValue) -> &'a [u8] {
        self.bytes[value.span.clone()].trim_ascii()
    }
}
