//! A dataset's rows and games, read back.

use serde::Deserialize;

use super::Supported;
use crate::error::{Error, Result};
use crate::format::{GameFacts, Sides};
use crate::game::{Outcome, Reason, Rows, Sample, SoftMove};
use crate::store::Columns;

/// Appends a row. Unless it `is_trusted`, its position is checked against the rules.
#[inline]
pub(crate) fn stored_sample<G: Supported>(
    columns: &Columns,
    row: usize,
    is_trusted: bool,
    into: &mut Rows<G>,
) -> Result<()> {
    let (bytes, labels) = columns.row(row, &mut into.soft)?;
    let mut position =
        if is_trusted { G::packed_from_trusted_bytes(bytes) } else { G::packed_from_bytes(bytes) };
    if G::HISTORY_BYTES > 0
        && let Some(planes) = columns.planes(row)
    {
        position = position.and_then(|position| G::recall(position, planes));
    }
    into.samples
        .push(Sample { position: position.map_err(|why| columns.damaged(row, &why))?, labels });
    Ok(())
}

/// Whether the move, if there is one, and every move of the soft policy are legal.
pub(crate) fn has_legal_moves<G: Supported>(sample: &Sample<G>, soft: &[SoftMove]) -> bool {
    let played = Some(sample.labels.move_code).filter(|&code| code != 0);
    soft.iter()
        .map(|mv| mv.code)
        .chain(played)
        .all(|code| G::move_text(&sample.position, code).is_some())
}

/// A line of `games.jsonl`, read back.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct StoredGame {
    pub file: Option<String>,
    pub players: Sides<Option<String>>,
    pub ratings: Sides<Option<f64>>,
    pub result: Option<Outcome>,
    pub reason: Option<Reason>,
    pub moves: usize,
    pub date: Option<String>,
    pub handicap: bool,
    pub hash: Option<String>,
}

impl StoredGame {
    pub fn parse(line: &[u8]) -> Result<Self> {
        serde_json::from_slice(line)
            .map_err(|why| Error::data(format!("a line of games.jsonl is damaged: {why}")))
    }

    pub fn facts(&self) -> GameFacts<'_> {
        let Self { ratings, result, reason, moves, handicap, .. } = *self;
        let players =
            Sides { black: self.players.black.as_deref(), white: self.players.white.as_deref() };
        GameFacts {
            players,
            ratings,
            result,
            reason,
            moves,
            date: self.date.as_deref(),
            handicap,
            ..GameFacts::default()
        }
    }
}
