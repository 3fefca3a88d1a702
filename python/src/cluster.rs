//! A Python object as the cluster of a job.

use std::path::Path;

use kifuset::bridge::Cluster;
use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pub(crate) struct PythonCluster {
    object: Py<PyAny>,
    /// Ctrl-C and the like, which must reach the caller as they are.
    pub interruption: Option<PyErr>,
}

impl PythonCluster {
    pub fn new(object: Py<PyAny>) -> Self {
        Self { object, interruption: None }
    }

    fn call<T>(
        &mut self,
        method: &str,
        arguments: impl for<'py> PyCallArgs<'py>,
        read: impl FnOnce(Bound<PyAny>) -> PyResult<T>,
    ) -> Result<T, String> {
        Python::attach(|py| {
            self.object.bind(py).call_method1(method, arguments).and_then(read).map_err(|error| {
                let why = error.to_string();
                if !error.is_instance_of::<PyException>(py) {
                    self.interruption = Some(error);
                }
                why
            })
        })
    }
}

impl Cluster for PythonCluster {
    fn connect(&mut self, address: Option<&str>) -> Result<Option<usize>, String> {
        self.call("connect", (address,), |threads| threads.extract())
    }

    fn submit(&mut self, work: &Path, task: String) -> Result<(), String> {
        self.call("submit", (work.as_os_str(), task), |_| Ok(()))
    }

    fn next_result(&mut self) -> Result<String, String> {
        self.call("next_result", (), |result| result.extract())
    }
}
