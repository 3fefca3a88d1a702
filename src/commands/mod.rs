//! The commands that build no dataset, as functions that neither print nor exit.
//! Imports `games`, `summary`, `picture`, `dataset`, `input` and `exec`.

mod augment;
mod check;
mod convert;
mod count;
mod csa_charset;
mod info;
mod layers;
mod output;
mod perft;
mod report;
mod search;
mod show;
mod verify;

pub(crate) use augment::{AugmentOptions, augment};
pub(crate) use check::check;
pub(crate) use convert::{ConvertOptions, convert, describe_skipped, describe_unknown_evals};
pub(crate) use count::{Estimate, count};
pub(crate) use info::{DatasetInfo, info};
pub(crate) use layers::{NewColumn, add_column, list_layers, remove_layer};
pub use output::OutputFile;
pub(crate) use perft::perft;
pub(crate) use report::Report;
pub(crate) use search::{Collection, Hit, MoveResults, MoveTable, search_once};
pub(crate) use show::{ShownLabels, ShownRow, position_in_record, show_row};
pub(crate) use verify::{SharedPositions, VerifyError, verify};
