//! Which game a dataset holds, and on which board.

use serde::{Deserialize, Serialize};

use crate::{Error, GameName, Result};

/// The board sizes that a dataset of Go can have.
pub const GO_SIZES: [u8; 3] = [9, 13, 19];
const USUAL_GO_SIZE: u8 = 19;
/// The points that White gets in a game of Go that names no komi.
pub const USUAL_KOMI: f64 = 7.5;

/// A game on a board of one size. Every dataset has exactly one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameId {
    pub name: GameName,
    /// `None` for a game that has only one size.
    pub size: Option<u8>,
}

impl GameId {
    /// Without a `size`, the game gets its usual one.
    pub fn new(name: GameName, size: Option<u8>) -> Result<Self> {
        match (name, size) {
            (GameName::Go, Some(side)) if !GO_SIZES.contains(&side) => {
                Err(Error::usage(format!("a dataset of Go has --size 9, 13 or 19, not {side}")))
            }
            (GameName::Go, Some(_)) => Ok(Self { name, size }),
            (_, Some(_)) => Err(Error::usage(format!("{name} has only one size"))),
            (_, None) => Ok(name.into()),
        }
    }

    /// The game of a manifest, which gives the board as ranks and files.
    pub fn of_board(name: GameName, [ranks, _]: [usize; 2]) -> Result<Self> {
        let has_sizes = Self::from(name).size.is_some();
        let size = has_sizes.then(|| u8::try_from(ranks).unwrap_or(u8::MAX));
        Self::new(name, size).map_err(Error::data)
    }

    /// The game that `--game` and `--size` name. `None` if the two leave the game or its size open.
    pub fn from_flags(name: Option<GameName>, size: Option<u8>) -> Result<Option<Self>> {
        match (name, size) {
            (None | Some(GameName::Go), None) => Ok(None),
            _ => Self::new(name.unwrap_or(GameName::Go), size).map(Some),
        }
    }
}

impl From<GameName> for GameId {
    fn from(name: GameName) -> Self {
        Self { name, size: (name == GameName::Go).then_some(USUAL_GO_SIZE) }
    }
}
