//! `convert --to json`: writing a game as one line of JSON, with all that is known of each move.

use kifuset_core::{
    Color, GameName, MoveName, MoveOutline, Outcome, RawRecord, Reason, RecordOutline,
    push_json_line,
};
use serde::Serialize;
use serde_json::{Map, Value};

use super::engine_comment::{EngineComment, Score, ScoredPosition, read_pv};
use super::record::{Comment, ShogiRecord, TimedMove, Variation};
use super::sites::floodgate;
use crate::rules::{Kind, Move, Origin, Position, Variant};

#[derive(Serialize)]
struct ShogiGameJson<'a> {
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
    moves: Vec<ShogiMoveJson<'a>>,
    closing_comments: Vec<&'a str>,
    variations: Vec<VariationJson>,
}

#[derive(Serialize)]
struct VariationJson {
    parent: Option<usize>,
    ply: usize,
    moves: Vec<MoveName>,
    ending: Option<&'static str>,
}

#[derive(Serialize)]
struct ShogiMoveJson<'a> {
    usi: MoveName,
    color: &'static str,
    from: Option<MoveName>,
    to: MoveName,
    piece: Option<&'static str>,
    time: Option<f64>,
    eval: Option<i64>,
    eval_of: Option<ScoredPosition>,
    pv: Vec<MoveName>,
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

pub(super) fn write<V: Variant>(record: &ShogiRecord<V>, raw: &RawRecord, out: &mut Vec<u8>) {
    let line = &record.main;
    let mut position = record.start.clone();
    let mut moves = Vec::with_capacity(line.moves.len());
    for (index, played) in line.moves.iter().enumerate() {
        moves.push(move_json(&position, played, line.comments_after(index + 1)));
        position.play_unchecked(played.mv);
    }
    for (ply, eval) in given_evals(record) {
        moves[ply].eval = Some(eval);
        moves[ply].eval_of = Some(ScoredPosition::Before);
    }
    let stated_ending = line.ending.filter(|ending| ending.stated_reason() != Reason::Unstated);
    let game = ShogiGameJson {
        file: &raw.file.name,
        game: raw.game,
        variant: V::RULES.name,
        start: record.sfen(&record.start, 0).to_string(),
        r#final: record.sfen(&position, moves.len()).to_string(),
        winner: winner(record),
        ending: stated_ending.map(|ending| ending.marker.code()),
        reason: line.ending.map(|ending| ending.stated_reason()),
        header: record.header.fields().map(|(key, value)| (key.to_owned(), value.into())).collect(),
        comments: texts(line.comments_after(0)),
        closing_comments: texts(line.comments_after(moves.len() + 1)),
        moves,
        variations: record.variations.iter().map(variation_json).collect(),
    };
    push_json_line(&game, out);
}

pub(super) fn outline<V: Variant>(record: &ShogiRecord<V>) -> RecordOutline {
    let line = &record.main;
    let without_eval = |played: &TimedMove<V>| MoveOutline { name: played.mv.name(), eval: None };
    let mut moves: Vec<_> = line.moves.iter().map(without_eval).collect();
    for comments in line.comments.chunk_by(|a, b| a.moves_before == b.moves_before) {
        let ply = comments[0].moves_before.wrapping_sub(1);
        if let Some(outline) = moves.get_mut(ply) {
            outline.eval = match floodgate::usual_score(&comments[0]) {
                Some(score) => Some(score.0),
                None => Analysis::of(comments, record.turn_after(ply)).eval,
            };
        }
    }
    for (ply, eval) in given_evals(record) {
        moves[ply].eval = Some(eval);
    }
    RecordOutline {
        header: record.header.fields().map(|(key, value)| (key.into(), value.into())).collect(),
        winner: winner(record),
        reason: line.ending.map(|ending| ending.stated_reason()),
        moves,
    }
}

/// Training data has its result only as a label.
fn winner<V: Variant>(record: &ShogiRecord<V>) -> Option<Outcome> {
    let of_label =
        || Outcome::of_value(record.given_labels.of_rows().first()?.value, record.start.turn());
    record.main.ending.and_then(|ending| ending.outcome).or_else(of_label)
}

/// The evals that training data has as labels, for Black, each with the index of its move.
fn given_evals<V: Variant>(record: &ShogiRecord<V>) -> impl Iterator<Item = (usize, i64)> {
    let labels = record.given_labels.of_rows().iter().take(record.main.moves.len()).enumerate();
    labels.filter(|(_, labels)| !labels.eval.is_nan()).map(|(ply, labels)| {
        (ply, Score(labels.eval.round() as i64).seen_by_black(record.turn_after(ply)).0)
    })
}

fn texts<'a>(comments: &'a [Comment]) -> Vec<&'a str> {
    comments.iter().map(|comment| &*comment.text).collect()
}

fn variation_json<V: Variant>(Variation { branch, line }: &Variation<V>) -> VariationJson {
    VariationJson {
        parent: branch.parent,
        ply: branch.ply,
        moves: line.moves.iter().map(|played| played.mv.name()).collect(),
        ending: line.ending.map(|ending| ending.marker.code()),
    }
}

/// Describes a move. `position` is the position before it.
fn move_json<'a, V: Variant>(
    position: &Position<V>,
    played: &TimedMove<V>,
    comments: &'a [Comment],
) -> ShogiMoveJson<'a> {
    let mv = played.mv;
    let properties = position.properties(mv);
    let analysis = Analysis::of(comments, position.turn());
    let from = match mv.origin() {
        Origin::Board(from) => Some(from.name()),
        Origin::Hand(_) => None,
    };
    ShogiMoveJson {
        usi: mv.name(),
        color: position.turn().key(),
        drop: from.is_none(),
        from,
        to: mv.to().name(),
        piece: position.moving_kind(mv).map(Kind::symbol),
        time: played.millis.map(|millis| f64::from(millis) / 1000.0),
        eval: analysis.eval,
        eval_of: analysis.eval_of,
        pv: read_pv(analysis.pv, position, mv).into_iter().map(Move::name).collect(),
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

/// The one score and the one principal variation that are shown for a move.
struct Analysis<'a> {
    eval: Option<i64>,
    eval_of: Option<ScoredPosition>,
    pv: &'a str,
}

impl<'a> Analysis<'a> {
    /// Chooses among the comments on a move of `mover`.
    ///
    /// The score of the search that chose the move is preferred to that of a later analysis. The
    /// principal variation is one for the same position as the score.
    fn of(comments: &'a [Comment], mover: Color) -> Self {
        let parsed = comments.iter().filter_map(EngineComment::parse);
        let parsed: Vec<EngineComment> = parsed.filter(|comment| comment.is_best_move).collect();
        let about = |position| parsed.iter().filter(move |comment| comment.position == position);

        let mut by_preference = about(ScoredPosition::Before).chain(about(ScoredPosition::After));
        let with_score = by_preference.find(|comment| comment.score.is_some());
        let chosen = with_score.or(parsed.first());
        let pv = chosen.and_then(|chosen| about(chosen.position).find_map(|comment| comment.pv));
        Self {
            eval: with_score
                .and_then(|comment| comment.score_for_black(mover))
                .map(|score| score.0),
            eval_of: with_score.map(|comment| comment.position),
            pv: pv.unwrap_or_default(),
        }
    }
}
