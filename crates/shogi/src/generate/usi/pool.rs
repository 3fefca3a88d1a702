//! [`EnginePool`]: the engine processes of a job.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use kifuset_core::{
    EngineFailure, Error, Event, Labeller, Labels, MATE_EVAL, PackedPosition, Random, Result, Rows,
    RowsView, SoftMove, gumbel, random_stream,
};
use rand::seq::IndexedRandom;
use serde_json::Value;

use super::EngineSettings;
use super::answer::Answer;
use super::engine::{Engine, Failure};
use crate::generate::sampling::Player;
use crate::rules::{GameHistory, Packed, Position, Variant};

/// The number of times that one position is tried.
const ATTEMPTS: usize = 3;
/// An engine that fails on this many positions in a row has stopped working.
const MAX_FAILURES_IN_A_ROW: u32 = 20;
/// On this many positions an engine is tried if it does not say that it plays the game.
const TRIAL_POSITIONS: usize = 12;

/// A labeller that runs one engine process for each thread that needs one.
/// A process that fails is replaced by a new one.
pub(crate) struct EnginePool<V> {
    settings: EngineSettings,
    /// The engines that no thread is using now.
    idle: Mutex<Vec<Engine>>,
    description: Option<Value>,
    failures_in_a_row: AtomicU32,
    /// The error that stopped the job. When it is set, every task that is still queued ends at
    /// once.
    fatal_error: OnceLock<Error>,
    variant: PhantomData<V>,
}

impl<V: Variant> EnginePool<V> {
    /// Starts the first engine. It fails unless the engine shows that it plays the game.
    pub fn start(settings: EngineSettings) -> Result<Self> {
        let mut pool = Self {
            settings,
            idle: Mutex::default(),
            description: None,
            failures_in_a_row: AtomicU32::new(0),
            fatal_error: OnceLock::new(),
            variant: PhantomData,
        };
        pool.require_answer(V::start(), "the start position")?;
        if !pool.idle().iter().all(|engine| engine.claims_game) {
            for position in trial_positions::<V>() {
                pool.require_answer(&position, &format!("the position {position}"))?;
            }
        }
        let description = pool.idle().first().map(|engine| engine.description(&pool.settings));
        pool.description = description;
        Ok(pool)
    }

    fn require_answer(&self, position: &Position<V>, name: &str) -> Result<()> {
        let command = format!("position sfen {position}");
        match self.search_with_retries(&command, position, &mut Vec::new())? {
            Ok(_) => Ok(()),
            Err(why) => {
                Err(self.error(&format!("does not work on {name} of {}: {why}", V::RULES.name)))
            }
        }
    }

    fn error(&self, what: &str) -> Error {
        Error::data(format!("the engine {} {what}", self.settings.program.display()))
    }

    /// Searches a position, with a new process after each failure.
    ///
    /// The outer error stops the job. The inner error only tells why the last attempt failed.
    fn search_with_retries(
        &self,
        command: &str,
        position: &Position<V>,
        events: &mut Vec<Event>,
    ) -> Result<Result<Answer<V>, String>> {
        let mut last_failure = String::new();
        for attempt in 0..ATTEMPTS {
            if let Some(error) = self.fatal_error.get() {
                return Err(error.clone());
            }
            let idle_engine = if attempt == 0 { self.idle().pop() } else { None };
            match self.search_once(idle_engine, command, position) {
                Ok(answer) => return Ok(Ok(answer)),
                Err(Failure::Transient(why)) => last_failure = why,
                Err(Failure::Fatal(error)) => {
                    return Err(self.fatal_error.get_or_init(|| error).clone());
                }
            }
            events.push(Event::EngineRestarted);
        }
        Ok(Err(last_failure))
    }

    /// Searches with `idle_engine`, or else with a new one. An engine that answers is kept for
    /// reuse.
    fn search_once(
        &self,
        idle_engine: Option<Engine>,
        command: &str,
        position: &Position<V>,
    ) -> Result<Answer<V>, Failure> {
        let mut engine = match idle_engine {
            Some(engine) => engine,
            None => Engine::start(&self.settings, V::RULES)?,
        };
        let Some(answer) = engine.search(&self.settings, command, position)? else {
            drop(engine);
            return self.search_once(None, command, position);
        };
        self.idle().push(engine);
        Ok(answer)
    }

