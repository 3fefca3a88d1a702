//! A Go record that has been read: its header and its replayed main line.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use kifuset_core::{
    Color, Format, GO_SIZES, GameName, Labels, MAX_MOVES, ParseError, RawRecord, RejectKind,
};

use super::charset;
use super::header::SgfHeader;
use super::points::board_size;
use super::property::PropertyName;
use super::replay::replay;
use super::split::split;
use super::territory::Territory;
use super::tree::{PropertyValue, SgfTree};
use super::tree_start::starts_with_tree;
use crate::rules::{GoLine, GoLineBuilder, Size, Toggle, unpack};

/// A game of Go from an SGF file, or one row of a dataset.
pub(super) struct GoRecord<'a> {
    /// The tree of an SGF record. `None` for a dataset's row.
    pub tree: Option<SgfTree<'a>>,
    /// The labels of a dataset's row. `None` for an SGF record.
    pub stored_labels: Option<Labels>,
    pub encoding: &'static Encoding,
    pub header: SgfHeader<'a>,
    pub line: GoLine,
    territory: Option<Territory>,
}

impl<'a> GoRecord<'a> {
    pub fn read(raw: &'a RawRecord) -> Result<Self, ParseError> {
        if let Some(row) = &raw.stored {
            if row.game != GameName::Go {
                return Err(ParseError::wrong_game(0..0, row.game, GameName::Go));
            }
            return Self::of_stored_row(raw.bytes, row.labels);
        }
        if raw.file.format != Format::Sgf {
            return Err(ParseError::wrong_game(0..0, GameName::Shogi, GameName::Go));
        }
        Self::of_sgf(raw.bytes)
    }

    fn of_sgf(bytes: &'a [u8]) -> Result<Self, ParseError> {
        let tree = SgfTree::new(bytes)?;
        // The values are collected first, because the size may come after points, and the result
        // after moves. A move, such as `;B[pd]`, takes six bytes.
        let mut values = Vec::with_capacity((bytes.len() / 6).min(1024));
        for value in tree.main_values() {
            values.push(value);
        }
        let size = board_size(&tree, values.iter().cloned())?;
        let mut line = replay(&tree, &values, size)?;
        let encoding = charset::encoding(bytes, tree.lead_bytes);
        let header = SgfHeader::new(&tree, &values, encoding);
        if line.moves.is_empty() {
            line.final_turn = stated_turn(&tree, &values, &header);
        }
        let territory = Territory::find(&tree, &values, size);
        Ok(Self { tree: Some(tree), stored_labels: None, encoding, header, line, territory })
    }

    fn of_stored_row(row: &[u8], labels: Labels) -> Result<Self, ParseError> {
        let position =
            unpack(row).map_err(|why| ParseError::new(RejectKind::BadPosition, 0..0, why))?;
        let mut builder = GoLineBuilder::starting_at(&position);
        if labels.move_code != 0 {
            let mv = position.board.size().move_of(labels.move_code);
            let Some(mv) = mv.filter(|&mv| position.can_record(mv)) else {
                let why = "the row has an illegal move";
                return Err(ParseError::new(RejectKind::IllegalMove, 0..0, why));
            };
            builder.play(position.turn, mv);
        }
        Ok(Self {
            tree: None,
            stored_labels: Some(labels),
            encoding: UTF_8,
            header: SgfHeader::default(),
            line: builder.line,
            territory: None,
        })
    }

    /// The stones that are set up before the first move. `None` unless White moves first.
    fn stones_before_white(&self) -> Option<&[Toggle]> {
        let setup = self.line.changes().next()?;
        if setup.turn == Color::White { Some(setup.toggles) } else { None }
    }

    /// The number in `HA`, or else that of the black stones on a board where White moves first.
    /// It is 0 for an even game.
    pub fn handicap_stones(&self) -> u32 {
        let stones = self.stones_before_white().unwrap_or_default();
        if self.header.handicap >= 2 {
            self.header.handicap
        } else if stones.len() >= 2 && stones.iter().all(|stone| stone.color == Color::Black) {
            stones.len() as u32
        } else {
            0
        }
    }

