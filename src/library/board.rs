//! [`Board`]: a game of any kind that is played one move at a time.

use kifuset_core::{
    Augment, BadRow, Color, Coordinates, Error, Game, GameId, GameName, Labels, LiveGame, MoveName,
    Outcome, Reason, Result, Rows, UNKNOWN_PLY, USUAL_KOMI, View, count_occurrences, extend_line,
};

use crate::games;
use crate::load::SplitReader;
use crate::picture::Picture;

/// A position, and the moves that led to it.
#[derive(Clone)]
pub struct Board {
    game: &'static dyn Game,
    /// See [`Referee`](kifuset_core::Referee). It has at least one row.
    line: Rows,
    /// Only Go has a use for this.
    komi: f64,
    /// Whether the start is a row of Go whose earlier boards were not stored.
    pub(super) lacks_history: bool,
    /// Those in which the board names the points of Go.
    pub coordinates: Coordinates,
}

/// What [`Board::restore`] needs besides the game.
pub struct SavedBoard {
    /// Each has the form that a dataset has, and then its history.
    pub positions: Vec<u8>,
    /// The codes of the moves between the positions.
    pub moves: Vec<u16>,
    /// The `ply` label of the first position.
    pub first_ply: u16,
    /// The points that White gets in Go.
    pub komi: f64,
    /// Whether the boards before the first position are unknown.
    pub lacks_history: bool,
}

impl Board {
    /// The board after `POSITION [moves ...]`. Without a `game`, the position tells its own.
    pub fn parse(
        text: &str,
        game: Option<GameName>,
        size: Option<u8>,
        komi: Option<f64>,
    ) -> Result<Self> {
        let game = games::game_of_line(text, game, size)?;
        if komi.is_some_and(|komi| !komi.is_finite() || game.spec().id.name != GameName::Go) {
            return Err(Error::usage("komi is a number, and is only for Go"));
        }
        let (line, moves) = game.referee().parse_start(text).map_err(Error::data)?;
        let mut board = Self::of_line(game, line, komi);
        for (number, name) in (1..).zip(moves) {
            board.push(name).map_err(|why| Error::data(format!("move {number}: {why}")))?;
        }
        Ok(board)
    }

    pub(super) fn of_line(game: &'static dyn Game, line: Rows, komi: Option<f64>) -> Self {
        Self {
            game,
            line,
            komi: komi.unwrap_or(USUAL_KOMI),
            lacks_history: false,
            coordinates: Coordinates::Sgf,
        }
    }

    /// The position of a dataset's row.
    pub fn of_row(reader: &SplitReader, number: u64) -> Result<Self> {
        let rows = reader.read_rows(number..number.saturating_add(1))?;
        let row = rows.last();
        let game = reader.encoder().game;
        let mut line = empty_line(game);
        let length = game.spec().ownership_at(rows.stride()).unwrap_or(rows.stride());
        line.push(&row.position[..length], Labels { ply: row.labels.ply, ..Labels::UNKNOWN }, &[]);
        let lacks_history = !game.spec().has_history(rows.stride());
        // The label is what the side to move receives, and a board has what White receives.
        let sign = if game.turn(row.position) == Color::White { 1.0 } else { -1.0 };
        let komi = Some(sign * f64::from(row.labels.komi)).filter(|komi| !komi.is_nan());
        Self { lacks_history, ..Self::of_line(game, line, komi) }.checked()
    }

    /// All that the board holds.
    pub fn save(&self) -> SavedBoard {
        SavedBoard {
            positions: self.line.view().position_bytes().to_vec(),
            moves: self.move_codes().collect(),
            first_ply: self.line.labels()[0].ply,
            komi: self.komi,
            lacks_history: self.lacks_history,
        }
    }

