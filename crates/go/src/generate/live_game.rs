//! [`LiveGo`]: a game of Go as a [`LiveGame`], with the rules of the referee.

use kifuset_core::{
    Color, Labels, LiveGame, Outcome, PackedPosition, Reason, Rows, RowsView, Scoring, packed,
};

use super::record::{scoring, sgf_of_game};
use crate::rules::{
    AreaCount, GameTargets, GoLineBuilder, Packed, Point, Position, PositionChange, Size, Toggle,
    ends_game, unpack,
};

pub(crate) struct LiveGo<const N: usize, const L: usize> {
    current: Position,
    /// Every position so far, with its history.
    positions: Vec<Packed<N, L>>,
    moves: Vec<u16>,
    /// The stones that each move of [`LiveGame::advance`] has added and removed.
    toggles: Vec<Toggle>,
    /// For each of those moves: where its toggles start, and the ko before it.
    steps: Vec<(usize, Option<Point>)>,
    komi: f64,
}

impl<const N: usize, const L: usize> LiveGo<N, L> {
    const SIZE: Size = Size::square(N);

    /// The game that goes on after `line`.
    pub fn new(line: RowsView, komi: f64) -> Result<Self, String> {
        let positions: Vec<_> = line.positions().map(Packed::<N, L>::from_row).collect();
        let current = unpack(positions.last().ok_or("there is no position")?.bytes())?;
        let labels = &line.labels()[..line.len() - 1];
        let moves = labels.iter().map(|labels| labels.move_code).collect();
        Ok(Self { current, positions, moves, toggles: Vec::new(), steps: Vec::new(), komi })
    }

    fn packed(&self) -> &Packed<N, L> {
        &self.positions[self.moves.len()]
    }

    /// `None` while the game goes on.
    fn final_count(&self) -> Option<AreaCount> {
        let has_ended = ends_game(*self.moves.last_chunk()?, Self::SIZE);
        has_ended.then(|| AreaCount::new(&self.current.board, self.komi))
    }
}

impl<const N: usize, const L: usize> LiveGame for LiveGo<N, L> {
    fn move_count(&self) -> usize {
        self.moves.len()
    }

    fn turn(&self) -> Color {
        self.current.turn
    }

    fn list_moves(&self, out: &mut Vec<u16>) {
        self.current.for_each_legal_move(|mv| out.push(Self::SIZE.move_code(mv)));
    }

    fn advance(&mut self, code: u16) {
        let mut next = *self.packed();
        let Position { board, turn, ko } = &mut self.current;
        let first_toggle = self.toggles.len();
        self.steps.push((first_toggle, *ko));
        if let Some(Some(point)) = Self::SIZE.move_of(code) {
            board.play(*turn, point, &mut self.toggles);
        }
        let toggles = &self.toggles[first_toggle..];
        *ko = board.ko_after(toggles);
        *turn = !*turn;
        next.advance(&PositionChange { toggles, turn: *turn, ko: *ko });
        self.positions.push(next);
        self.moves.push(code);
    }

    fn take_back(&mut self) {
        let Some((first_toggle, ko)) = self.steps.pop() else { return };
        for toggle in self.toggles.drain(first_toggle..) {
            self.current.board.toggle(toggle);
        }
        self.current.ko = ko;
        self.current.turn = !self.current.turn;
        self.positions.pop();
        self.moves.pop();
    }

    fn result(&self) -> Option<(Outcome, Reason)> {
        self.final_count().as_ref().map(AreaCount::ending)
    }

    fn is_pass(&self, code: u16) -> bool {
        code == Self::SIZE.move_code(None)
    }

    fn push_position(&self, rows: &mut Rows, labels: Labels) {
        self.packed().push_to(rows, labels);
    }

    fn game_hash(&self) -> u128 {
        packed::game_hash(&self.positions[0], self.moves.iter().copied())
    }

    fn add_targets(&self, rows: &mut Rows) -> Option<Scoring> {
        let count = self.final_count();
        GameTargets::of_count(self.komi, count.as_ref()).add_to::<N, L>(rows, 0);
        Some(scoring(self.komi, count.as_ref()))
    }

    fn record(&self, _: u16, ending: Option<(Outcome, Reason)>) -> Option<String> {
        let mut builder = GoLineBuilder::starting_at(&unpack(self.positions[0].bytes()).ok()?);
        for &code in &self.moves {
            builder.play(builder.line.final_turn, Self::SIZE.move_of(code)?);
        }
        let outcome = ending.map(|(outcome, _)| outcome);
        Some(sgf_of_game(&builder.line, self.komi, outcome, self.final_count().as_ref()))
    }
}
