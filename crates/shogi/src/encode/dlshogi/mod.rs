//! The encodings of dlshogi, python-dlshogi and python-dlshogi2. All are in the mover's view.
//! This module imports `rules`, and `hands`, `piece_list` and `policy` from its parent.
//!
//! A plane is built as an 81-bit number with its first square in the highest bit, so that planes
//! can be joined into a row by shifts alone. The *bit* of a square is 80 minus its index in a
//! plane.
//!
//! An index such as `bit % 128` is always in range. The `%` only removes the bounds check.

mod attacks;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod encoder;
mod layout;
mod nyugyoku;
mod plane;

pub(super) use encoder::DlshogiEncoder;
pub(super) use layout::Project;
pub(super) use nyugyoku::NyugyokuEncoder;
