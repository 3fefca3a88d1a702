//! A shogi game as any format records it. Its text is borrowed from the file where it can be.

use std::borrow::Cow;

use super::ending::Ending;
use super::header::Header;
use crate::rules::{Move, Packed, Position, Sfen, Square, Variant};
use kifuset_core::{Labels, PackedPosition, Rows, SoftMove, UNKNOWN_PLY};
use kifuset_core::{ParseError, RejectKind, StoredRow};

pub(super) const MAX_VARIATIONS: usize = 50_000;
/// Readers and writers recurse on variations of variations.
pub(super) const MAX_DEPTH: usize = 200;

pub(crate) struct Record<'a, V: Variant> {
    pub header: Header<'a>,
    pub start: Position<V>,
    /// The number of the first move, where an SFEN gives it.
    pub move_number: Option<u32>,
    /// It stands for its start alone, as a line of a position list does, and is not a game.
    pub is_bare_position: bool,
    pub main: Line<'a, V>,
    /// Each comes after the one that it leaves.
    pub variations: Vec<Variation<'a, V>>,
    /// Training data states its labels outright. Those of a game are worked out from its moves.
    pub given_rows: Option<Rows>,
}

#[derive(Clone, Debug)]
pub(crate) struct Variation<'a, V: Variant> {
    pub branch: Branch<V>,
    pub line: Line<'a, V>,
}

/// Where a variation leaves another line.
#[derive(Clone, Debug)]
pub(crate) struct Branch<V: Variant> {
    /// An index into the variations, or `None` for the main line.
    pub parent: Option<usize>,
    /// 1 for a variation of the main line.
    pub depth: usize,
    /// The moves from the start of the record to `position`.
    pub ply: usize,
    pub position: Position<V>,
    /// Where the move before went, which 同 refers to.
    pub previous: Option<Square<V>>,
}

impl<V: Variant> Branch<V> {
    pub fn root(start: Position<V>) -> Self {
        Self { parent: None, depth: 1, ply: 0, position: start, previous: None }
    }
}

/// A run of legal moves.
#[derive(Clone, Debug)]
pub(crate) struct Line<'a, V: Variant> {
    pub moves: Vec<Played<V>>,
    /// In the order of the file.
    pub comments: Vec<Comment<'a>>,
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Played<V: Variant> {
    pub mv: Move<V>,
    /// The time that the move took.
    pub millis: Option<u32>,
}

/// One line of comment. Evaluations and principal variations are comments too: see `remark`.
#[derive(Clone, Debug)]
pub(crate) struct Comment<'a> {
    /// How many of the line's moves come before it. The ending counts as one more.
    pub after: usize,
    pub text: Cow<'a, str>,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// Meant for whoever views the game: `'*` in CSA.
    Shown,
    /// A note in the file: a plain `'` in CSA.
    Aside,
    /// KIF's `&`, which only KIF and KI2 can hold.
    Bookmark,
}

impl<'a, V: Variant> Record<'a, V> {
    pub fn new(header: Header<'a>, start: Position<V>, main: Line<'a, V>) -> Self {
        Self {
            header,
            start,
            move_number: None,
            is_bare_position: false,
            main,
            variations: Vec::new(),
            given_rows: None,
        }
    }

    /// One position of training data. Its move, if it has one, must be legal.
    pub fn of_row(start: Position<V>, labels: Labels, soft: &[SoftMove]) -> Self {
        let moves = Move::from_code(labels.move_code)
            .map(|mv| Played { mv, millis: None })
            .into_iter()
            .collect();
        let packed = Packed::new(&start);
        let mut rows = Rows::new(packed.bytes().len());
        rows.push(packed.bytes(), labels, soft);
        Self {
            move_number: (labels.ply != UNKNOWN_PLY).then(|| u32::from(labels.ply) + 1),
            is_bare_position: true,
            given_rows: Some(rows),
            ..Self::new(Header::default(), start, Line { moves, ..Line::default() })
        }
    }

    pub fn of_stored_row(packed: &[u8], row: &StoredRow) -> Result<Self, ParseError> {
        if row.game != V::RULES.name {
            return Err(ParseError::wrong_game(0..0, row.game, V::RULES.name));
        }
        let position = Packed::checked_position(packed)
            .map_err(|why| ParseError::new(RejectKind::BadPosition, 0..0, why))?;
        let codes = row
            .soft
            .iter()
            .map(|mv| mv.code)
            .chain(Some(row.labels.move_code).filter(|&code| code != 0));
        if !codes.map(Move::from_code).all(|mv| mv.is_some_and(|mv| position.is_legal(mv))) {
            return Err(ParseError::new(
                RejectKind::IllegalMove,
                0..0,
                "the row has an illegal move",
            ));
        }
        Ok(Self::of_row(position, row.labels, row.soft))
    }

    pub fn moves_before_start(&self) -> Option<usize> {
        self.move_number.and_then(|number| (number as usize).checked_sub(1))
    }

    /// The start, then the position after each move of the main line.
    pub fn positions(&self) -> impl Iterator<Item = Position<V>> {
        let mut moves = self.main.moves.iter();
        std::iter::successors(Some(self.start.clone()), move |position| {
            moves.next().map(|played| position.after(played.mv))
        })
    }

    /// The SFEN of a position that stands after `played` moves of this record.
    pub fn sfen(&self, position: &Position<V>, played: usize) -> Sfen {
        let first = self.move_number.unwrap_or(1).max(1);
        Sfen::new(position.setup(), first.saturating_add(played as u32))
    }
}

impl<V: Variant> Default for Line<'_, V> {
    fn default() -> Self {
        Self { moves: Vec::new(), comments: Vec::new(), ending: None }
    }
}

impl<'a, V: Variant> Line<'a, V> {
    /// The comments that follow the first `moves` moves and come before the next.
    pub fn comments_after(&self, moves: usize) -> &[Comment<'a>] {
        let start = self.comments.partition_point(|comment| comment.after < moves);
        let end = self.comments.partition_point(|comment| comment.after <= moves);
        &self.comments[start..end]
    }
}
