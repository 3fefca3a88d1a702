//! Recognising JKF and finding its games, without parsing the JSON.

use std::ops::Range;

use kifuset_core::text::leading_padding;
use memchr::memmem;

/// Whether a file that starts with `head` is JKF.
pub(crate) fn is_jkf(head: &[u8]) -> bool {
    let text = &head[leading_padding(head)..];
    let has = |key: &str| memmem::find(text, key.as_bytes()).is_some();
    // The output of `convert --to json` has a header and moves too, but it starts with `file`.
    text.starts_with(b"{")
        && !text.starts_with(br#"{"file":"#)
        && has(r#""moves""#)
        && (has(r#""header""#) || has(r#""piece""#))
}

/// The index of each bracket that is not inside a string, with the depth of nesting after it.
pub(super) fn brackets(bytes: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let is_utf8 = simdutf8::basic::from_utf8(bytes).is_ok();
    let mut depth: usize = 0;
    let mut is_in_string = false;
    let mut is_escaped = false;
    bytes.iter().enumerate().filter_map(move |(at, &byte)| {
        if is_escaped {
            is_escaped = false;
        } else if byte == b'"' {
            is_in_string = !is_in_string;
        } else if is_in_string {
            // In Shift_JIS the second byte of a character can look like a backslash.
            is_escaped = byte == b'\\' && (is_utf8 || bytes[at - 1].is_ascii());
        } else if matches!(byte, b'{' | b'[') {
            depth += 1;
            return Some((at, depth));
        } else if matches!(byte, b'}' | b']') {
            depth = depth.saturating_sub(1);
            return Some((at, depth));
        }
        None
    })
}

/// Finds the bytes of each game. Each JSON object at the top level is one.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let object_ends = brackets(bytes).filter(|&(_, depth)| depth == 0).map(|(at, _)| at + 1);
    let mut games = Vec::new();
    let mut previous_end = 0;
    // Text after the last object is a record too, so that the reader reports it.
    for end in object_ends.chain([bytes.len()]) {
        let start = previous_end + leading_padding(&bytes[previous_end..end]);
        if start < end {
            games.push(start..end);
        }
        previous_end = end;
    }
    games
}
