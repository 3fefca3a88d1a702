//! [`LiveGo`]: a game of Go as a [`LiveGame`], with the rules of the referee.

use kifuset_core::{
    Color, Labels, LiveGame, Outcome, PackedPosition, Reason, Rows, RowsView, packed,
};

use crate::rules::{Packed, Point, Position, PositionChange, Size, Toggle, unpack};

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
        let [.., before_last, last] = self.moves[..] else { return None };
        let has_ended = self.is_pass(before_last) && self.is_pass(last);
        has_ended.then(|| (self.current.board.outcome(self.komi), Reason::Score))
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
}
