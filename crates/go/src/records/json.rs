//! `convert --to json`: writing a game of Go as one line of JSON.

use std::collections::HashSet;

use encoding_rs::Encoding;
use kifuset_core::{
    GameName, MoveOutline, Outcome, RawRecord, Reason, RecordOutline, push_json_line,
};
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::charset;
use super::property::{PropertyName, color_letter};
use super::record::GoRecord;
use super::tree::{PropertyValue, SgfTree};
use crate::rules::{Size, move_name};

const COMMENT: PropertyName = PropertyName::of("C");
/// The properties that get a plain key in the header. Shogi uses the same keys for the same facts.
const COMMON_KEYS: [(&str, &str); 7] = [
    ("PB", "black"),
    ("PW", "white"),
    ("BR", "black_rank"),
    ("WR", "white_rank"),
    ("EV", "event"),
    ("PC", "site"),
    ("DT", "start_time"),
];
/// The properties that describe the whole game. They need not be in the root node.
const GAME_INFO: &[&str] = &[
    "AN", "BR", "BT", "CP", "DT", "EV", "GC", "GN", "HA", "KM", "ON", "OT", "PB", "PC", "PW", "RE",
    "RO", "RU", "SO", "TM", "US", "WR", "WT",
];

#[derive(Serialize)]
struct GoGameJson<'a> {
    file: &'a str,
    game: u64,
    variant: GameName,
    size: Value,
    start: String,
    r#final: String,
    winner: Option<Outcome>,
    reason: Option<Reason>,
    komi: Option<f64>,
    margin: Option<f64>,
    handicap: u32,
    setup_moves: usize,
    header: Map<String, Value>,
    comments: Vec<String>,
    moves: Vec<GoMoveJson>,
}

#[derive(Serialize)]
struct GoMoveJson {
    color: char,
    point: String,
    captured: u16,
    comments: Vec<String>,
}

pub(super) fn write(record: &GoRecord, raw: &RawRecord, out: &mut Vec<u8>) {
    let line = &record.line;
    let Size { columns, rows } = line.size;
    let moves = line.moves.iter().map(|mv| GoMoveJson {
        color: color_letter(mv.color),
        point: move_name(mv.point).to_string(),
        captured: mv.captured,
        comments: Vec::new(),
    });
    let mut game = GoGameJson {
        file: &raw.file.name,
        game: raw.game,
        variant: GameName::Go,
        size: if columns == rows { json!(rows) } else { json!([columns, rows]) },
        start: line.position(0).rows().join("/"),
        r#final: line.final_position().rows().join("/"),
        winner: winner(record),
        reason: record.header.reason,
        komi: record.header.komi,
        margin: record.header.margin(),
        handicap: record.header.handicap,
        setup_moves: record.setup_moves(),
        header: header_of(record).into_iter().map(|(key, value)| (key, value.into())).collect(),
        comments: Vec::new(),
        moves: moves.collect(),
    };
    if let Some(tree) = &record.tree {
        add_comments(tree, record.encoding, &mut game);
    }
    push_json_line(&game, out);
}

pub(super) fn outline(record: &GoRecord) -> RecordOutline {
    let moves = record.line.moves.iter();
    RecordOutline {
        header: header_of(record),
        winner: winner(record),
        reason: record.header.reason,
        moves: moves.map(|mv| MoveOutline { name: move_name(mv.point), eval: None }).collect(),
    }
}

/// A dataset's row has its result only as a label.
fn winner(record: &GoRecord) -> Option<Outcome> {
    let of_label = || Outcome::of_value(record.stored_labels?.value, record.line.position(0).turn);
    record.header.outcome.or_else(of_label)
}

fn text_of(tree: &SgfTree, value: &PropertyValue, encoding: &'static Encoding) -> String {
    charset::text(&tree.bytes[value.span.clone()], encoding).into_owned()
}

/// Of a property with several values, the first one counts.
fn header_of(record: &GoRecord) -> Vec<(String, String)> {
    let Some(tree) = &record.tree else { return Vec::new() };
    let mut seen = HashSet::new();
    let mut header = Vec::new();
    for value in tree.main_values().filter(belongs_in_header) {
        let key = header_key(value.name);
        if seen.insert(key.clone()) {
            header.push((key, text_of(tree, &value, record.encoding)));
        }
    }
    header
}

fn add_comments(tree: &SgfTree, encoding: &'static Encoding, game: &mut GoGameJson) {
    let values: Vec<PropertyValue> = tree.main_values().collect();
    let mut moves_played = 0;
    for node in values.chunk_by(|a, b| a.node == b.node) {
        if node.iter().any(|value| value.name.is_move()) {
            moves_played += 1;
        }
        // A comment belongs to the last move, or to the game if it comes before any move.
        let comments = match moves_played {
            0 => &mut game.comments,
            _ => &mut game.moves[moves_played - 1].comments,
        };
        let values = node.iter().filter(|value| value.name == COMMENT);
        comments.extend(values.map(|value| text_of(tree, value, encoding)));
    }
}

fn belongs_in_header(value: &PropertyValue) -> bool {
    let name = value.name;
    if name.is_move() || name == COMMENT {
        return false;
    }
    let is_root_property = value.node == 0 && !name.is_setup() && name != PropertyName::EMPTY;
    is_root_property || name.is_among(GAME_INFO)
}

fn header_key(name: PropertyName) -> String {
    match COMMON_KEYS.iter().find(|(letters, _)| PropertyName::of(letters) == name) {
        Some(&(_, key)) => key.to_owned(),
        None => name.text(),
    }
}
