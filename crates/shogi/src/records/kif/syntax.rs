//! Parsing the small parts of KIF lines: comments, header fields, numbers and times.

use std::ops::Range;

use kifuset_core::ParseError;
use kifuset_core::text::{is_padding, trim, trim_end};

use crate::records::record::CommentStyle;

/// The most digits that are read as one number, so that it cannot overflow.
const MAX_DIGITS: usize = 8;

pub(super) fn is_comment(line: &str) -> bool {
    matches!(line.as_bytes().first(), Some(b'*' | b'&' | b'#'))
}

/// The text and the style of a comment. `None` for a `#` line, which the format says to ignore.
pub(super) fn parse_comment(line: &str) -> Option<(&str, CommentStyle)> {
    match line.as_bytes().first()? {
        b'*' => Some((&line[1..], CommentStyle::Shown)),
        b'&' => Some((&line[1..], CommentStyle::Bookmark)),
        _ => None,
    }
}

/// Removes a `#` comment from the end of `text`, and the padding around what is left.
pub(super) fn without_comment(text: &str) -> &str {
    trim(text.split('#').next().unwrap_or_default())
}

/// Whether a line is only for display: the heading of the moves, or "show the board upside down".
pub(super) fn is_decoration(line: &str) -> bool {
    line.starts_with("手数--") || line.starts_with("盤面反転") || line.starts_with("盤面回転")
}

/// Splits a header line into its key and its value. An error points at `span`.
pub(super) fn parse_field(line: &str, span: Range<usize>) -> Result<(&str, &str), ParseError> {
    match line.split_once(['：', ':']) {
        Some((key, value)) if !has_open_bracket(key) => Ok((trim_end(key), trim(value))),
        _ => Err(ParseError::syntax(span, "this is not a header, a move or a comment")),
    }
}

/// Whether `key` has a bracket that is not closed.
///
/// A move that has lost its number, such as `７六歩(77) ( 0:03/00:01:10)`, would otherwise pass for a
/// header. The reader takes no such text for a key, so the writer must never write one.
pub(super) fn has_open_bracket(key: &str) -> bool {
    key.rfind(['(', '（']) > key.rfind([')', '）'])
}

/// Parses the number that `text` starts with, and returns the rest of the text too.
#[inline]
pub(super) fn leading_number(text: &str) -> Option<(usize, &str)> {
    let mut number = 0;
    let mut length = 0;
    for byte in text.bytes().take(MAX_DIGITS) {
        if !byte.is_ascii_digit() {
            break;
        }
        number = 10 * number + usize::from(byte - b'0');
        length += 1;
    }
    if length == 0 { None } else { Some((number, &text[length..])) }
}

/// What follows a numbered move on its line.
pub(super) struct MoveSuffix {
    /// The time that the move took.
    pub millis: Option<u32>,
}

impl MoveSuffix {
    /// Parses times such as `( 0:03/00:01:10)`, the `+` that announces a variation, and a `#`
    /// comment. `None` if there is anything else.
    #[inline]
    pub fn parse(mut text: &str) -> Option<Self> {
        let mut millis = None;
        loop {
            text = skip_padding(text);
            if let Some(rest) = text.strip_prefix('+') {
                text = rest;
                continue;
            }
            if text.is_empty() || text.starts_with('#') {
                return Some(Self { millis });
            }
            let inside = text.strip_prefix('(')?;
            let length = inside.bytes().position(|byte| byte == b')')?;
            let seconds = parse_seconds(&inside.as_bytes()[..length])?;
            millis.get_or_insert(seconds.saturating_mul(1000));
            text = &inside[length + 1..];
        }
    }
}

/// Removes the padding at the start of `text`. It is nearly always plain spaces.
#[inline]
pub(super) fn skip_padding(text: &str) -> &str {
    let text = text.trim_ascii_start();
    if text.starts_with(is_padding) { text.trim_start_matches(is_padding) } else { text }
}

/// Parses a time such as `1:03` or `0:01:03`. The side's total time may follow, after a `/`.
#[inline]
fn parse_seconds(times: &[u8]) -> Option<u32> {
    let time = times.split(|&byte| byte == b'/').next()?;
    let mut seconds: u32 = 0;
    let mut parts = 0;
    for part in time.split(|&byte| byte == b':') {
        let digits = part.trim_ascii();
        if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
            return None;
        }
        let append = |number: u32, digit: &u8| {
            number.saturating_mul(10).saturating_add((digit - b'0').into())
        };
        seconds = seconds.saturating_mul(60).saturating_add(digits.iter().fold(0, append));
        parts += 1;
    }
    (parts > 1).then_some(seconds)
}
