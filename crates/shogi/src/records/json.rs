//! `convert --to json`: a game as one line, with all that is known of each move.

use serde::Serialize;
use serde_json::{Map, Value};

use super::record::{Comment, Played, Record, Variation};
use super::remark::{Remark, Subject, read_variation};
use crate::rules::{Kind, Move, Origin, Position, Variant};
use kifuset_core::RawRecord;
use kifuset_core::{GameName, Outcome, Reason};

#[derive(Serialize)]
struct GameLine<'a> {
    file: &'a str,
    game: u64,
    variant: GameName,
    start: String,
    r#final: String,
    winner: Option<Outcome>,
    ending: Option<&'static str>,
    reason: Option<Reason>,
    header: Map<String, Value>,
    comments: Vec<&'a str>,
    moves: Vec<MoveEntry<'a>>,
    closing_comments: Vec<&'a str>,
    variations: Vec<VariationEntry>,
}

#[derive(Serialize)]
struct VariationEntry {
    parent: Option<usize>,
    ply: usize,
    moves: Vec<String>,
    ending: Option<&'static str>,
}

#[derive(Serialize)]
struct MoveEntry<'a> {
    usi: String,
    color: &'static str,
    from: Option<String>,
    to: String,
    piece: Option<&'static str>,
    time: Option<f64>,
    eval: Option<i64>,
    eval_of: Option<Subject>,
    pv: Vec<String>,
    capture: bool,
    captured: Option<&'static str>,
    promotion: bool,
    drop: bool,
    check: bool,
    evasion: bool,
    interposition: bool,
    mate: bool,
    comments: Vec<&'a str>,
}

pub(super) fn write<V: Variant>(record: &Record<V>, raw: &RawRecord, out: &mut Vec<u8>) {
    let (line, mut position) = (&record.main, record.start.clone());
    let mut moves = Vec::with_capacity(line.moves.len());
    for (index, played) in line.moves.iter().enumerate() {
        moves.push(describe(&position, played, line.comments_after(index + 1)));
        position.play_unchecked(played.mv);
    }
    let game = GameLine {
        file: &raw.file.name,
        game: raw.game,
        variant: V::RULES.name,
        start: record.sfen(&record.start, 0).to_string(),
        r#final: record.sfen(&position, moves.len()).to_string(),
        winner: line.ending.and_then(|ending| ending.outcome),
        ending: line
            .ending
            .filter(|ending| ending.reason != Reason::Unstated)
            .map(|ending| ending.special.code()),
        reason: line.ending.map(|ending| ending.reason),
        header: record.header.fields().map(|(key, value)| (key.to_owned(), value.into())).collect(),
        comments: texts(line.comments_after(0)),
        closing_comments: texts(line.comments_after(moves.len() + 1)),
        moves,
        variations: record
            .variations
            .iter()
            .map(|Variation { branch, line }| VariationEntry {
                parent: branch.parent,
                ply: branch.ply,
                moves: line.moves.iter().map(|played| played.mv.to_string()).collect(),
                ending: line.ending.map(|ending| ending.special.code()),
            })
            .collect(),
    };
    kifuset_core::push_json_line(&game, out);
}

fn texts<'a>(comments: &'a [Comment]) -> Vec<&'a str> {
    comments.iter().map(|comment| &*comment.text).collect()
}

fn describe<'a, V: Variant>(
    position: &Position<V>,
    played: &Played<V>,
    comments: &'a [Comment],
) -> MoveEntry<'a> {
    let (mv, properties) = (played.mv, position.properties(played.mv));
    let remarks: Vec<Remark> =
        comments.iter().filter_map(Remark::parse).filter(|remark| remark.is_best).collect();
    let about = |subject| remarks.iter().filter(move |remark| remark.subject == subject);
    let scored =
        about(Subject::Before).chain(about(Subject::After)).find(|remark| remark.score.is_some());
    let subject = scored.or(remarks.first()).map_or(Subject::Before, |remark| remark.subject);
    let variation = about(subject).find_map(|remark| remark.variation).unwrap_or_default();
    let from = match mv.origin() {
        Origin::Board(from) => Some(from.to_string()),
        Origin::Hand(_) => None,
    };
    MoveEntry {
        usi: mv.to_string(),
        color: position.turn().key(),
        drop: from.is_none(),
        from,
        to: mv.to().to_string(),
        piece: position.moving_kind(mv).map(Kind::symbol),
        time: played.millis.map(|millis| f64::from(millis) / 1000.0),
        eval: scored.and_then(|remark| remark.score).map(|(score, _)| score.0),
        eval_of: scored.map(|remark| remark.subject),
        pv: read_variation(variation, position, mv).iter().map(Move::to_string).collect(),
        capture: properties.captured.is_some(),
        captured: properties.captured.map(Kind::symbol),
        promotion: mv.promotes(),
        check: properties.check,
        evasion: properties.evasion,
        interposition: properties.interposition,
        mate: properties.mate,
        comments: texts(comments),
    }
}
