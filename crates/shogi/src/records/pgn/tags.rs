//! The tags of a game, such as `[White "Aoi"]`.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;

use kifuset_core::text::{is_padding, line_end, span_of};
use kifuset_core::{Color, ParseError, RejectKind};

use super::split::is_ignored_line;
use crate::records::header::{Header, PLAYER_KEYS, RATING_KEYS, one_line};
use crate::records::sites::pychess;

const MAX_TAGS: usize = 10_000;
/// PGN's names for our Black and our White.
const SIDE_NAMES: [&str; 2] = ["White", "Black"];
/// These tags describe the game itself, so they are not a part of the header.
const GAME_TAGS: [&str; 5] = ["Variant", "FEN", "SetUp", "Result", "Termination"];
/// The other tags that have a common key, apart from those of the players.
const COMMON_TAGS: [(&str, &str); 4] =
    [("Event", "event"), ("Site", "site"), ("Date", "start_time"), ("Opening", "opening")];
const UNKNOWN_DATE: &str = "????.??.??";

/// The keys and the values of a game's tags. The values still have their escapes.
pub(super) struct Tags<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Tags<'a> {
    /// Reads the tags that `text` starts with, and returns the movetext after them too.
    pub fn parse(text: &'a str) -> Result<(Self, &'a str), ParseError> {
        let mut tags = Vec::with_capacity(16);
        let mut rest = text;
        loop {
            rest = rest.trim_start_matches(is_padding);
            let line = &rest[..line_end(rest.as_bytes(), 0)];
            if is_ignored_line(line.as_bytes()) {
                rest = &rest[line.len()..];
                continue;
            }
            if !line.starts_with('[') {
                return Ok((Self(tags), rest));
            }
            let mut unread = line;
            while let Some(tag) = unread.trim_start_matches(is_padding).strip_prefix('[') {
                let Some((key, value, after)) = split_tag(tag) else {
                    let why = r#"this is not a tag, like [White "Aoi"]"#;
                    return Err(ParseError::syntax(span_of(unread, text), why));
                };
                if tags.len() == MAX_TAGS {
                    let why = format!("a game may have {MAX_TAGS} tags at most");
                    return Err(ParseError::new(RejectKind::TooLarge, span_of(key, text), why));
                }
                tags.push((key, value));
                unread = after;
            }
            rest = &rest[line.len() - unread.len()..];
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().rfind(|&&(known, _)| known == key).map(|&(_, value)| value)
    }

    /// Where the value of a tag lies in the game's `text`. Without the tag, the start of the game.
    pub fn span(&self, key: &str, text: &str) -> Range<usize> {
        self.get(key).map_or(0..0, |value| span_of(value, text))
    }

    pub fn header(&self) -> Header<'a> {
        let mut header = Header::default();
        for &(tag, value) in self.0.iter().filter(|(tag, _)| !GAME_TAGS.contains(tag)) {
            let key = common_key(tag);
            let value =
                if RATING_KEYS.contains(&&*key) { pychess::rating_of_tag(value) } else { value };
            if !matches!(value, "" | "?" | "-" | UNKNOWN_DATE) {
                header.add(key, unescaped(value));
            }
        }
        header
    }
}

/// Splits what follows the `[` of a tag into its key, its value and the rest of the line.
fn split_tag(text: &str) -> Option<(&str, &str, &str)> {
    let (key, quoted) = text.split_once('"')?;
    let mut is_escaped = false;
    for (at, byte) in quoted.bytes().enumerate() {
        // Some writers do not escape a quote in a name, so only one before `]` ends the value.
        if byte == b'"'
            && !is_escaped
            && let Some(rest) = quoted[at + 1..].trim_start_matches(' ').strip_prefix(']')
        {
            return Some((key.trim(), &quoted[..at], rest));
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    None
}

fn unescaped(value: &str) -> Cow<'_, str> {
    if !value.contains('\\') {
        return value.into();
    }
    let parts: Vec<String> = value.split(r"\\").map(|part| part.replace(r#"\""#, "\"")).collect();
    parts.join(r"\").into()
}

/// A tag about a player gets our name for that side: `WhiteTitle` becomes `blackTitle`.
fn common_key(tag: &str) -> Cow<'_, str> {
    for (side, name) in SIDE_NAMES.into_iter().enumerate() {
        match tag.strip_prefix(name) {
            Some("") => return PLAYER_KEYS[side].into(),
            Some("Elo") => return RATING_KEYS[side].into(),
            Some(rest) => return format!("{}{rest}", PLAYER_KEYS[side]).into(),
            None => {}
        }
    }
    COMMON_TAGS.iter().find(|&&(known, _)| known == tag).map_or(tag, |&(_, key)| key).into()
}

pub(super) fn write_tag(tag: &str, value: &str, out: &mut String) -> fmt::Result {
    let escaped = one_line(value).replace('\\', r"\\").replace('"', r#"\""#);
    writeln!(out, "[{tag} \"{escaped}\"]")
}

/// Writes the seven tags that every game must have, and then the rest of the header.
pub(super) fn write_header(header: &Header, result: &str, out: &mut String) -> fmt::Result {
    let date = header.date().and_then(pgn_date);
    write_tag("Event", header.get("event").unwrap_or("?"), out)?;
    write_tag("Site", header.get("site").unwrap_or("?"), out)?;
    write_tag("Date", date.as_deref().unwrap_or(UNKNOWN_DATE), out)?;
    write_tag("Round", header.get("Round").unwrap_or("-"), out)?;
    for color in Color::BOTH {
        write_tag(SIDE_NAMES[color.index()], header.player(color).unwrap_or("?"), out)?;
    }
    write_tag("Result", result, out)?;
    for color in Color::BOTH {
        if let Some(rating) = header.rating(color) {
            write_tag(&format!("{}Elo", SIDE_NAMES[color.index()]), &rating.to_string(), out)?;
        }
    }
    for (key, value) in header.fields() {
        let is_written = ["event", "site", "Round"].contains(&key)
            || [PLAYER_KEYS, RATING_KEYS].as_flattened().contains(&key)
            || (key == "start_time" && date.as_deref() == Some(value));
        if !is_written && let Some(tag) = tag_of_key(key) {
            write_tag(&tag, value, out)?;
        }
    }
    Ok(())
}

/// The tag for a further key of the header. `None` for a key that PGN cannot spell.
fn tag_of_key(key: &str) -> Option<String> {
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return None;
    }
    if key == "opening" {
        return Some("Opening".into());
    }
    for (side, name) in PLAYER_KEYS.into_iter().enumerate() {
        if let Some(rest) = key.strip_prefix(name).filter(|rest| *rest != "Elo") {
            return Some(format!("{}{rest}", SIDE_NAMES[side]));
        }
    }
    let has_other_meaning = GAME_TAGS.contains(&key) || common_key(key) != key;
    Some(if has_other_meaning { format!("_{key}") } else { key.into() })
}

/// The day of a date such as `2024/05/06 10:00:00`, in PGN's form.
fn pgn_date(date: &str) -> Option<String> {
    let mut parts = date.split(|letter: char| !letter.is_ascii_digit());
    let year = parts.next().filter(|year| year.len() == 4)?;
    let [month, day] = std::array::from_fn(|_| match parts.next() {
        Some(digits) if matches!(digits.len(), 1 | 2) => format!("{digits:0>2}"),
        _ => "??".into(),
    });
    Some(format!("{year}.{month}.{day}"))
}
