//! [`Halving`]: the choice among the root's moves, by Sequential Halving with Gumbel noise.
//!
//! It starts with the moves that have the greatest sums of logit and noise. In each phase it
//! simulates them equally often, and then drops the worse half.

use super::tree::Tree;

/// The paper considers 16 moves. A long search considers more, so that it can find any move.
const USUAL_CANDIDATES: usize = 16;
const SIMULATIONS_PER_CANDIDATE: usize = 16;

#[derive(Clone, Copy)]
struct Candidate {
    /// An index into the root's moves.
    index: usize,
    /// The logit plus the noise.
    noisy_logit: f64,
    /// The same plus the search's bonus, as it was at the start of the phase.
    score: f64,
}

#[derive(Default)]
pub(super) struct Halving {
    /// In the order in which they are simulated.
    candidates: Vec<Candidate>,
    simulations_per_phase: usize,
    /// How many simulations the phase has had.
    simulated: usize,
}

impl Halving {
    /// `noise` has one number for each of the root's moves.
    pub fn begin(&mut self, tree: &Tree, noise: &[f64], simulations: u32) {
        let simulations = simulations as usize;
        self.candidates.clear();
        for (index, (logit, noise)) in tree.root_logits().zip(noise).enumerate() {
            let noisy_logit = logit + noise;
            self.candidates.push(Candidate { index, noisy_logit, score: noisy_logit });
        }
        let count = USUAL_CANDIDATES.max(simulations / SIMULATIONS_PER_CANDIDATE);
        self.keep_best(count.min(simulations).max(1));
        let phases = self.candidates.len().next_power_of_two().ilog2().max(1);
        self.simulations_per_phase = simulations / phases as usize;
        self.simulated = 0;
    }

    /// The index of the move that the next simulation starts with.
    pub fn next_move(&mut self, tree: &Tree) -> usize {
        let count = self.candidates.len();
        let rounds = (self.simulations_per_phase / count).max(1);
        if self.simulated == rounds * count {
            let bonus = tree.root_bonus();
            for candidate in &mut self.candidates {
                candidate.score = candidate.noisy_logit + bonus(candidate.index);
            }
            // The last two moves share the simulations that rounding has left over.
            self.keep_best(count.div_ceil(2).max(2));
            self.simulated = 0;
        }
        self.simulated += 1;
        self.candidates[(self.simulated - 1) % self.candidates.len()].index
    }

    /// The index of the best move that is left.
    pub fn best_move(&self, tree: &Tree) -> usize {
        let bonus = tree.root_bonus();
        let rescored = self.candidates.iter().map(|&candidate| Candidate {
            score: candidate.noisy_logit + bonus(candidate.index),
            ..candidate
        });
        rescored.min_by(best_first).map_or(0, |best| best.index)
    }

    fn keep_best(&mut self, count: usize) {
        self.candidates.sort_unstable_by(best_first);
        self.candidates.truncate(count);
    }
}

fn best_first(left: &Candidate, right: &Candidate) -> std::cmp::Ordering {
    right.score.total_cmp(&left.score).then(left.index.cmp(&right.index))
}
