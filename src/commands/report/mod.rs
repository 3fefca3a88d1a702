//! `report`: a dataset's figures, as JSON or as one HTML page.

mod board;
mod calibration;
mod chart;
mod examples;
mod figures;
mod histogram;
mod page;
mod survey;

use std::path::Path;

use kifuset_core::Result;

pub(crate) use figures::{Figures, figures};

use super::output::OutputFile;
use crate::dataset::is_report;

/// An earlier report is replaced, and any other file only with `force`.
pub(crate) fn save_report(figures: &Figures, path: &Path, force: bool) -> Result<()> {
    let mut file = OutputFile::create(path, force || (path.is_file() && is_report(path)), None)?;
    file.write(report_page(figures).as_bytes())?;
    file.finish()
}

pub(crate) fn report_page(figures: &Figures) -> String {
    page::page(figures).into_string()
}
