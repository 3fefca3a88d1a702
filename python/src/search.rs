//! The class behind `kifuset.TreeSearch`.

use kifuset::bridge;
use pyo3::prelude::*;

use crate::board::Board;
use crate::exception;
use crate::model::PythonModel;

/// The move, the eval, and each move of the improved policy with its weight.
type Analysis = (Option<String>, f32, Vec<(String, f32)>);

#[pyclass(frozen, module = "kifuset._native")]
pub struct TreeSearch(bridge::TreeSearch);

#[pymethods]
impl TreeSearch {
    #[new]
    fn new(model: Bound<PyAny>, board: &Board, options: &str) -> PyResult<Self> {
        let model = PythonModel::wrap(model).map_err(exception)?;
        bridge::TreeSearch::new(model, &board.0, options).map(Self).map_err(exception)
    }

    fn search(
        &self,
        py: Python,
        boards: Vec<PyRef<Board>>,
        first_draw: u64,
    ) -> PyResult<Vec<Analysis>> {
        let boards: Vec<_> = boards.into_iter().map(|board| board.0.clone()).collect();
        let found = py.detach(|| self.0.search(&boards, first_draw)).map_err(exception)?;
        let convert = |found: bridge::Analysis| {
            let policy = found.policy.iter().map(|(name, weight)| (name.to_string(), *weight));
            (found.chosen.map(|name| name.to_string()), found.eval, policy.collect())
        };
        Ok(found.into_iter().map(convert).collect())
    }
}