    /// How many of the first moves only place the handicap stones. White may pass between them.
    pub fn setup_moves(&self) -> usize {
        let mut missing = self.header.handicap;
        if missing < 2 || self.line.changes().next().is_some_and(|setup| !setup.toggles.is_empty())
        {
            return 0;
        }
        for (index, mv) in self.line.moves.iter().enumerate() {
            match (mv.color, mv.point) {
                (Color::Black, Some(_)) => missing -= 1,
                (Color::White, None) => {}
                _ => return 0,
            }
            if missing == 0 {
                return index + 1;
            }
        }
        0
    }

    /// The line whose moves give rows.
    pub fn played_line(&self) -> Cow<'_, GoLine> {
        match self.setup_moves() {
            0 => Cow::Borrowed(&self.line),
            count => Cow::Owned(self.line.without_first_moves(count)),
        }
    }

    /// The owner of each point at the end, if the record marks the territories.
    pub fn owners(&self) -> Option<Vec<i8>> {
        self.territory.as_ref()?.owners(self.tree.as_ref()?, &self.line.final_position().board)
    }

    /// Whether the record has a handicap but not its stones.
    ///
    /// `HA` itself places no stones, and old games of the Fox server have nothing else that does.
    fn lacks_handicap_stones(&self) -> bool {
        self.header.handicap >= 2
            && self.stones_before_white().is_some_and(|stones| stones.is_empty())
    }

    /// The side of the board, if a dataset can have that board.
    pub fn dataset_side(&self) -> Option<u8> {
        GO_SIZES.into_iter().find(|&side| Size::square(side.into()) == self.line.size)
    }

    /// Refuses a record whose board is not that of the dataset, `wanted`.
    pub fn check_size(&self, wanted: Size) -> Result<(), ParseError> {
        let size = self.line.size;
        if size != wanted {
            let why = match self.dataset_side() {
                Some(_) => format!("the board is {size}, not {wanted}"),
                None => format!("the board is {size}, and datasets have only 9x9, 13x13 or 19x19"),
            };
            return Err(self.error_at("SZ", RejectKind::OtherSize, why));
        }
        Ok(())
    }

    /// Refuses a record that no dataset may hold, whatever the size of its board.
    pub fn check_trainable(&self) -> Result<(), ParseError> {
        if self.lacks_handicap_stones() {
            let why =
                "the handicap stones are missing from the record, so its positions never arose";
            return Err(self.error_at("HA", RejectKind::BadPosition, why));
        }
        if self.line.moves.len() > MAX_MOVES {
            let why = format!("a game in a dataset may have {MAX_MOVES} moves at most");
            return Err(ParseError::new(RejectKind::TooLarge, 0..0, why));
        }
        Ok(())
    }

    /// An error that points at the first value of a property, or else at the start of the tree.
    fn error_at(&self, property: &str, kind: RejectKind, why: impl ToString) -> ParseError {
        let Some(tree) = self.tree else { return ParseError::new(kind, 0..0, why) };
        let value = tree.main_values().find(|value| value.name == PropertyName::of(property));
        let span = value.map_or(tree.start..tree.start + 1, |value| value.span);
        ParseError::new(kind, span, why)
    }
}

/// The side to move in a record that has no moves.
fn stated_turn(tree: &SgfTree, values: &[PropertyValue], header: &SgfHeader) -> Color {
    match values.iter().rfind(|value| value.name == PropertyName::of("PL")) {
        Some(value) => Color::white_if(tree.trimmed(value).eq_ignore_ascii_case(b"W")),
        None => Color::white_if(header.handicap >= 2),
    }
}

/// The game of an SGF record that a program gives as text. `None` if the text is not SGF.
pub(crate) fn line_of_record(text: &str) -> Option<Result<GoLine, String>> {
    let bytes = text.trim_start_matches('\u{feff}').as_bytes();
    if !starts_with_tree(bytes) {
        return None;
    }
    let [tree] = &split(bytes)[..] else {
        return Some(Err("the SGF has several games; give one at a time".into()));
    };
    let read = GoRecord::of_sgf(&bytes[tree.clone()]);
    let line = read.and_then(|record| {
        record.check_trainable()?;
        Ok(record.played_line().into_owned())
    });
    Some(line.map_err(|error| format!("bad SGF: {}", error.message())))
}

/// The side of the board, if `text` is SGF. It is the usual one if the record cannot be read.
pub fn side_of_record(text: &str) -> Option<u8> {
    Some(line_of_record(text)?.map_or(Size::USUAL, |line| line.size).rows)
}
