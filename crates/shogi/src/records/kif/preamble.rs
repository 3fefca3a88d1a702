//! Reading the lines that come before the first move: the header, the start and their comments.

use std::ops::Range;

use kifuset_core::ParseError;

use super::start::KifStartReader;
use super::syntax::{is_comment, is_decoration, leading_number, parse_comment, parse_field};
use crate::records::header::Header;
use crate::records::japanese::side_of_mark;
use crate::records::record::Comment;
use crate::records::sites::gekisashi;

/// What the lines before the first move have said.
#[derive(Default)]
pub(super) struct Preamble<'a> {
    pub header: Header<'a>,
    pub start: KifStartReader<'a>,
    pub comments: Vec<Comment<'a>>,
    /// How many moves were played before the diagram, as `手数＝` gives it.
    pub moves_before_start: usize,
    /// The span of the last line that was not a comment.
    pub last_span: Option<Range<usize>>,
}

impl<'a> Preamble<'a> {
    pub fn read_line(&mut self, line: &'a str, span: Range<usize>) -> Result<(), ParseError> {
        if is_comment(line) {
            if let Some((text, style)) = parse_comment(line) {
                self.comments.push(Comment::before_first_move(text, style));
            }
            return Ok(());
        }
        self.last_span = Some(span.clone());
        if let Some(count) = line.strip_prefix("手数＝").or_else(|| line.strip_prefix("手数="))
        {
            self.moves_before_start = leading_number(count).map_or(0, |(count, _)| count);
            return Ok(());
        }
        let is_diagram_line = self.start.read_diagram_line(line, span.clone())?;
        if is_diagram_line || is_decoration(line) {
            return Ok(());
        }
        let (key, value) = parse_field(line, span.clone())?;
        if let Some((name, second_field)) = gekisashi::split_players(key, value) {
            self.header.add_japanese(key.into(), name.into());
            return self.read_line(second_field, span);
        }
        let is_start_field = self.start.read_field(key, value, span)?;
        if !is_start_field {
            self.header.add_japanese(key.into(), value.into());
        }
        Ok(())
    }
}

/// Whether a line is a move, a result line or the start of a variation.
pub(super) fn ends_preamble(line: &str) -> bool {
    let Some(first) = line.chars().next() else { return false };
    if first.is_ascii_digit() {
        // The numbers of the files above a diagram, such as `5 4 3 2 1`, are not a numbered move.
        let is_only_numbers = line.bytes().all(|byte| byte.is_ascii_digit() || byte == b' ');
        let is_file_numbers = is_only_numbers && line.len() >= "5 4 3 2 1".len();
        return !is_file_numbers;
    }
    side_of_mark(first).is_some()
        || ["まで", "変化：", "変化:"].iter().any(|word| line.starts_with(word))
}