    /// Labels one position. If the engine fails on it, the position gets an event and no label.
    fn label_position(
        &self,
        command: &str,
        position: &Position<V>,
        labels: &mut Labels,
        soft: &mut Vec<SoftMove>,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        match self.search_with_retries(command, position, events)? {
            Ok(answer) => {
                self.failures_in_a_row.store(0, Ordering::Relaxed);
                answer.label(position, labels, soft);
                if labels.eval.is_nan() {
                    events.push(Event::NoExactScore);
                }
            }
            Err(why) => {
                let failures = self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1;
                if failures >= MAX_FAILURES_IN_A_ROW {
                    let what = format!(
                        "failed on {MAX_FAILURES_IN_A_ROW} positions in a row; on {position}, {why}"
                    );
                    return Err(self.fatal_error.get_or_init(|| self.error(&what)).clone());
                }
                let failure = EngineFailure { position: position.to_string(), cause: why };
                events.push(Event::EngineFailed(Box::new(failure)));
            }
        }
        Ok(())
    }
}

/// Positions in check. Few moves are legal there, so an engine for another game seldom finds one.
fn trial_positions<V: Variant>() -> Vec<Position<V>> {
    let mut random = random_stream(0, 0);
    let mut trials = Vec::new();
    let mut position = Position::<V>::start();
    while trials.len() < TRIAL_POSITIONS {
        let Some(&mv) = position.move_list().choose(&mut random) else {
            position = Position::start();
            continue;
        };
        if position.in_check() {
            trials.push(position.clone());
        }
        position.play_unchecked(mv);
    }
    trials
}

impl<V> EnginePool<V> {
    fn idle(&self) -> MutexGuard<'_, Vec<Engine>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<V> Drop for EnginePool<V> {
    fn drop(&mut self) {
        for engine in self.idle().drain(..) {
            engine.quit();
        }
    }
}

impl<V: Variant> Labeller for EnginePool<V> {
    fn move_after(&self, line: RowsView, events: &mut Vec<Event>) -> Result<u16> {
        self.best_move(line, events)
    }

    fn cost(&self) -> u64 {
        10_000
    }

    fn engine(&self) -> Option<Value> {
        self.description.clone()
    }

    fn label(&self, rows: &mut Rows, events: &mut Vec<(usize, Event)>) -> Result<()> {
        let mut row_events = Vec::new();
        rows.label_each(|row, position, labels, soft| {
            let position = Packed::<V>::from_row(position).position();
            if position.count_moves() == 0 {
                // The game is lost, so the engine is not needed.
                labels.value = -1.0;
                labels.eval = -MATE_EVAL;
                labels.swappable = true;
                return Ok(());
            }
            let command = format!("position sfen {position}");
            self.label_position(&command, &position, labels, soft, &mut row_events)?;
            events.extend(row_events.drain(..).map(|event| (row, event)));
            Ok(())
        })
    }
}

impl<V: Variant> Player<V> for EnginePool<V> {
    fn choose_move(
        &self,
        game: &GameHistory<V>,
        labels: &mut Labels,
        soft: &mut Vec<SoftMove>,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        self.label_position(&game.usi(0), game.current(), labels, soft, events)
    }

    /// Only the moves that the engine has scored can be drawn.
    fn draw_move(
        &self,
        _: &GameHistory<V>,
        soft: &[SoftMove],
        temperature: f64,
        random: &mut Random,
    ) -> Option<u16> {
        let with_noise = |entry: &SoftMove| {
            (entry.code, f64::from(entry.weight).ln() + temperature * gumbel(random))
        };
        let drawn = soft.iter().map(with_noise).max_by(|left, right| left.1.total_cmp(&right.1));
        drawn.map(|(code, _)| code)
    }
}
