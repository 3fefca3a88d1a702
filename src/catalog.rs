//! The one place that turns a game's name into its type. Imports the rules and `format`.

use crate::format::{AnyRecord, Expectation, Fault, RawRecord, Recorded};
use crate::game::GameName;

/// Evaluates `$body` with `$G` as the type of the game or edition `$name`.
macro_rules! with_game {
    ($name:expr, $G:ident => $body:expr) => {{
        let edition = $crate::game::Edition::from($name);
        $crate::catalog::with_shogi!(edition.name, $G => $body, match edition.size {
            Some(9) => $crate::catalog::with_game!(@go 9, $G => $body),
            Some(13) => $crate::catalog::with_game!(@go 13, $G => $body),
            _ => $crate::catalog::with_game!(@go 19, $G => $body),
        })
    }};
    (@go $side:literal, $G:ident => $body:expr) => {{
        type $G = $crate::go::Go<$side, { $crate::go::packed_words($side) }>;
        $body
    }};
}

/// Evaluates `$body` with `$V` as the variant `$name`, or `$otherwise` for a game that is no shogi.
macro_rules! with_shogi {
    ($name:expr, $V:ident => $body:expr, $otherwise:expr) => {
        $crate::catalog::with_shogi!(@arms $name, $V => $body, $otherwise; Shogi Gorogoro GorogoroPlus Minishogi Judkins)
    };
    (@arms $name:expr, $V:ident => $body:expr, $otherwise:expr; $($variant:ident)*) => {
        match $name {
            $($crate::game::GameName::$variant => {
                type $V = $crate::shogi::$variant;
                $body
            })*
            $crate::game::GameName::Go => $otherwise,
        }
    };
}

pub(crate) use {with_game, with_shogi};

/// Reads a record as `game` or, without one, as the game that it looks like.
pub(crate) fn read_any<'a>(
    raw: &'a RawRecord,
    game: Option<GameName>,
) -> Result<Box<dyn AnyRecord + 'a>, Fault> {
    let read = |game, expectation| -> Result<Box<dyn AnyRecord + 'a>, Fault> {
        with_game!(game, G => Ok(Box::new(G::read(raw, expectation)?)))
    };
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
