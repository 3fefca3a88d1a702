//! Positions from random legal games.

use std::collections::HashSet;

use kifuset_core::{
    Color, Event, Labels, Outcome, PLAYOUT_POSITIONS, PackedPosition, PlayedGame, Random, Reason,
    Result, Rows, Sampler, packed, pick_playout_plies,
};
use rand::RngExt;

use crate::rules::{Line, Packed, Point, Replay, Size};

/// A game that is still going after so many moves has no result.
const MAX_MOVES: usize = 4000;
const KOMI: f64 = 7.5;

pub(crate) struct Playouts<const N: usize, const L: usize>;

impl<const N: usize, const L: usize> Sampler for Playouts<N, L> {
    fn draw(
        &self,
        random: &mut Random,
        rows: &mut Rows,
        _: &mut Vec<Event>,
    ) -> Result<Option<PlayedGame>> {
        let (line, outcome) = play(Size::square(N), random);
        let moves: Vec<u16> = line.moves.iter().map(|mv| line.size.move_code(mv.point)).collect();
        let mut picked = pick_playout_plies(moves.len(), random).into_iter().peekable();
        let mut hash = 0;
        Packed::<N, L>::along(&line, |ply, position| {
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
        let reason = if outcome.is_some() { Reason::Score } else { Reason::Unfinished };
        Ok(Some(PlayedGame { hash, moves: moves.len(), outcome, reason, record: None }))
    }

    fn positions_per_draw(&self) -> usize {
        PLAYOUT_POSITIONS
    }

    fn cost(&self) -> u64 {
        (N * N / 32) as u64
    }
}

/// Each move is uniform among those that are no suicide, repeat no board and fill no eye of their
/// own side. A side with no such move passes, and two passes end the game.
fn play(size: Size, random: &mut Random) -> (Line, Option<Outcome>) {
    let (mut game, mut empty) = (Replay::new(size), size.points().collect::<Vec<Point>>());
    let (mut hash, mut seen, mut passes) = (0, HashSet::with_capacity(2 * size.area()), 0);
    game.reserve(2 * size.area());
    while passes < 2 {
        if game.line.moves.len() == MAX_MOVES {
            return (game.line, None);
        }
        let (color, mut untried) = (game.line.next.0, empty.len());
        passes = loop {
            if untried == 0 {
                game.play(color, None);
                break passes + 1;
            }
            empty.swap(random.random_range(0..untried as u32) as usize, untried - 1);
            untried -= 1;
            if game.board.is_eye(color, empty[untried]) {
                continue;
            }
            let changes = game.play(color, Some(empty[untried]));
            let next = changes.iter().fold(hash, |hash, stone| hash ^ stone.hash());
            if changes[1..].iter().all(|stone| stone.color != color) && seen.insert(next) {
                hash = next;
                empty.swap_remove(untried);
                empty.extend(changes[1..].iter().map(|stone| stone.point));
                break 0;
            }
            game.undo();
        };
    }
    let winner = Color::white_if(f64::from(game.board.area_lead()) < KOMI);
    (game.line, Some(Outcome::win_for(winner)))
}
