//! Recognising KIF and finding its games from the shape of its lines, before it is decoded.

use std::ops::Range;
use std::sync::LazyLock;

use encoding_rs::{EUC_JP, SHIFT_JIS, UTF_8};
use memchr::memmem;

use kifuset_core::{Format, text};

/// Words in every encoding that a record may have.
struct Words(Vec<Vec<u8>>);

impl Words {
    fn new(words: &[&str]) -> Self {
        let spellings = words
            .iter()
            .flat_map(|word| [UTF_8, SHIFT_JIS, EUC_JP].map(|encoding| encoding.encode(word)));
        Self(
            spellings
                .filter(|(_, _, failed)| !failed)
                .map(|(bytes, ..)| bytes.into_owned())
                .collect(),
        )
    }

    fn start(&self, line: &[u8]) -> bool {
        self.0.iter().any(|word| line.starts_with(word))
    }

    fn occur_in(&self, line: &[u8]) -> bool {
        self.0.iter().any(|word| memmem::find(line, word).is_some())
    }
}

macro_rules! words {
    ($($word:literal),*) => {{
        static WORDS: LazyLock<Words> = LazyLock::new(|| Words::new(&[$($word),*]));
        &*WORDS
    }};
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// `#KIF version=2.0`
    Banner,
    Comment,
    Numbered {
        is_first: bool,
    },
    Marked,
    /// `手数----指手----`
    Rule,
    WhiteHand,
    Frame,
    Variation,
    Closing,
    Header,
    Other,
}

#[inline]
fn shape(line: &[u8]) -> Shape {
    match line {
        [b'#', b'K', b'I', b'F' | b'2', b' ', b'v', ..] => Shape::Banner,
        [b'*' | b'#' | b'&', ..] => Shape::Comment,
        [b'1', b' ' | b'\t', ..] => Shape::Numbered { is_first: true },
        [b'0'..=b'9', ..] => Shape::Numbered { is_first: false },
        [b'|', ..] | [b'+', b'-', b'-', ..] => Shape::Frame,
        _ if words!("▲", "△", "▼", "▽", "☗", "☖").start(line) => Shape::Marked,
        _ if words!("手数--").start(line) => Shape::Rule,
        _ if words!("変化：", "変化:").start(line) => Shape::Variation,
        _ if words!("まで").start(line) => Shape::Closing,
        _ if words!("後手の持駒", "上手の持駒").start(line) => Shape::WhiteHand,
        _ if line.contains(&b':') || words!("：").occur_in(line) => Shape::Header,
        _ => Shape::Other,
    }
}

/// KIF or KI2, if the text has nothing but headers before its first move.
pub(crate) fn sniff(head: &[u8]) -> Option<Format> {
    let (mut is_record, mut strays) = (false, 0);
    for line in text::lines(head).map(|line| &head[line]) {
        let has_square =
            || line.windows(4).any(|four| matches!(four, [b'(', b'1'..=b'9', b'1'..=b'9', b')']));
        let has_piece = || {
            words!("歩", "香", "桂", "銀", "金", "角", "飛", "玉", "王", "と", "馬", "龍", "竜")
                .occur_in(&line[..line.len().min(18)])
        };
        match shape(line) {
            Shape::Rule => return Some(Format::Kif),
            Shape::Numbered { .. } if has_piece() && (is_record || has_square()) => {
                return Some(Format::Kif);
            }
            Shape::Marked if has_piece() => return Some(Format::Ki2),
            Shape::Closing if is_record => return Some(Format::Ki2),
            Shape::WhiteHand => is_record = true,
            Shape::Header => {
                is_record =
                    is_record || words!("手合割", "先手", "後手", "下手", "上手").start(line)
            }
            Shape::Banner | Shape::Comment | Shape::Frame => {}
            // A diagram has a ruler and a turn line.
            _ if strays < 1 + 3 * usize::from(is_record) => strays += 1,
            _ => return None,
        }
    }
    is_record.then_some(Format::Kif)
}

/// A new game starts at a banner, or at the first header after a game's moves if a new board or a
/// first move follows. Anything less clear is left in one piece, for the reader to refuse.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut starts, mut header, mut has_content) = (vec![0], None, false);
    let (mut has_board, mut has_rule, mut has_moves) = (false, false, false);
    for line in text::lines(bytes) {
        let shape = shape(&bytes[line.clone()]);
        let is_new_game = match shape {
            Shape::Header if has_rule || has_moves => {
                header.get_or_insert(line.start);
                false
            }
            Shape::Banner => {
                header = None;
                has_content
            }
            Shape::WhiteHand => has_board || has_rule || has_moves,
            Shape::Rule | Shape::Frame => header.is_some(),
            Shape::Numbered { is_first: true } | Shape::Marked => header.is_some() && has_moves,
            _ => false,
        };
        if is_new_game {
            starts.push(header.take().unwrap_or(line.start));
            (has_board, has_rule, has_moves) = (false, false, false);
        }
        has_content = shape != Shape::Banner && (has_content || shape != Shape::Comment);
        match shape {
            Shape::Frame => has_board = true,
            Shape::Rule => has_rule = true,
            Shape::Numbered { .. } | Shape::Marked | Shape::Variation | Shape::Closing => {
                (has_moves, header) = (true, None)
            }
            _ => {}
        }
    }
    let ends = starts.iter().skip(1).copied().chain([bytes.len()]);
    let games = starts.iter().zip(ends).map(|(&start, end)| start..end);
    games.filter(|game| text::lines(&bytes[game.clone()]).next().is_some()).collect()
}
