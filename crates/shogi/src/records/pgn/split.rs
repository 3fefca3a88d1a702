//! Recognising PGN and finding its games, without decoding it.

use std::ops::Range;

use kifuset_core::text::lines;

/// Whether a line starts like `[Key "`.
fn is_tag(line: &[u8]) -> bool {
    let Some(rest) = line.strip_prefix(b"[") else { return false };
    let key_length = rest.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (key, value) = rest.split_at(key_length.count());
    !key.is_empty() && value.trim_ascii_start().starts_with(b"\"")
}

/// Such a line is for other programs, or a comment.
pub(super) fn is_ignored_line(line: &[u8]) -> bool {
    matches!(line, [b'%' | b';', ..])
}

/// Whether a file that starts with `head` is PGN.
pub(crate) fn is_pgn(head: &[u8]) -> bool {
    let lines = lines(head).map(|line| &head[line]);
    let mut content = lines.filter(|line| !is_ignored_line(line));
    content.next().is_some_and(is_tag)
}

/// Finds the bytes of each game. A game starts at a tag that follows movetext, and at `Event`.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut games: Vec<Range<usize>> = Vec::new();
    let mut has_movetext = false;
    let mut has_event = false;
    for span in lines(bytes) {
        let line = &bytes[span.clone()];
        if is_ignored_line(line) && !has_movetext {
            continue;
        }
        let is_tag = is_tag(line);
        let is_event = line.starts_with(b"[Event ");
        let starts_game = is_tag && (has_movetext || (is_event && has_event));
        match games.last_mut() {
            Some(game) if !starts_game => game.end = span.end,
            _ => {
                games.push(span);
                has_event = false;
            }
        }
        has_event |= is_event;
        has_movetext = !is_tag;
    }
    games
}
