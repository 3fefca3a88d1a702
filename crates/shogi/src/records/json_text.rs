//! Parsing JSON that is a part of a record, with errors that point into the record.

use kifuset_core::ParseError;
use kifuset_core::text::span_of;
use serde::Deserialize;

/// Parses `json`, which is a slice of the record's `text`. An error says that it is not `what`.
///
/// Variations nest more deeply than serde allows, so its limit is off. If `T` is recursive, the
/// caller must have checked the depth.
pub(super) fn parse_json<'a, T: Deserialize<'a>>(
    json: &'a str,
    text: &str,
    what: &str,
) -> Result<T, ParseError> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.disable_recursion_limit();
    let convert = |error| to_parse_error(&error, json, text, what);
    let value = T::deserialize(&mut deserializer).map_err(convert)?;
    deserializer.end().map_err(convert)?;
    Ok(value)
}

#[cold]
fn to_parse_error(error: &serde_json::Error, json: &str, text: &str, what: &str) -> ParseError {
    let earlier_lines = json.split_inclusive('\n').take(error.line().saturating_sub(1));
    let line_start: usize = earlier_lines.map(str::len).sum();
    let at = span_of(json, text).start + line_start + error.column().saturating_sub(1);
    // The line number in serde's message counts from the start of `json`, so it is cut off.
    let message = error.to_string();
    let why = message.split(" at line ").next().unwrap_or_default();
    ParseError::syntax(at..at + 1, format!("this is not {what}: {why}"))
}
