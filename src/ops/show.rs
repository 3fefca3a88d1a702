//! `show`: a position, or a stored row with its labels.

use std::collections::BTreeMap;
use std::path::Path;

use ndarray::{ArrayView3, Axis};
use serde::Serialize;

use crate::catalog::{read_any, with_game};
use crate::encode::{StoredPlanes, plane_numbers};
use crate::error::{Error, Result};
use crate::format::RawRecord;
use crate::game::{Game, GameName, NO_GAME, SymmetryChoice, UNKNOWN_PLY};
use crate::go::{self, Dihedral};
use crate::input::{Inputs, Item};
use crate::pipeline::Supported;
use crate::shogi::{Rules, Sfen, Shogi, draw};
use crate::store::{Array, Dataset, Storage};

#[derive(Serialize)]
pub(crate) struct ShownPosition {
    #[serde(skip)]
    pub diagram: String,
    pub sfen: String,
    pub game: Option<GameName>,
    pub playable: bool,
    /// Why it is not playable.
    pub fault: Option<String>,
    /// Rank by rank, the plane of each square's piece from 1, or 0.
    pub index: Option<Vec<Vec<usize>>>,
}

/// The position after `ply` moves of game number `index` of a file. `None` is its last position.
pub(crate) fn position_in_record(
    path: &Path,
    game: Option<GameName>,
    index: u64,
    ply: Option<usize>,
) -> Result<String> {
    let (mut seen, mut found) = (0, None);
    let position = |raw: &RawRecord| {
        let record = read_any(raw, game).map_err(|fault| Error::data(fault.locate(raw)))?;
        let moves = record.facts().map_or(0, |facts| facts.moves);
        let too_short =
            || Error::data(format!("the game in {} has only {moves} moves", raw.file.name));
        record.position_text(ply.unwrap_or(moves)).ok_or_else(too_short)
    };
    Inputs::new(&[path.to_owned()], None, None)?.read(&mut |batch| {
        batch.for_each(|item| match item {
            _ if found.is_some() => {}
            Item::Record(raw) if seen == index => found = Some(position(raw)),
            Item::Record(_) => seen += 1,
            Item::Reject(reject) => found = Some(Err(Error::data(reject))),
            Item::Ignored => {}
        });
        Ok(found.is_none())
    })?;
    let too_few = || {
        Error::data(format!(
            "{} has no game {index}: it has {seen}, counted from 0",
            path.display()
        ))
    };
    found.ok_or_else(too_few)?
}

fn show_stones(text: &str, symmetry: Option<SymmetryChoice>) -> Result<ShownPosition> {
    let symmetry = symmetry.map_or(Ok(Dihedral::Identity), Dihedral::one_chosen)?;
    let line = go::parse_line(text, go::Size::USUAL).map_err(Error::data)?;
    let position = line.position(usize::MAX).transformed(symmetry);
    let numbers = |row: &String| row.chars().map(|sign| ".XO".find(sign).unwrap_or(0)).collect();
    Ok(ShownPosition {
        diagram: position.draw(),
        sfen: position.to_string(),
        game: Some(GameName::Go),
        playable: true,
        fault: None,
        index: Some(position.rows().iter().map(numbers).collect()),
    })
}

pub(crate) fn show_sfen(
    text: &str,
    game: Option<GameName>,
    symmetry: Option<SymmetryChoice>,
) -> Result<ShownPosition> {
    if game == Some(GameName::Go) || go::is_position(text) {
        return show_stones(text, symmetry);
    }
    let mut sfen = Sfen::from_argument(text, game).map_err(Error::data)?;
    match symmetry.map(Shogi::symmetries_chosen).transpose()?.as_deref() {
        None => {}
        Some(&[flip]) => sfen.setup = sfen.setup.flipped(flip),
        Some(_) => return Err(Error::usage("show takes one symmetry at a time")),
    }
    let setup = &sfen.setup;
    let rules = game.and_then(Rules::of).or_else(|| setup.natural_rules());
    let fault = setup.fault(rules).map(|why| why.to_string());
    let numbers = rules.and_then(|rules| plane_numbers(setup, rules));
    Ok(ShownPosition {
        diagram: draw(setup),
        sfen: sfen.to_string(),
        game: rules.map(|rules| rules.name),
        playable: fault.is_none(),
        fault,
        index: numbers.map(|numbers| numbers.chunks(setup.files).map(<[usize]>::to_vec).collect()),
    })
}

