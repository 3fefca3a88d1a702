//! A Python object as the model of a job. `kifuset._model.Model` has the other half.

use std::path::Path;
use std::sync::Arc;

use kifuset::Error;
use kifuset::bridge::{Model, ModelDescription, ModelSource, NamedArray, TakeAnswer};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::load::to_numpy;

/// Python keeps the exception, and raises it again when the job has ended.
fn failure(error: PyErr) -> Error {
    Error::data(Python::attach(|py| error.value(py).to_string()))
}

pub(crate) struct PythonModels(pub Py<PyAny>);

impl ModelSource for PythonModels {
    fn open(&self, name: &Path) -> Result<Arc<dyn Model>, Error> {
        Python::attach(|py| {
            PythonModel::wrap(
                self.0.bind(py).call_method1("open_model", (name.as_os_str(),)).map_err(failure)?,
            )
        })
    }
}

pub(crate) struct PythonModel {
    object: Py<PyAny>,
    description: ModelDescription,
}

impl PythonModel {
    pub fn wrap(object: Bound<PyAny>) -> Result<Arc<dyn Model>, Error> {
        let json = object.getattr("description").and_then(|json| json.extract::<String>());
        let description = ModelDescription::parse(&json.map_err(failure)?)?;
        Ok(Arc::new(Self { object: object.unbind(), description }))
    }
}

impl Model for PythonModel {
    fn description(&self) -> &ModelDescription {
        &self.description
    }

    fn run(&self, planes: NamedArray, policy_size: usize, take: TakeAnswer) -> Result<(), Error> {
        let taken = Python::attach(|py| -> PyResult<Result<(), Error>> {
            let model = self.object.bind(py);
            let planes = to_numpy(py, planes)?;
            // The lock is held until the answer has been read, because a model may reuse its arrays.
            let lock = model.getattr("lock")?;
            lock.call_method0("acquire")?;
            let taken = model.call_method1("answer", (planes, policy_size)).and_then(|answer| {
                let (logits, values): (PyReadonlyArray2<f32>, PyReadonlyArray1<f32>) =
                    answer.extract()?;
                let logits = logits.as_slice()?;
                let values = values.as_slice()?;
                Ok(py.detach(|| take(logits, values)))
            });
            lock.call_method0("release")?;
            taken
        });
        taken.map_err(failure)?
    }
}
