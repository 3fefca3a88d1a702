//! Finding where the statements of a CSA record start and end.

use std::ops::Range;

use kifuset_core::ParseError;
use kifuset_core::text::{is_padding, leading_padding, line_end, trim_end};

/// The text of a record, and how far it has been read.
pub(super) struct StatementCursor<'a> {
    pub text: &'a str,
    /// The index of the next byte to read.
    pub at: usize,
}

impl<'a> StatementCursor<'a> {
    /// Moves to the start of the next statement, and returns its first byte.
    #[inline(always)]
    pub fn next_statement(&mut self) -> Option<u8> {
        match self.text.as_bytes().get(self.at..self.at + 2) {
            // In the usual case, only one line break comes before the statement.
            Some(&[b'\n', first]) if first.is_ascii_graphic() && first != b',' => {
                self.at += 1;
                Some(first)
            }
            _ => self.skip_separators(),
        }
    }

    fn skip_separators(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        loop {
            match *bytes.get(self.at)? {
                b'\n' | b'\r' | b',' => self.at += 1,
                first @ b'!'..=b'~' => return Some(first),
                first => match leading_padding(&bytes[self.at..]) {
                    0 => return Some(first),
                    padding => self.at += padding,
                },
            }
        }
    }

    /// Whether a statement can end at `at`: only padding stands between there and a separator.
    #[inline(always)]
    pub fn is_statement_end(&self, at: usize) -> bool {
        self.text.as_bytes().get(at) == Some(&b'\n') || ends_after_padding(&self.text[at..])
    }

    /// Returns the statement at the cursor and its span, without moving the cursor.
    pub fn peek_statement(&self) -> (&'a str, Range<usize>) {
        let rest = &self.text[self.at..];
        let length = rest.bytes().position(|byte| ends_statement(byte.into()));
        let statement = trim_end(&rest[..length.unwrap_or(rest.len())]);
        (statement, self.at..self.at + statement.len())
    }

    /// Reads to the end of the line. It is for comments and header lines, which a comma does not
    /// end.
    #[inline]
    pub fn take_rest_of_line(&mut self) -> &'a str {
        let start = self.at;
        self.at = line_end(self.text.as_bytes(), start);
        trim_end(&self.text[start..self.at])
    }

    /// A syntax error that points at the statement at the cursor.
    #[cold]
    pub fn error(&self, message: &str) -> ParseError {
        let (_, span) = self.peek_statement();
        ParseError::syntax(span, message)
    }
}

/// Whether a character is a line break, a comma or the start of a comment.
#[inline]
fn ends_statement(letter: char) -> bool {
    matches!(letter, '\n' | '\r' | ',' | '\'')
}

fn ends_after_padding(rest: &str) -> bool {
    let after_padding = rest.chars().find(|&letter| ends_statement(letter) || !is_padding(letter));
    after_padding.is_none_or(ends_statement)
}
