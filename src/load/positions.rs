//! The planes and the policy labels of positions that are given as text, for running a network.

use kifuset_core::{Error, GameId, GameName, Labels, Result, Rows};

use super::array::{MemoryPool, NamedArray};
use super::batch::BatchEncoder;
use super::options::{LoadOptions, PlaneType, parse_options};
use crate::dataset::RowEncoder;
use crate::games;

/// The planes of the positions. `options` is JSON.
pub fn encode(positions: &[String], options: &str) -> Result<NamedArray, Error> {
    let options: LoadOptions = parse_options(options)?;
    if options.dtype == Some(PlaneType::Bfloat16) {
        return Err(Error::usage("NumPy has no bfloat16; encode as uint8, and convert that"));
    }
    let encoder = encoder_for(&options, positions.first().map(String::as_str))?;
    let mut rows = Rows::new(encoder.stride());
    for (index, text) in positions.iter().enumerate() {
        let error = |why: &str| Error::data(format!("position {index}: {why}"));
        let position = encoder.game.parse_position(text).map_err(|why| error(&why))?;
        if !encoder.encoder.can_show(&position) {
            return Err(error("the encoding cannot show its hands or promotions"));
        }
        rows.push(&position[..rows.stride()], Labels::UNKNOWN, &[]);
    }
    let batches = BatchEncoder { encoder, options };
    batches.require_memory(rows.len())?;
    batches.plane_maker().planes(rows.view(), &MemoryPool::default())
}

/// Each legal move of a position as its policy label and its text, sorted by label.
pub fn legal_moves(position: &str, options: &str) -> Result<Vec<(i16, String)>, Error> {
    let RowEncoder { game, encoder, .. } = encoder_for(&parse_options(options)?, Some(position))?;
    let position = game.parse_position(position).map_err(Error::data)?;
    let mut codes = Vec::new();
    let mut labels = Vec::new();
    game.legal_moves(&position, &mut codes);
    encoder.policy_labels(&position, &codes, &mut labels);
    let with_text = |(label, code)| Some((label, game.move_text(&position, code)?));
    let mut moves: Vec<_> = labels.into_iter().zip(codes).filter_map(with_text).collect();
    moves.sort();
    Ok(moves)
}

/// Without a `size` among the options, a Go board tells its own.
fn encoder_for(options: &LoadOptions, position: Option<&str>) -> Result<RowEncoder> {
    let size = options.size.or(position.and_then(games::size_of_position));
    let game = games::game(GameId::new(options.game.unwrap_or(GameName::Shogi), size)?)?;
    RowEncoder::new(game, options.arrays()?)
}
