//! Finding the crate that implements a game, a record or a position.

use kifuset_core::{
    Error, Game, GameChoice, GameId, GameName, GameSpec, ParseError, Query, RawRecord, Record,
    RejectKind, Result, ShownPosition, SymmetryChoice, TeacherCodec,
};

pub(crate) fn game(id: GameId) -> Result<&'static dyn Game> {
    let found = kifuset_shogi::game(id.name).or_else(|| kifuset_go::game(id));
    found.ok_or_else(|| Error::usage(format!("there is no {} of this size", id.name)))
}

/// Reads a record as the game that the user named, or else as the game that it looks like.
pub(crate) fn read_record<'a>(
    raw: &'a RawRecord,
    named: Option<GameName>,
) -> Result<Box<dyn Record + 'a>, ParseError> {
    let read_as = |name: GameName, choice| {
        let game =
            game(name.into()).map_err(|why| ParseError::new(RejectKind::OtherGame, 0..0, why))?;
        game.read(raw, choice)
    };
    if let Some(name) = named.or(raw.named_game) {
        return read_as(name, GameChoice::Named);
    }
    read_as(GameName::Shogi, GameChoice::Guessed).or_else(|error| match error.other_game() {
        Some(name) => read_as(name, GameChoice::Guessed),
        None => Err(error),
    })
}

/// The codec for blocks of HCPE and PSV rows, if the game that the user named can be in them.
pub(crate) fn teacher_codec(
    named: Option<GameName>,
) -> Option<(GameSpec, &'static dyn TeacherCodec)> {
    let game = game(named.unwrap_or(GameName::Shogi).into()).ok()?;
    Some((game.spec(), game.teacher_codec()?))
}

/// A position to search for. `mirror` is for shogi, as Go is always sought under all symmetries.
pub(crate) fn parse_query(
    text: &str,
    named: Option<GameName>,
    mirror: bool,
    same_turn: bool,
) -> Result<Box<dyn Query>, String> {
    if is_go(text, named) {
        kifuset_go::parse_query(text, same_turn)
    } else {
        kifuset_shogi::parse_query(text, mirror, same_turn)
    }
}

/// Describes a position that is given as text, under `symmetry` if there is one.
pub(crate) fn show_position(
    text: &str,
    named: Option<GameName>,
    symmetry: Option<SymmetryChoice>,
) -> Result<ShownPosition> {
    if is_go(text, named) {
        kifuset_go::show_position(text, symmetry)
    } else {
        kifuset_shogi::show_position(text, named, symmetry)
    }
}

/// The game that the user named, or else the one that `POSITION [moves ...]` looks like.
pub(crate) fn game_of_line(
    text: &str,
    named: Option<GameName>,
    size: Option<u8>,
) -> Result<&'static dyn Game> {
    let go_size =
        size.or(size_of_position(text).filter(|_| named.is_none_or(|name| name == GameName::Go)));
    let guessed = || go_size.map(|_| GameName::Go).or_else(|| kifuset_shogi::game_of_line(text));
    game(GameId::new(named.or_else(guessed).unwrap_or(GameName::Shogi), go_size)?)
}

/// The size of the board, if `text` is a Go board.
pub(crate) fn size_of_position(text: &str) -> Option<u8> {
    let rows = text.split('/').count();
    kifuset_go::is_position(text).then(|| u8::try_from(rows).unwrap_or(u8::MAX))
}

fn is_go(position: &str, named: Option<GameName>) -> bool {
    named == Some(GameName::Go) || kifuset_go::is_position(position)
}
