//! One game of self-play: how it opens, when it stops, and the rows that it gives.
//!
//! The players are elsewhere. The built-in search and engines are in the shogi crate, and a model's
//! tree search is in `kifuset`.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::SliceRandom;

use crate::{
    AtLimit, Color, Error, IntRange, Labels, LiveGame, Outcome, PlayedGame, Random, Reason, Result,
    Rows, SamplerOptions, SoftMove, UNKNOWN_PLY,
};

const DEFAULT_MAX_MOVES: usize = 512;
/// With `--at-limit eval`, a side must lead by this many centipawns to win.
const WINNING_EVAL: f32 = 300.0;
const OPENING_ATTEMPTS: usize = 1000;

/// What all games of a job have in common.
pub struct SelfplayRules {
    /// The games take these positions in turn. Each has its history and its `ply`.
    starts: Arc<Rows>,
    has_own_starts: bool,
    opening_plies: IntRange,
    squares: usize,
    max_moves: usize,
    at_limit: AtLimit,
    save_records: bool,
}

impl SelfplayRules {
    /// `usual_start` is one row. `squares` is the size of the board.
    pub fn new(options: &SamplerOptions, usual_start: Rows, squares: usize) -> Self {
        let selfplay = &options.selfplay;
        // Only on a 19x19 board is an ordinary game close to the default limit.
        let default_max_moves = DEFAULT_MAX_MOVES.max(2 * squares);
        Self {
            starts: selfplay.start_positions.clone().unwrap_or_else(|| Arc::new(usual_start)),
            has_own_starts: selfplay.start_positions.is_some(),
            opening_plies: selfplay.opening_plies.unwrap_or(IntRange { low: 0, high: 0 }),
            squares,
            max_moves: selfplay.max_moves.map_or(default_max_moves, usize::from),
            at_limit: selfplay.at_limit.unwrap_or(AtLimit::Unknown),
            save_records: options.save_records,
        }
    }

    /// A guess at the number of rows that a game gives.
    pub fn positions_per_game(&self) -> usize {
        self.max_moves.min(2 * self.squares)
    }

    /// Sets up game number `number`, and plays its random opening. Its rows get this `stride`.
    pub fn open<G: LiveGame + ?Sized>(
        &self,
        number: u64,
        stride: usize,
        random: &mut Random,
        game_at: impl FnOnce(&[u8]) -> Result<Box<G>>,
    ) -> Result<SelfplayGame<G>> {
        let start = (number % self.starts.len() as u64) as usize;
        let mut game = game_at(self.starts.position(start))?;
        let plies = random.random_range(self.opening_plies.low..=self.opening_plies.high) as usize;
        let has_opening = (0..OPENING_ATTEMPTS).any(|_| try_opening(&mut *game, plies, random));
        // A user's position may be close to its end. The game then starts without random moves.
        if !has_opening && !self.has_own_starts {
            let why = format!("no random game lasted {plies} moves; lower --opening-plies");
            return Err(Error::usage(why));
        }
        let first_ply = self.starts.labels()[start].ply;
        Ok(SelfplayGame { game, first_ply, rows: Rows::new(stride), turns: Vec::new() })
    }

    pub fn is_over<G: LiveGame + ?Sized>(&self, played: &SelfplayGame<G>) -> bool {
        played.game.move_count() >= self.max_moves || played.game.result().is_some()
    }

    /// Appends the rows of a game that is over, or whose player has failed.
    pub fn finish<G: LiveGame + ?Sized>(
        &self,
        played: SelfplayGame<G>,
        out: &mut Rows,
    ) -> PlayedGame {
        let SelfplayGame { game, first_ply, mut rows, turns } = played;
        let last = rows.labels().last().copied().zip(turns.last().copied());
        let is_at_limit = game.move_count() >= self.max_moves;
        let by_limit = || Some((self.outcome_at_limit(last?)?, Reason::MoveLimit));
        let ending = game.result().or_else(|| by_limit().filter(|_| is_at_limit));
        let outcome = ending.map(|(outcome, _)| outcome);
        let is_swappable = match ending {
            Some((_, Reason::MoveLimit)) if self.at_limit == AtLimit::Eval => {
                last.is_some_and(|(labels, _)| labels.swappable)
            }
            Some((_, reason)) => game.result_survives_swap(reason),
            None => true,
        };
        for (labels, &turn) in rows.labels_mut().iter_mut().zip(&turns) {
            // The value of a proven mate is kept. Other rows get the game's result.
            if labels.value.is_nan() {
                labels.value = Outcome::value(outcome, turn);
                labels.swappable &= is_swappable;
            }
        }
        let scoring = game.add_targets(&mut rows);
        out.extend(rows.view());
        PlayedGame {
            hash: game.game_hash(),
            moves: game.move_count(),
            outcome,
            reason: ending.map_or(Reason::Unfinished, |(_, reason)| reason),
            is_handicap: game.is_handicap(),
            scoring,
            record: if self.save_records { game.record(first_ply, ending) } else { None },
        }
    }

    /// The result of a game whose last row has these labels, and this side to move.
    fn outcome_at_limit(&self, (labels, turn): (Labels, Color)) -> Option<Outcome> {
        match self.at_limit {
            AtLimit::Unknown => None,
            AtLimit::Eval if labels.eval.is_nan() => None,
            AtLimit::Eval if labels.eval >= WINNING_EVAL => Some(Outcome::win_for(turn)),
            AtLimit::Eval if labels.eval <= -WINNING_EVAL => Some(Outcome::win_for(!turn)),
            AtLimit::Eval | AtLimit::Draw => Some(Outcome::Draw),
        }
    }
}

/// A game of self-play that is going on, with its rows so far.
pub struct SelfplayGame<G: ?Sized> {
    pub game: Box<G>,
    /// The `ply` label of the game's first position.
    first_ply: u16,
    rows: Rows,
    /// The side to move in each row.
    turns: Vec<Color>,
}

impl<G: LiveGame + ?Sized> SelfplayGame<G> {
    /// Adds the current position as a row with these labels, and plays their move.
    pub fn play(&mut self, labels: Labels, soft: &[SoftMove]) {
        let ply = usize::from(self.first_ply) + self.game.move_count();
        let ply = u16::try_from(ply).unwrap_or(UNKNOWN_PLY);
        self.game.push_position(&mut self.rows, Labels { ply, ..labels });
        for &entry in soft {
            self.rows.push_soft_move(entry);
        }
        self.turns.push(self.game.turn());
        self.game.advance(labels.move_code);
    }
}

/// Plays `plies` random moves that do not mate. If the game still ends, takes them all back.
fn try_opening<G: LiveGame + ?Sized>(game: &mut G, plies: usize, random: &mut Random) -> bool {
    if (0..plies).all(|_| play_random_move(game, random)) {
        return true;
    }
    while game.move_count() > 0 {
        game.take_back();
    }
    false
}

/// Returns whether the game goes on.
fn play_random_move<G: LiveGame + ?Sized>(game: &mut G, random: &mut Random) -> bool {
    let mut moves = Vec::new();
    game.list_moves(&mut moves);
    moves.retain(|&code| !game.is_pass(code));
    moves.shuffle(random);
    for code in moves {
        game.advance(code);
        match game.result() {
            Some((_, Reason::Mate)) => game.take_back(),
            ending => return ending.is_none(),
        }
    }
    false
}
