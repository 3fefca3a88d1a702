//! `report`: the figures of a dataset or of teacher files, as JSON or as one HTML page.

mod board;
mod calibration;
mod chart;
mod examples;
mod figures;
mod histogram;
mod page;
mod survey;
mod teacher;

use std::path::{Path, PathBuf};

use kifuset_core::{Error, Result};
use serde::Serialize;

use self::figures::Figures;
use self::teacher::TeacherFigures;
use super::output::OutputFile;
use crate::dataset::{REPORT, folder_and_split, is_report};
use crate::exec::{Observer, ThreadPool};

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Report {
    Dataset(Box<Figures>),
    Teacher(Box<TeacherFigures>),
}

impl Report {
    /// `paths` are one dataset, or teacher files. `labels` names a layer.
    pub fn new(
        paths: &[PathBuf],
        labels: Option<&str>,
        pool: &ThreadPool,
        observer: &mut dyn Observer,
    ) -> Result<Self> {
        let is_folder = |path: &PathBuf| folder_and_split(path).0.is_dir();
        match paths {
            [path] if is_folder(path) || !path.exists() => {
                Ok(Self::Dataset(Box::new(figures::figures(path, labels, pool, observer)?)))
            }
            _ if paths.is_empty() || paths.iter().any(is_folder) => {
                Err(Error::usage("report takes one dataset, or teacher files"))
            }
            _ if labels.is_some() => Err(Error::usage("teacher files have no layer for --labels")),
            _ => Ok(Self::Teacher(Box::new(teacher::figures(paths, pool, observer)?))),
        }
    }

    /// Where the page goes if the user names no file. `first` is the first of the paths.
    pub fn default_path(&self, first: &Path) -> PathBuf {
        match self {
            Self::Dataset(_) => folder_and_split(first).0.join(REPORT),
            Self::Teacher(_) => first.with_added_extension(REPORT),
        }
    }

    /// What the command prints besides writing the page.
    pub fn summary(&self) -> Option<String> {
        if let Self::Teacher(figures) = self { Some(figures.describe()) } else { None }
    }

    pub fn page(&self) -> String {
        match self {
            Self::Dataset(figures) => page::page(figures).into_string(),
            Self::Teacher(figures) => teacher::page(figures).into_string(),
        }
    }

    /// An earlier report is replaced, and any other file only with `force`. No input is replaced.
    pub fn save(&self, path: &Path, force: bool) -> Result<()> {
        if let Self::Teacher(figures) = self
            && let Ok(output) = path.canonicalize()
            && figures.files.iter().flat_map(std::fs::canonicalize).any(|input| input == output)
        {
            return Err(Error::data(format!("cannot write to {}: it is an input", path.display())));
        }
        let mut file =
            OutputFile::create(path, force || (path.is_file() && is_report(path)), None)?;
        file.write(self.page().as_bytes())?;
        file.finish()
    }
}
