//! A file that Python writes, with the guards of the commands' own files.

use std::path::PathBuf;

use kifuset::bridge;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::exception;

/// `None` once the file is finished.
#[pyclass(module = "kifuset._native")]
pub struct OutputFile(Option<bridge::OutputFile>);

fn finished() -> PyErr {
    PyValueError::new_err("the file is finished")
}

#[pymethods]
impl OutputFile {
    #[new]
    fn new(path: PathBuf, force: bool) -> PyResult<Self> {
        Ok(Self(Some(bridge::OutputFile::new(&path, force).map_err(exception)?)))
    }

    fn write(&mut self, bytes: &[u8]) -> PyResult<()> {
        self.0.as_mut().ok_or_else(finished)?.write(bytes).map_err(exception)
    }

    fn finish(&mut self) -> PyResult<()> {
        self.0.take().ok_or_else(finished)?.finish().map_err(exception)
    }

    /// For pyarrow, which asks this of a file.
    #[getter]
    fn closed(&self) -> bool {
        self.0.is_none()
    }
}
