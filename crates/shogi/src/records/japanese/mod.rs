//! Japanese move notation, as KIF, KI2, JKF and engines use it. Imports `rules`.
//!
//! `▲５八金右` and `７六歩(77)` are two moves. A move has these parts, in this order:
//!
//! | Part | Examples |
//! |---|---|
//! | The side, which may be left out | `▲` for Black, `△` for White |
//! | The destination | `５八` for file 5 and rank 8, or `同` for the square of the last move |
//! | The piece | `金` for a gold, `成銀` for a promoted silver |
//! | Words that say which piece moves | `右` for the right one, `打` for a drop |
//! | The promotion | `成` if the piece promotes, `不成` if it does not |
//! | The origin, which may be left out | `(77)` |

mod flip;
mod letters;
mod notation;
mod relative;

pub(super) use flip::push_flipped_move;
pub(super) use letters::{
    KANJI_DIGITS, SIDE_MARKS, WIDE_DIGITS, digit_value, push_kind, side_of_mark, swapped_side_mark,
    take_kind,
};
pub(super) use notation::{JapaneseMove, ResolveError};
pub(super) use relative::{Horizontal, Motion, RelativeLetters, RelativeWords};
