//! Reading one KIF or KI2 game, line by line.

use std::ops::Range;

use kifuset_core::text::{is_padding, lines, span_of, trim};
use kifuset_core::{Color, GameChoice, ParseError, Reason};

use super::endings::{combine, could_be_end_word, parse_end_word, parse_result};
use super::preamble::{Preamble, ends_preamble};
use super::start::is_start_key;
use super::syntax::{
    MoveSuffix, is_comment, is_decoration, leading_number, parse_comment, parse_field,
    skip_padding, without_comment,
};
use crate::records::header::Header;
use crate::records::japanese::{JapaneseMove, side_of_mark};
use crate::records::line_builder::LineBuilder;
use crate::records::record::ShogiRecord;
use crate::records::sites::{self, dojo, gekisashi, wars};
use crate::records::variations::VariationTree;
use crate::rules::Variant;

pub(crate) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<ShogiRecord<'_, V>, ParseError> {
    let lines = lines(text.as_bytes()).map(|span| trim(&text[span]));
    let mut lines = lines.filter(|line| !line.is_empty()).peekable();

    let mut preamble = Preamble::default();
    while let Some(line) = lines.next_if(|line| !ends_preamble(line)) {
        preamble.read_line(line, span_of(line, text))?;
    }
    let Preamble { header, start, comments, moves_before_start, last_span } = preamble;
    let next_span = lines.peek().map(|line| span_of(line, text));
    let Some(start_span) = last_span.or(next_span) else {
        return Err(ParseError::syntax(0..0, "the record has nothing but comments"));
    };
    let start = start.finish::<V>(&header, start_span, choice)?;

    let mut reader = KifReader {
        text,
        header,
        // A move takes about sixteen bytes or more.
        builder: LineBuilder::new(start.clone(), comments, text.len() / 16),
        tree: VariationTree::new(start),
        number_offset: moves_before_start,
        next_number: moves_before_start + 1,
        has_numbered_ending: false,
    };
    while let Some(line) = lines.next_if(|line| !gekisashi::starts_signature(line)) {
        reader.read_line(line)?;
    }
    // A signature is free text. Parts of the game after it are still read, so that none is lost.
    for line in lines.filter(|line| is_part_of_game::<V>(line)) {
        reader.read_line(line)?;
    }
    let mut record = reader.tree.finish(reader.header, reader.builder)?;
    if moves_before_start > 0 {
        record.move_number = Some(moves_before_start as u32 + 1);
    }
    sites::correct_japanese_result(&mut record, text);
    Ok(record)
}

/// Reads the lines from the first move on.
struct KifReader<'a, V: Variant> {
    /// The whole record, of which every line is a slice.
    text: &'a str,
    header: Header<'a>,
    builder: LineBuilder<'a, V>,
    tree: VariationTree<'a, V>,
    /// How many moves before the diagram the move numbers count.
    number_offset: usize,
    /// The number that the next move must have.
    next_number: usize,
    has_numbered_ending: bool,
}

impl<'a, V: Variant> KifReader<'a, V> {
    #[inline]
    fn read_line(&mut self, line: &'a str) -> Result<(), ParseError> {
        let span = span_of(line, self.text);
        if let Some((number, rest)) = leading_number(line) {
            self.check_move_number(number, span)?;
            self.read_numbered_move(rest)
        } else if is_comment(line) {
            self.read_comment(line);
            Ok(())
        } else if line.starts_with(|mark| side_of_mark(mark).is_some()) {
            self.read_marked_moves(line)
        } else if let Some(rest) = line.strip_prefix("まで") {
            self.read_result_line(rest, span)
        } else if is_decoration(line) {
            Ok(())
        } else if let Some((reason, outcome)) = wars::parse_time_up_line(line) {
            self.builder.set_result(reason, Some(outcome));
            Ok(())
        } else {
            self.read_field(line, span)
        }
    }

