//! `count` on the command line.

use clap::Args;

use crate::error::{Error, Result};
use crate::game::GameName;

#[derive(Args)]
pub(super) struct CountArgs {
    /// The game
    #[arg(long, default_value = "gorogoro")]
    game: GameName,
}

pub(super) fn count(arguments: &CountArgs) -> Result<u8> {
    Err(Error::usage(format!("the positions of {} cannot be counted yet", arguments.game)))
}
