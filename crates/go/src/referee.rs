//! Go on each size of board as a [`Referee`].

use kifuset_core::{
    Coordinates, Error, Labels, LiveGame, MoveName, Outcome, PackedPosition, Reason, Referee,
    Result, Rows, RowsView, extend_line,
};

use crate::generate::LiveGo;
use crate::rules::{
    AreaCount, GoLineBuilder, Packed, Position, Size, ends_game, move_name, move_name_in,
    parse_line, unpack,
};

pub(crate) struct GoReferee<const N: usize, const L: usize>;

impl<const N: usize, const L: usize> GoReferee<N, L> {
    const SIZE: Size = Size::square(N);

    fn unpack(position: &[u8]) -> Result<Position, String> {
        unpack(&position[..Packed::<N, L>::ROW_BYTES])
    }
}

impl<const N: usize, const L: usize> Referee for GoReferee<N, L> {
    fn parse_start<'a>(&self, text: &'a str) -> Result<(Rows, Vec<&'a str>), String> {
        let mut words = text.split_whitespace();
        let start: Vec<&str> = words.by_ref().take_while(|&word| word != "moves").collect();
        let start = parse_line(&start.join(" "), Self::SIZE)?;
        if start.size != Self::SIZE {
            return Err(format!("the board is {}, not {N}x{N}", start.size));
        }
        let mut line = Rows::new(Packed::<N, L>::STRIDE);
        Packed::<N, L>::at_ply(&start, 0).push_to(&mut line, Labels { ply: 0, ..Labels::UNKNOWN });
        Ok((line, words.collect()))
    }

    fn parse_move(&self, text: &str) -> Result<u16, String> {
        let mv = Self::SIZE.parse_move(text);
        mv.map(|mv| Self::SIZE.move_code(mv))
            .ok_or_else(|| format!("{text:?} is neither a point of the {N}x{N} board nor pass"))
    }

    fn move_name(&self, code: u16) -> MoveName {
        Self::SIZE.move_of(code).map(move_name).unwrap_or_default()
    }

    fn move_name_in(&self, code: u16, coordinates: Coordinates) -> MoveName {
        let name = |mv| move_name_in(mv, Self::SIZE, coordinates);
        Self::SIZE.move_of(code).map(name).unwrap_or_default()
    }

    fn position_name(&self, position: &[u8], _: u32) -> String {
        Self::unpack(position).map(|position| position.to_string()).unwrap_or_default()
    }

    fn play(&self, line: &mut Rows, code: u16) -> Result<(), String> {
        let mv = Self::SIZE.move_of(code).ok_or("this is no move")?;
        let position = Self::unpack(line.last().position)?;
        if !position.can_record(mv) {
            return Err("the point is occupied".into());
        }
        if mv.is_some() && mv == position.ko {
            return Err("a ko may not be taken back at once".into());
        }
        let mut builder = GoLineBuilder::starting_at(&position);
        builder.play(position.turn, mv);
        if mv.is_some_and(|point| builder.board.get(point).is_none()) {
            return Err("the move is a suicide".into());
        }
        let mut next = Packed::<N, L>::from_row(line.last().position);
        if let Some(change) = builder.line.changes().last() {
            next.advance(&change);
        }
        extend_line(line, code, next.row(line.stride()));
        Ok(())
    }

    fn ending(&self, line: RowsView, komi: f64) -> Option<(Outcome, Reason)> {
        let [.., before_last, last, _] = line.labels() else { return None };
        if !ends_game([before_last.move_code, last.move_code], Self::SIZE) {
            return None;
        }
        let board = Self::unpack(line.positions().next_back()?).ok()?.board;
        Some(AreaCount::new(&board, komi).ending())
    }

    fn live_game(&self, line: RowsView, komi: f64) -> Result<Box<dyn LiveGame>> {
        Ok(Box::new(LiveGo::<N, L>::new(line, komi).map_err(Error::data)?))
    }
}
