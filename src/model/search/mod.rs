//! A tree search with a network: Gumbel AlphaZero, from Danihelka, Guez, Schrittwieser and Silver,
//! "Policy improvement by planning with Gumbel" (ICLR 2022).
//!
//! A [`Search`] runs until it needs the network for one position. It adds that position to
//! [`Leaves`], and waits. So many searches share each call of the network.

mod halving;
mod tree;

use kifuset_core::{
    Labels, LiveGame, MATE_EVAL, Outcome, Random, Reason, Result, Rows, SoftMove, gumbel,
};

use self::halving::Halving;
use self::tree::{ROOT, Tree};
use super::evaluator::{Answers, Evaluator};

/// A move with a smaller share is left out of the improved policy.
const MIN_WEIGHT: f32 = 1e-6;

/// The positions that searches are waiting for.
pub(super) struct Leaves {
    positions: Rows,
    answers: Answers,
}

impl Leaves {
    pub fn new(evaluator: &Evaluator) -> Self {
        let stride = evaluator.game.spec().stride(evaluator.options.model_encoding);
        Self { positions: Rows::new(stride), answers: Answers::default() }
    }

    fn add(&mut self, game: &dyn LiveGame) {
        game.push_position(&mut self.positions, Labels::UNKNOWN);
        self.answers.add_row(|moves| game.list_moves(moves));
    }

    /// Calls the network. `waiting` are the searches that have added the positions, in that order.
    pub fn evaluate<'a>(
        &mut self,
        evaluator: &Evaluator,
        waiting: impl Iterator<Item = &'a mut Search>,
    ) -> Result<()> {
        if self.positions.is_empty() {
            return Ok(());
        }
        evaluator.ask(self.positions.view(), &mut self.answers)?;
        let Answers { moves, logits, rows, values, .. } = &self.answers;
        for ((search, row), &value) in waiting.zip(rows).zip(values) {
            search.take_answer(&moves[row.clone()], &logits[row.clone()], value);
        }
        self.positions.clear();
        self.answers.clear();
        Ok(())
    }
}

/// What a search has found.
pub(crate) struct Decision {
    pub move_code: u16,
    /// In centipawns, for the side to move.
    pub eval: f32,
    /// The improved policy, with the best move first. Its weights add up to 1.
    pub policy: Vec<SoftMove>,
}

/// The search for one move. It keeps its memory from one move to the next.
#[derive(Default)]
pub(super) struct Search {
    tree: Tree,
    halving: Halving,
    simulations_left: u32,
    /// The root's legal moves, each with its Gumbel noise.
    root_moves: Vec<u16>,
    noise: Vec<f64>,
    /// The indices of the root's moves that mate at once. If there is one, nothing is searched.
    mates: Vec<usize>,
}

impl Search {
    /// Starts on the current position of a game that is not over. `temperature` scales the noise.
    pub fn begin(
        &mut self,
        game: &mut dyn LiveGame,
        simulations: u32,
        temperature: f64,
        random: &mut Random,
    ) {
        self.tree.clear();
        self.simulations_left = simulations;
        self.root_moves.clear();
        game.list_moves(&mut self.root_moves);
        self.noise.clear();
        self.noise.extend(self.root_moves.iter().map(|_| temperature * gumbel(random)));
        self.mates.clear();
        if simulations > 0 && game.has_mate_in_one() {
            let moves = self.root_moves.iter().enumerate();
            self.mates
                .extend(moves.filter(|&(_, &code)| mates(game, code)).map(|(index, _)| index));
        }
    }

    /// Simulates until the network is needed, and adds that position to `leaves`. Returns false if
    /// the search has ended instead. In both cases `game` is back at the root.
    pub fn run(&mut self, game: &mut dyn LiveGame, leaves: &mut Leaves) -> bool {
        if !self.mates.is_empty() {
            return false;
        }
        if self.tree.is_empty() {
            leaves.add(game);
            return true;
        }
        while self.simulations_left > 0 {
            self.simulations_left -= 1;
            let first_move = self.halving.next_move(&self.tree);
            if self.tree.walk_down(first_move) && self.visit_leaf(game, leaves) {
                return true;
            }
        }
        false
    }

    /// Plays the moves to the new leaf. Returns whether it needs the network.
    fn visit_leaf(&mut self, game: &mut dyn LiveGame, leaves: &mut Leaves) -> bool {
        let root = game.move_count();
        for code in self.tree.moves_to_leaf() {
            game.advance(code);
        }
        let value_by_rules = match game.result() {
            Some((outcome, _)) => Some(Outcome::value(Some(outcome), game.turn())),
            None => game.has_mate_in_one().then_some(1.0),
        };
        match value_by_rules {
            Some(value) => self.tree.add_leaf(&[], &[], value),
            None => leaves.add(game),
        }
        for _ in root..game.move_count() {
            game.take_back();
        }
        value_by_rules.is_none()
    }

    fn take_answer(&mut self, moves: &[u16], logits: &[f32], value: f32) {
        let is_root = self.tree.is_empty();
        self.tree.add_leaf(moves, logits, value);
        if is_root {
            self.tree.prepare(ROOT);
            self.halving.begin(&self.tree, &self.noise, self.simulations_left);
        }
    }

    /// Only after [`Search::run`] has returned false.
    pub fn decision(&self, evaluator: &Evaluator) -> Decision {
        let soft_move = |index: usize, weight| SoftMove { code: self.root_moves[index], weight };
        let by_noise =
            |left: &usize, right: &usize| self.noise[*right].total_cmp(&self.noise[*left]);
        let (chosen, eval, mut policy): (_, _, Vec<_>) = if let Some(mate) =
            self.mates.iter().copied().min_by(by_noise)
        {
            (mate, MATE_EVAL, self.mates.iter().map(|&index| soft_move(index, 1.0)).collect())
        } else {
            let (weights, value) = self.tree.improved_policy();
            let policy = weights.into_iter().enumerate().map(|(at, weight)| soft_move(at, weight));
            let policy = policy.filter(|entry| entry.weight >= MIN_WEIGHT).collect();
            (self.halving.best_move(&self.tree), evaluator.eval_of(value), policy)
        };
        policy.sort_by(|left, right| right.weight.total_cmp(&left.weight));
        policy.truncate(evaluator.options.top_k.map_or(usize::MAX, usize::from));
        SoftMove::normalize(&mut policy);
        Decision { move_code: self.root_moves[chosen], eval, policy }
    }
}

fn mates(game: &mut dyn LiveGame, code: u16) -> bool {
    game.advance(code);
    let mates = game.is_in_check() && matches!(game.result(), Some((_, Reason::Mate)));
    game.take_back();
    mates
}
