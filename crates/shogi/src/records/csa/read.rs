//! Reading one CSA game, statement by statement.

use std::borrow::Cow;
use std::ops::Range;

use super::KEYS;
use super::floodgate::{Summary, read_rating};
use super::notation::{CsaMove, side_signed};
use super::start::StartReader;
use crate::records::ending::Special;
use crate::records::header::{Header, PLAYER};
use crate::records::record::{Comment, Record, Style};
use crate::records::replayer::Replayer;
use crate::rules::{Position, Variant};
use kifuset_core::Color;
use kifuset_core::text::{is_padding, leading_padding, line_end, trim, trim_end};
use kifuset_core::{GameChoice, ParseError};

pub(crate) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<Record<'_, V>, ParseError> {
    let mut reader = Reader { text, at: 0, header: Header::default(), summary: None };
    let mut comments = Vec::new();
    let start = reader.opening(&mut comments, choice)?;
    let mut replayer = Replayer::new(start.clone(), comments, text.len() / 8);
    reader.play(&mut replayer)?;
    if let Some(summary) = reader.summary {
        replayer.overrule(summary.reason, Some(summary.outcome(&reader.header)));
        replayer.line.ending.iter_mut().for_each(|ending| ending.summary = Some(summary.word));
    }
    Ok(Record::new(reader.header, start, replayer.finish()?))
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    header: Header<'a>,
    summary: Option<Summary<'a>>,
}

impl<'a> Reader<'a> {
    /// Everything up to the side to move.
    fn opening<V: Variant>(
        &mut self,
        comments: &mut Vec<Comment<'a>>,
        choice: GameChoice,
    ) -> Result<Position<V>, ParseError> {
        let (mut start, mut span) = (StartReader::default(), 0..0);
        while let Some(first) = self.next_statement() {
            let statement;
            (statement, span) = self.peek_statement();
            match first {
                b'\'' => comments.extend(self.comment().map(|(text, style)| Comment {
                    after: 0,
                    text: text.into(),
                    style,
                })),
                b'N' | b'$' => self.field()?,
                b'V' if statement[1..].starts_with(|c: char| c.is_ascii_digit()) => {
                    self.at = span.end
                }
                b'P' => {
                    start.statement::<V>(statement, span.clone(), choice)?;
                    self.at = span.end;
                }
                b'+' | b'-' => {
                    // Without a line for the side to move, the first move tells it.
                    self.at += usize::from(statement.len() == 1);
                    return start.finish(Color::white_if(first == b'-'), span, choice);
                }
                b'T' | b'%' => {
                    return Err(ParseError::syntax(
                        span,
                        "the side to move, + or -, must come before this",
                    ));
                }
                _ => return Err(ParseError::syntax(span, "this is not a CSA statement")),
            }
        }
        let missing = if start.is_unsaid() { "a position" } else { "the side to move" };
        Err(ParseError::syntax(span, format!("the record ends here, without {missing}")))
    }

    fn play<V: Variant>(&mut self, replayer: &mut Replayer<'a, V>) -> Result<(), ParseError> {
        while let Some(first) = self.next_statement() {
            match first {
                b'+' | b'-' => self.moves(replayer)?,
                b'T' => self.time(replayer)?,
                b'\'' => {
                    if let Some((text, style)) = self.comment() {
                        replayer.comment(text, style);
                    }
                }
                b'$' => self.field()?,
                b'%' => {
                    let (statement, span) = self.peek_statement();
                    self.at = span.end;
                    let special = Special::from_code(&statement[1..]);
                    replayer.end(
                        special
                            .ok_or_else(|| ParseError::syntax(span, "this is not a CSA ending"))?,
                    );
                }
                b'N' | b'P' | b'V' => {
                    return Err(
                        self.complain("this belongs before the moves; a line / separates games")
                    );
                }
                _ => return Err(self.complain("this is not a CSA statement")),
            }
        }
        Ok(())
    }

