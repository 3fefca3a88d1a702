//! `count` on the command line.

use std::num::{NonZeroU64, NonZeroUsize};

use clap::Args;
use indicatif::HumanCount;
use kifuset_core::{GameName, Result};
use kifuset_shogi::Verdicts;

use super::console::Console;
use super::print;
use crate::commands::{self, Estimate};
use crate::config::parse_count;
use crate::exec::ThreadPool;

#[derive(Args)]
pub(super) struct CountArgs {
    /// The game
    #[arg(long, default_value = "gorogoro")]
    game: GameName,
    /// How many random candidates to judge; four times as many halve the interval
    #[arg(short, default_value = "1_000_000", value_parser = parse_count)]
    n: NonZeroU64,
    /// The seed of the candidates
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Worker threads (default: all cores)
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// Print the estimate as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn count(arguments: &CountArgs) -> Result<u8> {
    let &CountArgs { game, n, seed, threads, json } = arguments;
    let pool = ThreadPool::new(threads)?;
    let count = commands::count(game, n.get(), seed, &pool, &mut Console::of_progress(false))?;
    print::result(&if json { print::json(&count) } else { text(&count) })
}

fn text(count: &Estimate) -> String {
    let Estimate { game, estimate, low, high, confidence, sample } = count;
    let Verdicts { candidates, reachable, unreachable, undecided } = *sample;
    let illegal = candidates - reachable - unreachable - undecided;
    let [candidates, reachable, unreachable, undecided, illegal] =
        [candidates, reachable, unreachable, undecided, illegal].map(HumanCount);
    format!(
        "{game} has about {estimate:.3e} reachable positions, with Black to move and mirror images as one\n  \
         {:.1}% interval: {low:.3e} to {high:.3e}\n  \
         of {candidates} candidates: {reachable} reachable, {unreachable} unreachable, \
         {undecided} undecided, {illegal} illegal\n",
        100.0 * confidence
    )
}
