//! The one place that turns a game's name into its type. Imports the rules and `pipeline`.

use crate::format::{Expectation, Fault, RawRecord};
use crate::game::GameName;
use crate::pipeline::Supported;

/// Evaluates `$body` with `$G` as the type of the game or edition `$name`.
macro_rules! with_game {
    ($name:expr, $G:ident => $body:expr) => {
        $crate::catalog::with_game!(@arms $name, $G => $body; Shogi Gorogoro GorogoroPlus Minishogi Judkins)
    };
    (@arms $name:expr, $G:ident => $body:expr; $($variant:ident)*) => {
        match $crate::game::Edition::from($name).name {
            $($crate::game::GameName::$variant => {
                type $G = $crate::shogi::$variant;
                $body
            })*
        }
    };
}

pub(crate) use with_game;

/// Something to do with a record of any game.
pub(crate) trait RecordVisitor {
    type Output;

    fn visit<G: Supported>(&mut self, raw: &RawRecord, record: G::Record<'_>) -> Self::Output;
}

/// Reads a record as `game` or, without one, as the game that it looks like.
pub(crate) fn read_any<T: RecordVisitor>(
    raw: &RawRecord,
    game: Option<GameName>,
    visitor: &mut T,
) -> Result<T::Output, Fault> {
    fn read_as<G: Supported, T: RecordVisitor>(
        raw: &RawRecord,
        expectation: Expectation,
        visitor: &mut T,
    ) -> Result<T::Output, Fault> {
        G::read(raw, expectation).map(|record| visitor.visit::<G>(raw, record))
    }
    let mut read =
        |game, expectation| with_game!(game, G => read_as::<G, T>(raw, expectation, visitor));
    match game {
        Some(game) => read(game, Expectation::Named),
        None => {
            read(GameName::Shogi, Expectation::Guessed).or_else(|fault| match fault.other_game() {
                Some(game) => read(game, Expectation::Guessed),
                None => Err(fault),
            })
        }
    }
}
