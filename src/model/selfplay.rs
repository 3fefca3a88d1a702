//! [`ModelSelfplay`]: games that a network plays against itself, many at a time.
//!
//! Each task plays one block of games, and calls the network for all that are running. While one
//! task has the network, the others work on their trees.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use kifuset_core::{
    Draw, Draws, Error, Game, Labels, LiveGame, PlayedGame, Random, Result, Rows, SamplerOptions,
    SelfplayGame, SelfplayRules, random_stream,
};

use super::Model;
use super::evaluator::Evaluator;
use super::options::ModelOptions;
use super::search::{Leaves, Search};

const DEFAULT_GAMES_AT_ONCE: usize = 256;
/// A block has this many times more games than run at once. Its last games run in small batches,
/// so a short block would waste the network. A long one would be more to lose when a job is stopped.
const BLOCK_FACTOR: usize = 4;
/// The rows and the trees of a block take about this much at most, unless `--batch-size` is given.
const BLOCK_BYTES: usize = 256 << 20;
/// A small job is cut into two blocks only if each block gets this many games.
const MIN_BLOCK: u64 = 64;
/// A guess at the memory for one legal move, in a tree or in a soft policy.
const MOVE_BYTES: usize = 12;

pub(crate) struct ModelSelfplay {
    evaluator: Evaluator,
    rules: SelfplayRules,
    simulations: u32,
    temperature: f64,
    komi: f64,
    finished_games: AtomicU64,
    is_cancelled: AtomicBool,
}

/// A game that is being played.
struct Table {
    number: u64,
    random: Random,
    played: SelfplayGame<dyn LiveGame>,
    search: Search,
}

impl ModelSelfplay {
    pub fn new(
        model: Arc<dyn Model>,
        game: &'static dyn Game,
        options: ModelOptions,
        sampler: &SamplerOptions,
    ) -> Result<Self> {
        let (start, _) = game.referee().parse_start("startpos").map_err(Error::data)?;
        Ok(Self {
            rules: SelfplayRules::new(sampler, start, game.spec().squares()),
            simulations: options.simulations.unwrap_or_default(),
            temperature: sampler.selfplay.temperature(),
            komi: sampler.komi(),
            evaluator: Evaluator::new(model, game, options)?,
            finished_games: AtomicU64::new(0),
            is_cancelled: AtomicBool::new(false),
        })
    }

    pub fn description(&self) -> Option<serde_json::Value> {
        self.evaluator.description()
    }

    pub fn positions_per_game(&self) -> usize {
        self.rules.positions_per_game()
    }

    /// A guess at the memory for the legal moves of this many positions.
    fn bytes_of(&self, positions: usize) -> usize {
        positions * self.evaluator.game.spec().squares() * MOVE_BYTES
    }

    /// How many games fit in [`BLOCK_BYTES`], if each has this many positions.
    fn games_in_memory(&self, positions: usize) -> usize {
        (BLOCK_BYTES / self.bytes_of(positions)).max(1)
    }

    /// A guess at the memory that a block of this many games takes.
    pub fn block_bytes(&self, games: usize) -> usize {
        let in_trees = games.min(self.games_at_once()) * self.simulations as usize;
        self.bytes_of(games * self.positions_per_game() + in_trees)
    }

    fn games_at_once(&self) -> usize {
        let most = self.games_in_memory(self.positions_per_game() + self.simulations as usize);
        self.evaluator.options.batch_size.unwrap_or(DEFAULT_GAMES_AT_ONCE.min(most))
    }

    /// The size of a block, in a job of about this many games.
    ///
    /// A network may round differently in another batch. So the blocks, and with them the batches,
    /// must not depend on the threads or on the cluster.
    pub fn block_size(&self, games: u64) -> u64 {
        let at_once = self.games_at_once();
        let most = (BLOCK_FACTOR * at_once).min(self.games_in_memory(self.positions_per_game()));
        let fewest_blocks = if games >= 2 * MIN_BLOCK { 2 } else { 1 };
        games.div_ceil(games.div_ceil(most.max(at_once) as u64).max(fewest_blocks))
    }

    /// How many games this process has finished.
    pub fn finished_games(&self) -> u64 {
        self.finished_games.load(Ordering::Relaxed)
    }

    /// Makes the blocks that are running fail soon.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Plays the games with these numbers, each from its own random stream.
    pub fn play_block(&self, seed: u64, numbers: Range<u64>, stride: usize) -> Result<Draws> {
        let at_once = self.games_at_once();
        let mut unstarted = numbers;
        let mut tables: Vec<Table> = Vec::new();
        let mut finished = Vec::new();
        let mut leaves = Leaves::new(&self.evaluator);
        while !tables.is_empty() || !unstarted.is_empty() {
            if self.is_cancelled.load(Ordering::Relaxed) {
                return Err(Error::data("the job was stopped"));
            }
            // The tables before this index wait for the network.
            let mut waiting = 0;
            while waiting < at_once {
                if waiting == tables.len() {
                    let Some(number) = unstarted.next() else { break };
                    tables.push(self.open_table(seed, number, stride)?);
                }
                if self.play_until_leaf(&mut tables[waiting], &mut leaves) {
                    waiting += 1;
                } else {
                    finished.push(self.close_table(tables.swap_remove(waiting), stride));
                }
            }
            leaves.evaluate(&self.evaluator, tables.iter_mut().map(|table| &mut table.search))?;
        }
        finished.sort_unstable_by_key(|(number, ..)| *number);
        let mut out = Draws { rows: Rows::new(stride), draws: Vec::new(), events: Vec::new() };
        for (number, rows, game) in finished {
            out.rows.extend(rows.view());
            out.draws.push(Draw { number, end: out.rows.len(), game: Some(Box::new(game)) });
        }
        Ok(out)
    }

    fn open_table(&self, seed: u64, number: u64, stride: usize) -> Result<Table> {
        let mut random = random_stream(seed, number);
        let game_at = |start: &[u8]| self.evaluator.game.referee().game_at(start, self.komi);
        let mut played = self.rules.open(number, stride, &mut random, game_at)?;
        let mut search = Search::default();
        search.begin(&mut *played.game, self.simulations, self.temperature, &mut random);
        Ok(Table { number, random, played, search })
    }

    /// Searches and plays moves until the network is needed. Returns false if the game ends first.
    fn play_until_leaf(&self, table: &mut Table, leaves: &mut Leaves) -> bool {
        let Table { random, played, search, .. } = table;
        while !search.run(&mut *played.game, leaves) {
            let decision = search.decision(&self.evaluator);
            let labels =
                Labels { move_code: decision.move_code, eval: decision.eval, ..Labels::UNKNOWN };
            played.play(labels, &decision.policy);
            if self.rules.is_over(played) {
                return false;
            }
            search.begin(&mut *played.game, self.simulations, self.temperature, random);
        }
        true
    }

    fn close_table(&self, table: Table, stride: usize) -> (u64, Rows, PlayedGame) {
        let mut rows = Rows::new(stride);
        let game = self.rules.finish(table.played, &mut rows);
        self.finished_games.fetch_add(1, Ordering::Relaxed);
        (table.number, rows, game)
    }
}
