//! The main line of an SGF tree, replayed.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};

use super::charset;
use super::header::Header;
use super::token::Name;
use super::tree::{Tree, Value};
use crate::rules::{Line, Point, Replay, Size, Toggle, unpack};
use kifuset_core::{Color, GameName, Labels};
use kifuset_core::{Format, ParseError, RawRecord, RejectKind};

pub(super) const B: Name = Name::of("B");
pub(super) const W: Name = Name::of("W");
pub(super) const SZ: Name = Name::of("SZ");
const GM: Name = Name::of("GM");
/// In the order in which a node's setup is done.
pub(super) const SETUP: [(Name, Option<Color>); 3] = [
    (Name::of("AB"), Some(Color::Black)),
    (Name::of("AW"), Some(Color::White)),
    (Name::of("AE"), None),
];
/// Seven bytes of setup can stand for a whole board.
const MAX_SETUP_POINTS: usize = 1_000_000;

pub(crate) struct Record<'a> {
    /// `None` for a dataset's row, which has `stored` instead.
    pub(super) tree: Option<Tree<'a>>,
    pub(super) stored: Option<Labels>,
    pub(super) encoding: &'static Encoding,
    pub(super) header: Header<'a>,
    pub(super) line: Line,
}

impl<'a> Record<'a> {
    pub(super) fn read(raw: &'a RawRecord) -> Result<Self, ParseError> {
        match &raw.stored {
            Some(row) if row.game == GameName::Go => {
                return Self::of_stored_row(raw.bytes, row.labels);
            }
            Some(row) => return Err(ParseError::wrong_game(0..0, row.game, GameName::Go)),
            None if raw.file.format == Format::Sgf => {}
            None => return Err(ParseError::wrong_game(0..0, GameName::Shogi, GameName::Go)),
        }
        let tree = Tree::new(raw.bytes)?;
        // The size may come after points, and the result after moves.
        let mut values = Vec::with_capacity((raw.bytes.len() / 6).min(1024));
        tree.main_values().for_each(|value| values.push(value));
        let line = replay(&tree, &values, board_size(&tree, values.iter().cloned())?)?;
        let encoding = charset::encoding(raw.bytes, tree.stepping);
        let header = Header::new(&tree, &values, encoding);
        Ok(Self { tree: Some(tree), stored: None, encoding, header, line })
    }

    fn of_stored_row(row: &[u8], labels: Labels) -> Result<Self, ParseError> {
        let position =
            unpack(row).map_err(|why| ParseError::new(RejectKind::BadPosition, 0..0, why))?;
        let mut replay = Replay::from(&position);
        match position.board.size().move_of(labels.move_code) {
            Some(mv) if position.can_record(mv) => drop(replay.play(position.turn, mv)),
            None if labels.move_code == 0 => {}
            _ => {
                return Err(ParseError::new(
                    RejectKind::IllegalMove,
                    0..0,
                    "the row has an illegal move",
                ));
            }
        }
        let (header, line) = (Header::default(), replay.line);
        Ok(Self { tree: None, stored: Some(labels), encoding: UTF_8, header, line })
    }

    /// The stones on the board, if White moves first.
    fn stones_before_white(&self) -> Option<&[Toggle]> {
        let (stones, turn, _) = self.line.steps().next()?;
        (turn == Color::White).then_some(stones)
    }

    /// By `HA`, or by a start with black stones only.
    pub(super) fn is_handicap_game(&self) -> bool {
        let stones = self.stones_before_white().unwrap_or_default();
        self.header.handicap >= 2
            || (stones.len() >= 2 && stones.iter().all(|stone| stone.color == Color::Black))
    }

    /// `HA` places nothing, and old Fox games leave it at that.
    pub(super) fn lacks_handicap_stones(&self) -> bool {
        self.header.handicap >= 2 && self.stones_before_white().is_some_and(<[_]>::is_empty)
    }

    /// A fault at the first value of a property, or else at the tree's start.
    pub(super) fn fault_at(&self, name: &str, cause: RejectKind, why: impl ToString) -> ParseError {
        let place = |tree: Tree| {
            let value = tree.main_values().find(|value| value.name == Name::of(name));
            value.map_or(tree.start..tree.start + 1, |value| value.span)
        };
        ParseError::new(cause, self.tree.map_or(0..0, place), why)
    }
}

