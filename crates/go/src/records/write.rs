//! `convert --to sgf`: the whole tree, in UTF-8 and with the grammar mended.

use std::fmt::Write;

use super::charset;
use super::record::Record;
use super::token::{Name, Token};
use super::tree::Tree;
use crate::rules::{Line, Size};
use kifuset_core::Color;

const OPENING: &str = "(;CA[UTF-8]";

pub(super) fn text(record: &Record) -> String {
    record.tree.map_or_else(|| of_row(&record.line), |tree| of_tree(&tree, record)) + "\n"
}

fn of_tree(tree: &Tree, record: &Record) -> String {
    let (mut out, mut tokens) = (OPENING.to_owned(), tree.tokens());
    // Whether the node that `(` starts still waits for its `;`, and whether values are left out.
    let (mut is_open, mut is_dropped) = (true, false);
    while let Some(token) = tokens.next() {
        let was_open = std::mem::replace(&mut is_open, token == Token::Open);
        match token {
            Token::Open if !was_open => out += "\n(;",
            Token::Node if !was_open => out += "\n;",
            Token::Close => out.push(')'),
            Token::Name(name) => {
                is_dropped = name == Name::of("CA");
                let letters = tree.bytes[tokens.start..tokens.end].iter().filter(|_| !is_dropped);
                let is_kept = |letter: &&u8| letter.is_ascii_uppercase() || name == Name::NONE;
                out.extend(letters.filter(is_kept).map(|&letter| char::from(letter)));
            }
            Token::Value(span) if !is_dropped => {
                // An escaped colon is text where a bare one would part a value in two.
                let text =
                    charset::unescaped(&tree.bytes[span], record.encoding, &['\\', ']', ':']);
                _ = write!(out, "[{text}]");
            }
            _ => {}
        }
    }
    out
}

/// A dataset's row: its stones, then its move.
fn of_row(line: &Line) -> String {
    let (start, Size { rows, .. }) = (line.position(0), line.size);
    let letter = |color: Color| ['B', 'W'][color.index()];
    let mut out = format!("{OPENING}GM[1]FF[4]SZ[{rows}]PL[{}]", letter(start.turn));
    for color in Color::BOTH {
        for (count, stone) in start.board.stones().filter(|stone| stone.color == color).enumerate()
        {
            out.extend((count == 0).then(|| format!("A{}", letter(color))));
            _ = write!(out, "[{}]", stone.point);
        }
    }
    for mv in &line.moves {
        let point = mv.point.map(|point| point.to_string()).unwrap_or_default();
        _ = write!(out, ";{}[{point}]", letter(mv.color));
    }
    out + ")"
}
