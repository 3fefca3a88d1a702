//! Finding the crate that implements a game, a record or a position.

use std::borrow::Cow;

use kifuset_core::{
    Coordinates, Error, Format, Game, GameChoice, GameId, GameName, GameSpec, ParseError, Query,
    QueryOptions, RawRecord, Record, RecordFile, RejectKind, Result, ShownPosition, SymmetryChoice,
    TeacherCodec, TextEncoding,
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

/// A position to search for.
pub(crate) fn parse_query(text: &str, options: QueryOptions) -> Result<Box<dyn Query>, String> {
    if is_go(text, options.game) || options.size.is_some() {
        kifuset_go::parse_query(text, options)
    } else {
        kifuset_shogi::parse_query(&after_moves(text, options.game)?, options)
    }
}

/// Describes a position that is given as text, under `symmetry` if there is one.
pub(crate) fn show_position(
    text: &str,
    named: Option<GameName>,
    symmetry: Option<SymmetryChoice>,
    coordinates: Coordinates,
) -> Result<ShownPosition> {
    if is_go(text, named) {
        kifuset_go::show_position(text, symmetry, coordinates)
    } else {
        let position = after_moves(text, named).map_err(Error::data)?;
        kifuset_shogi::show_position(&position, named, symmetry)
    }
}

/// The position, with its history, after `POSITION [moves ...]`.
pub(crate) fn parse_position(text: &str, game: &dyn Game) -> Result<Vec<u8>, String> {
    match game.spec().id.name {
        GameName::Go => game.parse_position(text),
        name => game.parse_position(&after_moves(text, Some(name))?),
    }
}

/// The SFEN at the end of a line of USI or UCI. A position without moves stays as it is.
pub(crate) fn after_moves(text: &str, named: Option<GameName>) -> Result<Cow<'_, str>, String> {
    if !text.split_whitespace().any(|word| word == "moves") {
        return Ok(text.into());
    }
    let file = RecordFile {
        name: String::new(),
        relative_start: 0,
        format: Format::Usi,
        encoding: TextEncoding::PLAIN,
    };
    let raw = RawRecord::new(&file, text.trim().as_bytes(), 0, 1);
    let record = read_record(&raw, named).map_err(|error| {
        let word = raw.text().get(error.span()).unwrap_or_default();
        format!("at `{word}`: {}", error.message())
    })?;
    let moves = record.info().map_or(0, |info| info.moves);
    Ok(record.position_text(moves).unwrap_or_default().into())
}

/// The game that the user named, or else the one that `POSITION [moves ...]` looks like.
pub(crate) fn game_of_line(
    text: &str,
    named: Option<GameName>,
    size: Option<u8>,
) -> Result<&'static dyn Game> {
    let go_size =
        size.or(size_of_position(text).filter(|_| named.is_none_or(|name| name == GameName::Go)));
    let looks_like_go = go_size.is_some() || kifuset_go::is_opening(text);
    let guessed =
        || if looks_like_go { Some(GameName::Go) } else { kifuset_shogi::game_of_line(text) };
    game(GameId::new(named.or_else(guessed).unwrap_or(GameName::Shogi), go_size)?)
}

/// The size of the board, if `text` is a Go board.
pub(crate) fn size_of_position(text: &str) -> Option<u8> {
    let rows = text.split('/').count();
    kifuset_go::is_position(text).then(|| u8::try_from(rows).unwrap_or(u8::MAX))
}

pub(crate) fn is_go(position: &str, named: Option<GameName>) -> bool {
    let is_go_opening = named.is_none() && kifuset_go::is_opening(position);
    named == Some(GameName::Go) || kifuset_go::is_position(position) || is_go_opening
}
