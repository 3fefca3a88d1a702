//! The classes behind `kifuset.read`.

use std::sync::{Mutex, PoisonError};
use std::task::Poll;

use kifuset::bridge::{self, ReadItem, name_of};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList};

use crate::board::Board;
use crate::exception;
use crate::record_move::Move;

#[pyclass(frozen, module = "kifuset._native")]
pub struct RecordStream(Mutex<bridge::RecordStream>);

#[pymethods]
impl RecordStream {
    #[new]
    fn new(options: &str) -> PyResult<Self> {
        Ok(Self(Mutex::new(bridge::RecordStream::open(options).map_err(exception)?)))
    }

    /// Each item is a record, the message of a skipped one, an exception to raise, or the summary
    /// as the only item of a tuple. `None` after the end.
    fn next_items(&self, py: Python) -> PyResult<Option<Vec<Py<PyAny>>>> {
        let next =
            || self.0.lock().unwrap_or_else(PoisonError::into_inner).next_items(bridge::POLL);
        let convert = |item| match item {
            ReadItem::Record(record) => {
                Record { record, fields: PyOnceLock::new() }.into_py_any(py)
            }
            ReadItem::Rejected(why) => why.into_py_any(py),
            ReadItem::End(Ok(summary)) => (bridge::summary_json(&summary),).into_py_any(py),
            ReadItem::End(Err(error)) => exception(error).into_py_any(py),
        };
        loop {
            if let Poll::Ready(items) = py.detach(next) {
                return items.map(|items| items.into_iter().map(convert).collect()).transpose();
            }
            py.check_signals()?;
        }
    }
}

#[pyclass(frozen, module = "kifuset._native")]
pub struct Record {
    pub record: kifuset::Record,
    /// The record's JSON, once it has been asked for.
    fields: PyOnceLock<Py<PyAny>>,
}

#[pymethods]
impl Record {
    fn file(&self) -> &str {
        self.record.file()
    }

    fn index(&self) -> u64 {
        self.record.index()
    }

    fn variant(&self) -> String {
        name_of(&self.record.variant())
    }

    fn winner(&self) -> Option<String> {
        self.record.winner().as_ref().map(name_of)
    }

    fn reason(&self) -> Option<String> {
        self.record.reason()
    }

    fn header<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let header = PyDict::new(py);
        self.record.header().try_for_each(|(key, value)| header.set_item(key, value))?;
        Ok(header)
    }

    fn moves<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyList>> {
        let indices = 0..this.get().record.moves().len();
        PyList::new(this.py(), indices.map(|index| Move { record: this.clone().unbind(), index }))
    }

    pub fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let parse = || {
            let json = self.record.to_json().map_err(exception)?;
            PyResult::Ok(py.import("json")?.call_method1("loads", (json,))?.unbind())
        };
        Ok(self.fields.get_or_try_init(py, parse)?.bind(py).clone())
    }

    fn write(&self, to: &str) -> PyResult<String> {
        bridge::choice(to).and_then(|target| self.record.write(target)).map_err(exception)
    }

    fn final_board(&self) -> PyResult<Board> {
        self.record.final_board().map(Board).map_err(exception)
    }
}
