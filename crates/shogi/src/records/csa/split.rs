//! Finding the games of a CSA file, without decoding it.

use std::ops::Range;

use kifuset_core::text::{leading_padding, line_end, lines};

/// Finds the bytes of each game. A line that is only `/` separates two games.
///
/// A version line after a position starts a new game too, so the output of `cat *.csa` can be read.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut games = Vec::new();
    let mut push_game = |game: Range<usize>| {
        if has_statement(&bytes[game.clone()]) {
            games.push(game);
        }
    };
    let mut game_start = 0;
    // The current game has no position before this byte, so that part is not searched again.
    let mut searched_to = 0;
    let mut at = 0;
    while let Some(offset) = memchr::memchr2(b'/', b'V', &bytes[at..]) {
        let found = at + offset;
        let line_start = memchr::memrchr2(b'\n', b'\r', &bytes[..found]).map_or(0, |end| end + 1);
        at = line_end(bytes, found);
        let starts_line = line_start + leading_padding(&bytes[line_start..]) == found;
        if !starts_line {
            continue;
        }
        let rest_of_line = &bytes[found + 1..at];
        if bytes[found] == b'/' && leading_padding(rest_of_line) == rest_of_line.len() {
            push_game(game_start..line_start);
            game_start = at;
            searched_to = at;
        } else if bytes[found] == b'V' && rest_of_line.first().is_some_and(u8::is_ascii_digit) {
            if has_position_or_move(&bytes[searched_to..line_start]) {
                push_game(game_start..line_start);
                game_start = line_start;
            }
            searched_to = line_start;
        }
    }
    push_game(game_start..bytes.len());
    games
}

/// Whether the text has a line that is neither blank nor a comment.
fn has_statement(text: &[u8]) -> bool {
    lines(text).any(|line| text[line.start] != b'\'')
}

fn has_position_or_move(text: &[u8]) -> bool {
    lines(text).any(|line| matches!(text[line.start], b'P' | b'+' | b'-'))
}