    /// The inverse of [`Board::save`].
    pub fn restore(id: GameId, saved: SavedBoard) -> Result<Self> {
        let SavedBoard { positions, moves, first_ply, komi, lacks_history } = saved;
        let game = games::game(id)?;
        let mut line = empty_line(game);
        if positions.len() != line.stride() * (moves.len() + 1) {
            return Err(Error::data("the saved board is damaged"));
        }
        let (start, later) = positions.split_at(line.stride());
        line.push(start, Labels { ply: first_ply, ..Labels::UNKNOWN }, &[]);
        for (&code, position) in moves.iter().zip(later.chunks(start.len())) {
            extend_line(&mut line, code, position);
        }
        Self { lacks_history, ..Self::of_line(game, line, Some(komi)) }.checked()
    }

    fn checked(self) -> Result<Self> {
        for row in self.line.iter() {
            self.game.check(row.position, &mut row.moves()).map_err(|bad| match bad {
                BadRow::Position(why) => Error::data(why),
                BadRow::IllegalMove => Error::data("the saved board has an illegal move"),
            })?;
        }
        Ok(self)
    }

    /// The game, and the size of its board.
    pub fn id(&self) -> GameId {
        self.game.spec().id
    }

    /// The current position, with its history.
    pub(super) fn position(&self) -> &[u8] {
        self.line.last().position
    }

    /// The bytes that equal positions of one game share.
    pub fn key(&self) -> &[u8] {
        &self.position()[..self.game.spec().position_bytes]
    }

    /// The side to move.
    pub fn turn(&self) -> Color {
        self.game.turn(self.position())
    }

    fn first_ply(&self) -> u32 {
        match self.line.labels()[0].ply {
            UNKNOWN_PLY => 0,
            ply => ply.into(),
        }
    }

    /// How many moves came before the position, with those before the board's start.
    pub fn ply(&self) -> u32 {
        self.first_ply() + self.line.len() as u32 - 1
    }

    fn move_codes(&self) -> impl DoubleEndedIterator<Item = u16> {
        self.line.labels()[..self.line.len() - 1].iter().map(|labels| labels.move_code)
    }

    /// The moves since the board's start.
    pub fn moves(&self) -> impl Iterator<Item = MoveName> {
        self.move_codes().map(|code| self.move_name(code))
    }

    /// The position on one line.
    pub fn sfen(&self) -> String {
        self.game.referee().position_name(self.position(), self.ply())
    }

    /// A position and the moves after it, from which [`Board::parse`] makes this position again.
    ///
    /// A record of Go may have steps that [`Board::push`] cannot repeat, such as setup stones or a
    /// second move of one side. The text then starts after the last of them.
    pub fn line_text(&self) -> String {
        let first = (1..self.line.len()).rfind(|&row| !self.follows_from_move(row)).unwrap_or(0);
        let ply = self.first_ply() + first as u32;
        let mut text = self.game.referee().position_name(self.line.position(first), ply);
        for (index, name) in self.moves().skip(first).enumerate() {
            text += if index == 0 { " moves " } else { " " };
            text += &name;
        }
        text
    }

    /// Whether the move before this row of the line is legal, and leads to the row's position.
    fn follows_from_move(&self, row: usize) -> bool {
        let mut trial = empty_line(self.game);
        trial.push(self.line.position(row - 1), Labels::UNKNOWN, &[]);
        let played = self.game.referee().play(&mut trial, self.line.labels()[row - 1].move_code);
        let length = self.game.spec().position_bytes;
        played.is_ok() && trial.last().position[..length] == self.line.position(row)[..length]
    }

    /// The code of every move that [`Board::push`] takes.
    pub fn legal_moves(&self) -> Vec<u16> {
        let mut codes = Vec::new();
        self.game.legal_moves(self.position(), &mut codes);
        codes
    }

    /// The name of the move with this code.
    pub fn move_name(&self, code: u16) -> MoveName {
        self.game.referee().move_name_in(code, self.coordinates)
    }

