//! [`Record`]: a good record that a program holds.

use std::fmt;
use std::sync::Arc;

use kifuset_core::{
    Error, Format, GameChoice, GameId, GameName, Outcome, ParseError, RawRecord, RecordOutline,
    Result, Target, name_of,
};

use super::board::Board;
use crate::exec::ReadResult;
use crate::games::{self, read_record};
use crate::input::{FeedItem, Reject, SavedRecord};

/// A game or a single position, from [`read`](crate::read). Each of its moves can be played.
///
/// ```
/// # let file = "tests/cases/manual/game.csa";
/// let record = kifuset::read(file, None)?.next().expect("the file has a game")?;
/// assert_eq!(record.moves().len(), 5);
/// # Ok::<(), kifuset::Error>(())
/// ```
pub struct Record {
    /// All that `outline` lacks is found by parsing this again.
    saved: Arc<SavedRecord>,
    id: GameId,
    outline: RecordOutline,
}

/// A move of a [`Record`].
///
/// ```
/// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
/// let first = record.moves().next().expect("the game has a move");
/// assert_eq!((first.usi, first.eval), ("7g7f", Some(30)));
/// # Ok::<(), kifuset::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordMove<'a> {
    /// The move in USI. In Go it is a point as SGF writes it, or `pass`.
    pub usi: &'a str,
    /// The score in the move's comments, in centipawns for Black.
    pub eval: Option<i64>,
}

impl Record {
    /// The name of the file. For a member of an archive, the member's name follows after a `/`.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// assert!(record.file().ends_with("game.csa"));
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn file(&self) -> &str {
        self.saved.file_name()
    }

    /// The record's index in its file, from 0.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// assert_eq!(record.index(), 0);
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn index(&self) -> u64 {
        self.saved.index()
    }

    /// The game that is played.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// assert_eq!(record.variant(), kifuset::GameName::Shogi);
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn variant(&self) -> GameName {
        self.id.name
    }

    /// The keys and the values of the header, as `convert --to json` gives them.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// assert!(record.header().any(|field| field == ("black", "engine-a")));
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn header(&self) -> impl Iterator<Item = (&str, &str)> {
        self.outline.header.iter().map(|(key, value)| (&**key, &**value))
    }

    /// The result. `None` if it is unknown.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// assert_eq!(record.winner(), Some(kifuset::Outcome::Black));
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn winner(&self) -> Option<Outcome> {
        self.outline.winner
    }

    /// Why the game ended, in the words of `--ending`.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// assert_eq!(record.reason().as_deref(), Some("resignation"));
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn reason(&self) -> Option<String> {
        self.outline.reason.as_ref().map(name_of)
    }

    /// The moves of the main line.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// let moves: Vec<&str> = record.moves().map(|played| played.usi).collect();
    /// assert_eq!(moves, ["7g7f", "3c3d", "8h2b+", "3a2b", "B*4e"]);
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn moves(&self) -> impl ExactSizeIterator<Item = RecordMove<'_>> {
        self.outline.moves.iter().map(|played| RecordMove { usi: &played.name, eval: played.eval })
    }

    /// The position after `ply` moves, as an SFEN or a Go board. `None` if the game is shorter.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// let sfen = record.position(4).expect("the game has five moves");
    /// assert!(sfen.ends_with(" b Bb 5"));
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn position(&self, ply: usize) -> Option<String> {
        self.with_parsed(|_, record| Ok(record.position_text(ply))).ok()?
    }

    /// The record in a text format, as `convert` writes it.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// let line = record.to_text(kifuset::Format::Usi)?;
    /// assert_eq!(line, "position startpos moves 7g7f 3c3d 8h2b+ 3a2b B*4e resign\n");
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn to_text(&self, format: Format) -> Result<String, Error> {
        if format.is_read_only() {
            return Err(Error::usage(format!("kifuset does not write {}", name_of(&format))));
        }
        self.write(format.target())
    }

    /// All that is known of the record, as a line of `convert --to json`.
    ///
    /// ```
    /// # let record = kifuset::read("tests/cases/manual/game.csa", None)?.next().unwrap()?;
    /// assert!(record.to_json()?.contains(r#""captured":"B""#));
    /// # Ok::<(), kifuset::Error>(())
    /// ```
    pub fn to_json(&self) -> Result<String, Error> {
        self.write(Target::Json)
    }
}

// These are public only for this project's Python binding.
#[doc(hidden)]
impl Record {
    pub fn move_at(&self, index: usize) -> RecordMove<'_> {
        let played = &self.outline.moves[index];
        RecordMove { usi: &played.name, eval: played.eval }
    }

    pub fn write(&self, target: Target) -> Result<String> {
        if target.is_binary() {
            return Err(Error::usage(format!("{} is not a text format", name_of(&target))));
        }
        let mut text = Vec::new();
        self.with_parsed(|raw, record| record.write(raw, target, &mut text))?;
        String::from_utf8(text).map_err(Error::data)
    }

    /// The board after the last move.
    pub fn final_board(&self) -> Result<Board> {
        let game = games::game(self.id)?;
        self.with_parsed(|raw, record| {
            let line = record.main_line().map_err(|error| located(raw, &error))?;
            let mut board = Board::of_line(game, line, record.info().and_then(|info| info.komi));
            board.lacks_history = raw.stored.is_some();
            Ok(board)
        })
    }

    pub fn as_input(&self) -> FeedItem {
        FeedItem::Record(self.saved.clone())
    }
}

impl Record {
    /// `named` is the game that the user named.
    pub(super) fn read(raw: &RawRecord, named: Option<GameName>) -> ReadResult<Self> {
        let record = read_record(raw, named)?;
        let saved = Arc::new(SavedRecord::of(raw, named));
        Ok((Self { saved, id: record.game_id(), outline: record.outline() }, record.stats(raw)))
    }

    fn with_parsed<T>(
        &self,
        work: impl FnOnce(&RawRecord, &dyn kifuset_core::Record) -> Result<T>,
    ) -> Result<T> {
        let raw = self.saved.raw();
        let parsed = games::game(self.id)?.read(&raw, GameChoice::Guessed);
        work(&raw, &*parsed.map_err(|error| located(&raw, &error))?)
    }
}

fn located(raw: &RawRecord, error: &ParseError) -> Error {
    Error::data(Reject::of_record(raw, error))
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = f.debug_struct("Record");
        fields.field("file", &self.file()).field("index", &self.index()).finish_non_exhaustive()
    }
}
