//! [`ModelLabeller`]: gives rows the best legal moves and the value of a network.
//!
//! Only one thread at a time has the network. So the planes and the legal moves are made before
//! that turn, and the best moves are chosen after it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI16, Ordering};

use kifuset_core::{
    Encoder, Error, Event, Game, Labeller, Result, Rows, RowsView, SoftMove, with_fast_instructions,
};

use super::Model;
use super::options::ModelOptions;
use crate::load::{MemoryPool, PlaneMaker};

/// Rounding in a network may carry its value this far past 1.
const VALUE_TOLERANCE: f32 = 1e-3;
/// A value of 1 would give an infinite eval, so it counts as this.
const MOST_CERTAIN: f64 = 1.0 - 1e-7;
/// A higher eval would be taken for a mate.
const MAX_EVAL: f64 = 29_000.0;
/// A guess at the microseconds for one position.
const COST: u64 = 20;

pub(crate) struct ModelLabeller {
    model: Arc<dyn Model>,
    game: &'static dyn Game,
    encoder: Box<dyn Encoder>,
    options: ModelOptions,
    planes: MemoryPool,
    /// For each side to move and each move code: its policy label, once it has been needed, or -1.
    known_labels: [Vec<AtomicI16>; 2],
}

/// The legal moves of some rows, one row after another, with what the network says of them.
#[derive(Default)]
struct Answers {
    moves: Vec<u16>,
    labels: Vec<i16>,
    logits: Vec<f32>,
    /// Each row's part of the three lists above.
    rows: Vec<Range<usize>>,
    values: Vec<f32>,
}

impl ModelLabeller {
    pub fn new(
        model: Arc<dyn Model>,
        game: &'static dyn Game,
        options: ModelOptions,
    ) -> Result<Self> {
        let encoder = game.encoder(options.model_encoding, options.model_view)?;
        let known_labels = [(); 2].map(|()| (0..=u16::MAX).map(|_| AtomicI16::new(-1)).collect());
        Ok(Self { model, game, encoder, options, planes: MemoryPool::default(), known_labels })
    }

    /// Appends the policy label of each move. Looking it up is several times faster than working it out.
    fn policy_labels(&self, position: &[u8], moves: &[u16], out: &mut Vec<i16>) {
        let known = &self.known_labels[self.game.turn(position).index()];
        let start = out.len();
        out.extend(moves.iter().map(|&code| known[usize::from(code)].load(Ordering::Relaxed)));
        if out[start..].contains(&-1) {
            out.truncate(start);
            self.encoder.policy_labels(position, moves, out);
            for (&code, &label) in moves.iter().zip(&out[start..]) {
                known[usize::from(code)].store(label, Ordering::Relaxed);
            }
        }
    }

    fn ask(&self, batch: RowsView, answers: &mut Answers) -> Result<()> {
        let first_row = answers.rows.len();
        for position in batch.positions() {
            let start = answers.moves.len();
            self.game.legal_moves(position, &mut answers.moves);
            self.policy_labels(position, &answers.moves[start..], &mut answers.labels);
            answers.rows.push(start..answers.moves.len());
        }
        let planes = PlaneMaker::of_floats(&*self.encoder).planes(batch, &self.planes)?;
        let policy_size = self.encoder.spec().policy_size;
        self.model.run(planes, policy_size, &mut |logits, values| {
            let rows = logits.chunks_exact(policy_size).zip(values).zip(batch.positions());
            for (((logits, &value), position), moves) in rows.zip(&answers.rows[first_row..]) {
                let has_nan = has_nan(logits);
                let labels = &answers.labels[moves.clone()];
                answers.logits.extend(labels.iter().map(|&label| logits[label as usize]));
                if let Some(why) = flaw(has_nan, &answers.logits[moves.clone()], value) {
                    let position = self.game.position_text(position);
                    return Err(Error::data(format!("the model gave {why} for {position}")));
                }
                answers.values.push(value.clamp(-1.0, 1.0));
            }
            Ok(())
        })
    }

    fn eval_of(&self, value: f32) -> f32 {
        let value = f64::from(value).clamp(-MOST_CERTAIN, MOST_CERTAIN);
        let eval = self.options.scale * ((1.0 + value) / (1.0 - value)).ln();
        eval.clamp(-MAX_EVAL, MAX_EVAL) as f32
    }
}

fn has_nan(numbers: &[f32]) -> bool {
    // A fold has no early exit, so the compiler can use vector instructions.
    with_fast_instructions(
        #[inline(always)]
        || numbers.iter().fold(false, |found, number| found | number.is_nan()),
    )
}

/// What is wrong with the answer for one row. A logit may be minus infinity, as a mask makes it.
fn flaw(has_nan: bool, legal_logits: &[f32], value: f32) -> Option<String> {
    let best = legal_logits
        .iter()
        .fold(f32::NEG_INFINITY, |best, &logit| if logit > best { logit } else { best });
    if has_nan {
        Some("NaN among its policy logits".into())
    } else if !legal_logits.is_empty() && best.is_infinite() {
        Some(format!("{best} as the logit of its best legal move"))
    } else if value.is_nan() || value.abs() > 1.0 + VALUE_TOLERANCE {
        Some(format!("the value {value}, which is not from -1 to 1,"))
    } else {
        None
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
        for batch in rows.view().blocks(self.options.batch_rows) {
            self.ask(batch, &mut answers)?;
        }
        let top_k = usize::from(self.options.top_k);
        let mut ranks = Vec::new();
        rows.label_each(|row, _, labels, soft| {
            let value = answers.values[row];
            labels.eval = self.eval_of(value);
            if self.options.replaces_value {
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
            let total: f32 = soft[first..].iter().map(|entry| entry.weight).sum();
            soft[first..].iter_mut().for_each(|entry| entry.weight /= total);
            Ok(())
        })
    }

    fn cost(&self) -> u64 {
        COST
    }

    fn engine(&self) -> Option<serde_json::Value> {
        serde_json::to_value(self.model.description()).ok()
    }
}
