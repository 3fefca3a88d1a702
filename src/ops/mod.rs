//! The commands, as functions that neither print nor exit. Imports every module above it.

mod augment;
mod check;
mod convert;
pub(crate) mod count;
mod output;
mod perft;
mod replay;
mod sample;
mod scan;
mod search;
mod show;

use std::path::Path;

pub(crate) use augment::{Augmentation, augment};
pub(crate) use check::check;
pub(crate) use convert::{Conversion, convert};
pub(crate) use perft::perft;
pub(crate) use scan::Reading;
pub(crate) use search::{Collection, Hit, MoveTally, search_once};
pub(crate) use show::{ShownPosition, ShownRow, position_in_record, show_row, show_sfen};

use crate::config::Config;
use crate::error::{Error, Result};
use crate::pipeline::{Observer, Source, Summary};

pub(crate) fn build(
    config: &Config,
    source: Source,
    observer: &mut dyn Observer,
) -> Result<Summary> {
    match source {
        Source::Sample => sample::sample(config, observer),
        Source::Replay | Source::Load => replay::replay(config, observer),
    }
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
