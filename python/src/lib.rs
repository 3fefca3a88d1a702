//! The native module of the Python package. It converts types and releases the GIL, and no more.

mod board;
mod caller;
mod cluster;
mod load;
mod model;
mod move_names;
mod output;
mod record_move;
mod records;
mod search;

use std::ffi::OsString;
use std::path::PathBuf;

use kifuset::bridge::{self, PythonHost};
use kifuset::{Error, ErrorKind};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use self::cluster::PythonCluster;
use self::load::to_numpy;
use self::model::{PythonModel, PythonModels};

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
    host: Py<PyAny>,
) -> PyResult<String> {
    run_with_host(py, show_progress, next_items, host, |caller, python| {
        bridge::job(command, file.as_deref(), options, caller, python)
    })
}

#[pyfunction]
fn label(
    py: Python,
    path: PathBuf,
    name: &str,
    options: &str,
    show_progress: Py<PyAny>,
    host: Py<PyAny>,
) -> PyResult<String> {
    run_with_host(py, show_progress, None, host, |caller, python| {
        bridge::label(&path, name, options, caller, python)
    })
}

/// `host` is a `kifuset._host.Host`.
fn run_with_host(
    py: Python,
    show_progress: Py<PyAny>,
    next_items: Option<Py<PyAny>>,
    host: Py<PyAny>,
    job: impl FnOnce(bridge::Caller, PythonHost) -> Result<String, Error> + Send,
) -> PyResult<String> {
    let models = PythonModels(host.clone_ref(py));
    let mut cluster = PythonCluster::new(host);
    let summary = caller::run(py, show_progress, next_items, |caller| {
        job(caller, PythonHost { cluster: &mut cluster, models: &models })
    });
    cluster.interruption.map_or(summary, Err)
}

#[pyfunction]
fn add_column(
    py: Python,
    options: &str,
    spec: &str,
    bytes: PyReadonlyArray1<u8>,
    show_progress: Py<PyAny>,
) -> PyResult<()> {
    let bytes = bytes.as_slice()?;
    caller::run(py, show_progress, None, |caller| bridge::add_column(options, spec, bytes, caller))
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
fn perform(py: Python, work: PathBuf, task: &str, model: Option<Bound<PyAny>>) -> PyResult<String> {
    let model = model.map(PythonModel::wrap).transpose().map_err(exception)?;
    Ok(py.detach(|| bridge::perform(&work, task, model)))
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
fn main(py: Python, arguments: Vec<OsString>, host: Py<PyAny>) -> u8 {
    let models = PythonModels(host.clone_ref(py));
    let mut cluster = PythonCluster::new(host);
    py.detach(|| {
        kifuset::cli::main(arguments, Some(PythonHost { cluster: &mut cluster, models: &models }))
    })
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
    use super::search::TreeSearch;
    #[pymodule_export]
    use super::{
        DataError, MoveChooser, add_column, command, encode, is_usi_line, job, job_flags, label,
        legal_moves, main, perform,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
