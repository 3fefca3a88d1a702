//! Reading one PGN game.

use kifuset_core::text::{is_padding, line_end, span_of, trim};
use kifuset_core::{GameChoice, Outcome, ParseError, RejectKind};

use super::result::{end_game, parse_result};
use super::san::{SanError, SanMove};
use super::tags::Tags;
use crate::records::line_builder::LineBuilder;
use crate::records::record::{Branch, CommentStyle, Line, MAX_LINES, ShogiRecord, Variation};
use crate::records::sites::pychess;
use crate::records::start::start_of_variant;
use crate::records::variations::check_variation_limits;
use crate::rules::{Notation, Sfen, Variant};

/// The variant of a game that has no `Variant` tag.
const DEFAULT_VARIANT: &str = "chess";

pub(crate) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<ShogiRecord<'_, V>, ParseError> {
    let (tags, movetext) = Tags::parse(text)?;
    if tags.is_empty() {
        return Err(ParseError::syntax(span_of(movetext, text), "a game must start with its tags"));
    }
    let variant_tag = tags.get("Variant").unwrap_or(DEFAULT_VARIANT);
    let variant =
        pychess::game_of_tag(variant_tag).ok_or_else(|| ParseError::passed_over(variant_tag))?;
    let fen = tags.get("FEN").map(|fen| Sfen::parse_as(fen, Notation::Fen)).transpose();
    let start_tag = if tags.get("FEN").is_some() { "FEN" } else { "Variant" };
    let start = start_of_variant::<V>(variant, fen, choice, tags.span(start_tag, text))?;

    let mut reader = MovetextReader {
        text,
        rest: movetext,
        variations: Vec::new(),
        open_brackets: 0,
        comments: 0,
        // XBoard writes no FEN, and marks a promotion with `+` and not with `=`.
        may_be_xboard: tags.get("FEN").is_none()
            && !["=G", "=H", "=D"].iter().any(|promotion| movetext.contains(promotion)),
    };
    let root = Branch::root(start.position.clone());
    let mut builder = LineBuilder::new(start.position.clone(), Vec::new(), movetext.len() / 6);
    let last_word = reader.read_line(&mut builder, &root, None)?;
    let stated = stated_result(last_word, &tags, text)?;
    end_game(&mut builder, &start.position, stated, &tags, text);
    reader.read_closing_comments(&mut builder)?;

    let record = ShogiRecord::new(tags.header(), start.position, builder.finish()?);
    Ok(ShogiRecord { move_number: start.move_number, variations: reader.variations, ..record })
}

/// The result, which stands both in a tag and in the `last_word` of the moves.
fn stated_result(last_word: &str, tags: &Tags, text: &str) -> Result<Option<Outcome>, ParseError> {
    let in_tag = tags.get("Result").and_then(parse_result);
    let span = span_of(last_word, text);
    match (parse_result(last_word), in_tag) {
        _ if last_word == ")" => Err(ParseError::syntax(span, "no variation ends here")),
        (None, Some(Some(_))) => {
            Err(ParseError::syntax(span, "the game is cut short: its moves must end in its result"))
        }
        (Some(Some(closing)), Some(Some(in_tag))) if closing != in_tag => {
            Err(ParseError::syntax(span, "this is not the result that the Result tag gives"))
        }
        (closing, _) => Ok(closing.flatten().or(in_tag.flatten())),
    }
}

struct MovetextReader<'a, V: Variant> {
    /// The whole game, of which every word is a slice.
    text: &'a str,
    rest: &'a str,
    variations: Vec<Variation<'a, V>>,
    open_brackets: usize,
    /// The number of comment lines so far.
    comments: usize,
    may_be_xboard: bool,
}

