//! Checking the start position of a record, and that it belongs to the game that is being read.

use std::ops::Range;

use kifuset_core::{Color, GameChoice, GameName, ParseError, RejectKind};

use crate::rules::{Position, Rules, Setup, Sfen, Shogi, Variant, with_variant};

/// A checked start position, with its move number if the record gives one.
pub(super) struct Start<V: Variant> {
    pub position: Position<V>,
    pub move_number: Option<u32>,
}

/// The start of a game without a handicap, which USI calls `startpos` and CSA calls `PI`.
///
/// These words mean standard shogi, unless the user named another game.
pub(super) fn even_start<V: Variant>(
    choice: GameChoice,
    span: Range<usize>,
) -> Result<Position<V>, ParseError> {
    if choice == GameChoice::Guessed && V::RULES.name != GameName::Shogi {
        return Err(ParseError::wrong_game(span, GameName::Shogi, V::RULES.name));
    }
    Ok(Position::start())
}

/// The [`even_start`] as an unchecked setup, for a reader that goes on to change it.
pub(super) fn even_setup<V: Variant>(choice: GameChoice) -> Setup {
    match choice {
        GameChoice::Named => Position::<V>::start().setup(),
        GameChoice::Guessed => Position::<Shogi>::start().setup(),
    }
}

/// Checks that a setup is a legal position of the game `V`. An error points at `span`.
///
/// `takes_rest` is the side whose hand gets all the pieces that the setup has not placed.
pub(super) fn checked_start<V: Variant>(
    mut setup: Setup,
    takes_rest: Option<Color>,
    choice: GameChoice,
    span: Range<usize>,
) -> Result<Position<V>, ParseError> {
    let Some(rules_of_setup) = setup.guess_rules() else {
        let why = setup.why_unplayable(None).map(|why| why.to_string()).unwrap_or_default();
        return Err(ParseError::new(RejectKind::BadPosition, span, why));
    };
    let is_right_game = match choice {
        GameChoice::Named => rules_of_setup.is_part_of(V::RULES),
        GameChoice::Guessed => rules_of_setup.name == V::RULES.name,
    };
    if !is_right_game {
        return Err(ParseError::wrong_game(span, rules_of_setup.name, V::RULES.name));
    }
    if let Some(color) = takes_rest {
        setup.give_rest(color, V::RULES);
    }
    Position::from_setup(&setup).map_err(|why| ParseError::new(RejectKind::BadPosition, span, why))
}

/// The start of a game that names its `variant`. `given` is its position, if it has one.
pub(super) fn start_of_variant<V: Variant>(
    variant: GameName,
    given: Result<Option<Sfen>, String>,
    choice: GameChoice,
    span: Range<usize>,
) -> Result<Start<V>, ParseError> {
    let bad_position = |why: String| ParseError::new(RejectKind::BadPosition, span.clone(), why);
    let usual = || with_variant!(variant, W => Sfen::new(Position::<W>::start().setup(), 1));
    let (Some(sfen), Some(rules)) =
        (given.map_err(bad_position)?.or_else(usual), Rules::of(variant))
    else {
        return Err(ParseError::wrong_game(span, variant, V::RULES.name));
    };
    if !sfen.setup.has_board_of(rules) {
        return Err(bad_position(format!("this is not a board of {variant}")));
    }
    let position = checked_start(sfen.setup, None, choice, span)?;
    Ok(Start { position, move_number: sfen.move_number })
}

/// For a format that mixes variants: passes over a game that is not the one that the user named.
pub(super) fn unless_passed_over<T>(
    read: Result<T, ParseError>,
    choice: GameChoice,
) -> Result<T, ParseError> {
    if choice == GameChoice::Named { read.map_err(ParseError::passing_over) } else { read }
}
