//! [`ModelLabeller`]: gives rows the best legal moves and the value of a network.

use std::sync::Arc;

use kifuset_core::{Event, Game, Labeller, Result, Rows, SoftMove};

use super::Model;
use super::evaluator::{Answers, Evaluator};
use super::options::ModelOptions;

/// A guess at the microseconds for one position.
const COST: u64 = 20;

pub(crate) struct ModelLabeller(Evaluator);

impl ModelLabeller {
    pub fn new(
        model: Arc<dyn Model>,
        game: &'static dyn Game,
        options: ModelOptions,
    ) -> Result<Self> {
        Evaluator::new(model, game, options).map(Self)
    }
}

/// A number that sorts moves by their logits. Of equal ones, the lowest label is the greatest, as
/// in `argmax`. The lowest 16 bits are the move's index in its row.
fn rank_of(logit: f32, label: i16, index: usize) -> u64 {
    // Adding 0 turns -0 into 0.
    let bits = (logit + 0.0).to_bits();
    let ordered = if bits >> 31 == 1 { !bits } else { bits | 1 << 31 };
    u64::from(ordered) << 32 | u64::from(!(label as u16)) << 16 | index as u64
}

/// The `count` greatest of `ranks`, in descending order.
fn greatest_first(ranks: &mut [u64], count: usize) -> &[u64] {
    const FEW: usize = 8;
    let count = count.min(ranks.len());
    if count > FEW {
        ranks.sort_unstable_by(|left, right| right.cmp(left));
        return &ranks[..count];
    }
    // Each rank sinks through the list without a branch, because logits are hard to predict.
    let mut greatest = [0; FEW];
    for &rank in &*ranks {
        let mut sinking = rank;
        for kept in &mut greatest {
            (*kept, sinking) = ((*kept).max(sinking), (*kept).min(sinking));
        }
    }
    ranks[..count].copy_from_slice(&greatest[..count]);
    &ranks[..count]
}

impl Labeller for ModelLabeller {
    fn label(&self, rows: &mut Rows, _: &mut Vec<(usize, Event)>) -> Result<()> {
        let mut answers = Answers::default();
        let Self(evaluator) = self;
        for batch in rows.view().blocks(evaluator.options.batch_rows()) {
            for position in batch.positions() {
                answers.add_row(|moves| evaluator.game.legal_moves(position, moves));
            }
            evaluator.ask(batch, &mut answers)?;
        }
        let top_k = evaluator.options.top_k.map_or(usize::MAX, usize::from);
        let mut ranks = Vec::new();
        rows.label_each(|row, _, labels, soft| {
            let value = answers.values[row];
            labels.eval = evaluator.eval_of(value);
            if evaluator.options.replaces_value {
                labels.value = value;
            }
            let moves = &answers.moves[answers.rows[row].clone()];
            let logits = &answers.logits[answers.rows[row].clone()];
            let policy_labels = &answers.labels[answers.rows[row].clone()];
            ranks.clear();
            let pairs = logits.iter().zip(policy_labels).enumerate();
            ranks.extend(pairs.map(|(index, (&logit, &label))| rank_of(logit, label, index)));
            let indices = greatest_first(&mut ranks, top_k.max(1))
                .iter()
                .map(|&rank| usize::from(rank as u16));
            let Some(best) = indices.clone().next() else { return Ok(()) };
            labels.move_code = moves[best];
            let first = soft.len();
            let soft_move = |index: usize| SoftMove {
                code: moves[index],
                weight: (logits[index] - logits[best]).exp(),
            };
            soft.extend(indices.take(top_k).map(soft_move));
            SoftMove::normalize(&mut soft[first..]);
            Ok(())
        })
    }

    fn cost(&self) -> u64 {
        COST
    }

    fn engine(&self) -> Option<serde_json::Value> {
        self.0.description()
    }
}
