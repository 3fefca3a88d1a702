//! Positions from random legal games.

use std::collections::HashSet;

use kifuset_core::{
    Color, Event, Labels, Outcome, PLAYOUT_POSITIONS, PackedPosition, PlayedGame, Random, Reason,
    Result, Rows, Sampler, SamplerOptions, packed, pick_playout_plies,
};
use rand::RngExt;

use super::record::{scoring, sgf_of_game};
use crate::rules::{AreaCount, GameTargets, GoLine, GoLineBuilder, Packed, Point, Size};

/// A game that is still going after this many moves stops, and has no result.
const MAX_PLAYOUT_MOVES: usize = 4000;

/// A sampler that plays a random game for each draw, and picks a few of its positions.
pub(crate) struct Playouts<const N: usize, const L: usize> {
    komi: f64,
    save_records: bool,
}

impl<const N: usize, const L: usize> Playouts<N, L> {
    pub fn new(options: &SamplerOptions) -> Self {
        Self { komi: options.komi(), save_records: options.save_records }
    }
}

impl<const N: usize, const L: usize> Sampler for Playouts<N, L> {
    fn draw(
        &self,
        _: u64,
        random: &mut Random,
        rows: &mut Rows,
        _: &mut Vec<Event>,
    ) -> Result<Option<PlayedGame>> {
        let (line, count) = play_game(Size::square(N), self.komi, random);
        let count = count.as_ref();
        let outcome = count.map(AreaCount::outcome);
        let first_row = rows.len();
        let moves: Vec<u16> = line.moves.iter().map(|mv| line.size.move_code(mv.point)).collect();
        let mut picked = pick_playout_plies(moves.len(), random).into_iter().peekable();
        let mut hash = 0;
        Packed::<N, L>::for_each_position(&line, |ply, position| {
            if ply == 0 {
                hash = packed::game_hash(position, moves.iter().copied());
            }
            if picked.next_if_eq(&ply).is_some() {
                let labels = Labels {
                    value: Outcome::value(outcome, position.turn()),
                    ply: ply as u16,
                    move_code: moves[ply],
                    ..Labels::UNKNOWN
                };
                position.push_to(rows, labels);
            }
        });
        GameTargets::of_count(self.komi, count).add_to::<N, L>(rows, first_row);
        let reason = if outcome.is_some() { Reason::Score } else { Reason::Unfinished };
        Ok(Some(PlayedGame {
            hash,
            moves: moves.len(),
            outcome,
            reason,
            is_handicap: false,
            scoring: Some(scoring(self.komi, count)),
            record: self.save_records.then(|| sgf_of_game(&line, self.komi, outcome, count)),
        }))
    }

    fn positions_per_draw(&self) -> usize {
        PLAYOUT_POSITIONS
    }

    fn cost(&self) -> u64 {
        (N * N / 32) as u64
    }
}

/// Plays a random game until two passes in a row, and scores it by area.
fn play_game(size: Size, komi: f64, random: &mut Random) -> (GoLine, Option<AreaCount>) {
    let mut game = RandomGame::new(size);
    let mut passes = 0;
    while passes < 2 {
        if game.builder.line.moves.len() == MAX_PLAYOUT_MOVES {
            return (game.builder.line, None);
        }
        let color = game.builder.line.final_turn;
        if game.play_stone(color, random) {
            passes = 0;
        } else {
            game.builder.play(color, None);
            passes += 1;
        }
    }
    let count = AreaCount::new(&game.builder.board, komi);
    (game.builder.line, Some(count))
}

/// A random game while it is being played.
struct RandomGame {
    builder: GoLineBuilder,
    empty_points: Vec<Point>,
    board_hash: u64,
    /// The hash of the board after each stone so far.
    seen_hashes: HashSet<u64>,
}

impl RandomGame {
    fn new(size: Size) -> Self {
        let expected_moves = 2 * size.area();
        let mut builder = GoLineBuilder::new(size);
        builder.reserve(expected_moves);
        Self {
            builder,
            empty_points: size.points().collect(),
            board_hash: 0,
            seen_hashes: HashSet::with_capacity(expected_moves),
        }
    }

    /// Plays a random stone. Returns false if no move is allowed, so that the side must pass.
    ///
    /// A move is allowed unless it is a suicide, repeats a board or fills an eye of its own side.
    /// All allowed moves are equally likely.
    #[inline]
    fn play_stone(&mut self, color: Color, random: &mut Random) -> bool {
        // The points that have not been tried yet are kept at the front of the list.
        let mut untried = self.empty_points.len();
        while untried > 0 {
            let drawn = random.random_range(0..untried as u32) as usize;
            untried -= 1;
            self.empty_points.swap(drawn, untried);
            let point = self.empty_points[untried];
            if self.builder.board.is_eye(color, point) {
                continue;
            }
            let changes = self.builder.play(color, Some(point));
            let new_hash = changes.iter().fold(self.board_hash, |hash, stone| hash ^ stone.hash());
            let captured = &changes[1..];
            let is_suicide = captured.iter().any(|stone| stone.color == color);
            if !is_suicide && self.seen_hashes.insert(new_hash) {
                self.board_hash = new_hash;
                self.empty_points.swap_remove(untried);
                self.empty_points.extend(captured.iter().map(|stone| stone.point));
                return true;
            }
            self.builder.undo();
        }
        false
    }
}
