//! All that a report says. `--json` prints it, and the page draws it.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::calibration::Calibration;
use super::histogram::{Counts, Histogram};
use super::survey::Survey;
use crate::catalog::with_game;
use crate::encode::Encoding;
use crate::error::{IoContext, Result};
use crate::game::{Color, Figure, GameName, NO_GAME, Rows, UNKNOWN_PLY, name_of};
use crate::pipeline::{StoredGame, Summary, Supported, Workers, stored_sample};
use crate::store::{Columns, Dataset, Storage};

const SAMPLES: u64 = 8;
/// Enough positions for a heat map.
const MAPPED_POSITIONS: u64 = 500_000;

#[derive(Serialize)]
pub(crate) struct Figures {
    pub dataset: String,
    pub game: GameName,
    pub board: [usize; 2],
    pub encoding: Encoding,
    pub storage: Storage,
    pub inputs: Vec<String>,
    pub config: serde_json::Value,
    pub games: u64,
    pub rows: u64,
    /// Rows without their symmetric copies. The distributions of rows count these.
    pub positions: u64,
    pub shards: usize,
    pub splits: BTreeMap<String, u64>,
    pub rejected: BTreeMap<String, u64>,
    pub removed: BTreeMap<String, u64>,
    pub removed_games: BTreeMap<String, u64>,
    pub notes: BTreeMap<String, u64>,
    pub warnings: Vec<String>,
    pub ply: Histogram,
    /// Two for each game.
    pub rating: Histogram,
    /// Without the mates.
    pub eval: Histogram,
    pub mate_evals: u64,
    /// For the side to move.
    pub result: BTreeMap<&'static str, u64>,
    /// Of games.
    pub winner: BTreeMap<&'static str, u64>,
    pub ending: BTreeMap<String, u64>,
    pub calibration: Calibration,
    pub heat_maps: Vec<HeatMap>,
    pub samples: Vec<Example>,
}

#[derive(Serialize)]
pub(crate) struct HeatMap {
    pub color: &'static str,
    pub piece: &'static str,
    /// Rank by rank, the share of positions in which it stands on the square.
    pub shares: Vec<Vec<f64>>,
}

#[derive(Serialize)]
pub(crate) struct Example {
    /// As `show --row` counts.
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
    pub pieces: Vec<(usize, Figure)>,
    #[serde(skip)]
    pub hands: [Option<String>; 2],
    #[serde(skip)]
    pub squares: [Option<usize>; 2],
}

pub(crate) fn figures(folder: &Path, workers: &Workers) -> Result<Figures> {
    let dataset = Arc::new(Dataset::open(folder)?);
    let manifest = &dataset.manifest;
    let (survey, mut samples) = with_game!(manifest.edition()?, G => (survey::<G>(&dataset, workers)?, examples::<G>(&dataset)?));

    let (mut games, mut ratings, mut winner, mut ending) =
        (0, Counts::new(), BTreeMap::new(), BTreeMap::new());
    for line in dataset.open_games()?.split(b'\n') {
        let game = StoredGame::parse(&line.cannot("read the games of", folder)?)?;
        for rating in [game.ratings.black, game.ratings.white].into_iter().flatten() {
            *ratings.entry((rating as i32).into()).or_default() += 1;
        }
        *winner
            .entry(
                game.result.map_or("unknown", |result| result.winner().map_or("draw", Color::key)),
            )
            .or_default() += 1;
        *ending
            .entry(game.reason.map_or("unknown".into(), |reason| name_of(&reason)))
            .or_default() += 1;
        for sample in samples.iter_mut().filter(|sample| sample.game == Some(games as i64)) {
            (sample.file, sample.players) =
                (game.file.clone(), [game.players.black.clone(), game.players.white.clone()]);
        }
        games += 1;
    }

    let mut splits = BTreeMap::new();
    manifest
        .shards
        .iter()
        .for_each(|shard| *splits.entry(shard.split.clone()).or_default() += shard.rows);
    let Summary { rejected, removed, removed_games, notes, warnings, .. } =
        serde_json::from_value(manifest.counts.clone()).unwrap_or_default();
    let heat_map = |((side, piece), counts): ((usize, _), Vec<u64>)| {
        let shares =
            |rank: &[u64]| rank.iter().map(|&count| count as f64 / survey.mapped as f64).collect();
        HeatMap {
            color: Color::BOTH[side].key(),
            piece,
            shares: counts.chunks(manifest.board[1].max(1)).map(shares).collect(),
        }
    };
    Ok(Figures {
        dataset: folder.display().to_string(),
        game: manifest.game,
        board: manifest.board,
        encoding: manifest.encoding,
        storage: manifest.storage,
        inputs: manifest.inputs.clone(),
        config: manifest.config.clone(),
        games,
        rows: manifest.rows(),
        positions: survey.positions,
        shards: manifest.shards.len(),
        splits,
        rejected,
        removed,
        removed_games,
        notes,
        warnings,
        ply: Histogram::new(&survey.plies, survey.positions),
        rating: Histogram::new(&ratings, 2 * games),
        eval: Histogram::new(&survey.evals, survey.positions - survey.mates),
        mate_evals: survey.mates,
        result: ["win", "draw", "loss", "unknown"].into_iter().zip(survey.results).collect(),
        winner,
        ending,
        calibration: Calibration::new(&survey.scores),
        heat_maps: survey.pieces.into_iter().map(heat_map).collect(),
        samples,
    })
}