    /// Stays in one tight loop while moves, times and remarks come in their usual order.
    fn moves<V: Variant>(&mut self, replayer: &mut Replayer<'a, V>) -> Result<(), ParseError> {
        loop {
            self.one_move(replayer)?;
            let mut next = self.next_statement();
            if next == Some(b'T') {
                self.time(replayer)?;
                next = self.next_statement();
            }
            if self.text.as_bytes()[self.at..].starts_with(b"'*") {
                replayer.comment(&self.rest_of_line()[2..], Style::Shown);
                next = self.next_statement();
            }
            if next.and_then(side_signed).is_none() {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn one_move<V: Variant>(&mut self, replayer: &mut Replayer<'a, V>) -> Result<(), ParseError> {
        let span = self.at..self.at + CsaMove::<V>::LENGTH;
        replayer.expect_move(span.clone())?;
        let written = self.text.as_bytes().get(span.clone()).and_then(CsaMove::<V>::parse);
        let Some(written) = written.filter(|_| self.is_statement_end(span.end)) else {
            return Err(
                self.complain(&format!("this is not a move of {}, like +3534FU", V::RULES.name))
            );
        };
        self.at = span.end;
        match written.resolve(&replayer.position) {
            _ if written.side != replayer.position.turn() => replayer.refuse_out_of_turn(span),
            Ok(mv) => replayer.play(mv, span),
            Err(why) => replayer.refuse(written.side, span, why),
        }
        Ok(())
    }

    /// `T12` or `T1.250`. Decimals past the third are dropped.
    #[inline(always)]
    fn time<V: Variant>(&mut self, replayer: &mut Replayer<'a, V>) -> Result<(), ParseError> {
        let bytes = self.text.as_bytes();
        let digit_at = |at: usize| {
            bytes.get(at).filter(|byte| byte.is_ascii_digit()).map(|byte| u32::from(byte - b'0'))
        };
        let (mut end, mut millis) = (self.at + 1, 0_u32);
        while let Some(digit) = digit_at(end) {
            millis = millis.saturating_mul(10).saturating_add(1000 * digit);
            end += 1;
        }
        let has_digits = end > self.at + 1;
        if bytes.get(end) == Some(&b'.') {
            let mut unit = 100;
            end += 1;
            while let Some(digit) = digit_at(end) {
                (millis, unit, end) = (millis.saturating_add(unit * digit), unit / 10, end + 1);
            }
        }
        if !has_digits || !self.is_statement_end(end) {
            return Err(self.complain("this is not a time in seconds, like T12 or T1.5"));
        }
        if !replayer.time(millis) {
            return Err(self.complain("this time has no move before it, so a move was lost"));
        }
        self.at = end;
        Ok(())
    }

    /// `None` if the comment is one of floodgate's fields.
    #[inline]
    fn comment(&mut self) -> Option<(&'a str, Style)> {
        let text = &self.rest_of_line()[1..];
        if let Some(shown) = text.strip_prefix('*') {
            return Some((shown, Style::Shown));
        }
        if let Some(summary) = Summary::parse(text) {
            self.summary = Some(summary);
        } else if let Some(time) = text.strip_prefix("$END_TIME:") {
            self.header.add("end_time", trim(time));
        } else if !read_rating(text, &mut self.header)
            && !text.starts_with("CSA encoding=")
            && !text.starts_with("encoding=")
        {
            return Some((text, Style::Aside));
        }
        None
    }

    /// `N+name` or `$KEY:value`. A comma splits neither.
    fn field(&mut self) -> Result<(), ParseError> {
        let (start, line) = (self.at, self.rest_of_line());
        let side = line.as_bytes().get(1).copied().and_then(side_signed);
        match (
            line.strip_prefix('$').map(|field| field.split_once(':').unwrap_or((field, ""))),
            side,
        ) {
            (Some(("NOTE", value)), _) => self.header.add("note", unescape(trim(value))),
            (Some((key, value)), _) => {
                let common = KEYS.iter().find(|entry| entry.0 == trim(key));
                self.header.add(common.map_or(trim(key), |entry| entry.1), trim(value));
            }
            (None, Some(side)) => self.header.add(PLAYER[side.index()], trim(&line[2..])),
            (None, None) => {
                return Err(ParseError::syntax(start..self.at, "a name starts with N+ or N-"));
            }
        }
        Ok(())
    }

    /// Moves to the next statement, and returns its first byte.
    #[inline(always)]
    fn next_statement(&mut self) -> Option<u8> {
        match self.text.as_bytes().get(self.at..self.at + 2) {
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

    #[inline(always)]
    fn is_statement_end(&self, at: usize) -> bool {
        fn after_padding(rest: &str) -> bool {
            let is_end = |letter: char| matches!(letter, '\n' | '\r' | ',' | '\'');
            rest.chars().find(|&c| is_end(c) || !is_padding(c)).is_none_or(is_end)
        }
        self.text.as_bytes().get(at) == Some(&b'\n') || after_padding(&self.text[at..])
    }

    /// The statement that starts here, up to a comma, a comment or the end of the line.
    fn peek_statement(&self) -> (&'a str, Range<usize>) {
        let rest = &self.text[self.at..];
        let length = rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r' | b',' | b'\''));
        let statement = trim_end(&rest[..length.unwrap_or(rest.len())]);
        (statement, self.at..self.at + statement.len())
    }

    #[inline]
    fn rest_of_line(&mut self) -> &'a str {
        let start = self.at;
        self.at = line_end(self.text.as_bytes(), start);
        trim_end(&self.text[start..self.at])
    }

    #[cold]
    fn complain(&self, message: &str) -> ParseError {
        ParseError::syntax(self.peek_statement().1, message)
    }
}

/// `$NOTE` writes a line break as `\n` and a backslash as `\\`.
fn unescape(note: &str) -> Cow<'_, str> {
    let parts: Vec<String> = note.split(r"\\").map(|part| part.replace(r"\n", "\n")).collect();
    parts.join(r"\").trim().to_owned().into()
}
