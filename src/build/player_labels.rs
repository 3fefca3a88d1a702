//! The labels that models of human play need: `--extra time,rating,rank,last-move`.

use kifuset_core::{Color, GameInfo, LabelColumn, Record, Rows};

use super::pipeline::Pipeline;

/// Fills in those that the job's dataset has. The rows from `start` on are the moves of one game.
pub(super) fn add_player_labels(
    pipeline: &Pipeline,
    record: &dyn Record,
    info: &GameInfo,
    rows: &mut Rows,
    start: usize,
) {
    use LabelColumn::{LastMove, Rank, Rating, Time};
    if ![Time, Rating, Rank, LastMove].into_iter().any(|column| pipeline.has_column(column)) {
        return;
    }
    let ratings = [info.ratings.black, info.ratings.white]
        .map(|rating| rating.map_or(f32::NAN, |rating| rating as f32));
    let ranks = [info.ranks.black, info.ranks.white].map(|rank| rank.unwrap_or(0));
    let mut last_move = 0;
    for row in start..rows.len() {
        let mover = pipeline.game.turn(rows.position(row));
        let sides = [mover, !mover].map(Color::index);
        let labels = &mut rows.labels_mut()[row];
        labels.time = record.seconds_of_move(row - start).unwrap_or(f32::NAN);
        labels.rating = sides.map(|side| ratings[side]);
        labels.rank = sides.map(|side| ranks[side]);
        labels.last_move = std::mem::replace(&mut last_move, labels.move_code);
    }
}
