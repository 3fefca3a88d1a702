//! The built-in search and the mate solver as labellers.

use std::marker::PhantomData;

use kifuset_core::{
    Event, LabelOptions, Labeller, Labels, MATE_EVAL, PackedPosition, Random, Result, Rows,
    RowsView, SoftMove, gumbel,
};

use super::SOFTMAX_CENTIPAWNS;
use super::sampling::Player;
use super::search::{MAX_DEPTH, search, search_with_penalties, shortest_mate};
use crate::rules::{GameHistory, Packed, Variant};

/// A labeller that runs the built-in search, within a limit of nodes and of depth.
pub(super) struct Searcher<V> {
    nodes: u64,
    depth: u8,
    variant: PhantomData<V>,
}

impl<V> Searcher<V> {
    pub fn new(options: &LabelOptions) -> Self {
        Self {
            nodes: options.nodes.unwrap_or(u64::MAX),
            depth: options.depth.unwrap_or(MAX_DEPTH),
            variant: PhantomData,
        }
    }
}

impl<V: Variant> Labeller for Searcher<V> {
    fn label(&self, rows: &mut Rows, _: &mut Vec<(usize, Event)>) -> Result<()> {
        rows.label_each(|_, position, labels, _| {
            let position = Packed::<V>::from_row(position).position();
            search(&[position], self.nodes, self.depth).label(labels);
            Ok(())
        })
    }

    fn move_after(&self, line: RowsView, events: &mut Vec<Event>) -> Result<u16> {
        self.best_move(line, events)
    }

    fn cost(&self) -> u64 {
        // This is a rough estimate, in which each ply makes the search three times larger.
        let nodes_within_depth = 3_u64.saturating_pow(u32::from(self.depth) + 3);
        self.nodes.min(nodes_within_depth).min(1 << 32) / 4
    }
}

impl<V: Variant> Player<V> for Searcher<V> {
    fn choose_move(
        &self,
        game: &GameHistory<V>,
        labels: &mut Labels,
        _: &mut Vec<SoftMove>,
        _: &mut Vec<Event>,
    ) -> Result<()> {
        search(game.positions(), self.nodes, self.depth).label(labels);
        Ok(())
    }

    /// The search scores only its best move exactly. So it searches again, with noise on each move.
    fn draw_move(
        &self,
        game: &GameHistory<V>,
        _: &[SoftMove],
        temperature: f64,
        random: &mut Random,
    ) -> Option<u16> {
        let scale = f64::from(SOFTMAX_CENTIPAWNS) * temperature;
        let moves = game.current().move_list();
        let noise: Vec<i32> = moves.iter().map(|_| (scale * gumbel(random)) as i32).collect();
        let greatest = *noise.iter().max()?;
        let penalties = moves.iter().zip(noise).map(|(&mv, noise)| (mv, greatest - noise));
        let result =
            search_with_penalties(game.positions(), self.nodes, self.depth, penalties.collect());
        result.best.map(|mv| mv.code())
    }
}

/// A labeller for the positions that have a mate by checks. It leaves the other rows unchanged.
pub(super) struct MateSolver<V> {
    max_plies: u8,
    variant: PhantomData<V>,
}

impl<V> MateSolver<V> {
    pub fn new(max_plies: u8) -> Self {
        Self { max_plies, variant: PhantomData }
    }
}

impl<V: Variant> Labeller for MateSolver<V> {
    fn label(&self, rows: &mut Rows, _: &mut Vec<(usize, Event)>) -> Result<()> {
        rows.label_each(|_, position, labels, _| {
            let position = Packed::<V>::from_row(position).position();
            if let Some((first_move, plies)) = shortest_mate(&position, self.max_plies) {
                labels.move_code = first_move.code();
                labels.mate = plies as i8;
                labels.value = 1.0;
                labels.eval = MATE_EVAL;
                labels.swappable = true;
            }
            Ok(())
        })
    }

    fn cost(&self) -> u64 {
        3_u64.pow(self.max_plies.into()) / 16 + 1
    }
}