fn survey<G: Supported>(dataset: &Arc<Dataset>, workers: &Workers) -> Result<Survey> {
    let (manifest, mut all) = (&dataset.manifest, Survey::default());
    // An odd stride meets both sides to move.
    let stride = (manifest.rows() / manifest.symmetries.len().max(1) as u64 / MAPPED_POSITIONS) | 1;
    let tasks = manifest.shards.iter().cloned().map(|shard| {
        let dataset = dataset.clone();
        move || Survey::of_shard::<G>(&dataset, &shard, stride)
    });
    workers.in_order(tasks, |part| part.map(|part| all.absorb(part))).map(|()| all)
}

/// Rows from evenly spaced places.
fn examples<G: Supported>(dataset: &Dataset) -> Result<Vec<Example>> {
    let (rows, mut examples) = (dataset.manifest.rows(), Vec::new());
    let count = rows.min(SAMPLES);
    for near in (0..count)
        .map(|index| (u128::from(rows) * u128::from(2 * index + 1) / u128::from(2 * count)) as u64)
    {
        let ((shard, at), mut one) = (dataset.locate(near)?, Rows::<G>::default());
        let columns = Columns::open(dataset, shard, false)?;
        let ahead = (0..shard.rows - at)
            .take((rows / count / 2) as usize)
            .find(|ahead| columns.is_identity((at + ahead) as usize))
            .unwrap_or(0);
        stored_sample(&columns, (at + ahead) as usize, false, &mut one)?;
        let (position, labels, mut pieces) =
            (&one.samples[0].position, one.samples[0].labels, Vec::new());
        G::for_each_piece(position, |square, figure| pieces.push((square, figure)));
        let (known, r#move) = (
            |number: f32| Some(number).filter(|number| !number.is_nan()),
            G::move_text(position, labels.move_code),
        );
        examples.push(Example {
            row: near + ahead,
            shard: shard.path.clone(),
            position: G::position_text(position),
            to_move: G::turn(position).key(),
            squares: if r#move.is_some() { G::move_squares(labels.move_code) } else { [None; 2] },
            r#move,
            value: known(labels.value),
            eval: known(labels.eval),
            ply: Some(labels.ply).filter(|&ply| ply != UNKNOWN_PLY),
            game: Some(labels.game).filter(|&game| game != NO_GAME),
            file: None,
            players: [None, None],
            pieces,
            hands: Color::BOTH.map(|color| G::hand_text(position, color)),
        });
    }
    Ok(examples)
}
