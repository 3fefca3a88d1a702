//! `convert --to json`: a game of Go as one line.

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::record::{B, Record, SETUP, W};
use super::token::Name;
use super::{charset, tree::Value};
use crate::rules::{Size, move_name};
use kifuset_core::{GameName, Outcome, Reason};
use kifuset_core::{RawRecord, push_json_line};

/// The properties that have the same name in every game's header.
const COMMON_KEYS: [(&str, &str); 7] = [
    ("PB", "black"),
    ("PW", "white"),
    ("BR", "black_rank"),
    ("WR", "white_rank"),
    ("EV", "event"),
    ("PC", "site"),
    ("DT", "start_time"),
];
/// What SGF says of a whole game. It need not be in the root node.
const GAME_INFO: &str = "AN BR BT CP DT EV GC GN HA KM ON OT PB PC PW RE RO RU SO TM US WR WT";

#[derive(Serialize)]
struct GameLine<'a> {
    file: &'a str,
    game: u64,
    variant: GameName,
    size: Json,
    start: String,
    r#final: String,
    winner: Option<Outcome>,
    reason: Option<Reason>,
    komi: Option<f64>,
    handicap: u32,
    header: Map<String, Json>,
    comments: Vec<String>,
    moves: Vec<MoveEntry>,
}

#[derive(Serialize)]
struct MoveEntry {
    color: char,
    point: String,
    captured: u16,
    comments: Vec<String>,
}

pub(super) fn write(record: &Record, raw: &RawRecord, out: &mut Vec<u8>) {
    let (line, Size { columns, rows }) = (&record.line, record.line.size);
    let moves = line.moves.iter().map(|mv| MoveEntry {
        color: ['B', 'W'][mv.color.index()],
        point: move_name(mv.point),
        captured: mv.captured,
        comments: Vec::new(),
    });
    let mut game = GameLine {
        file: &raw.file.name,
        game: raw.game,
        variant: GameName::Go,
        size: if columns == rows { json!(rows) } else { json!([columns, rows]) },
        start: line.position(0).rows().join("/"),
        r#final: line.position(usize::MAX).rows().join("/"),
        winner: record.header.outcome,
        reason: record.header.reason,
        komi: record.header.komi,
        handicap: record.header.handicap,
        header: Map::new(),
        comments: Vec::new(),
        moves: moves.collect(),
    };
    if let Some(tree) = record.tree {
        let text = |value: &Value| {
            charset::text(&tree.bytes[value.span.clone()], record.encoding).into_owned()
        };
        let (values, mut played) = (tree.main_values().collect::<Vec<_>>(), 0_usize);
        for node in values.chunk_by(|a, b| a.node == b.node) {
            played += usize::from(node.iter().any(|value| matches!(value.name, B | W)));
            for value in node.iter().filter(|value| !matches!(value.name, B | W)) {
                if value.name == Name::of("C") {
                    let last = played.checked_sub(1).map(|last| &mut game.moves[last].comments);
                    last.unwrap_or(&mut game.comments).push(text(value));
                } else if is_header(value) {
                    game.header.entry(key(value.name)).or_insert_with(|| text(value).into());
                }
            }
        }
    }
    push_json_line(&game, out);
}

fn is_header(value: &Value) -> bool {
    let is_setup = SETUP.iter().any(|(name, _)| *name == value.name);
    (value.node == 0 && !is_setup && value.name != Name::NONE) || value.name.is_among(GAME_INFO)
}

fn key(name: Name) -> String {
    let common = COMMON_KEYS.iter().find(|(letters, _)| Name::of(letters) == name);
    common.map_or_else(|| name.text(), |(_, key)| (*key).into())
}