/// A row. What is unknown is `None`.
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
    pub ply: Option<u16>,
    pub symmetry: String,
    pub swappable: bool,
    pub game: Option<i64>,
    /// The game's line of `games.jsonl`.
    pub source: Option<serde_json::Value>,
    /// From the stored planes, so in their view.
    pub index: Vec<Vec<usize>>,
}

pub(crate) fn show_row(folder: &Path, row: u64) -> Result<ShownRow> {
    let dataset = Dataset::open(folder)?;
    with_game!(dataset.manifest.edition()?, G => decode_row::<G>(&dataset, row))
}

/// Everything is decoded from the stored bytes, and the planes and policy must match the rest.
fn decode_row<G: Supported>(dataset: &Dataset, row: u64) -> Result<ShownRow> {
    let (manifest, (shard, row_in_shard)) = (&dataset.manifest, dataset.locate(row)?);
    let cells = Cells(dataset.read_row(shard, row_in_shard)?);
    let damaged = |why: &str| {
        Error::data(format!("row {row_in_shard} of shard {} is damaged: {why}", shard.path))
    };
    let mut position = G::packed_from_bytes(cells.bytes(Array::Position));
    if manifest.encoding.shows_history() {
        let (encoding, is_bits) = (manifest.encoding, manifest.storage == Storage::Bits);
        let planes = StoredPlanes { encoding, is_bits, bytes: cells.bytes(Array::Planes) };
        position = position.and_then(|position| G::recall(position, planes));
    }
    let position = position.map_err(|why| damaged(&why))?;
    let move_code = u16::from_ne_bytes(cells.get(Array::Move)?);
    let policy = i16::from_ne_bytes(cells.get(Array::Policy)?);

    let encoder = G::encoder(manifest.encoding, manifest.view)?;
    let shape = (encoder.plane_names().len(), G::BOARD[0], G::BOARD[1]);
    let mut dense = vec![0; shape.0 * shape.1 * shape.2];
    let mut bits = vec![0; dense.len().div_ceil(8)];
    encoder.paint_dense(&position, &mut dense);
    encoder.paint_bits(&position, &mut bits);
    let stored = cells.0.get(&Array::Planes);
    if stored.is_some_and(|stored| {
        stored != if manifest.storage == Storage::Bits { &bits } else { &dense }
    }) {
        return Err(damaged("its planes do not show its position"));
    }
    let move_text = G::move_text(&position, move_code);
    if (move_code != 0 && move_text.is_none()) || policy != encoder.label(&position, move_code) {
        return Err(damaged("its policy is not a legal move, or not its move"));
    }

    let planes = ArrayView3::from_shape(shape, &dense).map_err(Error::data)?;
    let piece_planes = encoder.piece_planes();
    let index = planes.map_axis(Axis(0), |cell| {
        piece_planes.iter().find(|&&plane| cell[plane] == 1).map_or(0, |plane| plane + 1)
    });
    let game = Some(i64::from_ne_bytes(cells.get(Array::Game)?)).filter(|&game| game != NO_GAME);
    let known = |number: f32| Some(number).filter(|number| !number.is_nan());
    let [symmetry] = cells.get(Array::Symmetry)?;
    Ok(ShownRow {
        diagram: G::draw(&position),
        name: G::NAME,
        row,
        shard: shard.path.clone(),
        sfen: G::position_text(&position),
        r#move: move_text,
        policy: Some(policy).filter(|&label| label >= 0),
        value: known(f32::from_ne_bytes(cells.get(Array::Value)?)),
        eval: known(f32::from_ne_bytes(cells.get(Array::Eval)?)),
        ply: Some(u16::from_ne_bytes(cells.get(Array::Ply)?)).filter(|&ply| ply != UNKNOWN_PLY),
        symmetry: manifest
            .symmetries
            .get(usize::from(symmetry))
            .ok_or_else(|| damaged("no such symmetry"))?
            .clone(),
        swappable: cells.get(Array::Swappable)? != [0],
        game,
        source: game.map(|game| dataset.game(game.unsigned_abs() as usize)).transpose()?,
        index: index.outer_iter().map(|rank| rank.to_vec()).collect(),
    })
}

struct Cells(BTreeMap<Array, Vec<u8>>);

impl Cells {
    fn bytes(&self, array: Array) -> &[u8] {
        self.0.get(&array).map_or(&[], Vec::as_slice)
    }

    fn get<const N: usize>(&self, array: Array) -> Result<[u8; N]> {
        let wrong = |_| {
            Error::data(format!(
                "the manifest's entry for {} is missing or wrong",
                array.file_name()
            ))
        };
        self.bytes(array).try_into().map_err(wrong)
    }
}
