//! The planes and the policy labels of single positions, for running a network.

use kifuset_core::{Error, Game, GameId, GameName, Labels, Result, Rows};

use super::array::{MemoryPool, NamedArray};
use super::batch::BatchEncoder;
use super::options::{LoadOptions, PlaneType, parse_options};
use crate::dataset::RowEncoder;
use crate::games;

/// One encoding of one game, in one view.
pub struct PositionEncoder(BatchEncoder);

impl PositionEncoder {
    /// `options` is JSON. Without a `size` among them, a Go board or an SGF record in
    /// `example` tells its own.
    pub fn new(options: &str, example: Option<&str>) -> Result<Self, Error> {
        let options: LoadOptions = parse_options(options)?;
        if options.dtype == Some(PlaneType::Bfloat16) {
            return Err(Error::usage("NumPy has no bfloat16; encode as uint8, and convert that"));
        }
        let size_of_record = example.and_then(kifuset_go::side_of_record);
        let size = options.size.or(example.and_then(games::size_of_position)).or(size_of_record);
        // In Python the game is shogi by default, but SGF can only be Go.
        let name = size_of_record.map(|_| GameName::Go).or(options.game);
        let game = games::game(GameId::new(name.unwrap_or(GameName::Shogi), size)?)?;
        Ok(Self(BatchEncoder { encoder: RowEncoder::new(game, options.arrays()?)?, options }))
    }

    pub(crate) fn game(&self) -> &'static dyn Game {
        self.0.encoder.game
    }

    pub(crate) fn shows_history(&self) -> bool {
        self.0.encoder.options.encoding.shows_history()
    }

    pub(crate) fn policy_size(&self) -> usize {
        self.0.encoder.encoder.spec().policy_size
    }

    /// The planes of positions that have their history.
    pub(crate) fn planes(
        &self,
        positions: impl Iterator<Item = Result<Vec<u8>, String>>,
    ) -> Result<NamedArray> {
        let encoder = &self.0.encoder;
        let mut rows = Rows::new(encoder.stride());
        for (index, position) in positions.enumerate() {
            let error = |why: &str| Error::data(format!("position {index}: {why}"));
            let position = position.map_err(|why| error(&why))?;
            if !encoder.encoder.can_show(&position) {
                return Err(error("the encoding cannot show its hands or promotions"));
            }
            rows.push(&position[..rows.stride()], Labels::UNKNOWN, &[]);
        }
        self.0.require_memory(rows.len(), 0)?;
        self.0.plane_maker().planes(rows.view(), &MemoryPool::default())
    }

    /// Each legal move as its policy label and its code, sorted by label.
    pub(crate) fn labelled_moves(&self, position: &[u8]) -> Vec<(i16, u16)> {
        let RowEncoder { game, encoder, .. } = &self.0.encoder;
        let mut codes = Vec::new();
        let mut labels = Vec::new();
        game.legal_moves(position, &mut codes);
        encoder.policy_labels(position, &codes, &mut labels);
        let mut moves: Vec<_> = labels.into_iter().zip(codes).collect();
        moves.sort();
        moves
    }
}

/// The planes of positions that are given as text. `options` is JSON.
pub fn encode(positions: &[String], options: &str) -> Result<NamedArray, Error> {
    let encoder = PositionEncoder::new(options, positions.first().map(String::as_str))?;
    encoder.planes(positions.iter().map(|text| games::parse_position(text, encoder.game())))
}

/// Each legal move of a position as its policy label and its text, sorted by label.
pub fn legal_moves(position: &str, options: &str) -> Result<Vec<(i16, String)>, Error> {
    let encoder = PositionEncoder::new(options, Some(position))?;
    let position = games::parse_position(position, encoder.game()).map_err(Error::data)?;
    let moves = encoder.labelled_moves(&position).into_iter();
    let coordinates = encoder.0.options.coordinates.unwrap_or_default();
    let name = |code| encoder.game().referee().move_name_in(code, coordinates).to_string();
    Ok(moves.map(|(label, code)| (label, name(code))).collect())
}
