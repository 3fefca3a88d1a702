//! Labelling and playing with outside engines that speak USI. This module imports `rules`, and the
//! trait `Player` from `sampling`.
//!
//! Every move that an engine sends is checked against our rules before it is used.

mod answer;
mod engine;
mod pool;
mod process;
mod process_group;
mod settings;
mod usi_option;

pub(super) use pool::EnginePool;
pub(super) use settings::EngineSettings;
