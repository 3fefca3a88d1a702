//! Sharing games out among `train`, `val` and `test`.

use serde::Serialize;
use twox_hash::XxHash3_128;

use crate::error::{Error, Result};
use crate::game::{Game, Sample};
use crate::store::SPLITS;

/// It is written to the manifest as the user gave it.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub(crate) struct Shares {
    text: String,
    /// Where the hashes of `train` and of `val` end.
    #[serde(skip)]
    ends: [u128; 2],
}

impl Shares {
    /// Two or three numbers. Only their ratios count.
    pub fn parse(text: &str) -> Result<Self> {
        let number =
            |part: &str| part.trim().parse().ok().filter(|share: &f64| (0.0..1e15).contains(share));
        let [train, val, test] =
            match text.split('/').map(number).collect::<Option<Vec<_>>>().as_deref() {
                Some(&[train, val]) if train + val > 0.0 => [train, val, 0.0],
                Some(&[train, val, test]) if train + val + test > 0.0 => [train, val, test],
                _ => {
                    return Err(Error::usage(format!(
                        "--split takes shares like 90/10 or 90/5/5, not {text:?}"
                    )));
                }
            };
        let end = |share: f64| (share / (train + val + test) * (1_u128 << 64) as f64) as u128;
        Ok(Self { text: text.into(), ends: [end(train), end(train + val)] })
    }

    /// The splits that have a share.
    pub fn splits(&self) -> impl Iterator<Item = &'static str> {
        let [train, val] = self.ends;
        SPLITS
            .into_iter()
            .zip([train > 0, val > train, val < 1 << 64])
            .filter_map(|(split, has_share)| has_share.then_some(split))
    }

    #[inline]
    pub fn split_of(&self, hash: u64) -> u8 {
        self.ends.iter().map(|&end| u8::from(u128::from(hash) >= end)).sum()
    }
}

/// A hash of a game's start and moves that its symmetric copies share.
///
/// It decides the game's split, so it must stay the same from version to version.
pub(super) fn game_hash<G: Game>(
    start: &G::Packed,
    moves: impl Iterator<Item = u16> + Clone,
) -> u128 {
    let turned = |symmetry| moves.clone().map(move |code| G::transform_move(code, symmetry));
    let images = G::SYMMETRIES.iter().map(|&symmetry| (G::transform(start, symmetry), symmetry));
    let least = images.min_by(|(left, left_symmetry), (right, right_symmetry)| {
        left.as_ref()
            .cmp(right.as_ref())
            .then_with(|| turned(*left_symmetry).cmp(turned(*right_symmetry)))
    });
    least.map_or(0, |(start, symmetry)| {
        let bytes =
            start.as_ref().iter().copied().chain(turned(symmetry).flat_map(u16::to_le_bytes));
        XxHash3_128::oneshot(&bytes.collect::<Vec<_>>())
    })
}

/// From the position before each move. 0 if there is none.
pub(super) fn recorded_game_hash<G: Game>(samples: &[Sample<G>]) -> u128 {
    let moves = samples.iter().map(|sample| sample.labels.move_code);
    let hash = samples.first().map_or(0, |start| game_hash::<G>(&start.position, moves));
    // A move's code does not tell its colour, and in Go a side can move twice running.
    let out_of_turn = (1..samples.len())
        .filter(|&ply| G::turn(&samples[ply].position) == G::turn(&samples[ply - 1].position));
    out_of_turn.fold(hash, |hash, ply| XxHash3_128::oneshot(&(hash ^ ply as u128).to_le_bytes()))
}
