//! Writing JKF.

use serde_json::{Map, Value, json};

use super::{DROP, MOTIONS, MoveFields, PLACES, Place};
use crate::records::csa::name_of;
use crate::records::handicap::names_of;
use crate::records::header::{SIDE_NAMES, japanese_key};
use crate::records::japanese::Relative;
use crate::records::record::{Comment, Record, Style};
use crate::records::walk::{Path, Step, Walk};
use crate::rules::{Kind, Move, Origin, Position, Square, Variant};
use kifuset_core::Color;
use kifuset_core::push_json_line;

pub(crate) fn write<V: Variant>(record: &Record<V>, out: &mut Vec<u8>) {
    let fields = record
        .header
        .fields()
        .map(|(key, value)| (japanese_key(key, SIDE_NAMES[0]).to_owned(), value.into()));
    let initial = match names_of(&record.start) {
        Some((_, preset)) => json!({ "preset": preset }),
        None => json!({ "preset": "OTHER", "data": board(&record.start) }),
    };
    let document = [
        ("header", Value::Object(fields.collect())),
        ("initial", initial),
        ("moves", line(&Walk::new(record), Path::MAIN)),
    ];
    push_json_line(&document.into_iter().collect::<Value>(), out);
}

fn board<V: Variant>(start: &Position<V>) -> Value {
    let cell = |file: usize, rank: usize| match Square::at(file as u8, rank as u8)
        .and_then(|square| start.piece_on(square))
    {
        Some(piece) => json!({ "color": piece.color().index(), "kind": name_of(piece.kind()) }),
        None => json!({}),
    };
    let board: Value = (1..=V::FILES)
        .map(|file| (1..=V::RANKS).map(|rank| cell(file, rank)).collect::<Value>())
        .collect();
    let hand = |color| {
        Kind::IN_HAND
            .into_iter()
            .map(|kind| (name_of(kind), start.held(color, kind)))
            .collect::<Value>()
    };
    json!({ "color": start.turn().index(), "board": board, "hands": Color::BOTH.map(hand) })
}

fn line<V: Variant>(walk: &Walk<V>, path: Path) -> Value {
    let line = walk.line(path);
    let mut opening = texts(line.comments_after(0));
    let mut entries = Vec::new();
    // Only the main line has an entry before its first move.
    if path.variation.is_none() {
        entries.push(if opening.is_empty() {
            json!({})
        } else {
            json!({ "comments": std::mem::take(&mut opening) })
        });
    }
    for step in walk.steps(path) {
        let mut entry = Map::new();
        match (step.mv, line.ending) {
            (Some((mv, kind)), _) => entry.insert("move".into(), json!(fields(&step, mv, kind))),
            (None, Some(ending)) => entry
                .insert("special".into(), ending.standard_word(step.position.turn()).code().into()),
            (None, None) => None,
        };
        if let Some((own, total)) = step.time {
            let total = json!({ "h": total / 3600, "m": total / 60 % 60, "s": total % 60 });
            entry.insert(
                "time".into(),
                json!({ "now": { "m": own / 60, "s": own % 60 }, "total": total }),
            );
        }
        let comments = [std::mem::take(&mut opening), texts(step.comments)].concat();
        if !comments.is_empty() {
            entry.insert("comments".into(), comments.into());
        }
        if !step.forks.is_empty() {
            entry.insert(
                "forks".into(),
                step.forks.iter().map(|&fork| self::line(walk, fork)).collect(),
            );
        }
        if !entry.is_empty() {
            entries.push(entry.into());
        }
    }
    entries.into()
}

fn texts<'a>(comments: &'a [Comment]) -> Vec<&'a str> {
    comments
        .iter()
        .filter(|comment| comment.style != Style::Bookmark)
        .map(|comment| &*comment.text)
        .collect()
}

fn fields<V: Variant>(step: &Step<V>, mv: Move<V>, kind: Kind) -> MoveFields {
    let place = |square: Square<V>| Place { x: square.file(), y: square.rank() };
    let relative: String =
        Relative::of(mv, kind, &step.position).letters(PLACES, MOTIONS, DROP).collect();
    MoveFields {
        color: Some(step.position.turn() as u8),
        from: match mv.origin() {
            Origin::Board(from) => Some(place(from)),
            Origin::Hand(_) => None,
        },
        to: Some(place(mv.to())),
        piece: name_of(kind).into(),
        same: (step.previous == Some(mv.to())).then_some(true),
        promote: step.position.promotion_choice(mv),
        capture: step.position.piece_on(mv.to()).map(|piece| name_of(piece.kind()).into()),
        relative: Some(relative).filter(|letters| !letters.is_empty()),
    }
}
