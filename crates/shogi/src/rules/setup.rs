//! A position as a file gives it: any board up to 9x9, checked against no rules.

use super::legality::Unplayable;
use super::tables::MAX_SQUARES;
use super::{Flip, Kind, Piece, Rules};
use kifuset_core::{Color, Symmetry};

/// Counts by [`Kind::slot`].
pub(crate) type Hand = [u8; 8];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Setup {
    pub files: usize,
    pub ranks: usize,
    /// Row-major; only the first `files * ranks` are used.
    pub board: [Option<Piece>; MAX_SQUARES],
    pub hands: [Hand; 2],
    pub turn: Color,
}

impl Setup {
    pub const MAX_SIDE: usize = 9;

    pub fn empty(files: usize, ranks: usize) -> Self {
        Self { files, ranks, board: [None; _], hands: [[0; _]; _], turn: Color::Black }
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Option<Piece>]> {
        self.board[..self.files * self.ranks].chunks(self.files)
    }

    /// The cell on a file and rank, both counted from 1.
    pub fn cell(&mut self, file: u8, rank: u8) -> Option<&mut Option<Piece>> {
        let (file, rank) = (usize::from(file), usize::from(rank));
        ((1..=self.files).contains(&file) && (1..=self.ranks).contains(&rank))
            .then(|| &mut self.board[(rank - 1) * self.files + self.files - file])
    }

    /// Adds a rank below the others. The first one sets the board's width.
    pub fn push_rank(&mut self, cells: &[Option<Piece>]) -> Result<(), String> {
        if self.ranks == 0 {
            let is_known = Rules::ALL.iter().any(|rules| rules.files == cells.len());
            self.files = if is_known { cells.len() } else { Self::MAX_SIDE };
        }
        if cells.len() != self.files {
            return Err(format!("the row has {} squares, not {}", cells.len(), self.files));
        }
        if self.ranks == Self::MAX_SIDE {
            return Err("the board has more than 9 ranks".into());
        }
        self.board[self.ranks * self.files..][..self.files].copy_from_slice(cells);
        self.ranks += 1;
        Ok(())
    }

    /// Why this is not a playable position of `rules`, or else of the variant that it looks like.
    pub fn fault(&self, rules: Option<&Rules>) -> Option<Unplayable> {
        match rules.or_else(|| self.natural_rules()) {
            Some(rules) => rules.fault(self),
            None => Some(Unplayable::NoGame { files: self.files, ranks: self.ranks }),
        }
    }

    /// A count that overflows sticks at 255, which no set allows.
    pub fn give(&mut self, color: Color, kind: Kind, count: u8) {
        let held = &mut self.hands[color.index()][kind.slot()];
        *held = held.saturating_add(count);
    }

    /// What `color` holds, in SFEN order.
    pub fn hand(&self, color: Color) -> impl Iterator<Item = (Kind, u8)> {
        let hand = self.hands[color.index()];
        Kind::IN_HAND
            .into_iter()
            .map(move |kind| (kind, hand[kind.slot()]))
            .filter(|held| held.1 > 0)
    }

    /// The pieces on the board and in both hands, by [`Kind::slot`].
    pub fn material(&self) -> [usize; 8] {
        let mut counts = std::array::from_fn(|slot| {
            usize::from(self.hands[0][slot]) + usize::from(self.hands[1][slot])
        });
        for piece in self.board.iter().flatten() {
            counts[piece.kind().slot()] += 1;
        }
        counts
    }

    /// Gives `color` every piece of the set that is nowhere yet, kings apart.
    pub fn give_rest(&mut self, color: Color, rules: &Rules) {
        let material = self.material();
        for kind in Kind::IN_HAND {
            let rest = usize::from(rules.copies(kind)).saturating_sub(material[kind.slot()]);
            self.give(color, kind, rest as u8);
        }
    }

    pub fn has_board_of(&self, rules: &Rules) -> bool {
        (self.files, self.ranks) == (rules.files, rules.ranks)
    }

    /// The smallest variant on this board that has every kind of piece present.
    /// Failing that, any variant on this board, so that an error can name what is wrong.
    pub fn natural_rules(&self) -> Option<&'static Rules> {
        let material = self.material();
        let mut candidates = Rules::ALL.iter().copied().filter(|rules| self.has_board_of(rules));
        let has_every_kind = |rules: &&Rules| {
            material.iter().zip(rules.set).all(|(&used, set)| used == 0 || set > 0)
        };
        candidates.clone().find(has_every_kind).or(candidates.next())
    }

    pub fn flipped(&self, flip: Flip) -> Self {
        let swap = flip.swaps_colors();
        let mut flipped = Self { turn: self.turn.swapped_if(swap), ..self.clone() };
        for index in 0..self.files * self.ranks {
            flipped.board[flip.index(index, self.files, self.ranks)] =
                self.board[index].map(|piece| piece.swapped_if(swap));
        }
        if swap {
            flipped.hands.reverse();
        }
        flipped
    }
}
