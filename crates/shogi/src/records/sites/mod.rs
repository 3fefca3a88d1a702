//! The habits of single sites and programs, one file for each. The readers of the formats call
//! these, and hold only the grammar that all writers share.

pub(super) mod aobazero;
pub(super) mod dojo;
pub(super) mod floodgate;
pub(super) mod gekisashi;
pub(super) mod kishin;
pub(super) mod lishogi;
pub(super) mod piyo;
pub(super) mod pychess;
pub(super) mod quest;
pub(super) mod shogi_gui;
pub(super) mod shogi_home;
pub(super) mod wars;
pub(super) mod yaneuraou;

use super::record::ShogiRecord;
use crate::rules::Variant;

/// Takes up a result that a site states outside of the ending of a KIF, KI2 or JKF record.
/// `text` is the text that the record was read from.
pub(super) fn correct_japanese_result<V: Variant>(record: &mut ShogiRecord<V>, text: &str) {
    wars::apply_winner_field(record, text);
    dojo::apply_last_comment(record, text);
    lishogi::correct_result(record, text);
}
