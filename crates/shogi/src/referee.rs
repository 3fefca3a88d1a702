//! The implementation of [`Referee`] for each variant.

use std::marker::PhantomData;

use kifuset_core::{
    GameName, Labels, LiveGame, MoveName, Outcome, PackedPosition, Reason, Referee, Result, Rows,
    RowsView, UNKNOWN_PLY, count_occurrences, extend_line,
};

use crate::generate::{search_line, solve_mate};
use crate::rules::packed::length;
use crate::rules::{GameHistory, Move, Packed, Position, REPETITIONS, Sfen, Variant};

/// The variant that `POSITION [moves ...]` looks like. `None` if it looks like none.
pub fn game_of_line(text: &str) -> Option<GameName> {
    let (sfen, _) = Sfen::start_of_line(text, GameName::Shogi).ok()?;
    sfen.setup.guess_rules().map(|rules| rules.name)
}

pub(crate) struct ShogiReferee<V>(pub PhantomData<V>);

fn unpack<V: Variant>(position: &[u8]) -> Position<V> {
    Packed::from_row(position).position()
}

impl<V: Variant> Referee for ShogiReferee<V> {
    fn parse_start<'a>(&self, text: &'a str) -> Result<(Rows, Vec<&'a str>), String> {
        let (sfen, moves) = Sfen::start_of_line(text, V::RULES.name)?;
        let position = Position::<V>::from_setup(&sfen.setup).map_err(|why| why.to_string())?;
        let moves_before = sfen.move_number.unwrap_or(1).saturating_sub(1);
        let ply = u16::try_from(moves_before).unwrap_or(UNKNOWN_PLY);
        let mut line = Rows::new(length(V::RULES));
        Packed::new(&position).push_to(&mut line, Labels { ply, ..Labels::UNKNOWN });
        Ok((line, moves))
    }

    fn parse_move(&self, text: &str) -> Result<u16, String> {
        text.parse::<Move<V>>().map(Move::code).map_err(|why| why.to_string())
    }

    fn move_name(&self, code: u16) -> MoveName {
        Move::<V>::from_code(code).map(Move::name).unwrap_or_default()
    }

    fn position_name(&self, position: &[u8], ply: u32) -> String {
        Sfen::new(Packed::<V>::from_row(position).setup(), ply + 1).to_string()
    }

    fn play(&self, line: &mut Rows, code: u16) -> Result<(), String> {
        let mv = Move::from_code(code).ok_or("a piece must leave its square")?;
        let mut position = unpack::<V>(line.last().position);
        position.try_play(mv).map_err(|why| why.to_string())?;
        extend_line(line, code, Packed::new(&position).bytes());
        Ok(())
    }

    fn ending(&self, line: RowsView, _: f64) -> Option<(Outcome, Reason)> {
        // Only a repetition needs the earlier positions.
        if count_occurrences(line, length(V::RULES)) >= REPETITIONS.into() {
            GameHistory::<V>::of_line(line).ok()?.ending()
        } else {
            unpack::<V>(line.positions().next_back()?).ending()
        }
    }

    fn live_game(&self, line: RowsView, _: f64) -> Result<Box<dyn LiveGame>> {
        Ok(Box::new(GameHistory::<V>::of_line(line)?))
    }

    fn may_declare(&self, position: &[u8]) -> bool {
        unpack::<V>(position).may_declare()
    }

    fn search(&self, line: RowsView, nodes: Option<u64>, depth: Option<u8>) -> Result<Labels> {
        let history = GameHistory::<V>::of_line(line)?;
        search_line(history.positions(), nodes, depth)
    }

    fn solve_mate(&self, position: &[u8], plies: u8) -> Result<Option<(u16, u8)>> {
        solve_mate(&unpack::<V>(position), plies)
    }
}
