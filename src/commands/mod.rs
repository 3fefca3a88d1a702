//! The commands that build no dataset, as functions that neither print nor exit.
//! Imports `games`, `summary`, `dataset`, `input` and `exec`.

mod augment;
mod check;
mod convert;
mod count;
mod csa_charset;
mod output;
mod perft;
mod report;
mod search;
mod show;
mod verify;

pub(crate) use augment::{AugmentOptions, augment};
pub(crate) use check::check;
pub(crate) use convert::{ConvertOptions, convert, describe_skipped};
pub(crate) use count::{Estimate, count};
pub(crate) use perft::perft;
pub(crate) use report::{figures, save_report};
pub(crate) use search::{Collection, Hit, MoveResults, MoveTable, search_once};
pub(crate) use show::{ShownRow, position_in_record, show_row};
pub(crate) use verify::{VerifyError, verify};
