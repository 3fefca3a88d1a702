//! Reading a position and its moves from text, such as `X../.O./... b moves ca pass`.

use kifuset_core::Color;

use super::{Board, GoLine, GoLineBuilder, Point, Position, Size, Toggle};

const NOT_A_POSITION: &str = "a Go position is rows of X, O and . joined by /, then b or w";

/// Whether `text` starts with a Go board, and not with an SFEN.
pub fn is_position(text: &str) -> bool {
    let Some(board) = text.split_whitespace().next() else { return false };
    board.contains('/') && board.bytes().all(|sign| b"XO./".contains(&sign))
}

/// Whether `text` is `startpos` with a first move of Go. No move of shogi looks like one.
pub fn is_opening(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().take(3).collect();
    let ["startpos", "moves", first] = words[..] else { return false };
    first.starts_with("B:") || first.starts_with("W:") || Size::USUAL.parse_move(first).is_some()
}

/// Parses `(startpos | ROWS SIDE [KO]) [moves ...]`. `size` is the size of `startpos`.
///
/// A move is a point such as `pd` or `Q16`, or `pass`. It may have `B:` or `W:` before it.
pub(crate) fn parse_line(text: &str, size: Size) -> Result<GoLine, String> {
    let mut words = text.split_whitespace();
    let start: Vec<&str> = words.by_ref().take_while(|&word| word != "moves").collect();
    let mut builder = match start[..] {
        ["startpos"] => GoLineBuilder::new(size),
        [rows, side] => GoLineBuilder::starting_at(&parse_position(rows, side, None)?),
        [rows, side, ko] => GoLineBuilder::starting_at(&parse_position(rows, side, Some(ko))?),
        _ => return Err(NOT_A_POSITION.into()),
    };
    for word in words {
        let (color, name) = match word.split_once(':') {
            Some(("B", name)) => (Color::Black, name),
            Some(("W", name)) => (Color::White, name),
            _ => (builder.line.final_turn, word),
        };
        let is_pass = builder.line.size.parse_move(name) == Some(None);
        let point = if is_pass { None } else { Some(parse_empty_point(&builder.board, name)?) };
        builder.play(color, point);
    }
    Ok(builder.line)
}

fn parse_position(rows: &str, side: &str, ko: Option<&str>) -> Result<Position, String> {
    let board = parse_board(rows)?;
    let turn = match side {
        "b" => Color::Black,
        "w" => Color::White,
        _ => return Err(NOT_A_POSITION.into()),
    };
    let ko = ko.map(|name| parse_empty_point(&board, name)).transpose()?;
    Ok(Position { board, turn, ko })
}

fn parse_board(text: &str) -> Result<Board, String> {
    let rows: Vec<&str> = text.split('/').collect();
    let columns = rows[0].len();
    let is_rectangle = rows.iter().all(|row| row.len() == columns);
    let size = match Size::new(columns, rows.len()) {
        Some(size) if is_rectangle => size,
        _ => return Err("a Go board has up to 52 rows of the same length, up to 52".into()),
    };
    let mut board = Board::new(size);
    for (point, sign) in size.points().zip(rows.concat().bytes()) {
        match sign {
            b'X' => board.toggle(Toggle { point, color: Color::Black }),
            b'O' => board.toggle(Toggle { point, color: Color::White }),
            b'.' => {}
            _ => return Err(NOT_A_POSITION.into()),
        }
    }
    Ok(board)
}

fn parse_empty_point(board: &Board, name: &str) -> Result<Point, String> {
    let point = board.size().parse_move(name).flatten();
    point
        .filter(|&point| board.get(point).is_none())
        .ok_or_else(|| format!("`{name}` is not an empty point of the {} board", board.size()))
}
