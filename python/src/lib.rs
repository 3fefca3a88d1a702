//! The native module of the Python package. It converts types and releases the GIL, and no more.

mod cluster;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use kifuset::bridge::{self, NamedArray};
use kifuset::{Error, ErrorKind};
use numpy::ndarray::ArrayViewMut1;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use self::cluster::PythonCluster;

pyo3::create_exception!(kifuset, DataError, PyValueError, "A record, position or dataset is bad.");

fn exception(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Usage => PyValueError::new_err(error.to_string()),
        ErrorKind::Io(kind) => std::io::Error::new(kind, error.to_string()).into(),
        _ => DataError::new_err(error.to_string()),
    }
}

/// Owns an array's memory. NumPy keeps it alive as the base of the array and of every view.
#[pyclass(module = "kifuset._native")]
struct ArrayOwner(bridge::Buffer);

/// A NumPy array on the same memory, without a copy.
fn to_numpy(py: Python<'_>, array: NamedArray) -> PyResult<Bound<'_, PyAny>> {
    let owner = Bound::new(py, ArrayOwner(array.buffer))?;
    let mut buffer = owner.borrow_mut();
    let view = ArrayViewMut1::from(buffer.0.bytes_mut());
    // SAFETY: the owner never moves its bytes or touches them again, and it outlives the array.
    let bytes = unsafe { PyArray1::borrow_from_array(&view, owner.clone().into_any()) };
    bytes.call_method1("view", (array.dtype,))?.call_method1("reshape", (array.shape,))
}

fn to_dict(py: Python<'_>, batch: Result<Vec<NamedArray>, Error>) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    for array in batch.map_err(exception)? {
        dict.set_item(array.name.clone(), to_numpy(py, array)?)?;
    }
    Ok(dict)
}

#[pyclass(frozen, module = "kifuset._native")]
struct Reader(Arc<bridge::SplitReader>);

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python, folder: PathBuf, options: &str) -> PyResult<Self> {
        let reader =
            py.detach(|| bridge::SplitReader::open(&folder, options)).map_err(exception)?;
        Ok(Self(Arc::new(reader)))
    }

    fn description(&self) -> String {
        self.0.description()
    }

    fn gather<'py>(
        &self,
        py: Python<'py>,
        rows: PyReadonlyArray1<'py, u64>,
        key: u64,
    ) -> PyResult<Bound<'py, PyDict>> {
        let rows = rows.as_slice()?;
        to_dict(py, py.detach(|| self.0.gather(rows, key)))
    }

    fn require_memory(&self, rows: usize) -> PyResult<()> {
        self.0.require_memory(rows).map_err(exception)
    }

    fn epoch(&self, schedule: &str) -> PyResult<Epoch> {
        let epoch = bridge::Epoch::new(self.0.clone(), schedule).map_err(exception)?;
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

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        if self.process != std::process::id() {
            return Err(PyValueError::new_err(
                "an epoch cannot go on in a forked process; start a new one",
            ));
        }
        let next = || self.batches.lock().unwrap_or_else(PoisonError::into_inner).as_mut()?.next();
        py.detach(next).map(|batch| to_dict(py, batch)).transpose()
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
    cluster: Py<PyAny>,
) -> PyResult<String> {
    let mut cluster = PythonCluster::new(cluster);
    let mut signal = Ok(());
    let is_interrupted = || {
        signal = Python::attach(|py| py.check_signals());
        signal.is_err()
    };
    let summary =
        py.detach(|| bridge::job(command, file.as_deref(), options, is_interrupted, &mut cluster));
    // Ctrl-C reaches the caller as it is, and not as the error with which it ended the job.
    if let Some(interruption) = cluster.interruption {
        return Err(interruption);
    }
    signal?;
    summary.map_err(exception)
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
    use super::{DataError, Epoch, MoveChooser, Reader, encode, job, legal_moves, main, perform};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
