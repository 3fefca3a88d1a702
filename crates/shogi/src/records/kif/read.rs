//! Reading one KIF or KI2 game, line by line.

use std::ops::Range;

use super::diagram::StartReader;
use super::endings::{read_closing, special_named};
use crate::records::header::Header;
use crate::records::japanese::{Written, side_marked};
use crate::records::record::{Comment, Record, Style};
use crate::records::replayer::Replayer;
use crate::records::tree::Tree;
use crate::rules::Variant;
use kifuset_core::text::{is_padding, lines, span_of, trim, trim_end};
use kifuset_core::{GameChoice, ParseError};

pub(crate) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<Record<'_, V>, ParseError> {
    let mut lines = lines(text.as_bytes())
        .map(|span| trim(&text[span]))
        .filter(|line| !line.is_empty())
        .peekable();
    let (mut header, mut start, mut comments) =
        (Header::default(), StartReader::default(), Vec::new());
    let (mut skipped, mut last_span) = (0, None);
    while let Some(line) = lines.next_if(|line| !opens_play(line)) {
        let span = span_of(line, text);
        if let Some(comment) = comment(line) {
            comments.extend(comment.map(|(text, style)| Comment {
                after: 0,
                text: text.into(),
                style,
            }));
            continue;
        }
        if let Some(count) = line.strip_prefix("手数＝").or_else(|| line.strip_prefix("手数="))
        {
            skipped = number(count).map_or(0, |(count, _)| count);
        } else if !start.line(line, span.clone())? && !is_decoration(line) {
            let (key, value) =
                field(line).ok_or_else(|| ParseError::syntax(span.clone(), NOT_KIF))?;
            if key == "手合割" && start.has_handicap() {
                return Err(ParseError::syntax(
                    span,
                    "this is a second 手合割; a line #KIF version=2.0 separates games",
                ));
            }
            if !start.header(key, value, span.clone()) {
                header.add_japanese(key.into(), value.into());
            }
        }
        last_span = Some(span);
    }
    let span = last_span.or(lines.peek().map(|line| span_of(line, text)));
    let span =
        span.ok_or_else(|| ParseError::syntax(0..0, "the record has nothing but comments"))?;

    let start = start.finish::<V>(span, choice)?;

    let replayer = Replayer::new(start.clone(), comments, text.len() / 16);
    let mut reader = Reader {
        text,
        header,
        tree: Tree::new(start),
        replayer,
        skipped,
        next_number: skipped + 1,
    };
    lines.try_for_each(|line| reader.line(line))?;
    let record = reader.tree.finish(reader.header, reader.replayer)?;
    Ok(Record { move_number: (skipped > 0).then(|| skipped as u32 + 1), ..record })
}

const NOT_KIF: &str = "this is not a header, a move or a comment";

struct Reader<'a, V: Variant> {
    text: &'a str,
    header: Header<'a>,
    tree: Tree<'a, V>,
    replayer: Replayer<'a, V>,
    /// The moves before the diagram that the numbering counts.
    skipped: usize,
    next_number: usize,
}

impl<'a, V: Variant> Reader<'a, V> {
    #[inline]
    fn line(&mut self, line: &'a str) -> Result<(), ParseError> {
        let span = span_of(line, self.text);
        if let Some((number, rest)) = number(line) {
            return self.numbered(number, rest, span);
        }
        if let Some(comment) = comment(line) {
            if let Some((text, style)) = comment {
                if text.starts_with("反則手にて終局") {
                    self.replayer.admit_foul();
                }
                self.replayer.comment(text, style);
            }
        } else if line.starts_with(|mark| side_marked(mark).is_some()) {
            self.marked_moves(line)?;
        } else if let Some(rest) = line.strip_prefix("まで") {
            self.closing(rest, span)?;
        } else if !is_decoration(line) {
            match field(line).ok_or_else(|| ParseError::syntax(span.clone(), NOT_KIF))? {
                ("変化", value) => self.variation(value, span)?,
                (key, value) if StartReader::default().header(key, value, 0..0) => {
                    return Err(ParseError::syntax(span, "this belongs before the moves"));
                }
                (key, _) if self.header.names_player(key) => {
                    return Err(ParseError::syntax(
                        span,
                        "this player is named again, but no new game follows",
                    ));
                }
                (key, value) => self.header.add_japanese(key.into(), value.into()),
            }
        }
        Ok(())
    }

    /// `12 ７六歩(77) ( 0:03/00:01:10)+`
    #[inline]
    fn numbered(
        &mut self,
        number: usize,
        text: &str,
        line: Range<usize>,
    ) -> Result<(), ParseError> {
        if number == 1 && self.next_number == self.skipped + 1 {
            (self.skipped, self.next_number) = (0, 1);
        }
        // A repeated number loses nothing. In the main line it is still too doubtful.
        let is_repeat = number + 1 == self.next_number && self.tree.is_in_variation();
        if number != self.next_number && !is_repeat {
            return Err(ParseError::syntax(
                line,
                format!("move {} belongs here, not move {number}", self.next_number),
            ));
        }
        self.next_number = number + 1;
        let text = text.trim_start_matches(is_padding);
        let rest = match Written::parse(text) {
            Some((written, rest)) => {
                self.replayer
                    .play_written(&written, span_of(&text[..text.len() - rest.len()], self.text))?;
                rest
            }
            None => {
                let (word, rest) = text.split_at(
                    text.find(|c| is_padding(c) || "(+#".contains(c)).unwrap_or(text.len()),
                );
                let unreadable = || {
                    ParseError::syntax(
                        span_of(word, self.text),
                        format!("this is not a move of {} or an ending", V::RULES.name),
                    )
                };
                self.replayer.end(
                    special_named(word, self.replayer.position.turn()).ok_or_else(unreadable)?,
                );
                rest
            }
        };
        match trailer(rest) {
            Some(millis) => millis.into_iter().for_each(|millis| _ = self.replayer.time(millis)),
            None => {
                return Err(ParseError::syntax(
                    span_of(trim(rest), self.text),
                    "this is not a time, like ( 0:03/00:01:10)",
                ));
            }
        }
        Ok(())
    }

