//! [`ModelPlayer`]: the tree search of self-play, for the games that a program plays itself.

use std::sync::Arc;

use kifuset_core::{Game, LiveGame, Random, Result};

use super::Model;
use super::evaluator::Evaluator;
use super::options::ModelOptions;
use super::search::{Decision, Leaves, Search};

pub(crate) struct ModelPlayer {
    evaluator: Evaluator,
    temperature: f64,
}

impl ModelPlayer {
    pub fn new(
        model: Arc<dyn Model>,
        game: &'static dyn Game,
        options: ModelOptions,
        temperature: f64,
    ) -> Result<Self> {
        Ok(Self { evaluator: Evaluator::new(model, game, options)?, temperature })
    }

    /// Searches the current position of each game, with that game's noise. No game may be over.
    pub fn decide(&self, games: &mut [(Box<dyn LiveGame>, Random)]) -> Result<Vec<Decision>> {
        let mut decisions = Vec::with_capacity(games.len());
        for batch in games.chunks_mut(self.evaluator.options.batch_rows()) {
            let searches = self.search_together(batch)?;
            decisions.extend(searches.iter().map(|search| search.decision(&self.evaluator)));
        }
        Ok(decisions)
    }

    fn search_together(&self, games: &mut [(Box<dyn LiveGame>, Random)]) -> Result<Vec<Search>> {
        let simulations = self.evaluator.options.simulations.unwrap_or_default();
        let mut searches = Vec::with_capacity(games.len());
        for (game, random) in &mut *games {
            let mut search = Search::default();
            search.begin(&mut **game, simulations, self.temperature, random);
            searches.push(search);
        }
        let mut leaves = Leaves::new(&self.evaluator);
        let mut running: Vec<_> = searches.iter_mut().zip(games).collect();
        while !running.is_empty() {
            running.retain_mut(|(search, (game, _))| search.run(&mut **game, &mut leaves));
            leaves
                .evaluate(&self.evaluator, running.iter_mut().map(|(search, _)| &mut **search))?;
        }
        Ok(searches)
    }
}
