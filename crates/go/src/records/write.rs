//! `convert --to sgf`: writing the whole tree in UTF-8, with any missing `(` and `;` put in.

use std::fmt::Write;

use encoding_rs::Encoding;
use kifuset_core::Color;

use super::charset;
use super::property::{PropertyName, color_letter};
use super::record::GoRecord;
use super::token::Token;
use super::tree::SgfTree;
use crate::rules::GoLine;

/// The start of every tree that is written. It replaces the record's own `CA`.
const OPENING: &str = "(;CA[UTF-8]";
/// The characters that stay escaped in a value.
/// `:` is one of them, because without its `\` it would split the value in two.
const KEPT_ESCAPES: [char; 3] = ['\\', ']', ':'];

/// The record as SGF. It ends in a line break.
pub(super) fn sgf_text(record: &GoRecord) -> String {
    let text = match &record.tree {
        Some(tree) => tree_text(tree, record.encoding),
        None => line_text(&record.line, "", ""),
    };
    text + "\n"
}

fn tree_text(tree: &SgfTree, encoding: &'static Encoding) -> String {
    let mut out = OPENING.to_owned();
    let mut tokens = tree.tokens();
    // Each `(` is written together with a `;`, so the record's own `;` after it is left out.
    let mut is_after_open = true;
    let mut is_in_charset_property = false;
    while let Some(token) = tokens.next() {
        let is_open = token == Token::Open;
        match token {
            Token::Open if !is_after_open => out += "\n(;",
            Token::Node if !is_after_open => out += "\n;",
            Token::Close => out.push(')'),
            Token::Name(name) => {
                is_in_charset_property = name == PropertyName::of("CA");
                if !is_in_charset_property {
                    push_name(name, &tree.bytes[tokens.start..tokens.end], &mut out);
                }
            }
            Token::Value(span) if !is_in_charset_property => {
                let text = charset::unescaped(&tree.bytes[span], encoding, &KEPT_ESCAPES);
                _ = write!(out, "[{text}]");
            }
            _ => {}
        }
        is_after_open = is_open;
    }
    out
}

/// Appends the capitals of a property's name. A name without capitals is appended as it is.
fn push_name(name: PropertyName, letters: &[u8], out: &mut String) {
    for &letter in letters {
        if letter.is_ascii_uppercase() || name == PropertyName::EMPTY {
            out.push(char::from(letter));
        }
    }
}

/// A game as one line of SGF. `root` and `last` are more properties for its first and its last node.
pub(crate) fn line_text(line: &GoLine, root: &str, last: &str) -> String {
    let start = line.position(0);
    let side = line.size.rows;
    let mut out = format!("{OPENING}GM[1]FF[4]SZ[{side}]PL[{}]{root}", color_letter(start.turn));
    for color in Color::BOTH {
        let mut stones = start.board.stones().filter(|stone| stone.color == color).peekable();
        if stones.peek().is_some() {
            _ = write!(out, "A{}", color_letter(color));
        }
        for stone in stones {
            _ = write!(out, "[{}]", stone.point);
        }
    }
    for mv in &line.moves {
        let point = mv.point.map(|point| point.to_string()).unwrap_or_default();
        _ = write!(out, ";{}[{point}]", color_letter(mv.color));
    }
    out + last + ")"
}
