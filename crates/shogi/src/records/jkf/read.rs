//! Reading one JKF game.

use std::collections::HashMap;
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{DROP, MOTIONS, MoveFields, PLACES, Place, scan};
use crate::records::csa::kind_named;
use crate::records::ending::Special;
use crate::records::handicap::setup_named;
use crate::records::header::Header;
use crate::records::japanese::{self, Motion, Relative, Written};
use crate::records::record::{Branch, Line, MAX_DEPTH, Record, Style, Variation};
use crate::records::replayer::{Replayer, checked_start, even_start};
use crate::records::tree::check_size;
use crate::rules::{Kind, Piece, Position, Setup, Square, Variant};
use kifuset_core::Color;
use kifuset_core::text::{span_of, trim, trim_end};
use kifuset_core::{GameChoice, ParseError, RejectKind};

/// A fork is an entry, in a line, in a list of forks.
const MAX_JSON_DEPTH: usize = 3 * MAX_DEPTH + 8;

/// The raw values keep their place in the text, for the line of a fault.
#[derive(Deserialize)]
struct Document<'a> {
    #[serde(default)]
    header: Map<String, Value>,
    #[serde(borrow)]
    initial: Option<&'a RawValue>,
    moves: Vec<Entry<'a>>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    r#move: Option<&'a RawValue>,
    special: Option<&'a RawValue>,
    time: Option<Times>,
    comments: Option<Vec<String>>,
    forks: Option<Vec<Vec<Entry<'a>>>>,
}

#[derive(Deserialize)]
struct Times {
    now: Time,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Time {
    h: f32,
    m: f32,
    s: f32,
}

#[derive(Deserialize)]
struct Initial {
    preset: Option<String>,
    data: Option<Board>,
}

#[derive(Deserialize)]
struct Board {
    color: u8,
    /// By file, then by rank.
    board: Vec<Vec<Option<Cell>>>,
    hands: [HashMap<String, u8>; 2],
}

#[derive(Deserialize)]
struct Cell {
    color: Option<u8>,
    kind: Option<String>,
}

pub(crate) fn read<V: Variant>(
    text: &str,
    choice: GameChoice,
) -> Result<Record<'_, V>, ParseError> {
    if let Some((at, _)) =
        scan::brackets(text.as_bytes()).find(|&(_, depth)| depth > MAX_JSON_DEPTH)
    {
        return Err(ParseError::new(
            RejectKind::TooLarge,
            at..at + 1,
            format!("variations may be nested {MAX_DEPTH} deep at most"),
        ));
    }
    let document: Document = parse(trim(text), text)?;
    let mut header = Header::default();
    for (key, value) in
        document.header.into_iter().filter(|(key, value)| key != "手合割" && !value.is_null())
    {
        let value = value.as_str().map_or_else(|| value.to_string(), |text| trim(text).to_owned());
        header.add_japanese(key.into(), value.into());
    }
    let start = match document.initial {
        Some(initial) => read_start(initial.get(), text, choice)?,
        None => even_start(choice, 0..1)?,
    };
    // Files made from KI2 give no sources at all. In any other, a move without one is a drop.
    let mut reader =
        Reader { text, variations: Vec::new(), has_sources: text.contains(r#""from""#) };
    let main = reader.line(document.moves, &Branch::root(start.clone()), None)?;
    Ok(Record { variations: reader.variations, ..Record::new(header, start, main) })
}

/// Parses `part`, a slice of `text`.
fn parse<'a, T: Deserialize<'a>>(part: &'a str, text: &str) -> Result<T, ParseError> {
    let mut json = serde_json::Deserializer::from_str(part);
    json.disable_recursion_limit();
    T::deserialize(&mut json).and_then(|value| json.end().map(|()| value)).map_err(|error| {
        let before: usize =
            part.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = span_of(part, text).start + before + error.column().saturating_sub(1);
        let message = error.to_string();
        ParseError::syntax(
            at..at + 1,
            format!("this is not JKF: {}", message.split(" at line ").next().unwrap_or_default()),
        )
    })
}

fn read_start<V: Variant>(
    json: &str,
    text: &str,
    choice: GameChoice,
) -> Result<Position<V>, ParseError> {
    let (initial, span): (Initial, _) = (parse(json, text)?, span_of(json, text));
    let setup = match (initial.data, initial.preset.as_deref()) {
        (Some(board), _) => read_board(&board).ok_or("this is not a board with hands"),
        (None, None | Some("HIRATE")) => return even_start(choice, span),
        (None, Some(name)) => {
            setup_named(name).ok_or("this preset is unknown, and there is no board")
        }
    };
    checked_start(
        setup.map_err(|why| ParseError::new(RejectKind::BadPosition, span.clone(), why))?,
        None,
        choice,
        span,
    )
}

fn read_board(data: &Board) -> Option<Setup> {
    let (files, ranks) = (data.board.len(), data.board.first()?.len());
    if files.max(ranks) > Setup::MAX_SIDE || data.board.iter().any(|file| file.len() != ranks) {
        return None;
    }
    let mut setup = Setup { turn: color(data.color)?, ..Setup::empty(files, ranks) };
    for (file, cells) in (1..).zip(&data.board) {
        for (rank, cell) in (1..).zip(cells) {
            if let Some(Cell { color: owner, kind: Some(name) }) = cell {
                *setup.cell(file, rank)? = Some(Piece::new(color((*owner)?)?, kind(name)?));
            }
        }
    }
    for (color, hand) in Color::BOTH.into_iter().zip(&data.hands) {
        for (name, &count) in hand.iter().filter(|(_, count)| **count > 0) {
            setup.give(color, kind(name).filter(|kind| kind.can_be_held())?, count);
        }
    }
    Some(setup)
}

fn color(number: u8) -> Option<Color> {
    Color::BOTH.get(usize::from(number)).copied()
}

fn kind(name: &str) -> Option<Kind> {
    kind_named(name.as_bytes().try_into().ok()?)
}

struct Reader<'a, V: Variant> {
    text: &'a str,
    variations: Vec<Variation<'a, V>>,
    has_sources: bool,
}

impl<'a, V: Variant> Reader<'a, V> {
    /// `own` is the line's place among the variations.
    fn line(
        &mut self,
        entries: Vec<Entry<'a>>,
        start: &Branch<V>,
        own: Option<usize>,
    ) -> Result<Line<'a, V>, ParseError> {
        let mut replayer = Replayer::at(start);
        for entry in entries {
            let played = replayer.line.moves.len();
            // An alternative to a variation's first move is its sibling.
            let fork = entry.forks.is_some().then(|| match played {
                0 => start.clone(),
                _ => Branch {
                    parent: own,
                    depth: start.depth + usize::from(own.is_some()),
                    ply: start.ply + played,
                    position: replayer.position.clone(),
                    previous: replayer.previous(),
                },
            });
            let span = self.entry(&entry, &mut replayer)?;
            for (entries, branch) in
                entry.forks.into_iter().flatten().zip(std::iter::repeat(fork).flatten())
            {
                check_size(&branch, self.variations.len(), span.clone())?;
                let index = self.variations.len();
                self.variations.push(Variation { branch: branch.clone(), line: Line::default() });
                self.variations[index].line = self.line(entries, &branch, Some(index))?;
            }
        }
        replayer.finish()
    }

