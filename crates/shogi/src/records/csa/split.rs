//! Finding the games of a CSA file, without decoding it.

use std::ops::Range;

use kifuset_core::text::{leading_padding, line_end, lines};

/// Finds the bytes of each game. A line that is only `/` separates two games.
///
/// A version line after a position starts a new game too, so the output of `cat *.csa` can be read.
pub(crate) fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut games = Vec::new();
    let mut push_game = |game: Range<usize>| match first_statement(&bytes[game.clone()]) {
        Some(b'V') => games.push(game),
        Some(_) => split_at_boards(bytes, game, &mut games),
        None => {}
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

/// Splits games that have no version line and no `/` between them, as those of lishogi.
///
/// A board that follows a game's side to move starts the next game, together with its header.
fn split_at_boards(bytes: &[u8], all: Range<usize>, games: &mut Vec<Range<usize>>) {
    let mut game_start = all.start;
    let mut last_board = None;
    // No move has a `P`, so few lines are looked at.
    let mut at = all.start;
    while let Some(offset) = memchr::memchr(b'P', &bytes[at..all.end]) {
        let found = at + offset;
        let line_start =
            memchr::memrchr2(b'\n', b'\r', &bytes[at..found]).map_or(at, |end| at + end + 1);
        at = line_end(&bytes[..all.end], found);
        let starts_line = line_start + leading_padding(&bytes[line_start..found]) == found;
        if !starts_line || !matches!(bytes[found..at], [_, b'1' | b'I', ..]) {
            continue;
        }
        if let Some(board) = last_board
            && let Some(header) = header_after_moves(&bytes[board..line_start])
        {
            games.push(game_start..board + header);
            game_start = board + header;
        }
        last_board = Some(found);
    }
    games.push(game_start..all.end);
}

/// Where the header starts that follows the last move or ending in `text`. `None` without one.
fn header_after_moves(text: &[u8]) -> Option<usize> {
    let mut has_moves = false;
    let mut header = None;
    for line in lines(text) {
        match text[line.start] {
            b'N' | b'$' => _ = header.get_or_insert(line.start),
            b'\'' => {}
            first => {
                has_moves |= matches!(first, b'+' | b'-');
                header = None;
            }
        }
    }
    has_moves.then_some(header.unwrap_or(text.len()))
}

/// The first byte of the first line that is neither blank nor a comment.
fn first_statement(text: &[u8]) -> Option<u8> {
    lines(text).map(|line| text[line.start]).find(|&first| first != b'\'')
}

fn has_position_or_move(text: &[u8]) -> bool {
    lines(text).any(|line| matches!(text[line.start], b'P' | b'+' | b'-'))
}
