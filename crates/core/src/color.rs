//! The two sides of a game.

use std::fmt;
use std::ops::Not;

use serde::{Deserialize, Serialize};

/// A side. In shogi Black is sente, plays upward and has the upper-case letters of SFEN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Color {
    /// Moves first in an even game.
    Black,
    /// Moves second in an even game.
    White,
}

// These are public only because kifuset is split into crates.
#[doc(hidden)]
impl Color {
    pub const BOTH: [Self; 2] = [Self::Black, Self::White];

    #[inline]
    pub const fn index(self) -> usize {
        self as usize
    }

    #[inline]
    pub const fn white_if(white: bool) -> Self {
        if white { Self::White } else { Self::Black }
    }

    #[inline]
    pub fn swapped_if(self, swap: bool) -> Self {
        Self::white_if((self == Self::White) != swap)
    }

    /// The side's name in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Black => "black",
            Self::White => "white",
        }
    }
}

impl Not for Color {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self.swapped_if(true)
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Black => "Black",
            Self::White => "White",
        })
    }
}

/// One value for each side, such as the players' names.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sides<T> {
    pub black: T,
    pub white: T,
}

impl<T> Sides<T> {
    pub fn from_fn(value_of: impl Fn(Color) -> T) -> Self {
        Self { black: value_of(Color::Black), white: value_of(Color::White) }
    }
}
