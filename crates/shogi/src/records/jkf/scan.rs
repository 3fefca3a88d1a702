//! What can be told of JKF from its brackets, without parsing it.

use std::ops::Range;

use memchr::memmem;

use kifuset_core::text::leading_padding;

pub(crate) fn is_jkf(head: &[u8]) -> bool {
    let text = &head[leading_padding(head)..];
    let has = |key: &str| memmem::find(text, key.as_bytes()).is_some();
    // What `convert --to json` prints has a header and moves too.
    text.starts_with(b"{")
        && !text.starts_with(br#"{"file":"#)
        && has(r#""moves""#)
        && (has(r#""header""#) || has(r#""piece""#))
}

/// Each bracket outside a string, with the depth after it.
pub(super) fn brackets(bytes: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    // In Shift_JIS the second byte of a character can look like a backslash.
    let is_utf8 = simdutf8::basic::from_utf8(bytes).is_ok();
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    bytes.iter().enumerate().filter_map(move |(at, &byte)| {
        match byte {
            _ if escaped => escaped = false,
            b'"' => in_string = !in_string,
            _ if in_string => escaped = byte == b'\\' && (is_utf8 || bytes[at - 1].is_ascii()),
            b'{' | b'[' | b'}' | b']' => {
                depth =
                    if matches!(byte, b'{' | b'[') { depth + 1 } else { depth.saturating_sub(1) };
                return Some((at, depth));
            }
            _ => {}
        }
        None
    })
}

/// Each object at the top is a game.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let ends = brackets(bytes).filter(|&(_, depth)| depth == 0).map(|(at, _)| at + 1);
    let mut start = 0;
    let game = |end| {
        let from = std::mem::replace(&mut start, end);
        from + leading_padding(&bytes[from..end])..end
    };
    ends.chain([bytes.len()]).map(game).filter(|game| !game.is_empty()).collect()
}
