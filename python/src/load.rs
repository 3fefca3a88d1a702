//! The classes that read datasets.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use kifuset::bridge::{self, NamedArray};
use numpy::ndarray::ArrayViewMut1;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::board::Board;
use crate::exception;

/// Owns an array's memory. NumPy keeps it alive as the base of the array and of every view.
#[pyclass(module = "kifuset._native")]
struct ArrayOwner(bridge::ArrayMemory);

/// A NumPy array on the same memory, without a copy.
pub fn to_numpy(py: Python<'_>, array: NamedArray) -> PyResult<Bound<'_, PyAny>> {
    let owner = Bound::new(py, ArrayOwner(array.memory))?;
    let mut memory = owner.borrow_mut();
    let view = ArrayViewMut1::from(memory.0.bytes_mut());
    // SAFETY: the owner never moves its bytes or touches them again, and it outlives the array.
    let bytes = unsafe { PyArray1::borrow_from_array(&view, owner.clone().into_any()) };
    let items = bytes.call_method1(intern!(py, "view"), (array.dtype,))?;
    if array.shape.len() == 1 {
        return Ok(items);
    }
    items.call_method1(intern!(py, "reshape"), (array.shape,))
}

fn to_dict(py: Python<'_>, batch: Vec<NamedArray>) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    for array in batch {
        dict.set_item(array.name.clone(), to_numpy(py, array)?)?;
    }
    Ok(dict)
}

#[pyclass(frozen, module = "kifuset._native")]
pub struct Reader(Arc<bridge::SplitReader>);

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python, folders: Vec<PathBuf>, options: &str) -> PyResult<Self> {
        let reader =
            py.detach(|| bridge::SplitReader::open(&folders, options)).map_err(exception)?;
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
        to_dict(py, py.detach(|| self.0.gather(rows, key)).map_err(exception)?)
    }

    fn board(&self, py: Python, row: u64) -> PyResult<Board> {
        py.detach(|| bridge::Board::of_row(&self.0, row)).map(Board).map_err(exception)
    }

    fn column<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let mut signal = Ok(());
        let mut check_signals = || {
            signal = Python::attach(|py| py.check_signals());
            if signal.is_ok() { Ok(()) } else { Err(bridge::interruption()) }
        };
        let column = py.detach(|| self.0.column(name, &mut check_signals));
        signal?;
        to_numpy(py, column.map_err(exception)?)
    }

    fn table<'py>(&self, py: Python<'py>, start: u64, end: u64) -> PyResult<Bound<'py, PyDict>> {
        to_dict(py, py.detach(|| self.0.table(start..end)).map_err(exception)?)
    }

    fn count_games(&self, py: Python) -> PyResult<usize> {
        py.detach(|| self.0.count_games()).map_err(exception)
    }

    fn game_lines(&self, py: Python, start: usize, end: usize) -> PyResult<String> {
        py.detach(|| self.0.game_lines(start..end)).map_err(exception)
    }

    fn require_memory(&self, rows: usize) -> PyResult<()> {
        self.0.require_memory(rows).map_err(exception)
    }

    fn sampling(
        &self,
        options: &str,
        indices: Option<PyReadonlyArray1<u64>>,
        weights: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<Sampling> {
        let indices = indices.map(|indices| indices.as_array().to_vec());
        let weights = weights.map(|weights| weights.as_array().to_vec());
        let sampling = bridge::Sampling::new(self.0.clone(), options, indices, weights);
        Ok(Sampling(Arc::new(sampling.map_err(exception)?)))
    }
}

#[pyclass(frozen, module = "kifuset._native")]
pub struct Sampling(Arc<bridge::Sampling>);

#[pymethods]
impl Sampling {
    fn epoch_rows(&self) -> u64 {
        self.0.epoch_rows()
    }

    fn warning(&self) -> Option<String> {
        self.0.warning()
    }

    fn epoch(&self, schedule: &str) -> PyResult<Epoch> {
        let epoch = bridge::Epoch::new(self.0.clone(), schedule).map_err(exception)?;
        Ok(Epoch { batches: Mutex::new(Some(epoch)), process: std::process::id() })
    }
}

#[pyclass(frozen, module = "kifuset._native")]
pub struct Epoch {
    /// `None` once the epoch is closed.
    batches: Mutex<Option<bridge::Epoch>>,
    process: u32,
}

impl Epoch {
    fn lock(&self) -> MutexGuard<'_, Option<bridge::Epoch>> {
        self.batches.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Epoch {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let next = || match &mut *self.lock() {
            Some(epoch) => epoch.next_batch(bridge::POLL),
            None => Ok(Poll::Ready(None)),
        };
        loop {
            if let Poll::Ready(batch) = py.detach(next).map_err(exception)? {
                return batch.map(|batch| to_dict(py, batch)).transpose();
            }
            py.check_signals()?;
        }
    }

    /// Stops the threads, also while another Python thread waits for a batch.
    fn close(&self, py: Python) {
        if self.process == std::process::id() {
            py.detach(|| *self.lock() = None);
        }
    }
}

impl Drop for Epoch {
    fn drop(&mut self) {
        // In a forked process, a thread that no longer exists may hold a lock that dropping needs.
        if self.process != std::process::id() {
            std::mem::forget(self.batches.get_mut().unwrap_or_else(PoisonError::into_inner).take());
        }
    }
}
