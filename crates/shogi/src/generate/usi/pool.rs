//! As many engine processes as threads ask for, restarted when they fail.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use serde_json::Value;

use super::Settings;
use super::answer::Answer;
use super::engine::{Engine, Failure};
use crate::generate::sampling::Player;
use crate::rules::GameHistory;
use crate::rules::{Packed, Position, Variant};
use kifuset_core::{Error, Result};
use kifuset_core::{Event, Labeller, Labels, MATE_EVAL, PackedPosition, Rows, SoftMove};

const ATTEMPTS: usize = 3;
/// An engine that fails on this many positions in a row has stopped working.
const MOST_FAILURES: u32 = 20;

pub(crate) struct Pool<V> {
    settings: Settings,
    idle: Mutex<Vec<Engine>>,
    description: Option<Value>,
    failures: AtomicU32,
    /// Once set, every task that is still queued ends at once.
    breakdown: OnceLock<Error>,
    variant: PhantomData<V>,
}

impl<V: Variant> Pool<V> {
    /// Fails unless the engine gives a legal move in the start position.
    pub fn start(settings: Settings) -> Result<Self> {
        let mut pool = Self {
            settings,
            idle: Mutex::default(),
            description: None,
            failures: AtomicU32::new(0),
            breakdown: OnceLock::new(),
            variant: PhantomData,
        };
        let command = format!("position sfen {}", V::start());
        if let Err(why) = pool.ask(&command, V::start(), &mut Vec::new())? {
            return Err(pool.error(&format!(
                "does not work on the start position of {}: {why}",
                V::RULES.name
            )));
        }
        let description = pool.idle().first().map(|engine| engine.description(&pool.settings));
        pool.description = description;
        Ok(pool)
    }

    fn error(&self, what: &str) -> Error {
        Error::data(format!("the engine {} {what}", self.settings.program.display()))
    }

    /// The inner error is why the last attempt failed.
    fn ask(
        &self,
        command: &str,
        position: &Position<V>,
        events: &mut Vec<Event>,
    ) -> Result<Result<Answer<V>, String>> {
        let mut last_failure = String::new();
        for attempt in 0..ATTEMPTS {
            if let Some(error) = self.breakdown.get() {
                return Err(error.clone());
            }
            let idle = if attempt == 0 { self.idle().pop() } else { None };
            let answer = idle.map_or_else(|| Engine::start(&self.settings, V::RULES), Ok).and_then(
                |mut engine| {
                    let answer = engine.search(&self.settings, command, position)?;
                    self.idle().push(engine);
                    Ok(answer)
                },
            );
            match answer {
                Ok(answer) => return Ok(Ok(answer)),
                Err(Failure::Passing(why)) => last_failure = why,
                Err(Failure::Lasting(error)) => {
                    return Err(self.breakdown.get_or_init(|| error).clone());
                }
            }
            events.push(Event::EngineRestarted);
        }
        Ok(Err(last_failure))
    }

    /// A position that the engine fails on gets a note and no label.
    fn consult(
        &self,
        command: &str,
        position: &Position<V>,
        labels: &mut Labels,
        soft: &mut Vec<SoftMove>,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        match self.ask(command, position, events)? {
            Ok(answer) => {
                self.failures.store(0, Ordering::Relaxed);
                answer.label(position, labels, soft);
            }
            Err(why) if self.failures.fetch_add(1, Ordering::Relaxed) + 1 >= MOST_FAILURES => {
                let what =
                    format!("failed on {MOST_FAILURES} positions in a row; on {position}, {why}");
                return Err(self.breakdown.get_or_init(|| self.error(&what)).clone());
            }
            Err(_) => events.push(Event::EngineFailed),
        }
        Ok(())
    }
}

impl<V> Pool<V> {
    fn idle(&self) -> MutexGuard<'_, Vec<Engine>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<V> Drop for Pool<V> {
    fn drop(&mut self) {
        self.idle().drain(..).for_each(Engine::quit);
    }
}

impl<V: Variant> Labeller for Pool<V> {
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
                labels.value = -1.0;
                labels.eval = -MATE_EVAL;
                labels.swappable = true;
                return Ok(());
            }
            let command = format!("position sfen {position}");
            self.consult(&command, &position, labels, soft, &mut row_events)?;
            events.extend(row_events.drain(..).map(|event| (row, event)));
            Ok(())
        })
    }
}

impl<V: Variant> Player<V> for Pool<V> {
    fn choose_move(
        &self,
        game: &GameHistory<V>,
        labels: &mut Labels,
        soft: &mut Vec<SoftMove>,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        self.consult(&game.usi(), game.current(), labels, soft, events)
    }
}
