//! Shogi records: one model, with a reader and a writer for each format. Imports `rules`.

mod as_record;
mod csa;
mod detect;
mod ending;
mod flip;
mod handicap;
mod header;
mod japanese;
mod jkf;
mod json;
mod kif;
mod record;
mod remark;
mod replayer;
mod teacher;
mod trace;
mod tree;
mod usi;
mod walk;

pub(crate) use as_record::read;
pub use detect::{sniff, split};
pub use trace::parse_query;
