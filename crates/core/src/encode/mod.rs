//! Turning positions into the arrays that a network reads, and moves into policy labels.

mod encoder;
mod expand;
mod plane_writer;
mod planes;
mod streaming;

pub use encoder::{Encoder, EncoderSpec, FeatureSpec, StoredPlanes};
pub use expand::{Expander, expand_bytes};
pub use plane_writer::{BitWriter, ByteWriter, PlaneWriter};
pub use planes::PlaneEncoding;
pub use streaming::StreamingExpander;
