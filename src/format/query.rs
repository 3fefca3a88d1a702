//! A position to look for, and games in the small form in which they are searched.

use super::sgf;
use crate::game::{Color, GameName};
use crate::go;
use crate::shogi::{Flip, Setup, Sfen};

pub(crate) struct Query {
    twins: Twins,
    pub(super) same_turn: bool,
}

/// The position under each symmetry that counts.
enum Twins {
    Shogi(Vec<(Flip, Setup)>),
    Go(Box<sgf::Twins>),
}

impl Query {
    /// `mirror` is for shogi. Go is always sought under all of its symmetries.
    pub fn parse(
        text: &str,
        game: Option<GameName>,
        mirror: bool,
        same_turn: bool,
    ) -> Result<Self, String> {
        if game == Some(GameName::Go) || go::is_position(text) {
            return Ok(Self { twins: Twins::Go(Box::new(sgf::Twins::parse(text)?)), same_turn });
        }
        let setup = Sfen::from_argument(text, None)?.setup;
        let fault = |turn| Setup { turn, ..setup.clone() }.fault(None);
        if let Some(why) = fault(setup.turn).filter(|_| same_turn || fault(!setup.turn).is_some()) {
            return Err(format!("the position is not playable: {why}"));
        }
        let flips = &Flip::ALL[..if mirror { 4 } else { 2 }];
        Ok(Self {
            twins: Twins::Shogi(flips.iter().map(|&flip| (flip, setup.flipped(flip))).collect()),
            same_turn,
        })
    }

    /// Every position that matches has one of these keys. Some others do too.
    pub fn keys(&self) -> Vec<u32> {
        let mut keys = match &self.twins {
            Twins::Shogi(twins) => twins.iter().map(|(_, twin)| twin.search_key()).collect(),
            Twins::Go(twins) => twins.keys(),
        };
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    pub(super) fn stones(&self) -> Option<&sgf::Twins> {
        if let Twins::Go(twins) = &self.twins { Some(twins) } else { None }
    }

    /// A symmetric position matches in several ways. One with the right side to move is preferred.
    pub(super) fn symmetry_of(&self, found: &Setup) -> Option<Flip> {
        let Twins::Shogi(twins) = &self.twins else { return None };
        let mut equal =
            twins.iter().filter(|(_, twin)| *twin == Setup { turn: twin.turn, ..found.clone() });
        let exact = equal.clone().find(|(_, twin)| twin.turn == found.turn);
        exact.or_else(|| equal.next().filter(|_| !self.same_turn)).map(|(flip, _)| *flip)
    }
}

/// The main line of a game.
pub(crate) trait Trace: Send + Sync {
    /// Compares the whole position after `ply` moves, so a collision of keys is never a hit.
    fn find(&self, ply: usize, query: &Query) -> Option<Match>;
}

pub(crate) struct Match {
    pub symmetry: &'static str,
    /// The side to move, as the record has it.
    pub mover: Color,
    pub mover_in_query: Color,
    /// In the frame of the query. `None` at the end of the game.
    pub next_move: Option<String>,
}
