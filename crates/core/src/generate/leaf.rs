//! [`LeafFinder`]: moves positions to the ends of their quiescence lines, for `--quiescent leaf`.

use crate::Labels;

pub trait LeafFinder: Send + Sync {
    /// Replaces a position with the end of its line. `None` if the position is that end already.
    fn move_to_leaf(&self, position: &mut [u8]) -> Option<Leaf>;
}

/// How a leaf was reached from its root.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub plies: u16,
    pub last_move: u16,
}

impl Leaf {
    pub fn changes_turn(self) -> bool {
        self.plies % 2 == 1
    }

    /// The root's labels, as they hold for the leaf.
    pub fn labels_from(self, root: Labels) -> Labels {
        let mut labels = Labels {
            // An unknown ply is the highest number, so it stays unknown.
            ply: root.ply.saturating_add(self.plies),
            move_code: 0,
            last_move: self.last_move,
            mate: Labels::UNKNOWN.mate,
            time: Labels::UNKNOWN.time,
            ..root
        };
        if self.changes_turn() {
            labels.value = for_opponent(root.value);
            labels.eval = for_opponent(root.eval);
            labels.rating.reverse();
            labels.rank.reverse();
        }
        labels
    }
}

/// A plain minus would also change the bits of 0 and of NaN.
fn for_opponent(number: f32) -> f32 {
    if number == 0.0 || number.is_nan() { number } else { -number }
}
