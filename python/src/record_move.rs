//! `kifuset.Move`. A game has many, so it is a native class that only points into its record.

use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;

use crate::records::Record;

/// A move of a record. It has the fields of a move in `convert --to json`, with `from_` for `from`.
#[pyclass(frozen, module = "kifuset")]
pub struct Move {
    pub record: Py<Record>,
    pub index: usize,
}

impl Move {
    fn played(&self) -> kifuset::RecordMove<'_> {
        self.record.get().record.move_at(self.index)
    }

    fn json_field<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let fields = self.record.get().fields(py)?.get_item("moves")?.get_item(self.index)?;
        let missing = |_| PyAttributeError::new_err(format!("this game's moves have no {name}"));
        fields.get_item(name.trim_end_matches('_')).map_err(missing)
    }
}

/// Each name becomes a getter. A `__getattr__` would make `usi` and `eval` slower too.
macro_rules! methods_with_json_fields {
    ($($name:ident)*) => {
        #[pymethods]
        impl Move {
            /// The move in USI. In Go it is a point as SGF writes it, or "pass".
            #[getter]
            fn usi(&self) -> &str {
                self.played().usi
            }

            /// The score in the move's comments, in centipawns for Black. None if there is none.
            #[getter]
            fn eval(&self) -> Option<i64> {
                self.played().eval
            }

            $(
                #[getter]
                #[allow(clippy::wrong_self_convention)]
                fn $name<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                    self.json_field(py, stringify!($name))
                }
            )*

            fn __str__(&self) -> &str {
                self.played().usi
            }

            fn __repr__(&self) -> String {
                format!("<Move {}>", self.played().usi)
            }
        }
    };
}

methods_with_json_fields! {
    color from from_ to piece time eval_of pv capture captured promotion drop check evasion
    interposition mate comments point
}
