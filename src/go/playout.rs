//! Positions from random legal games.

use std::collections::HashSet;

use rand::RngExt;

use super::{Go, Line, Packed, Point, Replay, Size};
use crate::error::{Error, Result};
use crate::game::{
    Color, Generate, Generation, Generator, Label, Labeller, Labels, Method, Note, Outcome,
    PlayedGame, Random, Reason, Rows, Sample, Sampler,
};

/// A few from each of many games are less alike than all positions of a few.
const POSITIONS_PER_GAME: usize = 8;
/// A game that is still going then has no result.
const MAX_MOVES: usize = 4000;
const KOMI: f64 = 7.5;

struct Playouts {
    area: usize,
}

impl<const N: usize, const L: usize> Generate for Go<N, L> {
    fn settle(options: &mut Generation) -> Result<()> {
        let label = *options.label.get_or_insert(Label::Record);
        if options.method.is_some_and(|method| method != Method::Playout) {
            return Err(Error::usage("Go has only --method playout"));
        }
        if !matches!(label, Label::Record | Label::None) {
            return Err(Error::usage("Go has no search and no engine; use --label record or none"));
        }
        let shogi_only = [
            ("--nodes", options.nodes.is_some()),
            ("--depth", options.depth.is_some()),
            ("--plies", options.plies.is_some()),
            ("--only-mates", options.only_mates),
            ("--engine", options.engine.is_some()),
            ("--engine-option", !options.engine_option.is_empty()),
            ("--engine-timeout", options.engine_timeout.is_some()),
            ("--opening-plies", options.opening_plies.is_some()),
            ("--save-records", options.save_records),
            ("--material", options.material.is_some()),
            ("--no-hands", options.no_hands),
            ("--no-promotions", options.no_promotions),
            ("--on-board", options.on_board.is_some()),
        ];
        match shogi_only.into_iter().find(|(_, is_given)| *is_given) {
            Some((flag, _)) => Err(Error::usage(format!("{flag} is for shogi, not Go"))),
            None => Ok(()),
        }
    }

    fn sampler(_: &Generation) -> Result<Box<dyn Sampler<Self>>> {
        Ok(Box::new(Playouts { area: N * N }))
    }

    fn labeller(_: &Generation) -> Result<Option<Box<dyn Labeller<Self>>>> {
        Ok(None)
    }
}

impl Generator for Playouts {
    fn cost(&self) -> u64 {
        self.area as u64 / 32
    }
}

impl<const N: usize, const L: usize> Sampler<Go<N, L>> for Playouts {
    fn positions_per_draw(&self) -> usize {
        POSITIONS_PER_GAME
    }

    fn draw(
        &self,
        random: &mut Random,
        rows: &mut Rows<Go<N, L>>,
        _: &mut Vec<Note>,
    ) -> Result<Option<PlayedGame<Go<N, L>>>> {
        let (line, outcome) = play(Size::square(N), random);
        let moves: Vec<u16> = line.moves.iter().map(|mv| line.size.move_code(mv.point)).collect();
        let (mut wanted, mut start) = (POSITIONS_PER_GAME as u32, None);
        Packed::along(&line, |ply, &position| {
            start.get_or_insert(position);
            // Every game has the start, and the last position has no move.
            if (1..moves.len()).contains(&ply)
                && random.random_range(0..(moves.len() - ply) as u32) < wanted
            {
                wanted -= 1;
                let value = Outcome::value(outcome, position.turn());
                let labels =
                    Labels { value, ply: ply as u16, move_code: moves[ply], ..Labels::UNKNOWN };
                rows.samples.push(Sample { position, labels });
            }
        });
        let reason = if outcome.is_some() { Reason::Score } else { Reason::Unfinished };
        Ok(start.map(|start| PlayedGame { start, moves, outcome, reason, record: None }))
    }
}

/// Each move is uniform among those that are no suicide, repeat no board and fill no eye of their
/// own side. A side with no such move passes, and two passes end the game.
pub(super) fn play(size: Size, random: &mut Random) -> (Line, Option<Outcome>) {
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
