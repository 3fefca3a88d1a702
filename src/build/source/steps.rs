//! The two steps of [`build`](crate::build::build) that a source calls while it is read.

use kifuset_core::Result;

use crate::build::chunk::Chunk;
use crate::build::context::BuildContext;
use crate::build::job::{Job, Preview};
use crate::exec::Reporter;

/// Is called once, before the first chunk is made.
pub(in crate::build) type OpenJob<'a> =
    dyn Fn(&Preview, &mut BuildContext) -> Result<Option<Job>> + 'a;

/// Is called for each chunk, in order.
pub(in crate::build) type AppendChunk<'a> =
    dyn Fn(&mut Job, Chunk, &mut Reporter) -> Result<()> + 'a;
