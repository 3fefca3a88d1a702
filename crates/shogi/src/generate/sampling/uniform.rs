//! [`Uniform`]: the sampler of exactly uniform random positions.

use kifuset_core::{
    Error, Event, Labels, PackedPosition, PlayedGame, Random, Result, Rows, Sampler,
};

use super::{Candidates, Constraints, Verdict};
use crate::rules::{Packed, Position, Rules, Variant};

/// The sampler gives up after this many candidates, because some constraints are met only by
/// illegal or unreachable positions.
const MAX_ATTEMPTS: usize = 20_000_000;

/// A sampler that draws every legal position within some constraints with the same probability.
pub(crate) struct Uniform<V> {
    candidates: Candidates<V>,
}

impl<V: Variant> Uniform<V> {
    pub fn new(constraints: Constraints) -> Result<Self> {
        let candidates = Candidates::new(constraints);
        if candidates.is_empty() {
            let game = V::RULES.name;
            let reason = why_impossible(&constraints, V::RULES);
            return Err(Error::usage(format!(
                "no position of {game} meets the constraints: {reason}"
            )));
        }
        Ok(Self { candidates })
    }

    /// Draws candidates until one is legal and meets all the constraints.
    pub fn position(&self, random: &mut Random, events: &mut Vec<Event>) -> Result<Position<V>> {
        let constraints = &self.candidates.constraints;
        for _ in 0..MAX_ATTEMPTS {
            let Some(position) = self.candidates.draw(random) else { continue };
            if constraints.no_check && position.in_check() {
                continue;
            }
            let verdict = if constraints.only_reachable {
                position.reachability()
            } else {
                Verdict::Reachable
            };
            match verdict {
                Verdict::Reachable => return Ok(position),
                Verdict::Unreachable => {}
                Verdict::Undecided => events.push(Event::Undecided),
            }
        }
        Err(Error::usage(format!(
            "none of {MAX_ATTEMPTS} random positions met the constraints; loosen them"
        )))
    }
}

/// The reason why no candidate meets the constraints.
fn why_impossible(constraints: &Constraints, rules: &Rules) -> String {
    let most = constraints.pieces(rules);
    let least = if constraints.no_hands { most } else { 2 };
    if let Some(range) = constraints.on_board
        && (range.high < least as u64 || range.low > most as u64)
    {
        format!("--on-board counts the kings, and here it can be {least}..{most}")
    } else {
        "a side's unpromoted pawns need a file each".into()
    }
}

impl<V: Variant> Sampler for Uniform<V> {
    fn cost(&self) -> u64 {
        if self.candidates.constraints.only_reachable { V::SQUARES as u64 } else { 1 }
    }

    fn positions_per_draw(&self) -> usize {
        1
    }

    fn draw(
        &self,
        _: u64,
        random: &mut Random,
        rows: &mut Rows,
        events: &mut Vec<Event>,
    ) -> Result<Option<PlayedGame>> {
        let position = Packed::new(&self.position(random, events)?);
        position.push_to(rows, Labels::UNKNOWN);
        Ok(None)
    }
}
