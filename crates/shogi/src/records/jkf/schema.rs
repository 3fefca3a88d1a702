//! The JSON objects of JKF as serde reads them. The fields have JKF's names.
//!
//! The messages of serde name these types, so a user sees their names.

use std::collections::HashMap;
use std::fmt;

use kifuset_core::text::span_of;
use kifuset_core::{Color, ParseError, RejectKind};
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::records::csa::kind_of_csa_name;
use crate::records::json_text;
use crate::rules::Kind;

/// The most bytes in the header or in the start position. Parsed, they can take 40 times as much.
const MAX_PART_BYTES: usize = 1 << 20;

/// A whole game.
///
/// Some parts stay raw text and are parsed later, so that an error can point at their line.
#[derive(Deserialize)]
pub(super) struct Document<'a> {
    #[serde(borrow)]
    pub header: Option<&'a RawValue>,
    /// The text of an [`Initial`].
    pub initial: Option<&'a RawValue>,
    pub moves: Entries<'a>,
}

/// A list of moves. It leaves out the entries that say nothing, which would only take memory.
#[derive(Default)]
pub(super) struct Entries<'a>(pub Vec<Entry<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for Entries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of moves")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(entry) = list.next_element::<Entry>()? {
            if !entry.is_empty() {
                self.0.push(entry);
            }
        }
        self.0.shrink_to_fit();
        Ok(self)
    }
}

/// One element of a list of moves: a move, an ending, or only comments.
#[derive(Deserialize)]
pub(super) struct Entry<'a> {
    /// The text of a [`MoveFields`].
    #[serde(borrow)]
    pub r#move: Option<&'a RawValue>,
    /// The code of an end marker, as a JSON string.
    pub special: Option<&'a RawValue>,
    pub time: Option<Times>,
    pub comments: Option<Comments>,
    /// The variations that replace this entry.
    pub forks: Option<Box<[Entries<'a>]>>,
}

impl Entry<'_> {
    fn is_empty(&self) -> bool {
        matches!(
            self,
            Self { r#move: None, special: None, time: None, comments: None, forks: None }
        )
    }
}

/// A list of comments as one text, with `\n` after each line.
#[derive(Default)]
pub(super) struct Comments(pub String);

impl<'de> Deserialize<'de> for Comments {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Comments {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of comments")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(comment) = list.next_element::<String>()? {
            self.0.push_str(&comment.replace("\r\n", "\n").replace('\r', "\n"));
            self.0.push('\n');
        }
        Ok(self)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct MoveFields {
    pub color: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Place>,
    pub to: Option<Place>,
    /// The CSA name of the piece before the move.
    pub piece: String,
    /// Whether the move goes to the same square as the move before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub promote: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capture: Option<String>,
    /// The letters that tell the piece from the others of its kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relative: Option<String>,
}

/// A square: `x` is its file and `y` is its rank.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Place {
    pub x: u8,
    pub y: u8,
}

#[derive(Deserialize)]
pub(super) struct Times {
    /// The time that this move took. The side's total time is not read.
    pub now: Time,
}

/// A duration in hours, minutes and seconds.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Time {
    h: f32,
    m: f32,
    s: f32,
}

impl Time {
    pub fn millis(&self) -> u32 {
        let seconds = 3600.0 * self.h + 60.0 * self.m + self.s;
        (1000.0 * f64::from(seconds)).round() as u32
    }
}

/// The start position, by name or piece by piece.
#[derive(Deserialize)]
pub(super) struct Initial {
    pub preset: Option<String>,
    pub data: Option<Board>,
}

#[derive(Deserialize)]
pub(super) struct Board {
    /// The side to move.
    pub color: u8,
    /// The squares, indexed by file and then by rank.
    pub board: Vec<Vec<Option<Cell>>>,
    /// For each side, the number of pieces in hand by their CSA name.
    pub hands: [HashMap<String, u8>; 2],
}

/// What stands on a square. An empty square has no `kind`.
#[derive(Deserialize)]
pub(super) struct Cell {
    pub color: Option<u8>,
    pub kind: Option<String>,
}

/// The side with this number: 0 is Black and 1 is White.
pub(super) fn parse_color(number: u8) -> Option<Color> {
    Color::BOTH.get(usize::from(number)).copied()
}

pub(super) fn parse_kind(name: &str) -> Option<Kind> {
    kind_of_csa_name(name.as_bytes().try_into().ok()?)
}

/// [`parse_json`] for the header or the start position.
pub(super) fn parse_part<'a, T: Deserialize<'a>>(
    json: &'a str,
    text: &str,
) -> Result<T, ParseError> {
    if json.len() > MAX_PART_BYTES {
        let start = span_of(json, text).start;
        let why = format!("a header or a start position may have {MAX_PART_BYTES} bytes at most");
        return Err(ParseError::new(RejectKind::TooLarge, start..start + 1, why));
    }
    parse_json(json, text)
}

/// Parses `json`, which is a slice of the record's `text`. An error points into `text`.
pub(super) fn parse_json<'a, T: Deserialize<'a>>(
    json: &'a str,
    text: &str,
) -> Result<T, ParseError> {
    json_text::parse_json(json, text, "JKF")
}
