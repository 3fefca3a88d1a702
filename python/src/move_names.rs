//! The names of moves as Python strings. To make a string takes longer than to find the move.

use std::sync::{LazyLock, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyString;

/// Shogi has about 7,000 possible moves, so few of them share a slot.
const SLOT_BITS: u32 = 16;

/// The bytes of a name as one number, and its string.
type Slot = OnceLock<(u64, Py<PyString>)>;

static SLOTS: LazyLock<Vec<Slot>> =
    LazyLock::new(|| (0..1 << SLOT_BITS).map(|_| Slot::new()).collect());

/// A string that was made before, if there is one. `name` has at most eight bytes.
#[inline]
pub(crate) fn move_string<'py>(py: Python<'py>, name: &str) -> Bound<'py, PyString> {
    let key = name.bytes().fold(0, |key, byte| key << 8 | u64::from(byte));
    let slot = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS);
    let (kept_key, string) =
        SLOTS[slot as usize].get_or_init(|| (key, PyString::new(py, name).unbind()));
    if *kept_key == key { string.bind(py).clone() } else { PyString::new(py, name) }
}
