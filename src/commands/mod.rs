//! The commands that build no dataset, as functions that neither print nor exit.
//! Imports `games`, `summary`, `picture`, `dataset`, `input`, `exec` and `select`.

mod augment;
mod check;
mod convert;
mod convert_writer;
mod count;
mod info;
mod layers;
mod output;
mod perft;
mod record_job;
mod report;
mod search;
mod show;
mod verify;

pub(crate) use augment::augment;
pub(crate) use check::check;
pub(crate) use convert::{convert, describe_skipped, describe_unknown_evals, target_of};
pub(crate) use count::{Estimate, count};
pub(crate) use info::{DatasetInfo, info};
pub(crate) use layers::{NewColumn, add_column, list_layers, remove_layer};
pub use output::OutputFile;
pub(crate) use perft::perft;
pub(crate) use record_job::RecordJob;
pub(crate) use report::Report;
pub(crate) use search::{Collection, Hit, MoveResults, MoveTable, search_once};
pub(crate) use show::{ShownLabels, ShownRow, position_in_record, show_row};
pub(crate) use verify::{SharedPositions, VerifyError, verify};
