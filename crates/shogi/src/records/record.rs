//! A shogi game as any format records it. Its text is borrowed from the file where possible.

use std::borrow::Cow;

use kifuset_core::{
    Color, Labels, Omission, Outcome, PackedPosition, ParseError, Reason, RejectKind, Rows,
    SoftMove, StoredRow, UNKNOWN_PLY,
};

use super::ending::Ending;
use super::engine_comment::Score;
use super::header::Header;
use super::sites::floodgate;
use crate::rules::{Move, Packed, Position, Sfen, Square, Variant};

/// The most text lines that a record may have. A parsed line can take far more memory than its
/// bytes, so a limit on bytes is not enough.
pub(super) const MAX_LINES: usize = 1_000_000;

/// A game or a single position, read from any format. All of its moves are legal.
pub(crate) struct ShogiRecord<'a, V: Variant> {
    pub header: Header<'a>,
    pub start: Position<V>,
    /// The number of the first move, if the record gives it, as an SFEN does.
    pub move_number: Option<u32>,
    /// Whether the record is only its start position and not a game, like a line in a list of
    /// SFENs.
    pub is_bare_position: bool,
    pub main: Line<'a, V>,
    /// The variations. Each comes after the variation that it branches from.
    pub variations: Vec<Variation<'a, V>>,
    pub given_labels: GivenLabels,
}

/// The labels that a record states itself, as training data does.
pub(crate) enum GivenLabels {
    /// The labels are made from the record's moves and result.
    None,
    /// The record is one position with these labels. This common case needs no allocation.
    OfStart(Labels),
    Rows(Rows),
    /// As with `None`, but each move has the score of the position before it.
    Scores(Vec<Score>),
    /// As with `None`, but each move has the visits of the search that chose it.
    Visits(Vec<Vec<SoftMove>>),
}

impl GivenLabels {
    /// The labels of the record's rows, if it states them whole.
    pub fn of_rows(&self) -> &[Labels] {
        match self {
            Self::OfStart(labels) => std::slice::from_ref(labels),
            Self::Rows(rows) => rows.labels(),
            Self::None | Self::Scores(_) | Self::Visits(_) => &[],
        }
    }
}

/// A line of moves that replaces the rest of another line.
#[derive(Clone, Debug)]
pub(crate) struct Variation<'a, V: Variant> {
    pub branch: Branch<V>,
    pub line: Line<'a, V>,
}

/// The point at which a variation leaves its parent line.
#[derive(Clone, Debug)]
pub(crate) struct Branch<V: Variant> {
    /// The parent's index in the record's variations, or `None` for the main line.
    pub parent: Option<usize>,
    /// How deeply the variation is nested. A variation of the main line has depth 1.
    pub depth: usize,
    /// The number of moves from the start of the record to `position`.
    pub ply: usize,
    pub position: Position<V>,
    /// The square that the move before went to. Japanese notation calls it 同, "the same".
    pub last_destination: Option<Square<V>>,
}

impl<V: Variant> Branch<V> {
    /// The branch at the start of the record.
    pub fn root(start: Position<V>) -> Self {
        Self { parent: None, depth: 1, ply: 0, position: start, last_destination: None }
    }

    /// The branch after the first `moves` of a line that began here, which lead to `position`.
    /// `line_index` is that line's index among the variations, or `None` for the main line.
    pub fn after(
        &self,
        moves: &[TimedMove<V>],
        position: Position<V>,
        line_index: Option<usize>,
    ) -> Self {
        // An alternative to the line's first move is the line's sibling, so it gets the same branch.
        let Some(last) = moves.last() else { return self.clone() };
        Self {
            parent: line_index,
            depth: if line_index.is_some() { self.depth + 1 } else { self.depth },
            ply: self.ply + moves.len(),
            position,
            last_destination: Some(last.mv.to()),
        }
    }
}

/// A sequence of legal moves: the main line, or one variation.
#[derive(Clone, Debug)]
pub(crate) struct Line<'a, V: Variant> {
    pub moves: Vec<TimedMove<V>>,
    /// The comments, in the order of the file.
    pub comments: Vec<Comment<'a>>,
    pub ending: Option<Ending>,
    /// The illegal move that ended a USI line. Without it, USI cannot state a foul.
    pub foul_move: Option<Move<V>>,
    /// What the reader found in this line, but could not use.
    pub omissions: Vec<Omission>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TimedMove<V: Variant> {
    pub mv: Move<V>,
    /// The time that the move took, in milliseconds.
    pub millis: Option<u32>,
}

/// One text line of a comment. An engine's score is a comment too: see `engine_comment`.
#[derive(Clone, Debug)]
pub(crate) struct Comment<'a> {
    /// How many moves of its [`Line`] come before the comment. The ending counts as one more.
    pub moves_before: usize,
    pub text: Cow<'a, str>,
    pub style: CommentStyle,
}

