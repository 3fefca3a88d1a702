//! Random numbers that depend only on the seed, and not on threads or platforms.

use rand::{RngExt, SeedableRng};
use twox_hash::XxHash3_64;

/// This generator gives the same numbers on every platform and in every version of `rand`.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// How many positions a random game gives. A few from each of many games are less alike than all
/// positions of a few games.
pub const PLAYOUT_POSITIONS: usize = 8;

/// The random numbers of draw number `index`. Each draw has its own, so the number of threads
/// cannot change the output.
#[inline]
pub fn random_stream(seed: u64, index: u64) -> Random {
    let key = (u128::from(seed) << 64 | u128::from(index)).to_le_bytes();
    // All 256 bits of the state are filled. With 64, streams would repeat within a few billion draws.
    let mut state = [0; 32];
    for (lane, word) in (0..).zip(state.chunks_exact_mut(8)) {
        word.copy_from_slice(&XxHash3_64::oneshot_with_seed(lane, &key).to_le_bytes());
    }
    Random::from_seed(state)
}

/// A number from the standard Gumbel distribution. Add one to each logit, and the greatest sum is a
/// draw from the softmax of the logits.
pub fn gumbel(random: &mut Random) -> f64 {
    // The half keeps the number away from both 0 and 1.
    let uniform = ((random.random::<u64>() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64;
    -(-uniform.ln()).ln()
}

/// Picks [`PLAYOUT_POSITIONS`] plies of a game of this many moves, each with the same chance, in order.
///
/// The start is left out because every game has it, and the last position because it has no move.
pub fn pick_playout_plies(moves: usize, random: &mut Random) -> Vec<usize> {
    let mut plies = Vec::with_capacity(PLAYOUT_POSITIONS);
    for ply in 1..moves {
        let missing = PLAYOUT_POSITIONS - plies.len();
        if random.random_range(0..(moves - ply) as u32) < missing as u32 {
            plies.push(ply);
        }
    }
    plies
}
