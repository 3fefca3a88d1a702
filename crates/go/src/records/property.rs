//! The names of SGF properties.

use kifuset_core::Color;

/// A move of Black.
pub(super) const B: PropertyName = PropertyName::of("B");
/// A move of White.
pub(super) const W: PropertyName = PropertyName::of("W");
/// The size of the board.
pub(super) const SZ: PropertyName = PropertyName::of("SZ");
/// The kind of game. Go is 1.
pub(super) const GM: PropertyName = PropertyName::of("GM");

/// The setup properties, each with what it puts on a point. A node's setup is done in this order.
pub(super) const SETUP: [(PropertyName, Option<Color>); 3] = [
    (PropertyName::of("AB"), Some(Color::Black)),
    (PropertyName::of("AW"), Some(Color::White)),
    (PropertyName::of("AE"), None),
];

/// SGF's letter for a side.
pub(super) fn color_letter(color: Color) -> char {
    match color {
        Color::Black => 'B',
        Color::White => 'W',
    }
}

/// The name of a property, packed into a number so that `match` can test it.
///
/// Only the capital letters count, because old files write `AddBlack` for `AB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct PropertyName(u128);

impl PropertyName {
    /// A name without capital letters.
    pub const EMPTY: Self = Self(0);

    pub const fn of(letters: &str) -> Self {
        let mut name = Self::EMPTY;
        let mut index = 0;
        while index < letters.len() {
            name = name.with_letter(letters.as_bytes()[index]);
            index += 1;
        }
        name
    }

    /// Appends a letter if it is a capital.
    ///
    /// Only the last sixteen capitals are kept. No name that has a meaning is that long.
    #[inline]
    pub const fn with_letter(self, letter: u8) -> Self {
        if letter.is_ascii_uppercase() { Self((self.0 << 8) | letter as u128) } else { self }
    }

    pub fn text(self) -> String {
        self.0.to_be_bytes().into_iter().filter(|&letter| letter != 0).map(char::from).collect()
    }

    /// Whether the name is one of `names`.
    #[inline]
    pub fn is_among(self, names: &[&str]) -> bool {
        names.iter().any(|name| Self::of(name) == self)
    }

    #[inline(always)]
    pub fn is_move(self) -> bool {
        matches!(self, B | W)
    }

    pub fn is_setup(self) -> bool {
        SETUP.iter().any(|&(name, _)| name == self)
    }
}
