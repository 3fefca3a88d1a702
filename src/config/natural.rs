//! The values that TOML and Python give in their own types, such as a pair for a range.
//! Each becomes the text that the flag takes, so both are parsed by the same code.

use std::num::NonZeroU64;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::values::{parse_count, parse_size};

/// The text of a string or a number. A whole number has no decimal point.
fn text_of(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) if number.is_f64() => Ok(number.as_f64().unwrap_or(0.0).to_string()),
        Value::Number(number) => Ok(number.to_string()),
        other => Err(format!("expected a number or a string, not {other}")),
    }
}

fn parse_with<'de, D: Deserializer<'de>, T>(
    from: D,
    parse: impl Fn(&Value) -> Result<T, String>,
) -> Result<Option<T>, D::Error> {
    Option::<Value>::deserialize(from)?.as_ref().map(parse).transpose().map_err(D::Error::custom)
}

pub(crate) fn count<'de, D: Deserializer<'de>>(from: D) -> Result<Option<NonZeroU64>, D::Error> {
    parse_with(from, |value| parse_count(&text_of(value)?))
}

pub(crate) fn size<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    parse_with(from, |value| parse_size(&text_of(value)?))
}

/// `[8, 200]` becomes `8..200`, and `[8, null]` becomes `8..`.
pub(super) fn range<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let end = |end: &Value| if end.is_null() { Ok(String::new()) } else { text_of(end) };
    parse_with(from, |value| match value.as_array().map(Vec::as_slice) {
        Some([low, high]) => Ok(format!("{}..{}", end(low)?, end(high)?)),
        Some(_) => Err(format!("a range has two ends, not {value}")),
        None => text_of(value),
    })
}

/// `[90, 10]` becomes `90/10`.
pub(super) fn shares<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    parse_with(from, |value| match value {
        Value::Array(all) => Ok(all.iter().map(text_of).collect::<Result<Vec<_>, _>>()?.join("/")),
        _ => text_of(value),
    })
}

/// One name becomes a list of that name.
pub(super) fn names<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let parsed = parse_with(from, |value| match value {
        Value::Array(all) => all.iter().map(text_of).collect(),
        _ => Ok(vec![text_of(value)?]),
    });
    parsed.map(Option::unwrap_or_default)
}

/// A table becomes a list of `NAME=VALUE`.
pub(super) fn settings<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let setting = |(name, value): (&String, &Value)| match value {
        Value::Bool(is_on) => Ok(format!("{name}={is_on}")),
        _ => Ok(format!("{name}={}", text_of(value)?)),
    };
    let parsed = parse_with(from, |value| match value {
        Value::Object(table) => table.iter().map(setting).collect(),
        _ => Vec::deserialize(value).map_err(|why| why.to_string()),
    });
    parsed.map(Option::unwrap_or_default)
}
