//! A [`Board`] as a network sees it: its planes, and its moves as policy labels.

use kifuset_core::{Error, MoveName, Result};

use super::board::Board;
use crate::load::{NamedArray, PositionEncoder};

impl Board {
    /// The position, if `encoder` is for this board's game.
    fn position_for(&self, encoder: &PositionEncoder) -> Result<&[u8]> {
        if encoder.game().spec().id != self.id() {
            return Err(Error::usage("the encoder is for another game"));
        }
        Ok(self.position())
    }

    pub(super) fn require_history(&self, encoding_shows_it: bool) -> Result<()> {
        if self.lacks_history && encoding_shows_it {
            return Err(Error::data(
                "this board's row lacks the earlier boards that the encoding shows",
            ));
        }
        Ok(())
    }

    /// The planes, as a batch of one row.
    pub fn encode(&self, encoder: &PositionEncoder) -> Result<NamedArray> {
        self.require_history(encoder.shows_history())?;
        encoder.planes(std::iter::once(Ok(self.position_for(encoder)?.to_vec())))
    }

    /// The policy label of a legal move.
    pub fn policy_label(&self, encoder: &PositionEncoder, name: &str) -> Result<i16> {
        let wanted = self.check_move(name)?;
        let moves = encoder.labelled_moves(self.position_for(encoder)?);
        let found = moves.into_iter().find(|&(label, code)| code == wanted && label >= 0);
        found.map(|(label, _)| label).ok_or_else(|| Error::usage(format!("{name} has no label")))
    }

    /// The legal move that has this policy label.
    pub fn decode_move(&self, encoder: &PositionEncoder, label: i64) -> Result<MoveName> {
        let moves = encoder.labelled_moves(self.position_for(encoder)?);
        let found = moves.into_iter().find(|&(known, _)| i64::from(known) == label);
        found.map(|(_, code)| self.move_name(code)).ok_or_else(|| {
            Error::data(format!("label {label} names no legal move in {:?}", self.sfen()))
        })
    }

    /// For each policy label, whether its move is legal.
    pub fn legal_mask(&self, encoder: &PositionEncoder) -> Result<NamedArray> {
        let mut mask = vec![0_u8; encoder.policy_size()];
        for (label, _) in encoder.labelled_moves(self.position_for(encoder)?) {
            if let Some(is_legal) = mask.get_mut(label as usize) {
                *is_legal = 1;
            }
        }
        Ok(NamedArray::from_items("legal", "bool", mask.into_iter()))
    }
}
