//! `show`: a position in a record, or a row of a dataset with its labels.

use std::collections::BTreeMap;
use std::path::Path;

use kifuset_core::{
    ArrayName, Coordinates, Encoder, Error, Game, GameName, NO_GAME, RawRecord, Result, Row, Rows,
    RowsView, Storage, UNKNOWN_PLY,
};
use ndarray::{Array3, Axis};
use serde::Serialize;

use crate::dataset::{Dataset, DerivedArrays, RowCheck, ShardReader};
use crate::games::read_record;
use crate::input::{Inputs, Reject};

/// The position after `ply` moves of game number `index` in a file. Without `ply`, the last position.
pub(crate) fn position_in_record(
    path: &Path,
    game: Option<GameName>,
    index: u64,
    ply: Option<usize>,
) -> Result<String> {
    let position = |raw: &RawRecord| {
        let record =
            read_record(raw, game).map_err(|error| Error::data(Reject::of_record(raw, &error)))?;
        let moves = if record.info().is_some() { record.outline().moves.len() } else { 0 };
        let too_short =
            || Error::data(format!("the game in {} has only {moves} moves", raw.file.name));
        record.position_text(ply.unwrap_or(moves)).ok_or_else(too_short)
    };
    let mut games_before = 0;
    let mut found = None;
    Inputs::new(&[path.to_owned()], None, &[])?.read(&mut |batch| {
        let log = batch.read_records(&mut |raw: &RawRecord| {
            if games_before == index {
                found = Some(position(raw));
            }
            games_before += 1;
            usize::from(found.is_some())
        });
        // A file that cannot be read may hold the game, or one before it.
        if let Some((0, reject)) = log.rejects.first() {
            found = Some(Err(Error::data(reject)));
        }
        Ok(found.is_none())
    })?;
    found.unwrap_or_else(|| {
        let path = path.display();
        Err(Error::data(format!(
            "{path} has no game {index}: it has {games_before}, counted from 0"
        )))
    })
}

/// A row of a dataset. An unknown label is `None`.
#[derive(Serialize)]
pub(crate) struct ShownRow {
    #[serde(skip)]
    pub diagram: String,
    #[serde(skip)]
    pub name: GameName,
    pub row: u64,
    pub shard: String,
    pub sfen: String,
    pub r#move: Option<String>,
    pub policy: Option<i16>,
    pub value: Option<f32>,
    pub eval: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub komi: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    pub ply: Option<u16>,
    pub symmetry: String,
    pub swappable: bool,
    pub game: Option<i64>,
    /// The game's line of `games.jsonl`.
    pub source: Option<serde_json::Value>,
    /// For each square in the dataset's view: the plane of its piece, counted from 1, or 0.
    pub index: Vec<Vec<usize>>,
    /// Each layer of labels that the row has.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub layers: BTreeMap<String, ShownLabels>,
}

#[derive(Serialize)]
pub(crate) struct ShownLabels {
    pub r#move: Option<String>,
    pub value: Option<f32>,
    pub eval: Option<f32>,
}

fn known(number: f32) -> Option<f32> {
    (!number.is_nan()).then_some(number)
}

/// The move of a row that has been checked.
fn move_of(game: &dyn Game, row: Row, coordinates: Coordinates) -> Option<String> {
    let code = row.labels.move_code;
    (code != 0).then(|| game.referee().move_name_in(code, coordinates).to_string())
}

/// A row whose stored planes or policy do not match its position and move is an error.
pub(crate) fn show_row(
    folder: &Path,
    number: u64,
    layer: Option<&str>,
    coordinates: Coordinates,
) -> Result<ShownRow> {
    let dataset = Dataset::open(folder)?.with_labels(layer)?;
    let (entry, index) = dataset.locate(number)?;
    let shard = ShardReader::open(&dataset, entry, false)?;
    let damaged = |why: &str| shard.damaged(index as usize, why);
    let mut rows = Rows::new(dataset.encoder.stride());
    shard.read_row(index as usize, RowCheck::PositionAndMoves, &mut rows)?;
    let row = rows.last();
    let labels = row.labels;
    let encoder = &*dataset.encoder.encoder;
    if !encoder.can_show(row.position) {
        return Err(damaged("the encoding cannot show its position"));
    }
    if let Some(why) = DerivedArrays::open(&dataset, entry, index)?.check_next(rows.view())? {
        return Err(damaged(&why));
    }

    let game = dataset.game();
    let symmetry = dataset.manifest.symmetries.get(usize::from(labels.symmetry));
    let game_number = (labels.game != NO_GAME).then_some(labels.game);
    let mut policy = Vec::new();
    encoder.policy_labels(row.position, &[labels.move_code], &mut policy);
    Ok(ShownRow {
        diagram: game.diagram(row.position, coordinates),
        name: dataset.manifest.game,
        row: number,
        shard: entry.path.clone(),
        sfen: game.position_text(row.position),
        r#move: move_of(game, row, coordinates),
        policy: policy.pop().filter(|&label| label >= 0),
        value: known(labels.value),
        eval: known(labels.eval),
        komi: known(labels.komi),
        score: known(labels.score),
        ply: (labels.ply != UNKNOWN_PLY).then_some(labels.ply),
        symmetry: symmetry.ok_or_else(|| damaged("no such symmetry"))?.clone(),
        swappable: labels.swappable,
        game: game_number,
        source: game_number
            .map(|game| dataset.game_line(game.unsigned_abs() as usize))
            .transpose()?,
        index: plane_numbers(encoder, rows.view())?,
        layers: labels_of_layers(&dataset, number, coordinates)?,
    })
}

fn labels_of_layers(
    dataset: &Dataset,
    number: u64,
    coordinates: Coordinates,
) -> Result<BTreeMap<String, ShownLabels>> {
    let mut shown = BTreeMap::new();
    let (entry, index) = dataset.locate(number)?;
    for (name, layer) in &dataset.manifest.layers {
        if layer.is_column() || !layer.shards.contains_key(&entry.path) {
            continue;
        }
        let view = dataset.view_of_layer(name)?;
        let mut rows = Rows::new(view.encoder.stride());
        ShardReader::open(&view, entry, false)?.read_row(
            index as usize,
            RowCheck::PositionAndMoves,
            &mut rows,
        )?;
        let labels = rows.last().labels;
        let r#move = move_of(view.game(), rows.last(), coordinates);
        shown.insert(
            name.clone(),
            ShownLabels { r#move, value: known(labels.value), eval: known(labels.eval) },
        );
    }
    Ok(shown)
}

/// See [`ShownRow::index`]. It is empty for an encoding that has no planes.
fn plane_numbers(encoder: &dyn Encoder, row: RowsView) -> Result<Vec<Vec<usize>>> {
    let spec = encoder.spec();
    if spec.plane_names.is_empty() {
        return Ok(Vec::new());
    }
    let mut bytes = vec![0; spec.squares()];
    encoder.encode(&ArrayName::PLANES, Storage::Dense, row, &mut bytes);
    let planes = Array3::from_shape_vec(spec.shape(), bytes).map_err(Error::data)?;
    let numbers = planes.map_axis(Axis(0), |square| {
        spec.piece_planes.iter().find(|&&plane| square[plane] == 1).map_or(0, |plane| plane + 1)
    });
    Ok(numbers.outer_iter().map(|rank| rank.to_vec()).collect())
}