/// Also refuses a record of another game.
pub(super) fn board_size(
    tree: &Tree,
    main: impl Iterator<Item = Value>,
) -> Result<Size, ParseError> {
    let mut found = None;
    for value in main.filter(|value| matches!(value.name, GM | SZ) && !tree.word(value).is_empty())
    {
        let text = String::from_utf8_lossy(tree.word(&value));
        if value.name == GM {
            if text.parse() != Ok(1) {
                let why = "this SGF is not of Go, whose GM is 1";
                return Err(ParseError::new(RejectKind::UnknownFormat, value.span, why));
            }
            continue;
        }
        let (columns, rows) = text.split_once(':').unwrap_or((&text, &text));
        let sides = columns.trim().parse().ok().zip(rows.trim().parse().ok());
        let why = match sides.and_then(|(columns, rows)| Size::new(columns, rows)) {
            Some(size) if *found.get_or_insert(size) == size => continue,
            Some(_) => "the game has another size already",
            None => "a size is a number from 1 to 52, or columns:rows",
        };
        return Err(ParseError::new(RejectKind::BadPosition, value.span, why));
    }
    Ok(found.unwrap_or(Size::USUAL))
}

/// `tt` is a point like any other on a board that has room for it.
#[inline]
pub(super) fn is_pass(word: &[u8], size: Size) -> bool {
    word.is_empty() || (word == b"tt" && size.columns.max(size.rows) <= 19)
}

#[inline]
pub(super) fn point_on(size: Size, word: &[u8]) -> Option<Point> {
    Point::parse(word).filter(|&point| size.contains(point))
}

/// The two corners of `aa:cb`, or one point twice.
pub(super) fn corners_on(size: Size, word: &[u8]) -> Option<[Point; 2]> {
    let (first, second) =
        if let [_, _, b':', second @ ..] = word { (&word[..2], second) } else { (word, word) };
    Some([point_on(size, first)?, point_on(size, second)?])
}

/// Top left, then bottom right.
pub(super) fn ordered([a, b]: [Point; 2]) -> [Point; 2] {
    [Point { x: a.x.min(b.x), y: a.y.min(b.y) }, Point { x: a.x.max(b.x), y: a.y.max(b.y) }]
}

#[cold]
pub(super) fn no_point(tree: &Tree, value: &Value, size: Size) -> ParseError {
    let (word, span) = (tree.word(value), value.span.clone());
    let cause =
        if matches!(value.name, B | W) { RejectKind::IllegalMove } else { RejectKind::BadPosition };
    match word.split(|&byte| byte == b':').take(3).map(Point::parse).collect::<Option<Vec<_>>>() {
        Some(points) if points.iter().any(|&point| !size.contains(point)) => {
            ParseError::new(cause, span, format!("this is off the {size} board"))
        }
        _ => ParseError::syntax(span, "a point is two letters, the column and the row, such as pd"),
    }
}

fn replay(tree: &Tree, main: &[Value], size: Size) -> Result<Line, ParseError> {
    let (mut game, mut setup_points) = (Replay::new(size), 0);
    game.reserve(main.len());
    for node in main.chunk_by(|a, b| a.node == b.node) {
        if !matches!(node, [Value { name: B | W, .. }]) {
            set_up(tree, node, &mut game, &mut setup_points)?;
        }
        let mut moves = node.iter().filter(|value| matches!(value.name, B | W));
        let Some(value) = moves.next() else { continue };
        if let Some(second) = moves.next() {
            return Err(ParseError::syntax(second.span.clone(), "this node has a move already"));
        }
        let (color, word) = (Color::white_if(value.name == W), tree.word(value));
        let point = match point_on(size, word) {
            Some(point) if game.board.get(point).is_some() => {
                return Err(occupied(color, point, value.span.clone()));
            }
            None if !is_pass(word, size) => return Err(no_point(tree, value, size)),
            point => point,
        };
        game.play(color, point);
    }
    Ok(game.line)
}

#[cold]
fn occupied(color: Color, point: Point, span: Range<usize>) -> ParseError {
    ParseError::new(
        RejectKind::IllegalMove,
        span,
        format!("{color} plays at {point}, which is occupied"),
    )
}

fn set_up(
    tree: &Tree,
    node: &[Value],
    game: &mut Replay,
    points: &mut usize,
) -> Result<(), ParseError> {
    let size = game.line.size;
    for (name, stone) in SETUP {
        for value in node.iter().filter(|value| value.name == name && !tree.word(value).is_empty())
        {
            let corners = corners_on(size, tree.word(value));
            let [first, last] = ordered(corners.ok_or_else(|| no_point(tree, value, size))?);
            for point in
                (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| Point { x, y }))
            {
                game.set(point, stone);
                *points += 1;
            }
            if *points > MAX_SETUP_POINTS {
                let why = format!("a game may set up {MAX_SETUP_POINTS} points at most");
                return Err(ParseError::new(RejectKind::TooLarge, value.span.clone(), why));
            }
        }
    }

    Ok(())
}
