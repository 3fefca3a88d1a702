//! Recognising KIF and finding its games, from the kinds of its lines. The text is not decoded yet.

use std::ops::Range;
use std::sync::LazyLock;

use encoding_rs::{EUC_JP, SHIFT_JIS, UTF_8};
use kifuset_core::{Format, text};
use memchr::memmem;

/// The name of a move's piece is within this many bytes of the start of its line.
const PIECE_SEARCH_BYTES: usize = 18;

/// Some words, as bytes in each of the charsets that a record may have.
struct EncodedWords(Vec<Vec<u8>>);

impl EncodedWords {
    fn new(words: &[&str]) -> Self {
        let mut encoded = Vec::new();
        for word in words {
            for encoding in [UTF_8, SHIFT_JIS, EUC_JP] {
                let (bytes, _, has_failed) = encoding.encode(word);
                if !has_failed {
                    encoded.push(bytes.into_owned());
                }
            }
        }
        Self(encoded)
    }

    /// Whether `line` starts with one of the words.
    fn start(&self, line: &[u8]) -> bool {
        self.0.iter().any(|word| line.starts_with(word))
    }

    /// Whether `line` contains one of the words.
    fn occur_in(&self, line: &[u8]) -> bool {
        self.0.iter().any(|word| memmem::find(line, word).is_some())
    }
}

/// Makes [`EncodedWords`] that are encoded only once, when they are first used.
macro_rules! words {
    ($($word:literal),*) => {{
        static WORDS: LazyLock<EncodedWords> = LazyLock::new(|| EncodedWords::new(&[$($word),*]));
        &*WORDS
    }};
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LineKind {
    /// `#KIF version=2.0`
    Version,
    Comment,
    /// A line that starts with a number, as a KIF move does.
    Numbered {
        is_first: bool,
    },
    /// A line that starts with the mark of a side, as KI2 moves do.
    Marked,
    /// `手数----指手----`, the heading of the moves.
    MovesHeading,
    /// White's hand, which is the first line of a board diagram.
    WhiteHand,
    /// A rank of a board diagram, or its frame.
    Board,
    /// `変化：5手`, the start of a variation.
    Variation,
    /// `まで84手で後手の勝ち`, the result line.
    Result,
    /// Any other `key：value`.
    Header,
    Other,
}

#[inline]
fn line_kind(line: &[u8]) -> LineKind {
    match line {
        [b'#', b'K', b'I', b'F' | b'2', b' ', b'v', ..] => LineKind::Version,
        [b'*' | b'#' | b'&', ..] => LineKind::Comment,
        [b'1', b' ' | b'\t', ..] => LineKind::Numbered { is_first: true },
        [b'0'..=b'9', ..] => LineKind::Numbered { is_first: false },
        [b'|', ..] | [b'+', b'-', b'-', ..] => LineKind::Board,
        _ => japanese_line_kind(line),
    }
}

/// The kind of a line that its ASCII characters do not tell.
#[inline]
fn japanese_line_kind(line: &[u8]) -> LineKind {
    if words!("▲", "△", "▼", "▽", "☗", "☖").start(line) {
        LineKind::Marked
    } else if words!("手数--").start(line) {
        LineKind::MovesHeading
    } else if words!("変化：", "変化:").start(line) {
        LineKind::Variation
    } else if words!("まで").start(line) {
        LineKind::Result
    } else if words!("後手の持駒", "上手の持駒").start(line) {
        LineKind::WhiteHand
    } else if line.contains(&b':') || words!("：").occur_in(line) {
        LineKind::Header
    } else {
        LineKind::Other
    }
}

/// Tells whether a file that starts with `head` is KIF or KI2.
/// Little other than headers may come before its first move.
pub(crate) fn sniff(head: &[u8]) -> Option<Format> {
    let mut has_shogi_header = false;
    let mut unknown_lines = 0;
    for line in text::lines(head).map(|line| &head[line]) {
        match line_kind(line) {
            LineKind::MovesHeading => return Some(Format::Kif),
            LineKind::Numbered { .. }
                if has_piece(line) && (has_shogi_header || has_origin(line)) =>
            {
                return Some(Format::Kif);
            }
            LineKind::Marked if has_piece(line) => return Some(Format::Ki2),
            LineKind::Result if has_shogi_header => return Some(Format::Ki2),
            LineKind::WhiteHand => has_shogi_header = true,
            LineKind::Header => {
                // These keys name the start position and the players.
                if words!("手合割", "先手", "後手", "下手", "上手").start(line) {
                    has_shogi_header = true;
                }
            }
            LineKind::Version | LineKind::Comment | LineKind::Board => {}
            _ => {
                // A diagram has lines of its own, for the numbers of the files and the side to
                // move.
                let allowed = if has_shogi_header { 4 } else { 1 };
                unknown_lines += 1;
                if unknown_lines > allowed {
                    return None;
                }
            }
        }
    }
    if has_shogi_header { Some(Format::Kif) } else { None }
}

/// Whether the name of a piece stands near the start of a line.
fn has_piece(line: &[u8]) -> bool {
    let pieces =
        words!("歩", "香", "桂", "銀", "金", "角", "飛", "玉", "王", "と", "馬", "龍", "竜");
    pieces.occur_in(&line[..line.len().min(PIECE_SEARCH_BYTES)])
}

/// Whether a line has the origin of a move, such as `(77)`.
fn has_origin(line: &[u8]) -> bool {
    line.windows(4).any(|four| matches!(four, [b'(', b'1'..=b'9', b'1'..=b'9', b')']))
}

/// The parts of the current game that [`split`] has seen.
#[derive(Default)]
struct SeenParts {
    board: bool,
    moves_heading: bool,
    moves: bool,
}

/// Finds the bytes of each game.
///
/// A new game starts at a version line. It also starts at the first header after a game's moves, if
/// a new board or a first move follows. A less clear case stays in one piece, and the reader
/// refuses it.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut games = Vec::new();
    let mut push_game = |game: Range<usize>| {
        let is_blank = text::lines(&bytes[game.clone()]).next().is_none();
        if !is_blank {
            games.push(game);
        }
    };
    let mut game_start = 0;
    let mut seen = SeenParts::default();
    // Where the first header after the moves starts. It may turn out to belong to the next game.
    let mut late_header = None;
    // Whether anything other than comments has come since the last version line.
    let mut has_content = false;
    for line in text::lines(bytes) {
        let kind = line_kind(&bytes[line.clone()]);
        let is_new_game = match kind {
            LineKind::Header if seen.moves_heading || seen.moves => {
                late_header.get_or_insert(line.start);
                false
            }
            LineKind::Version => {
                late_header = None;
                has_content
            }
            LineKind::WhiteHand => seen.board || seen.moves_heading || seen.moves,
            LineKind::MovesHeading | LineKind::Board => late_header.is_some(),
            LineKind::Numbered { is_first: true } | LineKind::Marked => {
                late_header.is_some() && seen.moves
            }
            _ => false,
        };
        if is_new_game {
            let next_start = late_header.take().unwrap_or(line.start);
            push_game(game_start..next_start);
            game_start = next_start;
            seen = SeenParts::default();
        }

        if kind != LineKind::Comment {
            has_content = kind != LineKind::Version;
        }
        match kind {
            LineKind::Board => seen.board = true,
            LineKind::MovesHeading => seen.moves_heading = true,
            LineKind::Numbered { .. }
            | LineKind::Marked
            | LineKind::Variation
            | LineKind::Result => {
                seen.moves = true;
                late_header = None;
            }
            _ => {}
        }
    }
    push_game(game_start..bytes.len());
    games
}
