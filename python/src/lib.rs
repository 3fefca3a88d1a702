//! The native module of the Python package. It converts types and releases the GIL, and no more.

mod cluster;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use kifuset::bridge::{self, NamedArray};
use kifuset::{Error, ErrorKind};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use self::cluster::PythonCluster;

pyo3::create_exception!(kifuset, DataError, PyValueError, "A record, position or dataset is bad.");

fn exception(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Usage => PyValueError::new_err(error.to_string()),
        ErrorKind::Io(kind) => std::io::Error::new(kind, error.to_string()).into(),
        _ => DataError::new_err(error.to_string()),
    }
}

/// Owns an array's memory. NumPy keeps it alive as the base of every view.
#[pyclass(frozen, module = "kifuset._native")]
struct Memory {
    #[pyo3(get)]
    name: String,
    #[pyo3(get)]
    dtype: String,
    #[pyo3(get)]
    shape: Vec<usize>,
    #[pyo3(get)]
    address: usize,
    _buffer: bridge::Buffer,
}

impl From<NamedArray> for Memory {
    fn from(NamedArray { name, dtype, shape, mut buffer }: NamedArray) -> Self {
        Self { name, dtype, shape, address: buffer.address(), _buffer: buffer }
    }
}

fn memories(batch: Result<Vec<NamedArray>, Error>) -> PyResult<Vec<Memory>> {
    Ok(batch.map_err(exception)?.into_iter().map(Memory::from).collect())
}

#[pyclass(frozen, module = "kifuset._native")]
struct Reader(bridge::Reader);

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python, folder: PathBuf, options: &str) -> PyResult<Self> {
        py.detach(|| bridge::Reader::open(&folder, options)).map(Self).map_err(exception)
    }

    fn description(&self) -> &str {
        self.0.description()
    }

    fn gather(&self, py: Python, rows: Vec<u64>, key: u64) -> PyResult<Vec<Memory>> {
        memories(py.detach(|| self.0.gather(&rows, key)))
    }

    fn epoch(&self, schedule: &str) -> PyResult<Epoch> {
        let epoch = bridge::Epoch::new(&self.0, schedule).map_err(exception)?;
        Ok(Epoch { batches: Mutex::new(Some(epoch)), process: std::process::id() })
    }
}

#[pyclass(frozen, module = "kifuset._native")]
struct Epoch {
    batches: Mutex<Option<bridge::Epoch>>,
    process: u32,
}

#[pymethods]
impl Epoch {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&self, py: Python) -> PyResult<Option<Vec<Memory>>> {
        if self.process != std::process::id() {
            return Err(PyValueError::new_err(
                "an epoch cannot go on in a forked process; start a new one",
            ));
        }
        let next = || self.batches.lock().unwrap_or_else(PoisonError::into_inner).as_mut()?.next();
        py.detach(next).map(memories).transpose()
    }
}

impl Drop for Epoch {
    fn drop(&mut self) {
        // A forked process has none of the threads that dropping would wait for.
        if self.process != std::process::id() {
            std::mem::forget(self.batches.get_mut().unwrap_or_else(PoisonError::into_inner).take());
        }
    }
}

#[pyfunction]
fn job(
    py: Python,
    command: &str,
    file: Option<PathBuf>,
    options: &str,
    cluster: Py<PyAny>,
) -> PyResult<String> {
    let (mut signal, mut cluster) = (Ok(()), PythonCluster::new(cluster));
    let is_interrupted = || {
        signal = Python::attach(|py| py.check_signals());
        signal.is_err()
    };
    let summary =
        py.detach(|| bridge::job(command, file.as_deref(), options, is_interrupted, &mut cluster));
    cluster.interruption.map_or(signal, Err).and(summary.map_err(exception))
}

#[pyfunction]
fn perform(py: Python, work: PathBuf, task: &str) -> String {
    py.detach(|| bridge::perform(&work, task))
}

#[pyfunction]
fn encode(py: Python, positions: Vec<String>, options: &str) -> PyResult<Memory> {
    py.detach(|| bridge::encode(&positions, options)).map(Memory::from).map_err(exception)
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
    use super::{DataError, Epoch, Memory, Reader, encode, job, legal_moves, main, perform};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
