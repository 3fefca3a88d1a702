//! Finding a variant at run time, from its name or from a board and its pieces.

use kifuset_core::GameName;
use kifuset_core::text::words;

use super::playable::Unplayable;
use super::{Notation, Piece, Position, Rules, Setup, Sfen, with_variant};

impl Rules {
    /// The rules of the variant with this name. `None` for a game that is not shogi.
    pub fn of(game: GameName) -> Option<&'static Self> {
        Self::ALL.iter().copied().find(|rules| rules.name == game)
    }

    /// Whether the set has each kind of which there is any `material`.
    fn has_every_kind(&self, material: [usize; 8]) -> bool {
        material.iter().zip(self.set).all(|(&used, copies)| used == 0 || copies > 0)
    }
}

impl Setup {
    /// The smallest variant that has this board and every kind of piece in this setup.
    ///
    /// If there is none, the result is any variant with this board, so that an error message can
    /// name the wrong piece.
    pub fn guess_rules(&self) -> Option<&'static Rules> {
        let material = self.material();
        let has_every_kind = |rules: &&Rules| rules.has_every_kind(material);
        let mut same_board = Rules::ALL.iter().copied().filter(|rules| self.has_board_of(rules));
        same_board.clone().find(has_every_kind).or(same_board.next())
    }

    /// Why no variant has this board and these kinds of piece, or `None` if one has.
    pub fn why_of_no_game(&self) -> Option<String> {
        if self.guess_rules().is_some_and(|rules| rules.has_every_kind(self.material())) {
            return None;
        }
        self.why_unplayable(None).map(|why| why.to_string())
    }

    /// The reason why this is not a playable position, or `None` if it is playable.
    ///
    /// Without `rules`, the setup is checked against its [`Setup::guess_rules`].
    pub fn why_unplayable(&self, rules: Option<&Rules>) -> Option<Unplayable> {
        let Some(rules) = rules.or_else(|| self.guess_rules()) else {
            return Some(Unplayable::NoGame { files: self.files, ranks: self.ranks });
        };
        with_variant!(rules.name, V => Position::<V>::from_setup(self).err()).flatten()
    }

    /// Adds a rank below the others.
    ///
    /// The first rank sets the width of the board, if some variant has that width.
    pub fn push_rank(&mut self, cells: &[Option<Piece>]) -> Result<(), String> {
        if self.ranks == 0 {
            let is_known_width = Rules::ALL.iter().any(|rules| rules.files == cells.len());
            self.files = if is_known_width { cells.len() } else { Self::MAX_SIDE };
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
}

impl Sfen {
    /// Parses an SFEN or a FEN that the user typed.
    ///
    /// The word `startpos` stands for the start position of `game`, or of shogi without a `game`.
    pub fn from_argument(text: &str, game: Option<GameName>) -> Result<Self, String> {
        let (sfen, moves) = Self::start_of_line(text, game.unwrap_or(GameName::Shogi))?;
        if !moves.is_empty() {
            return Err("bad SFEN: give the position alone, without moves".into());
        }
        Ok(sfen)
    }

    /// The same for a position that the word `moves` may follow. It returns the later words too.
    pub fn start_of_line(text: &str, game: GameName) -> Result<(Self, Vec<&str>), String> {
        let all: Vec<&str> = words(text).collect();
        let mut parts = all.splitn(2, |&word| word == "moves");
        let start = parts.next().unwrap_or_default();
        let moves = parts.next().unwrap_or_default();
        let usual = moves.first().and_then(|word| Notation::of_move(word));
        let parsed = match (start, Rules::of(game)) {
            (["startpos"] | ["position", "startpos"], Some(rules)) => rules.start.parse(),
            _ => Self::parse_as(&start.join(" "), usual.unwrap_or(Notation::Sfen)),
        };
        Ok((parsed.map_err(|why| format!("bad SFEN: {why}"))?, moves.to_vec()))
    }
}
