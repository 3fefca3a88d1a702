//! [`Evaluator`]: asks a network about positions, and checks its answers.
//!
//! Only one thread at a time has the network. So the planes and the policy labels are made before
//! that turn, and only the logits of the legal moves are copied during it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI16, Ordering};

use kifuset_core::{Encoder, Error, Game, Result, RowsView, with_fast_instructions};

use super::Model;
use super::options::ModelOptions;
use crate::load::{MemoryPool, PlaneMaker};

/// Rounding in a network may carry its value this far past 1.
const VALUE_TOLERANCE: f32 = 1e-3;
/// A value of 1 would give an infinite eval, so it counts as this.
const MOST_CERTAIN: f64 = 1.0 - 1e-7;
/// A higher eval would be taken for a mate.
const MAX_EVAL: f64 = 29_000.0;

pub(super) struct Evaluator {
    model: Arc<dyn Model>,
    pub game: &'static dyn Game,
    encoder: Box<dyn Encoder>,
    pub options: ModelOptions,
    planes: MemoryPool,
    /// For each side to move and each move code: its policy label, once it has been needed, or -1.
    known_labels: [Vec<AtomicI16>; 2],
}

/// The legal moves of some rows, one row after another, with what the network says of them.
#[derive(Default)]
pub(super) struct Answers {
    pub moves: Vec<u16>,
    pub labels: Vec<i16>,
    pub logits: Vec<f32>,
    /// Each row's part of the three lists above.
    pub rows: Vec<Range<usize>>,
    pub values: Vec<f32>,
}

impl Answers {
    /// Adds a row that is still to be answered. `list_moves` appends its legal moves.
    pub fn add_row(&mut self, list_moves: impl FnOnce(&mut Vec<u16>)) {
        let start = self.moves.len();
        list_moves(&mut self.moves);
        self.rows.push(start..self.moves.len());
    }

    pub fn clear(&mut self) {
        self.moves.clear();
        self.labels.clear();
        self.logits.clear();
        self.rows.clear();
        self.values.clear();
    }
}

impl Evaluator {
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

    /// Answers the rows that were last added to `answers`. `batch` has their positions.
    pub fn ask(&self, batch: RowsView, answers: &mut Answers) -> Result<()> {
        let asked = &answers.rows[answers.values.len()..];
        for (position, moves) in batch.positions().zip(asked) {
            self.policy_labels(position, &answers.moves[moves.clone()], &mut answers.labels);
        }
        let planes = PlaneMaker::of_floats(&*self.encoder).planes(batch, &self.planes)?;
        let policy_size = self.encoder.spec().policy_size;
        self.model.run(planes, policy_size, &mut |logits, values| {
            let rows = logits.chunks_exact(policy_size).zip(values).zip(batch.positions());
            for (((logits, &value), position), moves) in rows.zip(asked) {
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

    /// A value from -1 to 1 in centipawns.
    pub fn eval_of(&self, value: f32) -> f32 {
        let value = f64::from(value).clamp(-MOST_CERTAIN, MOST_CERTAIN);
        let eval = self.options.scale * ((1.0 + value) / (1.0 - value)).ln();
        eval.clamp(-MAX_EVAL, MAX_EVAL) as f32
    }

    /// The manifest has this as its `engine`.
    pub fn description(&self) -> Option<serde_json::Value> {
        serde_json::to_value(self.model.description()).ok()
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
