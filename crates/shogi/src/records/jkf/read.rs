//! Reading one JKF game.

use std::ops::Range;

use kifuset_core::text::{span_of, trim, trim_end};
use kifuset_core::{GameChoice, ParseError, RejectKind};
use serde_json::{Map, Value};

use super::scan::brackets;
use super::schema::{Document, Entries, Entry, MoveFields, parse_json, parse_part};
use super::start::read_start;
use crate::records::ending::EndMarker;
use crate::records::header::Header;
use crate::records::line_builder::LineBuilder;
use crate::records::record::{Branch, CommentStyle, Line, MAX_LINES, ShogiRecord, Variation};
use crate::records::sites;
use crate::records::start::even_start;
use crate::records::variations::{MAX_VARIATION_DEPTH, check_variation_limits};
use crate::rules::Variant;

/// How deeply brackets may be nested. Each level of variations adds three: the list of forks, the
/// list of one fork's entries, and an entry. The rest is for the document and the fields of a move.
const MAX_JSON_DEPTH: usize = 3 * MAX_VARIATION_DEPTH + 8;

pub(crate) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<ShogiRecord<'_, V>, ParseError> {
    // The JSON parser recurses, so the depth is checked before it runs.
    if let Some((at, _)) = brackets(text.as_bytes()).find(|&(_, depth)| depth > MAX_JSON_DEPTH) {
        let why = format!("variations may be nested {MAX_VARIATION_DEPTH} deep at most");
        return Err(ParseError::new(RejectKind::TooLarge, at..at + 1, why));
    }
    let document: Document = parse_json(trim(text), text)?;
    let header = match document.header {
        Some(header) => read_header(parse_part(header.get(), text)?),
        None => Header::default(),
    };
    let start = match document.initial {
        Some(initial) => read_start(initial.get(), text, choice)?,
        None => even_start(choice, 0..1)?,
    };
    let has_origins = text.contains(r#""from""#);
    let mut reader = JkfReader { text, variations: Vec::new(), has_origins, comment_lines: 0 };
    let main = reader.read_line(document.moves, &Branch::root(start.clone()), None)?;
    let mut record = ShogiRecord::new(header, start, main);
    record.variations = reader.variations;
    sites::correct_japanese_result(&mut record, text);
    Ok(record)
}

fn read_header<'a>(fields: Map<String, Value>) -> Header<'a> {
    let mut header = Header::default();
    for (key, value) in fields {
        // 手合割 names the start position, which `initial` gives already.
        if key == "手合割" || value.is_null() {
            continue;
        }
        let text = match value.as_str() {
            Some(text) => trim(text).to_owned(),
            None => value.to_string(),
        };
        header.add_japanese(key.into(), text.into());
    }
    header
}

struct JkfReader<'a, V: Variant> {
    /// The whole record, of which every raw value is a slice.
    text: &'a str,
    variations: Vec<Variation<'a, V>>,
    /// Whether any move has an origin. In a file that was converted from KI2, none has.
    has_origins: bool,
    comment_lines: usize,
}

impl<'a, V: Variant> JkfReader<'a, V> {
    /// Reads a line, and adds the variations inside it to `self.variations`.
    ///
    /// `line_index` is the line's own index among the variations, or `None` for the main line.
    fn read_line(
        &mut self,
        entries: Entries<'a>,
        start: &Branch<V>,
        line_index: Option<usize>,
    ) -> Result<Line<'a, V>, ParseError> {
        let mut builder = LineBuilder::at_branch(start);
        for mut entry in entries.0 {
            let Some(forks) = entry.forks.take() else {
                self.read_entry(&entry, &mut builder)?;
                continue;
            };
            // The forks replace this entry, so they branch before it.
            let branch = start.after(&builder.line.moves, builder.position.clone(), line_index);
            self.read_entry(&entry, &mut builder)?;
            for fork in forks {
                check_variation_limits(&branch, self.variations.len(), self.entry_span(&entry))?;
                // The variation takes its index now, so that it comes before its own variations.
                let index = self.variations.len();
                self.variations.push(Variation { branch: branch.clone(), line: Line::default() });
                self.variations[index].line = self.read_line(fork, &branch, Some(index))?;
            }
        }
        builder.finish()
    }

    /// Reads all of an entry except its forks.
    fn read_entry(
        &mut self,
        entry: &Entry<'a>,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<(), ParseError> {
        let span = self.entry_span(entry);
        if let Some(json) = entry.r#move {
            let fields: MoveFields = parse_json(json.get(), self.text)?;
            let Some(japanese) = fields.to_japanese(self.has_origins) else {
                let why = format!("this is not a move of {}", V::RULES.name);
                return Err(ParseError::syntax(span, why));
            };
            builder.play_japanese(&japanese, span.clone())?;
        }
        if let Some(json) = entry.special {
            let code: String = parse_json(json.get(), self.text)?;
            match EndMarker::from_code(&code) {
                Some(marker) => builder.end(marker),
                None if EndMarker::is_cut_code(&code) => {
                    return Err(ParseError::syntax(span, "this is not a JKF ending"));
                }
                None => builder.end_with_unknown_word(span.clone()),
            }
        }
        if let Some(times) = &entry.time {
            builder.set_time(times.now.millis());
        }
        for line in entry.comments.iter().flat_map(|comments| comments.0.lines()) {
            self.comment_lines += 1;
            if self.comment_lines > MAX_LINES {
                let why = format!("a record may have {MAX_LINES} lines of comments at most");
                return Err(ParseError::new(RejectKind::TooLarge, span, why));
            }
            builder.add_comment(trim_end(line).to_owned(), CommentStyle::Shown);
        }
        Ok(())
    }

    /// The span of an entry's move or ending, or the start of the record if it has neither.
    fn entry_span(&self, entry: &Entry<'a>) -> Range<usize> {
        entry.r#move.or(entry.special).map_or(0..1, |raw| span_of(raw.get(), self.text))
    }
}
