//! The sample rows that a report shows.

use kifuset_core::{NO_GAME, Result, Rows, UNKNOWN_PLY};
use serde::Serialize;

use crate::dataset::{Dataset, RowCheck, ShardReader};
use crate::picture::Picture;

const EXAMPLES: u64 = 8;

#[derive(Serialize)]
pub(crate) struct Example {
    /// Counted through all shards, as `show --row` does.
    pub row: u64,
    pub shard: String,
    pub position: String,
    pub to_move: &'static str,
    pub r#move: Option<String>,
    pub value: Option<f32>,
    pub eval: Option<f32>,
    pub ply: Option<u16>,
    pub game: Option<i64>,
    pub file: Option<String>,
    pub players: [Option<String>; 2],
    #[serde(skip)]
    pub picture: Picture,
}

/// Rows from evenly spaced places. Their files and players are left for the caller to fill in.
pub(super) fn examples(dataset: &Dataset) -> Result<Vec<Example>> {
    let rows = dataset.rows();
    let count = rows.min(EXAMPLES);
    let middle_of_part =
        |part: u64| u128::from(rows) * u128::from(2 * part + 1) / u128::from(2 * count);
    (0..count)
        .map(|part| example_near(dataset, middle_of_part(part) as u64, rows / count / 2))
        .collect()
}

/// The first row that is not a symmetric copy, among the `reach` rows from `number` on.
fn example_near(dataset: &Dataset, number: u64, reach: u64) -> Result<Example> {
    let game = dataset.game();
    let (entry, index) = dataset.locate(number)?;
    let shard = ShardReader::open(dataset, entry, false)?;
    let mut candidates = 0..reach.min(entry.rows - index);
    let ahead = candidates.find(|ahead| shard.is_original((index + ahead) as usize)).unwrap_or(0);
    let mut one = Rows::new(game.spec().position_bytes);
    shard.read_row((index + ahead) as usize, RowCheck::Position, &mut one)?;

    let position = one.position(0);
    let labels = one.labels()[0];
    let move_text = game.move_text(position, labels.move_code);
    let known = |number: f32| (!number.is_nan()).then_some(number);
    Ok(Example {
        row: number + ahead,
        shard: entry.path.clone(),
        position: game.position_text(position),
        to_move: game.turn(position).key(),
        picture: Picture::new(
            game,
            position,
            if move_text.is_some() { labels.move_code } else { 0 },
        ),
        r#move: move_text,
        value: known(labels.value),
        eval: known(labels.eval),
        ply: (labels.ply != UNKNOWN_PLY).then_some(labels.ply),
        game: (labels.game != NO_GAME).then_some(labels.game),
        file: None,
        players: [None, None],
    })
}
