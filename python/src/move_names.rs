//! The names of moves as Python strings. To make a string takes longer than to find the move.

use std::sync::{Mutex, OnceLock, PoisonError};

use kifuset::bridge::{Board, Coordinates, GameId};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

/// For each code of a move in one game and its coordinates: the move's name, once it has been needed.
type Names = [OnceLock<Py<PyString>>];

static NAMES_OF_GAMES: Mutex<Vec<((GameId, Coordinates), &Names)>> = Mutex::new(Vec::new());

fn names_of(game: (GameId, Coordinates)) -> &'static Names {
    let mut all = NAMES_OF_GAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(_, names)) = all.iter().find(|(id, _)| *id == game) {
        return names;
    }
    let names = Vec::from_iter((0..=u16::MAX).map(|_| OnceLock::new())).leak();
    all.push((game, names));
    names
}

pub(crate) fn legal_moves<'py>(py: Python<'py>, board: &Board) -> PyResult<Bound<'py, PyList>> {
    let names = names_of((board.id(), board.coordinates));
    let name_of = |code: u16| {
        names[usize::from(code)].get_or_init(|| PyString::new(py, &board.move_name(code)).unbind())
    };
    PyList::new(py, board.legal_moves().into_iter().map(name_of))
}
