//! The commands, as functions that neither print nor exit. Imports every module above it.

mod augment;
mod check;
mod convert;
pub(crate) mod count;
mod output;
mod perft;
mod replay;
mod report;
mod sample;
mod scan;
mod search;
mod show;
mod verify;

use std::path::Path;

pub(crate) use augment::{Augmentation, augment};
pub(crate) use check::check;
pub(crate) use convert::{Conversion, convert};
pub(crate) use perft::perft;
pub(crate) use report::{figures, save_report};
pub(crate) use scan::Reading;
pub(crate) use search::{Collection, Hit, MoveTally, search_once};
pub(crate) use show::{ShownPosition, ShownRow, position_in_record, show_row, show_sfen};
pub(crate) use verify::{Flaw, verify};

use crate::catalog::with_game;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::input::{is_stdin, resolve};
use crate::pipeline::{self, Brief, Cluster, Observer, Receipt, Remote, Source, Summary};
use crate::store::{Vacancy, Work};

/// With a `cluster`, the job runs there if the cluster says so.
pub(crate) fn build(
    config: &Config,
    source: Source,
    observer: &mut dyn Observer,
    cluster: Option<&mut dyn Cluster>,
) -> Result<Summary> {
    let remote = Remote::connect(cluster, config)?;
    if source == Source::Sample {
        sample::sample(config, observer, remote)
    } else {
        replay::replay(config, observer, remote)
    }
}

/// Performs one task of the job whose work folder this is, for a cluster.
pub(crate) fn perform(work: &Path, task: &str) -> Result<Receipt> {
    let (work, version) = (Work::at(work.into()), env!("CARGO_PKG_VERSION"));
    let brief: Brief = work.require(Brief::FILE).map_err(|why| {
        Error::data(format!("{why}; workers must share the output folder, under the same path"))
    })?;
    if brief.version != version {
        return Err(Error::usage(format!("a worker has kifuset {version}, not {}", brief.version)));
    }
    let task = serde_json::from_str(task).map_err(Error::usage)?;
    with_game!(brief.edition, G => pipeline::perform::<G>(&brief, work, task))
}

/// A config with inputs replays them, and one without samples.
pub(crate) fn source_of(config: &Config) -> Source {
    if config.inputs.is_empty() { Source::Sample } else { Source::Replay }
}

fn output_folder(config: &Config) -> Result<&Path> {
    let given = config.output.as_deref().filter(|path| !path.as_os_str().is_empty());
    given.ok_or_else(|| {
        Error::usage("the job needs an output folder: -o DIR, or output in a config")
    })
}

fn vacancy(config: &Config) -> Result<Vacancy> {
    let read = config.inputs.iter().chain(&config.exclude).filter(|input| !is_stdin(input));
    let read: Vec<_> = read.map(|input| resolve(input)).collect();
    Vacancy::inspect(output_folder(config)?, config.force, config.resume, &read)
}
