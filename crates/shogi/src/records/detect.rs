//! Recognising a shogi format by its content, and cutting a file into records.

use std::ops::Range;

use kifuset_core::{Format, FormatFamily, text};

use super::{csa, jkf, kif, teacher, usi};

/// Where each record of a file lies. The bytes are in any charset but UTF-16.
pub fn split(format: Format, bytes: &[u8]) -> Vec<Range<usize>> {
    match format.family() {
        FormatFamily::Csa => csa::split(bytes),
        FormatFamily::Usi => usi::split(bytes),
        FormatFamily::Kif => kif::split(bytes),
        FormatFamily::Jkf => jkf::split(bytes),
        FormatFamily::Teacher => teacher::split(format, bytes),
        FormatFamily::Sgf => Vec::new(),
    }
}

/// The text format of a file that starts with `head`.
pub fn sniff(head: &[u8]) -> Option<Format> {
    if jkf::is_jkf(head) {
        return Some(Format::Jkf);
    }
    // Only the first two lines count, because prose that quotes a record is not a record.
    let lines = text::lines(head).map(|line| &head[line]);
    let mut first_lines = lines.filter(|line| !matches!(line, [b'\'' | b'#' | b'$', ..])).take(2);
    first_lines.find_map(format_of_line).or_else(|| kif::sniff(head))
}

/// The format of a line that only CSA or only USI can have.
fn format_of_line(line: &[u8]) -> Option<Format> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let is_board = |word: &[u8]| {
        word.iter().filter(|&&byte| byte == b'/').count() >= 4
            && word.iter().all(|byte| b"/+123456789PLNSGBRKplnsgbrk".contains(byte))
    };
    match line {
        [b'V', b'0'..=b'9'] | [b'V', b'0'..=b'9', b'.' | b',', ..] => Some(Format::Csa),
        [b'N' | b'P', b'+' | b'-', ..] | [b'P', b'I'] if !line.contains(&b'/') => Some(Format::Csa),
        [b'P', b'I', b',' | b'1'..=b'9', ..] => Some(Format::Csa),
        [b'P', b'1', b' ' | b'*' | b'+' | b'-', ..] if !line.contains(&b'/') => Some(Format::Csa),
        [b'+' | b'-', b'0'..=b'9', _, _, b'1'..=b'9', b'A'..=b'Z', b'A'..=b'Z', ..] => {
            Some(Format::Csa)
        }
        _ => match [words.next()?, words.next().unwrap_or_default()] {
            [b"position", b"startpos" | b"sfen"] | [b"startpos", b"moves" | b""] => {
                Some(Format::Usi)
            }
            [b"sfen" | b"position", board] | [board, _] if is_board(board) => Some(Format::Usi),
            _ => None,
        },
    }
}
