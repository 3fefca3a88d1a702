//! [`Sampler`]: a source of random positions.

use std::ops::Range;

use serde_json::Value;

use crate::{Event, Outcome, Random, Reason, Result, Rows, random_stream};

/// A source of random positions. One *draw* gives one position, or the positions of one game.
pub trait Sampler: Send + Sync {
    /// Appends the rows of one draw, and describes the game that they are from, if there is one.
    /// A sampler that cannot find a position must return an error.
    fn draw(
        &self,
        number: u64,
        random: &mut Random,
        rows: &mut Rows,
        events: &mut Vec<Event>,
    ) -> Result<Option<PlayedGame>>;

    /// Makes the draws with these numbers, each from its own random stream.
    fn draw_block(&self, seed: u64, numbers: Range<u64>, stride: usize) -> Result<Draws> {
        let mut out = Draws { rows: Rows::new(stride), draws: Vec::new(), events: Vec::new() };
        out.rows.reserve(numbers.clone().count() * self.positions_per_draw());
        let mut events = Vec::new();
        for number in numbers {
            let first_row = out.rows.len();
            let game =
                self.draw(number, &mut random_stream(seed, number), &mut out.rows, &mut events)?;
            out.draws.push(Draw { number, end: out.rows.len(), game: game.map(Box::new) });
            if !events.is_empty() {
                out.events.extend(events.drain(..).map(|event| (first_row, event)));
            }
        }
        Ok(out)
    }

    /// About how many positions a draw gives. It only decides the size of tasks.
    fn positions_per_draw(&self) -> usize;

    /// About how many microseconds one position takes. It only decides the size of tasks.
    fn cost(&self) -> u64;

    /// A description of the outside engine, for the manifest.
    fn engine(&self) -> Option<Value> {
        None
    }
}

/// The result of a block of draws.
pub struct Draws {
    pub rows: Rows,
    pub draws: Vec<Draw>,
    /// Each event comes with the first row of its draw.
    pub events: Vec<(usize, Event)>,
}

/// One draw of a block.
pub struct Draw {
    pub number: u64,
    /// Where its rows end. They start where those of the draw before it end.
    pub end: usize,
    pub game: Option<Box<PlayedGame>>,
}

/// A game that a sampler played.
pub struct PlayedGame {
    /// See [`packed::game_hash`](crate::packed::game_hash).
    pub hash: u128,
    pub moves: usize,
    pub outcome: Option<Outcome>,
    pub reason: Reason,
    pub is_handicap: bool,
    /// Only in Go.
    pub scoring: Option<Scoring>,
    /// With `--save-records`: the game as one line of USI or SGF, without a line break.
    pub record: Option<String>,
}

/// How a game of Go was counted.
#[derive(Clone, Copy)]
pub struct Scoring {
    /// As SGF's `RU` names them.
    pub rules: &'static str,
    pub komi: f64,
    /// The winner's lead in points. `None` if the game was stopped before its end.
    pub margin: Option<f64>,
}
