//! All that a report says. `--json` prints it, and the page draws it.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use kifuset_core::{Color, Encoding, GameName, IoContext, Result, Storage, name_of};
use serde::Serialize;

use super::calibration::Calibration;
use super::examples::{Example, examples};
use super::histogram::{Counts, Histogram};
use super::survey::Survey;
use crate::commands::layers::{LayerInfo, list_layers};
use crate::dataset::{Dataset, StoredGame};
use crate::exec::{Observer, ThreadPool};
use crate::summary::Summary;

/// So many positions are enough for a heat map.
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
    /// The layer whose labels are described. `None` for the stored ones.
    pub labels: Option<String>,
    pub layers: BTreeMap<String, LayerInfo>,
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
    /// Each game has two ratings.
    pub rating: Histogram,
    /// Without the mates.
    pub eval: Histogram,
    pub mate_evals: u64,
    /// For the side to move.
    pub result: BTreeMap<&'static str, u64>,
    /// This and `ending` count games, and not rows.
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
    /// Rank by rank, the share of positions in which the piece stands on the square.
    pub shares: Vec<Vec<f64>>,
}

/// What the lines of `games.jsonl` add up to.
#[derive(Default)]
struct GameCounts {
    games: u64,
    ratings: Counts,
    winner: BTreeMap<&'static str, u64>,
    ending: BTreeMap<String, u64>,
}

pub(crate) fn figures(
    path: &Path,
    labels: Option<&str>,
    pool: &ThreadPool,
    observer: &mut dyn Observer,
) -> Result<Figures> {
    let dataset = Arc::new(Dataset::open(path)?.with_labels(labels)?);
    let manifest = &dataset.manifest;
    let survey = survey(&dataset, pool, observer)?;
    let mut samples = examples(&dataset)?;
    let GameCounts { games, ratings, winner, ending } = count_games(&dataset, &mut samples)?;

    let Summary { rejected, removed, removed_games, notes, warnings, .. } =
        serde_json::from_value(manifest.counts.clone()).unwrap_or_default();
    let heat_map = |((side, piece), counts): ((usize, _), Vec<u64>)| {
        let shares = |rank: &[u64]| {
            rank.iter().map(|&count| count as f64 / survey.mapped_positions as f64).collect()
        };
        HeatMap {
            color: Color::BOTH[side].key(),
            piece,
            shares: counts.chunks(manifest.board[1]).map(shares).collect(),
        }
    };
    Ok(Figures {
        dataset: dataset.name(),
        game: manifest.game,
        board: manifest.board,
        encoding: manifest.encoding,
        storage: manifest.storage,
        inputs: manifest.inputs.clone(),
        config: manifest.config.clone(),
        labels: labels.map(String::from),
        layers: list_layers(&dataset),
        games,
        rows: dataset.rows(),
        positions: survey.positions,
        shards: dataset.shards().len(),
        splits: dataset.rows_by_split(),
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

fn survey(
    dataset: &Arc<Dataset>,
    pool: &ThreadPool,
    observer: &mut dyn Observer,
) -> Result<Survey> {
    let manifest = &dataset.manifest;
    let positions = dataset.rows() / manifest.symmetries.len().max(1) as u64;
    // The interval is odd, so that both sides get to be the side to move.
    let interval = (positions / MAPPED_POSITIONS) | 1;
    let tasks = dataset.shards().iter().cloned().map(|shard| {
        let dataset = dataset.clone();
        move || Survey::of_shard(&dataset, &shard, interval)
    });
    let mut all = Survey::default();
    pool.in_order(tasks, |part| {
        all.add(part?);
        observer.stage_progress("reading", all.positions, positions)
    })?;
    Ok(all)
}

/// It also gives each example its game's file and players.
fn count_games(dataset: &Dataset, examples: &mut [Example]) -> Result<GameCounts> {
    let mut counts = GameCounts::default();
    let used = dataset.used_games(None)?;
    for (number, line) in dataset.open_games()?.split(b'\n').enumerate() {
        if used.as_ref().is_some_and(|used| used.get(number) != Some(&true)) {
            continue;
        }
        let game = StoredGame::parse(&line.cannot("read the games of", dataset.folder())?)?;
        for rating in [game.ratings.black, game.ratings.white].into_iter().flatten() {
            *counts.ratings.entry((rating as i32).into()).or_default() += 1;
        }
        let winner =
            game.result.map_or("unknown", |result| result.winner().map_or("draw", Color::key));
        let ending = game.reason.map_or("unknown".into(), |reason| name_of(&reason));
        *counts.winner.entry(winner).or_default() += 1;
        *counts.ending.entry(ending).or_default() += 1;
        for example in examples.iter_mut().filter(|example| example.game == Some(number as i64)) {
            example.file = game.file.clone();
            example.players = [game.players.black.clone(), game.players.white.clone()];
        }
        counts.games += 1;
    }
    Ok(counts)
}
