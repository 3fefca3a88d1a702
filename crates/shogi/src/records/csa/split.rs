//! Finding the games of a CSA file, without decoding it.

use std::ops::Range;

use kifuset_core::text::{leading_padding, line_end, lines};

/// Games end at a line `/`. A second version line starts a game too, so `cat *.csa` is readable.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut games = Vec::new();
    let mut close = |range: Range<usize>| {
        let part = &bytes[range.clone()];
        if lines(part).any(|line| part[line.start] != b'\'') {
            games.push(range);
        }
    };
    let (mut start, mut at) = (0, 0);
    // Up to here, the game that is open has no position.
    let mut only_header = 0;
    while let Some(found) = memchr::memchr2(b'/', b'V', &bytes[at..]).map(|offset| at + offset) {
        let line_start = memchr::memrchr2(b'\n', b'\r', &bytes[..found]).map_or(0, |end| end + 1);
        at = line_end(bytes, found);
        if line_start + leading_padding(&bytes[line_start..]) != found {
            continue;
        }
        let rest = &bytes[found + 1..at];
        if bytes[found] == b'/' && leading_padding(rest) == rest.len() {
            close(start..line_start);
            (start, only_header) = (at, at);
        } else if bytes[found] == b'V' && rest.first().is_some_and(u8::is_ascii_digit) {
            let passed = &bytes[only_header..line_start];
            if lines(passed).any(|line| matches!(passed[line.start], b'P' | b'+' | b'-')) {
                close(start..line_start);
                start = line_start;
            }
            only_header = line_start;
        }
    }
    close(start..bytes.len());
    games
}