    /// `▲７六歩　△３四歩`
    fn marked_moves(&mut self, mut text: &str) -> Result<(), ParseError> {
        while !text.is_empty() && !text.starts_with('#') {
            let ends_cleanly = |rest: &str| {
                rest.chars()
                    .next()
                    .is_none_or(|c| is_padding(c) || c == '#' || side_marked(c).is_some())
            };
            let Some((written, rest)) = Written::parse(text)
                .filter(|(written, rest)| written.side.is_some() && ends_cleanly(rest))
            else {
                let word = text.split(is_padding).next().unwrap_or(text);
                return Err(ParseError::syntax(
                    span_of(word, self.text),
                    format!("this is not a move of {}", V::RULES.name),
                ));
            };
            self.replayer
                .play_written(&written, span_of(&text[..text.len() - rest.len()], self.text))?;
            self.next_number += 1;
            text = rest.trim_start_matches(is_padding);
        }
        Ok(())
    }

    /// `まで84手で後手の勝ち`, without its first word.
    fn closing(&mut self, text: &str, span: Range<usize>) -> Result<(), ParseError> {
        let text = trim(text.split('#').next().unwrap_or_default());
        if text.contains("反則") {
            self.replayer.admit_foul();
        }
        if self.replayer.line.ending.is_some() {
            return Ok(());
        }
        // KI2 has no move numbers, so only this count can show that a line of moves was lost.
        let played = self.next_number - 1;
        // Writers differ on whether a foul or a sealed move counts.
        let slack = usize::from(["反則", "中断", "封じ手"].iter().any(|word| text.contains(word)));
        let is_right = |count: usize| {
            count.abs_diff(played).min(count.abs_diff(played - self.skipped)) <= slack
        };
        if let Some((count, _)) = number(text).filter(|&(count, _)| !is_right(count)) {
            return Err(ParseError::syntax(
                span,
                format!("the game has {played} moves, not {count}"),
            ));
        }
        let result = text
            .split_once('手')
            .filter(|_| text.starts_with(char::is_numeric))
            .map_or(text, |parts| parts.1);
        let ending = read_closing(trim(result), self.replayer.position.turn());
        self.replayer.line.ending = Some(ending.ok_or_else(|| {
            ParseError::syntax(span, "this line gives no result that kifuset knows")
        })?);
        Ok(())
    }

    /// `変化：5手` opens a line that replaces move 5.
    fn variation(&mut self, text: &str, span: Range<usize>) -> Result<(), ParseError> {
        let number = number(text).map(|(number, _)| number).filter(|&number| number > self.skipped);
        let number = number.ok_or_else(|| {
            ParseError::syntax(span.clone(), "a variation needs the number of its first move")
        })?;
        self.tree.branch(&mut self.replayer, number - 1 - self.skipped, span)?;
        self.next_number = number;
        Ok(())
    }
}

fn opens_play(line: &str) -> bool {
    let is_ruler =
        || line.bytes().all(|byte| byte.is_ascii_digit() || byte == b' ') && line.len() > 8;
    line.starts_with(|first: char| {
        (first.is_ascii_digit() && !is_ruler()) || side_marked(first).is_some()
    }) || ["まで", "変化：", "変化:"].iter().any(|word| line.starts_with(word))
}

fn is_decoration(line: &str) -> bool {
    line.starts_with("手数--") || line.starts_with("盤面反転") || line.starts_with("盤面回転")
}

/// `Some(None)` for a `#` line, which the format says to ignore.
fn comment(line: &str) -> Option<Option<(&str, Style)>> {
    match line.as_bytes().first()? {
        b'*' => Some(Some((&line[1..], Style::Shown))),
        b'&' => Some(Some((&line[1..], Style::Bookmark))),
        b'#' => Some(None),
        _ => None,
    }
}

fn field(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(['：', ':'])?;
    // The colon of a time, after a move that has lost its number, makes no header.
    (!super::has_open_bracket(key)).then(|| (trim_end(key), trim(value)))
}

/// The number that `text` starts with, and the rest.
#[inline]
fn number(text: &str) -> Option<(usize, &str)> {
    let digits = text.bytes().take(8).take_while(u8::is_ascii_digit);
    let (length, value) = digits.fold((0, 0), |(length, value), digit| {
        (length + 1, 10 * value + usize::from(digit - b'0'))
    });
    (length > 0).then(|| (value, &text[length..]))
}

/// What may follow a move: times in brackets, `+` and a `#` comment. Gives the move's own time.
#[inline]
fn trailer(mut text: &str) -> Option<Option<u32>> {
    let mut millis = None;
    loop {
        text = text.trim_start_matches(|letter| is_padding(letter) || letter == '+');
        if text.is_empty() || text.starts_with('#') {
            return Some(millis);
        }
        let (times, rest) = text.strip_prefix('(')?.split_once(')')?;
        let own = times.split('/').next().filter(|own| own.contains(':'))?;
        let add = |seconds: u32, part: &str| {
            Some(seconds.saturating_mul(60).saturating_add(part.trim_ascii().parse().ok()?))
        };
        (millis, text) =
            (millis.or(Some(own.split(':').try_fold(0, add)?.saturating_mul(1000))), rest);
    }
}
