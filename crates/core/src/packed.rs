//! The loops over blocks of rows that every game needs, written once.
//!
//! A game implements [`PackedPosition`], and its [`Game`](crate::Game) calls the functions here.
//! They are compiled for each game, so there is no virtual call inside them.

use twox_hash::XxHash3_128;

use crate::{Color, Labels, Row, Rows, RowsView, SoftMove, with_fast_instructions};

/// A map of the board that keeps the rules.
pub trait Symmetry: Copy + Eq + Send + Sync + 'static {
    const IDENTITY: Self;

    fn name(self) -> &'static str;
    fn swaps_colors(self) -> bool;
}

/// A position in a fixed, small number of bytes.
pub trait PackedPosition: Copy + Send + Sync + 'static {
    type Symmetry: Symmetry;

    /// Every symmetry, with the identity first.
    const SYMMETRIES: &'static [Self::Symmetry];

    /// Checks nothing. If `row` has no history, the history is empty.
    fn from_row(row: &[u8]) -> Self;

    /// Becomes the position of `row`, which must be as long as the row that it was made from.
    /// A large position can do this in place, which saves a copy for each row.
    #[inline(always)]
    fn read_row(&mut self, row: &[u8]) {
        *self = Self::from_row(row);
    }

    /// The row of the `position` array.
    fn bytes(&self) -> &[u8];

    /// The position as [`Rows`] of this stride hold it: with its history, if they have room for it.
    #[inline]
    fn row(&self, _stride: usize) -> &[u8] {
        self.bytes()
    }

    /// The side to move in a row. This copies nothing, where `from_row` would copy a large position.
    fn turn_in(row: &[u8]) -> Color;

    #[inline]
    fn turn(&self) -> Color {
        Self::turn_in(self.bytes())
    }

    fn transformed(&self, symmetry: Self::Symmetry) -> Self;

    fn transform_move(code: u16, symmetry: Self::Symmetry) -> u16;

    /// A hash that the symmetric copies share. It decides the split of a position that is from no
    /// game, so it must not change between versions.
    fn symmetric_hash(&self) -> u64;

    /// Appends the position to `rows`, without a soft policy.
    #[inline]
    fn push_to(&self, rows: &mut Rows, labels: Labels) {
        rows.push(self.row(rows.stride()), labels, &[]);
    }
}

/// See [`Game::augment`](crate::Game::augment).
pub fn augment<P: PackedPosition>(rows: RowsView, symmetries: &[u8], out: &mut Rows) {
    out.reserve(rows.len() * symmetries.len());
    for row in rows.iter() {
        let position = P::from_row(row.position);
        for (index, &symmetry) in (0..).zip(symmetries) {
            push_copy(&position, row, P::SYMMETRIES[usize::from(symmetry)], index, out);
        }
    }
}

/// See [`Game::transform`](crate::Game::transform).
pub fn transform<P: PackedPosition>(
    rows: RowsView,
    symmetries: &[u8],
    choices: &[u8],
    out: &mut Rows,
) {
    out.reserve(rows.len());
    for (row, &index) in rows.iter().zip(choices) {
        let symmetry = P::SYMMETRIES[usize::from(symmetries[usize::from(index)])];
        push_copy(&P::from_row(row.position), row, symmetry, index, out);
    }
}

/// Appends `row` under `symmetry`, with `index` as its `symmetry` label.
#[inline(always)]
fn push_copy<P: PackedPosition>(
    position: &P,
    row: Row,
    symmetry: P::Symmetry,
    index: u8,
    out: &mut Rows,
) {
    let mut labels = Labels { symmetry: index, ..*row.labels };
    if symmetry == P::Symmetry::IDENTITY {
        out.push(position.row(out.stride()), labels, row.soft);
        return;
    }
    if labels.move_code != 0 {
        labels.move_code = P::transform_move(labels.move_code, symmetry);
    }
    if labels.last_move != 0 {
        labels.last_move = P::transform_move(labels.last_move, symmetry);
    }
    if symmetry.swaps_colors() && !labels.swappable {
        labels.value = f32::NAN;
        labels.eval = f32::NAN;
    }
    position.transformed(symmetry).push_to(out, labels);
    for soft in row.soft {
        out.push_soft_move(SoftMove { code: P::transform_move(soft.code, symmetry), ..*soft });
    }
}

/// See [`Game::symmetry_between`](crate::Game::symmetry_between).
pub fn symmetry_between<P: PackedPosition>(from: &[u8], to: &[u8]) -> Option<u8> {
    let from = P::from_row(from);
    let to = P::from_row(to);
    if from.bytes() == to.bytes() {
        return Some(0);
    }
    let mut others = (0..).zip(P::SYMMETRIES).skip(1);
    let (index, _) =
        others.find(|(_, symmetry)| from.transformed(**symmetry).bytes() == to.bytes())?;
    Some(index)
}

/// See [`Game::symmetric_hashes`](crate::Game::symmetric_hashes).
pub fn symmetric_hashes<P: PackedPosition>(rows: RowsView, out: &mut Vec<u64>) {
    out.reserve(rows.len());
    with_fast_instructions(
        #[inline(always)]
        || {
            for position in rows.positions() {
                out.push(P::from_row(position).symmetric_hash());
            }
        },
    );
}

/// A hash of a game's start and moves, which its symmetric copies share.
///
/// It decides the game's split, so it must not change between versions.
pub fn game_hash<P: PackedPosition>(start: &P, moves: impl Iterator<Item = u16> + Clone) -> u128 {
    let moves_under = |symmetry| moves.clone().map(move |code| P::transform_move(code, symmetry));

    // Only the copy that sorts first is hashed. The first move or two usually show which that is.
    let mut least_start = *start;
    let mut least_symmetry = P::Symmetry::IDENTITY;
    for &symmetry in &P::SYMMETRIES[1..] {
        let other_start = start.transformed(symmetry);
        let by_start = other_start.bytes().cmp(least_start.bytes());
        if by_start.then_with(|| moves_under(symmetry).cmp(moves_under(least_symmetry))).is_lt() {
            least_start = other_start;
            least_symmetry = symmetry;
        }
    }
    let codes: Vec<[u8; 2]> = moves_under(least_symmetry).map(u16::to_le_bytes).collect();
    XxHash3_128::oneshot(&[least_start.bytes(), codes.as_flattened()].concat())
}

/// The same hash from the position before each move of a game. 0 if there is no move.
pub fn recorded_game_hash<P: PackedPosition>(rows: RowsView) -> u128 {
    let Some(start) = rows.positions().next().map(P::from_row) else { return 0 };
    let mut hash = game_hash(&start, rows.labels().iter().map(|labels| labels.move_code));

    // A move's code does not tell its colour, and in Go one side can move twice in a row.
    let mut previous = !start.turn();
    for (ply, position) in (0_u128..).zip(rows.positions()) {
        let turn = P::turn_in(position);
        if turn == previous {
            hash = XxHash3_128::oneshot(&(hash ^ ply).to_le_bytes());
        }
        previous = turn;
    }
    hash
}