    #[inline]
    fn check_move_number(&mut self, number: usize, span: Range<usize>) -> Result<(), ParseError> {
        // The numbers may start at 1, although moves were played before the diagram.
        if number == 1 && self.next_number == self.number_offset + 1 {
            self.number_offset = 0;
            self.next_number = 1;
        }
        // A repeated number does not mean that a move was lost, so a variation may have one. In the
        // main line it is still too doubtful.
        let is_allowed_repeat = number + 1 == self.next_number && self.tree.is_in_variation();
        if number != self.next_number && !is_allowed_repeat {
            let why = format!("move {} belongs here, not move {number}", self.next_number);
            return Err(ParseError::syntax(span, why));
        }
        self.next_number = number + 1;
        Ok(())
    }

    /// Reads what follows the number in a KIF line, such as `12 ７六歩(77) ( 0:03/00:01:10)+`.
    /// An ending can stand in the place of the move.
    #[inline]
    fn read_numbered_move(&mut self, text: &str) -> Result<(), ParseError> {
        let text = skip_padding(text);
        let rest = match JapaneseMove::parse(text) {
            Some((japanese, rest)) => {
                self.builder.play_japanese(&japanese, self.span_before(rest, text))?;
                rest
            }
            None => {
                self.has_numbered_ending = true;
                self.read_end_word(text)?
            }
        };
        let Some(suffix) = MoveSuffix::parse(rest) else {
            let why = "this is not a time, like ( 0:03/00:01:10)";
            return Err(ParseError::syntax(span_of(trim(rest), self.text), why));
        };
        if let Some(millis) = suffix.millis {
            self.builder.set_time(millis);
        }
        Ok(())
    }