    fn entry(
        &self,
        entry: &Entry<'a>,
        replayer: &mut Replayer<'a, V>,
    ) -> Result<Range<usize>, ParseError> {
        let span = entry.r#move.or(entry.special).map_or(0..1, |raw| span_of(raw.get(), self.text));
        if let Some(json) = entry.r#move {
            let unreadable = || {
                ParseError::syntax(span.clone(), format!("this is not a move of {}", V::RULES.name))
            };
            replayer.play_written(
                &self.written(&parse(json.get(), self.text)?).ok_or_else(unreadable)?,
                span.clone(),
            )?;
        }
        if let Some(json) = entry.special {
            let special = Special::from_code(&parse::<String>(json.get(), self.text)?);
            replayer.end(
                special
                    .ok_or_else(|| ParseError::syntax(span.clone(), "this is not a JKF ending"))?,
            );
        }
        if let Some(Times { now }) = &entry.time {
            replayer
                .time((1000.0 * f64::from(3600.0 * now.h + 60.0 * now.m + now.s)).round() as u32);
        }
        for comment in entry.comments.iter().flatten() {
            for line in comment.replace("\r\n", "\n").split(['\n', '\r']) {
                replayer.comment(trim_end(line).to_owned(), Style::Shown);
            }
        }
        Ok(span)
    }

    fn written(&self, fields: &MoveFields) -> Option<Written<V>> {
        use japanese::Place::{Left, Right, Straight};
        let square = |place: Option<Place>| {
            place.map_or(Some(None), |Place { x, y }| Square::at(x, y).map(Some))
        };
        let letters = fields.relative.as_deref().unwrap_or_default();
        let find = |choices: [char; 3]| choices.iter().position(|&letter| letters.contains(letter));
        let from = square(fields.from.filter(|from| (from.x, from.y) != (0, 0)))?;
        let relative = Relative {
            place: find(PLACES).map(|at| [Left, Straight, Right][at]),
            motion: find(MOTIONS).map(|at| [Motion::Forward, Motion::Across, Motion::Back][at]),
            drop: letters.contains(DROP) || (self.has_sources && from.is_none()),
        };
        let to = square(fields.to).filter(|to| to.is_some() || fields.same == Some(true))?;
        let side = fields.color.map_or(Some(None), |number| color(number).map(Some))?;
        Some(Written {
            side,
            to,
            kind: kind(&fields.piece)?,
            from,
            relative,
            promotes: fields.promote == Some(true),
        })
    }
}
