//! A [`GameHistory`] as a [`LiveGame`].

use kifuset_core::{
    Color, Labels, LiveGame, Outcome, PackedPosition, Reason, Rows, UNKNOWN_PLY, packed,
};

use crate::rules::{GameHistory, Move, Packed, Variant};

impl<V: Variant> LiveGame for GameHistory<V> {
    fn move_count(&self) -> usize {
        self.moves().len()
    }

    fn turn(&self) -> Color {
        self.current().turn()
    }

    fn list_moves(&self, out: &mut Vec<u16>) {
        out.extend(self.current().move_list().iter().map(|mv| mv.code()));
    }

    fn advance(&mut self, code: u16) {
        self.play(Move::from_trusted_code(code));
    }

    fn take_back(&mut self) {
        self.undo();
    }

    fn result(&self) -> Option<(Outcome, Reason)> {
        self.ending()
    }

    fn is_in_check(&self) -> bool {
        self.current().in_check()
    }

    fn has_mate_in_one(&self) -> bool {
        self.current().mate_in_one().is_some()
    }

    fn is_handicap(&self) -> bool {
        self.positions()[0].lacks_pieces()
    }

    fn result_survives_swap(&self, reason: Reason) -> bool {
        self.current().result_survives_swap(reason)
    }

    fn push_position(&self, rows: &mut Rows, labels: Labels) {
        Packed::new(self.current()).push_to(rows, labels);
    }

    fn game_hash(&self) -> u128 {
        let codes = self.moves().iter().map(|mv| mv.code());
        packed::game_hash(&Packed::new(&self.positions()[0]), codes)
    }

    fn record(&self, first_ply: u16, ending: Option<(Outcome, Reason)>) -> Option<String> {
        let word = match ending {
            Some((_, Reason::Mate)) => "resign",
            Some((_, Reason::Declaration)) => "win",
            Some((Outcome::Draw, Reason::MoveLimit)) => "draw",
            // USI has no word for a win that was judged by the eval.
            None | Some((_, Reason::MoveLimit)) => "break",
            Some((outcome, _)) => match outcome.winner() {
                None => "rep_draw",
                Some(winner) if winner == self.turn() => "rep_win",
                Some(_) => "rep_lose",
            },
        };
        let moves_before = if first_ply == UNKNOWN_PLY { 0 } else { first_ply.into() };
        Some(format!("{} {word}", self.usi(moves_before)))
    }
}