impl<'a> Comment<'a> {
    pub fn before_first_move(text: &'a str, style: CommentStyle) -> Self {
        Self { moves_before: 0, text: text.into(), style }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CommentStyle {
    /// A comment that a viewer shows with the game. CSA starts it with `'*`.
    Shown,
    /// A comment that is only for readers of the file. CSA starts it with a plain `'`.
    Hidden,
    /// A bookmark, which starts with `&`. Only KIF and KI2 can hold one.
    Bookmark,
}

impl<'a, V: Variant> ShogiRecord<'a, V> {
    pub fn new(header: Header<'a>, start: Position<V>, main: Line<'a, V>) -> Self {
        Self {
            header,
            start,
            move_number: None,
            is_bare_position: false,
            main,
            variations: Vec::new(),
            given_labels: GivenLabels::None,
        }
    }

    /// Makes a record of one position of training data. Its move, if it has one, must be legal.
    pub fn of_row(start: Position<V>, labels: Labels, soft: &[SoftMove]) -> Self {
        let mut main = Line::default();
        if let Some(mv) = Move::from_code(labels.move_code) {
            main.moves = vec![TimedMove { mv, millis: None }];
        }
        let given_labels = if soft.is_empty() {
            GivenLabels::OfStart(labels)
        } else {
            let packed = Packed::new(&start);
            let mut rows = Rows::new(packed.bytes().len());
            rows.push(packed.bytes(), labels, soft);
            GivenLabels::Rows(rows)
        };
        let move_number =
            if labels.ply == UNKNOWN_PLY { None } else { Some(u32::from(labels.ply) + 1) };
        Self {
            move_number,
            is_bare_position: true,
            given_labels,
            ..Self::new(Header::default(), start, main)
        }
    }

    /// Checks a row of a dataset, and makes a record of it.
    pub fn of_stored_row(packed: &[u8], row: &StoredRow) -> Result<Self, ParseError> {
        if row.game != V::RULES.name {
            return Err(ParseError::wrong_game(0..0, row.game, V::RULES.name));
        }
        let position = Packed::checked_position(packed)
            .map_err(|why| ParseError::new(RejectKind::BadPosition, 0..0, why))?;
        let is_legal = |code| Move::from_code(code).is_some_and(|mv| position.is_legal(mv));
        let has_legal_moves = row.soft.iter().all(|soft| is_legal(soft.code))
            && (row.labels.move_code == 0 || is_legal(row.labels.move_code));
        if !has_legal_moves {
            let why = "the row has an illegal move";
            return Err(ParseError::new(RejectKind::IllegalMove, 0..0, why));
        }
        Ok(Self::of_row(position, row.labels, row.soft))
    }

    /// How many moves were played before the record's start, if the record says so.
    pub fn moves_before_start(&self) -> Option<usize> {
        self.move_number.and_then(|number| (number as usize).checked_sub(1))
    }

    /// The side to move after `ply` moves of the record.
    pub fn turn_after(&self, ply: usize) -> Color {
        self.start.turn().swapped_if(ply % 2 == 1)
    }

    /// The side to move at the end of the main line.
    pub fn last_turn(&self) -> Color {
        self.turn_after(self.main.moves.len())
    }

    /// See [`Line::set_result`].
    pub fn set_result(&mut self, reason: Reason, outcome: Option<Outcome>) {
        self.main.set_result(reason, outcome, self.last_turn());
    }

    /// The same game for a text format, if its scores are not comments yet.
    pub fn with_scores_as_comments(&self) -> Option<Self> {
        let GivenLabels::Scores(scores) = &self.given_labels else { return None };
        let comment = |(moves_before, &score): (usize, &Score)| Comment {
            moves_before,
            text: floodgate::score_comment(score).into(),
            style: CommentStyle::Shown,
        };
        let comments = (1..).zip(scores).map(comment).collect();
        let main = Line { comments, ..self.main.clone() };
        let record = Self::new(self.header.clone(), self.start.clone(), main);
        Some(Self { move_number: self.move_number, ..record })
    }

    /// The start, and then the position after each move of the main line.
    pub fn positions(&self) -> impl Iterator<Item = Position<V>> {
        let mut moves = self.main.moves.iter();
        std::iter::successors(Some(self.start.clone()), move |position| {
            moves.next().map(|played| position.after(played.mv))
        })
    }

    /// The SFEN of `position`, with the move number that it has after `ply` moves of the record.
    pub fn sfen(&self, position: &Position<V>, ply: usize) -> Sfen {
        let first_number = self.move_number.unwrap_or(1).max(1);
        Sfen::new(position.setup(), first_number.saturating_add(ply as u32))
    }
}

impl<V: Variant> Default for Line<'_, V> {
    fn default() -> Self {
        Self {
            moves: Vec::new(),
            comments: Vec::new(),
            ending: None,
            foul_move: None,
            omissions: Vec::new(),
        }
    }
}

impl<'a, V: Variant> Line<'a, V> {
    /// The comments that follow the first `moves` moves and come before the next move.
    pub fn comments_after(&self, moves: usize) -> &[Comment<'a>] {
        let start = self.comments.partition_point(|comment| comment.moves_before < moves);
        let end = self.comments.partition_point(|comment| comment.moves_before <= moves);
        &self.comments[start..end]
    }

    /// The comments on the last move and on the ending.
    pub fn last_comments(&self) -> &[Comment<'a>] {
        let is_last = |comment: &&Comment| comment.moves_before >= self.moves.len();
        let count = self.comments.iter().rev().take_while(is_last).count();
        &self.comments[self.comments.len() - count..]
    }

    /// Ends the line with this result, whatever its end marker means. An earlier marker is kept.
    pub fn set_result(&mut self, reason: Reason, outcome: Option<Outcome>, mover: Color) {
        let ending = self.ending.get_or_insert_with(|| Ending::of_result(reason, outcome, mover));
        ending.reason = reason;
        ending.outcome = outcome;
    }

    /// The time that the ending took, such as the thinking before a resignation.
    pub fn ending_millis(&self) -> Option<u32> {
        self.ending?.millis
    }
}
