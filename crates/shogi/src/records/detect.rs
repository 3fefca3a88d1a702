//! Recognising a shogi format by its content, and cutting a file into records.

use std::ops::Range;

use kifuset_core::{Format, FormatFamily, text};

use super::sites::{lishogi, yaneuraou};
use super::{csa, jkf, kif, pgn, teacher, usi};

/// Finds the bytes of each record of a file. The file may be in any charset except UTF-16.
pub fn split(format: Format, bytes: &[u8]) -> Vec<Range<usize>> {
    match format.family() {
        FormatFamily::Csa => csa::split(bytes),
        FormatFamily::Usi => usi::split(bytes),
        FormatFamily::Kif => kif::split(bytes),
        FormatFamily::Jkf => jkf::split(bytes),
        FormatFamily::Pgn => pgn::split(bytes),
        FormatFamily::Ndjson => lishogi::split_ndjson(bytes),
        FormatFamily::Db => yaneuraou::split(bytes),
        FormatFamily::Teacher => teacher::split(format, bytes),
        FormatFamily::Sgf => Vec::new(),
    }
}

/// Guesses the text format of a file that starts with `head`.
pub fn sniff(head: &[u8]) -> Option<Format> {
    let found = match text::lines(head).next().map(|line| head[line.start]) {
        Some(b'{') if jkf::is_jkf(head) => Some(Format::Jkf),
        Some(b'{') if lishogi::is_ndjson(head) => Some(Format::Ndjson),
        Some(b'[' | b'%' | b';') if pgn::is_pgn(head) => Some(Format::Pgn),
        Some(b'#' | b'/' | b's') if yaneuraou::is_book(head) => Some(Format::Db),
        _ => None,
    };
    if found.is_some() {
        return found;
    }
    let is_comment_or_field = |line: &[u8]| matches!(line, [b'\'' | b'#' | b'$', ..]);
    let lines = text::lines(head).map(|line| &head[line]);
    // Only the first two lines count, because prose that quotes a record is not a record.
    for line in lines.filter(|line| !is_comment_or_field(line)).take(2) {
        if is_csa_line(line) {
            return Some(Format::Csa);
        }
        if is_usi_line(line) {
            return Some(Format::Usi);
        }
    }
    kif::sniff(head)
}

/// Whether only a CSA file can have this line.
fn is_csa_line(line: &[u8]) -> bool {
    // An SFEN can start with `N+`, `P+` or `P1` too, but it has a `/`.
    let is_sfen = || line.contains(&b'/');
    match line {
        // The version.
        [b'V', b'0'..=b'9'] | [b'V', b'0'..=b'9', b'.' | b',', ..] => true,
        // The even start, or a handicap.
        [b'P', b'I'] | [b'P', b'I', b',' | b'1'..=b'9', ..] => true,
        // A player's name, or the pieces of one side.
        [b'N' | b'P', b'+' | b'-', ..] => !is_sfen(),
        // The first rank of the board.
        [b'P', b'1', b' ' | b'*' | b'+' | b'-', ..] => !is_sfen(),
        // A move, such as `+7776FU`.
        [b'+' | b'-', b'0'..=b'9', _, _, b'1'..=b'9', b'A'..=b'Z', b'A'..=b'Z', ..] => true,
        _ => false,
    }
}

/// Whether a line starts like a USI command, an SFEN or a FEN.
fn is_usi_line(line: &[u8]) -> bool {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default();
    let second = words.next().unwrap_or_default();
    match first {
        b"position" => matches!(second, b"startpos" | b"sfen" | b"fen") || is_sfen_board(second),
        b"startpos" => matches!(second, b"moves" | b""),
        b"sfen" | b"fen" => is_sfen_board(second),
        _ => is_sfen_board(first),
    }
}

/// Whether a word looks like the board of an SFEN or a FEN. The smallest variant has five ranks.
fn is_sfen_board(word: &[u8]) -> bool {
    word.iter().filter(|&&byte| byte == b'/').count() >= 4
        && word.iter().all(|byte| b"/+123456789PLNSGBRKplnsgbrk[-]".contains(byte))
}
