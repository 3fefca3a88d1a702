//! [`Selfplay`]: the sampler that lets the built-in search or an engine play whole games.

use kifuset_core::{
    Event, Labeller, Labels, PackedPosition, PlayedGame, Random, Result, Rows, RowsView, Sampler,
    SamplerOptions, SelfplayRules, SoftMove,
};

use crate::rules::packed::length;
use crate::rules::{GameHistory, Packed, Position, Variant};

/// A labeller that can also play a game: the built-in search or an engine.
pub(crate) trait Player<V: Variant>: Labeller {
    /// Labels the game's current position. The labels have no move only if the player failed.
    fn choose_move(
        &self,
        game: &GameHistory<V>,
        labels: &mut Labels,
        soft: &mut Vec<SoftMove>,
        events: &mut Vec<Event>,
    ) -> Result<()>;

    /// See [`Labeller::move_after`].
    fn best_move(&self, line: RowsView, events: &mut Vec<Event>) -> Result<u16> {
        let mut labels = Labels::UNKNOWN;
        self.choose_move(&GameHistory::of_line(line)?, &mut labels, &mut Vec::new(), events)?;
        Ok(labels.move_code)
    }

    /// Draws a move to play in place of the best one. A move's chance is in proportion to
    /// `exp(score / (SOFTMAX_CENTIPAWNS * temperature))`. `soft` is from [`Player::choose_move`].
    fn draw_move(
        &self,
        game: &GameHistory<V>,
        soft: &[SoftMove],
        temperature: f64,
        random: &mut Random,
    ) -> Option<u16>;
}

/// A sampler that plays one game for each draw, and keeps all its positions after the opening.
pub(crate) struct Selfplay<V> {
    player: Box<dyn Player<V>>,
    rules: SelfplayRules,
    temperature: f64,
}

impl<V: Variant> Selfplay<V> {
    pub fn new(player: Box<dyn Player<V>>, options: &SamplerOptions) -> Self {
        let mut start = Rows::new(length(V::RULES));
        Packed::new(&Position::<V>::start())
            .push_to(&mut start, Labels { ply: 0, ..Labels::UNKNOWN });
        let rules = SelfplayRules::new(options, start, V::SQUARES);
        Self { player, rules, temperature: options.selfplay.temperature() }
    }
}

impl<V: Variant> Sampler for Selfplay<V> {
    fn cost(&self) -> u64 {
        self.player.cost()
    }

    fn engine(&self) -> Option<serde_json::Value> {
        self.player.engine()
    }

    fn positions_per_draw(&self) -> usize {
        self.rules.positions_per_game()
    }

    fn draw(
        &self,
        number: u64,
        random: &mut Random,
        rows: &mut Rows,
        events: &mut Vec<Event>,
    ) -> Result<Option<PlayedGame>> {
        let game_at =
            |start: &[u8]| Ok(Box::new(GameHistory::new(Packed::<V>::from_row(start).position())));
        let mut played = self.rules.open(number, rows.stride(), random, game_at)?;
        while !self.rules.is_over(&played) {
            let mut labels = Labels::UNKNOWN;
            let mut soft = Vec::new();
            self.player.choose_move(&played.game, &mut labels, &mut soft, events)?;
            if labels.move_code == 0 {
                break;
            }
            // A proven mate has given the row its value, so the game must follow that mate.
            if self.temperature > 0.0 && labels.value.is_nan() {
                let drawn = self.player.draw_move(&played.game, &soft, self.temperature, random);
                labels.move_code = drawn.unwrap_or(labels.move_code);
            }
            played.play(labels, &soft);
        }
        Ok(Some(self.rules.finish(played, rows)))
    }
}
