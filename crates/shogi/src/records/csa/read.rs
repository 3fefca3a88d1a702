//! Reading one CSA game, statement by statement.

use kifuset_core::text::{span_of, trim};
use kifuset_core::{Color, GameChoice, Omission, OmissionKind, ParseError, with_fast_instructions};

use super::cursor::StatementCursor;
use super::header::read_header_line;
use super::notation::{CsaMove, side_of_sign};
use super::start::CsaStartReader;
use crate::records::ending::EndMarker;
use crate::records::header::Header;
use crate::records::line_builder::LineBuilder;
use crate::records::record::{Comment, CommentStyle, ShogiRecord};
use crate::records::sites::floodgate::{FloodgateSummary, read_rating};
use crate::records::sites::{aobazero, lishogi};
use crate::rules::{Position, Variant};

const NOT_A_STATEMENT: &str = "this is not a CSA statement";

pub(crate) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<ShogiRecord<'_, V>, ParseError> {
    let cursor = StatementCursor { text, at: 0 };
    let mut reader =
        CsaReader { cursor, header: Header::default(), summary: None, has_visits: false };
    let mut comments = Vec::new();
    let start = reader.read_until_moves(&mut comments, choice)?;
    // A move and its line break take eight bytes.
    let mut builder = LineBuilder::new(start.clone(), comments, text.len() / 8);
    reader.read_rest(&mut builder)?;
    if let Some(summary) = reader.summary {
        builder.set_result(summary.reason, Some(summary.outcome(&reader.header)));
        if let Some(ending) = &mut builder.line.ending {
            ending.summary_word = Some(summary.word);
        }
        if let Some(word) = summary.unknown_word {
            let omission = Omission::one(OmissionKind::UnknownEnding, span_of(word, text));
            builder.line.omissions.push(omission);
        }
    }
    let mut record = ShogiRecord::new(reader.header, start, builder.finish()?);
    lishogi::correct_result(&mut record, text);
    if reader.has_visits {
        aobazero::read_visits(&mut record, text);
    }
    Ok(record)
}

/// Each method reads from the cursor on, and leaves the cursor after what it has read.
pub(super) struct CsaReader<'a> {
    pub cursor: StatementCursor<'a>,
    header: Header<'a>,
    summary: Option<FloodgateSummary<'a>>,
    /// Whether a comment has the visits of a search.
    has_visits: bool,
}

impl<'a> CsaReader<'a> {
    /// Reads the header and the start position, which ends with the side to move.
    fn read_until_moves<V: Variant>(
        &mut self,
        comments: &mut Vec<Comment<'a>>,
        choice: GameChoice,
    ) -> Result<Position<V>, ParseError> {
        let mut start = CsaStartReader::default();
        let mut last_span = 0..0;
        while let Some(first) = self.cursor.next_statement() {
            let (statement, span) = self.cursor.peek_statement();
            match first {
                b'\'' => {
                    if let Some((text, style)) = self.read_comment() {
                        comments.push(Comment::before_first_move(text, style));
                    }
                }
                b'N' | b'$' => self.read_header_line()?,
                b'V' if statement[1..].starts_with(|letter: char| letter.is_ascii_digit()) => {
                    self.cursor.at = span.end;
                }
                b'P' => {
                    start.read_statement::<V>(statement, span.clone(), choice)?;
                    self.cursor.at = span.end;
                }
                b'+' | b'-' => {
                    // A sign alone gives the side to move. If a record has no such statement, its
                    // first move tells the side, and that move is left to be read.
                    if statement.len() == 1 {
                        self.cursor.at += 1;
                    }
                    return start.finish(Color::white_if(first == b'-'), span, choice);
                }
                b'T' | b'%' => {
                    let why = "the side to move, + or -, must come before this";
                    return Err(ParseError::syntax(span, why));
                }
                _ => return Err(ParseError::syntax(span, NOT_A_STATEMENT)),
            }
            last_span = span;
        }
        let missing = if start.has_board() { "the side to move" } else { "a position" };
        Err(ParseError::syntax(last_span, format!("the record ends here, without {missing}")))
    }