    /// Reads the ending that `text` starts with, and returns the rest of the text.
    fn read_end_word<'t>(&mut self, text: &'t str) -> Result<&'t str, ParseError> {
        let (word, rest) = split_end_word(text);
        let span = span_of(word, self.text);
        if let Some(ending) = parse_end_word(word, self.builder.position.turn()) {
            self.builder.line.ending.get_or_insert(ending);
        } else if could_be_end_word(word) && MoveSuffix::parse(rest).is_some() {
            self.builder.end_with_unknown_word(span);
        } else {
            let why = format!("this is not a move of {} or an ending", V::RULES.name);
            return Err(ParseError::syntax(span, why));
        }
        Ok(rest)
    }

    /// Reads a line of KI2 moves, such as `▲７六歩　△３四歩`.
    fn read_marked_moves(&mut self, mut text: &str) -> Result<(), ParseError> {
        while !text.is_empty() && !text.starts_with('#') {
            let parsed = JapaneseMove::parse(text);
            let parsed =
                parsed.filter(|(japanese, rest)| japanese.side.is_some() && can_follow_move(rest));
            let Some((japanese, rest)) = parsed else {
                text = self.read_marked_ending(text)?;
                continue;
            };
            self.builder.play_japanese(&japanese, self.span_before(rest, text))?;
            self.next_number += 1;
            text = rest.trim_start_matches(is_padding);
        }
        Ok(())
    }

    /// Reads an ending that is written as a move, such as `△投了`, and returns the rest of the text.
    /// Shogi DB2 gives it the same mark whoever is to move, so the mark is ignored.
    fn read_marked_ending<'t>(&mut self, text: &'t str) -> Result<&'t str, ParseError> {
        let marked_word = text.split(is_padding).next().unwrap_or(text);
        let rest = marked_word.strip_prefix(|mark| side_of_mark(mark).is_some());
        if rest.is_none_or(|word| self.read_end_word(word).ok() != Some("")) {
            let why = format!("this is not a move of {}", V::RULES.name);
            return Err(ParseError::syntax(span_of(marked_word, self.text), why));
        }
        Ok(text[marked_word.len()..].trim_start_matches(is_padding))
    }

    /// The span of the part of `text` that comes before `rest`, which is the end of `text`.
    #[inline]
    fn span_before(&self, rest: &str, text: &str) -> Range<usize> {
        span_of(&text[..text.len() - rest.len()], self.text)
    }

    #[inline]
    fn read_comment(&mut self, line: &'a str) {
        let Some((text, style)) = parse_comment(line) else { return };
        if dojo::is_foul_comment(text) {
            self.builder.accept_foul();
        }
        self.builder.add_comment(text, style);
    }

    /// Reads what follows `まで` in a result line, such as `まで84手で後手の勝ち`.
    fn read_result_line(&mut self, text: &str, span: Range<usize>) -> Result<(), ParseError> {
        let text = without_comment(text);
        // 反則 means "foul".
        if text.contains("反則") && self.builder.accept_foul() {
            return Ok(());
        }
        let earlier = self.builder.line.ending;
        if !self.has_numbered_ending && earlier.is_none_or(|ending| ending.reason != Reason::Foul) {
            self.check_move_count(text, span.clone())?;
        }
        let result = match text.split_once('手') {
            Some((_, after_count)) if text.starts_with(char::is_numeric) => after_count,
            _ => text,
        };
        let mover = self.builder.position.turn();
        match (earlier, parse_result(trim(result), mover)) {
            (Some(word), Some(line)) => self.builder.line.ending = Some(combine(word, line, mover)),
            (None, Some(line)) => self.builder.line.ending = Some(line),
            (Some(_), None) => {}
            (None, None) => self.builder.end_with_unknown_word(span),
        }
        Ok(())
    }

    /// Checks the number of moves that the `text` of a result line starts with.
    ///
    /// KI2 has no move numbers, so only this count can show that a line of moves was lost.
    fn check_move_count(&self, text: &str, span: Range<usize>) -> Result<(), ParseError> {
        let Some((count, _)) = leading_number(text) else { return Ok(()) };
        let played = self.next_number - 1;
        // The count may include the moves before the diagram, or not.
        let difference = count.abs_diff(played).min(count.abs_diff(played - self.number_offset));
        // Writers differ on whether a foul (反則) counts as a move. They also differ on the sealed
        // move (封じ手) of a suspended game (中断).
        let may_differ = ["反則", "中断", "封じ手"].iter().any(|word| text.contains(word));
        if difference == 0 || (difference == 1 && may_differ) {
            return Ok(());
        }
        Err(ParseError::syntax(span, format!("the game has {played} moves, not {count}")))
    }

    /// Reads a `key：value` line that comes after the first move.
    fn read_field(&mut self, line: &'a str, span: Range<usize>) -> Result<(), ParseError> {
        let (key, value) = parse_field(line, span.clone())?;
        if key == "変化" {
            return self.start_variation(value, span);
        }
        if is_start_key(key) {
            return Err(ParseError::syntax(span, "this belongs before the moves"));
        }
        if self.header.has_player(key) {
            let why = "this player is named again, but no new game follows";
            return Err(ParseError::syntax(span, why));
        }
        self.header.add_japanese(key.into(), value.into());
        Ok(())
    }

    /// Reads the value of `変化：5手`, which starts a variation that replaces move 5.
    fn start_variation(&mut self, value: &str, span: Range<usize>) -> Result<(), ParseError> {
        let number = leading_number(value).map(|(number, _)| number);
        let Some(number) = number.filter(|&number| number > self.number_offset) else {
            return Err(ParseError::syntax(span, "a variation needs the number of its first move"));
        };
        let ply = number - 1 - self.number_offset;
        self.tree.start_variation(&mut self.builder, ply, span)?;
        self.next_number = number;
        self.has_numbered_ending = false;
        Ok(())
    }
}

/// Whether `rest` may follow a KI2 move: it is empty, or starts with a space, a comment or a move.
fn can_follow_move(rest: &str) -> bool {
    let Some(next) = rest.chars().next() else { return true };
    is_padding(next) || next == '#' || side_of_mark(next).is_some()
}

/// Whether a line has a move, an ending, a result or a comment, or starts a variation.
fn is_part_of_game<V: Variant>(line: &str) -> bool {
    let after_number = leading_number(line).map_or(line, |(_, rest)| trim(rest));
    let unmarked = after_number.trim_start_matches(|mark| side_of_mark(mark).is_some());
    let (word, _) = split_end_word(unmarked);
    JapaneseMove::<V>::parse(after_number).is_some()
        || (unmarked != line && parse_end_word(word, Color::Black).is_some())
        || is_comment(line)
        || line.starts_with("まで")
        || line.starts_with("変化")
        || wars::parse_time_up_line(line).is_some()
}

/// Splits a text after its first word, which a time or a comment may follow without a space.
fn split_end_word(text: &str) -> (&str, &str) {
    let ends_word = |letter| is_padding(letter) || matches!(letter, '(' | '+' | '#');
    text.split_at(text.find(ends_word).unwrap_or(text.len()))
}