    /// Plays a move. An illegal move changes nothing, and the error names the rule that it breaks.
    pub fn push(&mut self, name: &str) -> Result<()> {
        let referee = self.game.referee();
        let code = referee.parse_move(name).map_err(Error::usage)?;
        let played = referee.play(&mut self.line, code);
        played.map_err(|why| Error::usage(format!("{name} is illegal: {why}")))
    }

    /// The code of a legal move. The error is that of [`Board::push`].
    pub fn check_move(&self, name: &str) -> Result<u16> {
        let mut line = empty_line(self.game);
        line.push(self.position(), Labels::UNKNOWN, &[]);
        let mut trial = Self { line, ..*self };
        trial.push(name)?;
        Ok(trial.line.labels()[0].move_code)
    }

    /// Takes back the last move. `None` at the board's start.
    pub fn pop(&mut self) -> Option<MoveName> {
        let code = self.move_codes().next_back()?;
        self.rewind(self.line.len() - 2);
        Some(self.move_name(code))
    }

    /// Takes back all but the first `moves` moves.
    pub fn rewind(&mut self, moves: usize) {
        if moves < self.line.len() {
            self.line.truncate(moves + 1);
            self.line.labels_mut()[moves].move_code = 0;
        }
    }

    /// Whether the side to move is in check.
    pub fn in_check(&self) -> bool {
        self.game.in_check(self.position())
    }

    /// Whether the side to move may declare a win.
    pub fn may_declare(&self) -> bool {
        self.game.referee().may_declare(self.position())
    }

    /// How often the position has occurred, with this time.
    pub fn occurrences(&self) -> usize {
        count_occurrences(self.line.view(), self.game.spec().position_bytes)
    }

    /// The result, if the rules end the game here.
    pub fn outcome(&self) -> Option<(Outcome, Reason)> {
        self.game.referee().ending(self.line.view(), self.komi)
    }

    pub(super) fn live_game(&self) -> Result<Box<dyn LiveGame>> {
        self.game.referee().live_game(self.line.view(), self.komi)
    }

    /// The whole game under each symmetry, with the identity first.
    pub fn symmetries(&self) -> Result<Vec<(&'static str, Self)>> {
        let choices = vec![0; self.line.len()];
        let copy = |symmetry: u8| {
            let mut line = empty_line(self.game);
            self.game.transform(self.line.view(), &[symmetry], &choices, &mut line);
            (self.game.symmetry_name(symmetry), Self { line, ..*self })
        };
        Ok(self.game.symmetries(Augment::All, View::Absolute)?.into_iter().map(copy).collect())
    }

    /// The built-in search's move, if there is a legal one, and its eval for the side to move.
    pub fn search(&self, nodes: Option<u64>, depth: Option<u8>) -> Result<(Option<MoveName>, f32)> {
        let referee = self.game.referee();
        let labels = referee.search(self.line.view(), nodes, depth)?;
        Ok(((labels.move_code != 0).then(|| referee.move_name(labels.move_code)), labels.eval))
    }

    /// The first move and the length of the shortest mate by checks within `plies`.
    pub fn solve_mate(&self, plies: u8) -> Result<Option<(MoveName, u8)>> {
        let referee = self.game.referee();
        let mate = referee.solve_mate(self.position(), plies)?;
        Ok(mate.map(|(code, length)| (referee.move_name(code), length)))
    }

    /// The board as lines of text.
    pub fn diagram(&self) -> String {
        self.game.diagram(self.position(), self.coordinates)
    }

    /// The board as an image. It marks the move `marked`, or else the last move.
    pub fn svg(&self, marked: Option<&str>) -> Result<String> {
        let code = match marked {
            Some(name) => self.game.referee().parse_move(name).map_err(Error::usage)?,
            None => self.move_codes().next_back().unwrap_or(0),
        };
        Ok(Picture::new(self.game, self.position(), code).image(&self.sfen()))
    }
}

fn empty_line(game: &dyn Game) -> Rows {
    Rows::new(game.spec().full_stride())
}
