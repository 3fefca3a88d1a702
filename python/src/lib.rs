//! The native module of the Python package. It converts types and releases the GIL, and no more.

mod board;
mod caller;
mod cluster;
mod load;
mod move_names;
mod output;
mod record_move;
mod records;

use std::ffi::OsString;
use std::path::PathBuf;

use kifuset::{Error, ErrorKind, bridge};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use self::cluster::PythonCluster;
use self::load::to_numpy;

pyo3::create_exception!(kifuset, DataError, PyValueError, "A record, position or dataset is bad.");

fn exception(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Usage => PyValueError::new_err(error.to_string()),
        ErrorKind::Io(kind) => std::io::Error::new(kind, error.to_string()).into(),
        _ => DataError::new_err(error.to_string()),
    }
}

#[pyclass(frozen, module = "kifuset._native")]
struct MoveChooser(bridge::MoveChooser);

#[pymethods]
impl MoveChooser {
    #[new]
    fn new(options: &str) -> PyResult<Self> {
        bridge::MoveChooser::new(options).map(Self).map_err(exception)
    }

    fn choose(&self, py: Python, position: &str) -> PyResult<String> {
        py.detach(|| self.0.choose(position)).map_err(exception)
    }
}

#[pyfunction]
fn job(
    py: Python,
    command: &str,
    file: Option<PathBuf>,
    options: &str,
    show_progress: Py<PyAny>,
    next_items: Option<Py<PyAny>>,
    cluster: Py<PyAny>,
) -> PyResult<String> {
    let mut cluster = PythonCluster::new(cluster);
    let summary = caller::run(py, show_progress, next_items, |caller| {
        bridge::job(command, file.as_deref(), options, caller, &mut cluster)
    });
    cluster.interruption.map_or(summary, Err)
}

#[pyfunction]
fn job_flags() -> Vec<(String, String, Vec<String>)> {
    bridge::job_flags()
}

#[pyfunction]
fn command(
    py: Python,
    name: &str,
    options: &str,
    show_progress: Py<PyAny>,
    next_items: Option<Py<PyAny>>,
) -> PyResult<(String, Vec<u8>)> {
    caller::run(py, show_progress, next_items, |caller| bridge::command(name, options, caller))
}

#[pyfunction]
fn is_usi_line(text: &str) -> bool {
    bridge::is_usi_line(text)
}

#[pyfunction]
fn perform(py: Python, work: PathBuf, task: &str) -> String {
    py.detach(|| bridge::perform(&work, task))
}

#[pyfunction]
fn encode<'py>(
    py: Python<'py>,
    positions: Vec<String>,
    options: &str,
) -> PyResult<Bound<'py, PyAny>> {
    to_numpy(py, py.detach(|| bridge::encode(&positions, options)).map_err(exception)?)
}

#[pyfunction]
fn legal_moves(position: &str, options: &str) -> PyResult<Vec<(i16, String)>> {
    bridge::legal_moves(position, options).map_err(exception)
}

#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>, cluster: Py<PyAny>) -> u8 {
    py.detach(|| kifuset::cli::main(arguments, Some(&mut PythonCluster::new(cluster))))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::board::{Board, Encoder};
    #[pymodule_export]
    use super::load::{Epoch, Reader, Sampling};
    #[pymodule_export]
    use super::output::OutputFile;
    #[pymodule_export]
    use super::record_move::Move;
    #[pymodule_export]
    use super::records::{Record, RecordStream};
    #[pymodule_export]
    use super::{
        DataError, MoveChooser, command, encode, is_usi_line, job, job_flags, legal_moves, main,
        perform,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
