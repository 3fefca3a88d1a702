//! Outside engines that speak USI. Nothing that one says is trusted before our rules accept it.

mod answer;
mod engine;
mod options;
mod pool;
mod process;

pub(super) use options::Settings;
pub(super) use pool::Pool;
