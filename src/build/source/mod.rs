//! Where a job's positions come from: records and datasets, or a sampler.

mod draws;
mod records;
mod starts;
mod steps;

use kifuset_core::Result;

use self::draws::DrawSource;
use self::records::RecordSource;
pub(super) use self::starts::{load_starts, save_starts};
use self::steps::{AppendChunk, OpenJob};
use super::context::BuildContext;
use super::job::Job;
use super::options::{BuildOptions, JobKind};

pub(super) enum Source {
    Draws(DrawSource),
    Records(Box<RecordSource>),
}

impl Source {
    pub fn open(options: &mut BuildOptions, context: &mut BuildContext) -> Result<Self> {
        Ok(match options.kind {
            JobKind::Sample => Self::Draws(DrawSource::open(options, context)?),
            JobKind::Replay => Self::Records(Box::new(RecordSource::open(options, context)?)),
        })
    }

    /// Fails if an input has changed since the job started.
    pub fn require_unchanged(&self) -> Result<()> {
        match self {
            Self::Draws(_) => Ok(()),
            Self::Records(source) => source.require_unchanged(),
        }
    }

    /// Opens the job, and appends chunks to it until it has enough or the source ends.
    /// `None` if `open_job` finds that there is nothing to do.
    pub fn scan(
        &self,
        context: &mut BuildContext,
        open_job: &OpenJob,
        append_chunk: &AppendChunk,
    ) -> Result<Option<Job>> {
        match self {
            Self::Draws(source) => source.scan(context, open_job, append_chunk),
            Self::Records(source) => source.scan(context, open_job, append_chunk),
        }
    }
}