impl<'a, V: Variant> MovetextReader<'a, V> {
    /// Reads a line that began at `start`, and has the index `line_index` among the variations.
    ///
    /// Returns the word that ends it: a result, `)`, or an empty word at the end of the text.
    fn read_line(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
        start: &Branch<V>,
        line_index: Option<usize>,
    ) -> Result<&'a str, ParseError> {
        // The position before the last move, and that move's number in the line.
        let mut before_last = None;
        loop {
            let word = self.next_word(builder)?;
            if word.is_empty() || word == ")" || parse_result(word).is_some() {
                return Ok(word);
            }
            if word == "(" {
                let Some((position, played)) = before_last.clone() else {
                    let why = "a variation must follow the move that it replaces";
                    return Err(ParseError::syntax(span_of(word, self.text), why));
                };
                let branch = start.after(&builder.line.moves[..played], position, line_index);
                self.read_variation(branch, word)?;
            } else if let Some(san) = move_in(word) {
                before_last = Some((builder.position.clone(), builder.line.moves.len()));
                self.read_move(san, builder)?;
            }
        }
    }

    /// Reads what follows the `(` in `opening`.
    fn read_variation(&mut self, branch: Branch<V>, opening: &str) -> Result<(), ParseError> {
        let span = span_of(opening, self.text);
        // Each bracket takes stack space, even if its variation is a sibling of the one around it.
        self.open_brackets += 1;
        let nested = Branch { depth: self.open_brackets, ..branch.clone() };
        check_variation_limits(&nested, self.variations.len(), span.clone())?;
        // The variation takes its index now, so that it comes before its own variations.
        let index = self.variations.len();
        self.variations.push(Variation { branch: branch.clone(), line: Line::default() });
        let mut builder = LineBuilder::at_branch(&branch);
        let last_word = self.read_line(&mut builder, &branch, Some(index))?;
        self.open_brackets -= 1;
        if last_word != ")" {
            return Err(ParseError::syntax(span, "this variation has no )"));
        }
        self.variations[index].line = builder.finish()?;
        Ok(())
    }

    fn read_move(&self, san: &str, builder: &mut LineBuilder<'a, V>) -> Result<(), ParseError> {
        let span = span_of(san, self.text);
        builder.check_can_continue(span.clone())?;
        let Some(parsed) = SanMove::parse(san.trim_end_matches(['+', '#']).as_bytes()) else {
            let why = format!("this is not a move of {}, like Pxc4, Sb5=G or P@b4", V::RULES.name);
            return Err(ParseError::syntax(span, why));
        };
        let may_be_promotion = self.may_be_xboard && san.ends_with('+');
        match parsed.resolve(&builder.position) {
            Ok(mv) if may_be_promotion && builder.position.promotion_choice(mv).is_some() => {
                let why = "without a FEN tag, this + may be a check or XBoard's promotion";
                return Err(ParseError::syntax(span, why));
            }
            Ok(mv) => builder.play(mv, span),
            Err(SanError::NoPiece) => {
                let turn = builder.position.turn();
                builder.note_illegal_move(turn, span, "no such piece can reach this square");
            }
            Err(SanError::SeveralPieces) => {
                return Err(ParseError::syntax(span, "several pieces can make this move"));
            }
        }
        Ok(())
    }

    fn read_closing_comments(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<(), ParseError> {
        let word = self.next_word(builder)?;
        if word.is_empty() {
            return Ok(());
        }
        Err(ParseError::syntax(span_of(word, self.text), "this follows the end of the game"))
    }

    /// Takes the next word or bracket, and gives the comments before it to `builder`.
    fn next_word(&mut self, builder: &mut LineBuilder<'a, V>) -> Result<&'a str, ParseError> {
        loop {
            let text = self.rest.trim_start_matches(is_padding);
            let length = match text.as_bytes().first() {
                // The empty word lies right after the last word, so that an error points there.
                None => return Ok(&self.rest[..0]),
                Some(b'{') => {
                    let Some((comment, rest)) = text[1..].split_once('}') else {
                        return Err(ParseError::syntax(
                            span_of(text, self.text),
                            "this comment has no }",
                        ));
                    };
                    self.rest = rest;
                    self.add_comment(comment, builder)?;
                    continue;
                }
                Some(b';' | b'%') => {
                    let (comment, rest) = text.split_at(line_end(text.as_bytes(), 0));
                    self.rest = rest;
                    self.add_comment(&comment[1..], builder)?;
                    continue;
                }
                Some(b'(' | b')') => 1,
                Some(_) => text.find(ends_word).unwrap_or(text.len()),
            };
            let (word, rest) = text.split_at(length);
            self.rest = rest;
            return Ok(word);
        }
    }

    fn add_comment(
        &mut self,
        comment: &'a str,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<(), ParseError> {
        for line in comment.split(['\n', '\r']).map(trim).filter(|line| !line.is_empty()) {
            self.comments += 1;
            if self.comments > MAX_LINES {
                let why = format!("a record may have {MAX_LINES} lines of comments at most");
                return Err(ParseError::new(RejectKind::TooLarge, span_of(line, self.text), why));
            }
            builder.add_comment(line, CommentStyle::Shown);
        }
        Ok(())
    }
}

fn ends_word(letter: char) -> bool {
    is_padding(letter) || matches!(letter, '{' | '(' | ')' | ';')
}

/// The move in a word, without its number and its marks, as in `12...Pc4!?`.
/// `None` if the word is only a number or a mark, such as `12.` or `$4`.
fn move_in(word: &str) -> Option<&str> {
    let after_digits = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let san =
        if after_digits.starts_with('.') { after_digits.trim_start_matches('.') } else { word };
    let san = san.trim_end_matches(['!', '?']);
    (!san.is_empty() && !san.starts_with('$')).then_some(san)
}