    /// Reads everything after the start position.
    fn read_rest<V: Variant>(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<(), ParseError> {
        while let Some(first) = self.cursor.next_statement() {
            match first {
                b'+' | b'-' => with_fast_instructions(
                    #[inline(always)]
                    || self.read_moves(builder),
                )?,
                b'T' => self.read_time(builder)?,
                b'\'' => {
                    if let Some((text, style)) = self.read_comment() {
                        builder.add_comment(text, style);
                    }
                }
                b'$' => self.read_header_line()?,
                b'%' => self.read_ending(builder)?,
                b'N' | b'P' | b'V' => {
                    let why = "this belongs before the moves; a line / separates games";
                    return Err(self.cursor.error(why));
                }
                _ => return Err(self.cursor.error(NOT_A_STATEMENT)),
            }
        }
        Ok(())
    }

    /// Reads moves in one tight loop, for as long as only times and comments stand between them.
    #[inline(always)]
    fn read_moves<V: Variant>(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<(), ParseError> {
        loop {
            #[cfg(target_arch = "x86_64")]
            #[allow(unsafe_code)]
            if V::RULES.name == kifuset_core::GameName::Shogi
                && kifuset_core::has_fast_instructions()
            {
                // SAFETY: the processor has just reported all the features that the function uses.
                let has_more = unsafe { self.read_usual_moves(builder) }?;
                if !has_more {
                    return Ok(());
                }
            }
            self.read_move(builder)?;
            if !self.read_after_move(builder)? {
                return Ok(());
            }
        }
    }

    /// Reads the time and the comments after a move. Returns whether another move follows them.
    #[inline(always)]
    pub fn read_after_move<V: Variant>(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<bool, ParseError> {
        let mut next = self.cursor.next_statement();
        if next == Some(b'T') {
            self.read_time(builder)?;
            next = self.cursor.next_statement();
        }
        while next == Some(b'\'') {
            if let Some((text, style)) = self.read_comment() {
                builder.add_comment(text, style);
            }
            next = self.cursor.next_statement();
        }
        Ok(next.and_then(side_of_sign).is_some())
    }

    #[inline(always)]
    fn read_move<V: Variant>(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<(), ParseError> {
        let cursor = &mut self.cursor;
        let span = cursor.at..cursor.at + CsaMove::<V>::LENGTH;
        builder.check_can_continue(span.clone())?;
        let csa = match cursor.text.as_bytes().get(span.clone()).and_then(CsaMove::<V>::parse) {
            Some(csa) if cursor.is_statement_end(span.end) => csa,
            _ => {
                let why = format!("this is not a move of {}, like +3534FU", V::RULES.name);
                return Err(cursor.error(&why));
            }
        };
        cursor.at = span.end;
        if csa.side != builder.position.turn() {
            builder.note_move_out_of_turn(span);
            return Ok(());
        }
        match csa.resolve(&builder.position) {
            Ok(mv) => builder.play(mv, span),
            Err(why) => builder.note_illegal_move(csa.side, span, why),
        }
        Ok(())
    }

    /// Reads a time in seconds, such as `T12` or `T1.250`. Decimals after the third are ignored.
    #[inline(always)]
    fn read_time<V: Variant>(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<(), ParseError> {
        let cursor = &mut self.cursor;
        let bytes = cursor.text.as_bytes();
        let digit_at = |at: usize| {
            bytes.get(at).filter(|byte| byte.is_ascii_digit()).map(|byte| u32::from(byte - b'0'))
        };
        let mut end = cursor.at + 1;
        let mut millis: u32 = 0;
        while let Some(digit) = digit_at(end) {
            millis = millis.saturating_mul(10).saturating_add(1000 * digit);
            end += 1;
        }
        let has_digits = end > cursor.at + 1;
        if bytes.get(end) == Some(&b'.') {
            end += 1;
            let mut millis_per_digit = 100;
            while let Some(digit) = digit_at(end) {
                millis = millis.saturating_add(millis_per_digit * digit);
                millis_per_digit /= 10;
                end += 1;
            }
        }
        if !has_digits || !cursor.is_statement_end(end) {
            return Err(cursor.error("this is not a time in seconds, like T12 or T1.5"));
        }
        if !builder.set_time(millis) {
            return Err(cursor.error("this time has no move before it, so a move was lost"));
        }
        cursor.at = end;
        Ok(())
    }

    /// Reads an ending, such as `%TORYO`.
    fn read_ending<V: Variant>(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<(), ParseError> {
        let (statement, span) = self.cursor.peek_statement();
        self.cursor.at = span.end;
        match EndMarker::from_code(&statement[1..]) {
            Some(marker) => builder.end(marker),
            None if EndMarker::is_cut_code(&statement[1..]) => {
                return Err(ParseError::syntax(span, "this is not a CSA ending"));
            }
            None => builder.end_with_unknown_word(span),
        }
        Ok(())
    }

    /// Reads a comment. Returns `None` if it holds floodgate's data, or only names the charset.
    #[inline(always)]
    fn read_comment(&mut self) -> Option<(&'a str, CommentStyle)> {
        let text = &self.cursor.take_rest_of_line()[1..];
        match text.strip_prefix('*') {
            Some(shown) => Some((shown, CommentStyle::Shown)),
            None => self.read_hidden_comment(text),
        }
    }

    fn read_hidden_comment(&mut self, text: &'a str) -> Option<(&'a str, CommentStyle)> {
        if let Some(summary) = FloodgateSummary::parse(text) {
            self.summary = Some(summary);
            return None;
        }
        if let Some(time) = text.strip_prefix("$END_TIME:") {
            self.header.add("end_time", trim(time));
            return None;
        }
        if read_rating(text, &mut self.header) {
            return None;
        }
        if text.starts_with("CSA encoding=") || text.starts_with("encoding=") {
            return None;
        }
        self.has_visits |= aobazero::is_search_comment(text);
        Some((text, CommentStyle::Hidden))
    }

    fn read_header_line(&mut self) -> Result<(), ParseError> {
        let start = self.cursor.at;
        let line = self.cursor.take_rest_of_line();
        if !read_header_line(line, &mut self.header) {
            return Err(ParseError::syntax(start..self.cursor.at, "a name starts with N+ or N-"));
        }
        Ok(())
    }
}
