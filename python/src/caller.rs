//! A Python object as the caller of a command. It shows the progress, and may supply the records.

use std::sync::{Arc, Mutex, PoisonError};

use kifuset::Error;
use kifuset::bridge::{self, Caller, Feed, FeedItem};
use pyo3::prelude::*;

use crate::exception;
use crate::records::Record;

/// The first exception that Python code raised during a command.
#[derive(Clone, Default)]
struct Raised(Arc<Mutex<Option<PyErr>>>);

impl Raised {
    fn keep(&self, error: PyErr) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
    }

    fn take(&self) -> Option<PyErr> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

fn feed_item(item: Bound<PyAny>) -> PyResult<FeedItem> {
    match item.cast::<Record>() {
        Ok(record) => Ok(record.get().record.as_input()),
        Err(_) => item.extract().map(FeedItem::Line),
    }
}

/// `next_items` returns a list of records and strings.
fn feed_of(next_items: Py<PyAny>, raised: Raised) -> Feed {
    Feed::new(move || {
        let items = Python::attach(|py| {
            next_items.bind(py).call0()?.try_iter()?.map(|item| feed_item(item?)).collect()
        });
        // As after bad data, the job cannot be resumed.
        PyResult::map_err(items, |error| {
            raised.keep(error);
            Error::data("the iterable of records has failed")
        })
    })
}

/// Runs a command without the GIL. `show_progress` takes a line of text.
///
/// Ctrl-C and other exceptions reach the user as they are, not as the error that ended the command.
pub(crate) fn run<T: Send>(
    py: Python,
    show_progress: Py<PyAny>,
    next_items: Option<Py<PyAny>>,
    command: impl FnOnce(Caller) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let raised = Raised::default();
    let feed = next_items.map(|next_items| feed_of(next_items, raised.clone()));
    let result = py.detach(|| {
        let mut show = |text: &str| {
            let shown = Python::attach(|py| {
                py.check_signals()?;
                show_progress.call1(py, (text,)).map(drop)
            });
            shown.map_err(|error| {
                raised.keep(error);
                bridge::interruption()
            })
        };
        command(Caller::new(&mut show, feed))
    });
    raised.take().map_or_else(|| result.map_err(exception), Err)
}
