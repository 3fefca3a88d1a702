//! The classes behind `kifuset.Board`.

use kifuset::bridge::{self, GameId, SavedBoard, name_of};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::exception;
use crate::load::to_numpy;
use crate::move_names;

#[pyclass(frozen, module = "kifuset._native")]
pub struct Encoder(bridge::PositionEncoder);

#[pymethods]
impl Encoder {
    #[new]
    fn new(options: &str) -> PyResult<Self> {
        bridge::PositionEncoder::new(options, None).map(Self).map_err(exception)
    }
}

#[pyclass(module = "kifuset._native")]
pub struct Board(pub bridge::Board);

/// The arguments of [`Board::restore`].
type Saved = (String, Option<u8>, Vec<u8>, Vec<u16>, u16, f64, bool);

#[pymethods]
impl Board {
    #[new]
    fn new(text: &str, game: Option<&str>, size: Option<u8>, komi: Option<f64>) -> PyResult<Self> {
        let game = game.map(bridge::choice).transpose().map_err(exception)?;
        bridge::Board::parse(text, game, size, komi).map(Self).map_err(exception)
    }

    fn save(&self) -> Saved {
        let SavedBoard { positions, moves, first_ply, komi, lacks_history } = self.0.save();
        let (game, size) = self.id();
        (game, size, positions, moves, first_ply, komi, lacks_history)
    }

    #[staticmethod]
    fn restore(saved: Saved) -> PyResult<Self> {
        let (game, size, positions, moves, first_ply, komi, lacks_history) = saved;
        let saved = SavedBoard { positions, moves, first_ply, komi, lacks_history };
        let id = bridge::choice(&game).and_then(|game| GameId::new(game, size));
        id.and_then(|id| bridge::Board::restore(id, saved)).map(Self).map_err(exception)
    }

    /// A copy that has only the first `moves` moves, or all.
    fn copy(&self, moves: Option<usize>) -> Self {
        let mut board = self.0.clone();
        board.rewind(moves.unwrap_or(usize::MAX));
        Self(board)
    }

    fn id(&self) -> (String, Option<u8>) {
        let id = self.0.id();
        (name_of(&id.name), id.size)
    }

    fn coordinates(&self) -> String {
        name_of(&self.0.coordinates)
    }

    fn set_coordinates(&mut self, name: &str) -> PyResult<()> {
        self.0.coordinates = bridge::choice(name).map_err(exception)?;
        Ok(())
    }

    fn key(&self) -> &[u8] {
        self.0.key()
    }

    fn turn(&self) -> &'static str {
        self.0.turn().key()
    }

    fn ply(&self) -> u32 {
        self.0.ply()
    }

    fn moves(&self) -> Vec<String> {
        self.0.moves().map(|name| name.to_string()).collect()
    }

    fn sfen(&self) -> String {
        self.0.sfen()
    }

    fn line_text(&self) -> String {
        self.0.line_text()
    }

    fn legal_moves<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        move_names::legal_moves(py, &self.0)
    }

    fn is_legal(&self, name: &str) -> bool {
        self.0.check_move(name).is_ok()
    }

    fn push(&mut self, name: &str) -> PyResult<()> {
        self.0.push(name).map_err(exception)
    }

    fn pop(&mut self) -> Option<String> {
        self.0.pop().map(|name| name.to_string())
    }

    fn in_check(&self) -> bool {
        self.0.in_check()
    }

    fn may_declare(&self) -> bool {
        self.0.may_declare()
    }

    fn occurrences(&self) -> usize {
        self.0.occurrences()
    }

    fn outcome(&self) -> Option<(String, String)> {
        self.0.outcome().map(|(winner, reason)| (name_of(&winner), name_of(&reason)))
    }

    fn symmetries(&self) -> PyResult<Vec<(&'static str, Self)>> {
        let copies = self.0.symmetries().map_err(exception)?;
        Ok(copies.into_iter().map(|(name, board)| (name, Self(board))).collect())
    }

    fn search(
        &self,
        py: Python,
        nodes: Option<&str>,
        depth: Option<u8>,
    ) -> PyResult<(Option<String>, f32)> {
        let nodes = nodes.map(bridge::count).transpose().map_err(exception)?;
        let (name, eval) = py.detach(|| self.0.search(nodes, depth)).map_err(exception)?;
        Ok((name.map(|name| name.to_string()), eval))
    }

    fn solve_mate(&self, py: Python, plies: u8) -> PyResult<Option<(String, u8)>> {
        let mate = py.detach(|| self.0.solve_mate(plies)).map_err(exception)?;
        Ok(mate.map(|(name, length)| (name.to_string(), length)))
    }

    fn encode<'py>(&self, py: Python<'py>, encoder: &Encoder) -> PyResult<Bound<'py, PyAny>> {
        to_numpy(py, self.0.encode(&encoder.0).map_err(exception)?)
    }

    fn legal_mask<'py>(&self, py: Python<'py>, encoder: &Encoder) -> PyResult<Bound<'py, PyAny>> {
        to_numpy(py, self.0.legal_mask(&encoder.0).map_err(exception)?)
    }

    fn policy_label(&self, encoder: &Encoder, name: &str) -> PyResult<i16> {
        self.0.policy_label(&encoder.0, name).map_err(exception)
    }

    fn decode_move(&self, encoder: &Encoder, label: i64) -> PyResult<String> {
        self.0.decode_move(&encoder.0, label).map(|name| name.to_string()).map_err(exception)
    }

    fn diagram(&self) -> String {
        self.0.diagram()
    }

    fn svg(&self, marked: Option<&str>) -> PyResult<String> {
        self.0.svg(marked).map_err(exception)
    }
}
