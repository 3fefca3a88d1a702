//! The fields of HCPE, HCPE3 and PSV, and finding the records of a file.
//!
//! A record starts with a position of 32 bytes. The rest is *words*, little-endian 16-bit numbers:
//!
//! | Part | Words |
//! |---|---|
//! | HCPE | eval, move, result |
//! | PSV | eval, move, move number, result |
//! | HCPE3 | number of moves, result, and then the moves |
//! | A move of HCPE3 | move, eval, number of candidates, and then the candidates |
//! | A candidate | move, visits |
//!
//! A result is the low byte of its word. The high byte is padding, or in HCPE3 the opponent.

use std::ops::Range;

use kifuset_core::{Format, Reason, TeacherFormat};

pub(super) const POSITION_BYTES: usize = 32;
pub(super) const HCPE_BYTES: usize = TeacherFormat::Hcpe.row_bytes();
pub(super) const PSV_BYTES: usize = TeacherFormat::Psv.row_bytes();
/// The length of an HCPE3 game before its first move.
pub(super) const HCPE3_HEAD_BYTES: usize = 36;
/// The length of an HCPE3 move before its candidates.
const HCPE3_MOVE_BYTES: usize = 6;
const HCPE3_CANDIDATE_BYTES: usize = 4;

/// The bits of a result of HCPE or HCPE3 that give the winner.
pub(super) const WINNER_BITS: u8 = 0b11;
/// The bits of HCPE3's result that say why the game ended.
pub(super) const REASON_BITS: [(u8, Reason); 3] =
    [(1 << 2, Reason::Repetition), (1 << 3, Reason::Declaration), (1 << 4, Reason::MoveLimit)];

/// The word that starts at byte number `at`. `None` if the bytes end before it does.
pub(super) fn word_at(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// Finds the bytes of each record. If the file is cut short, its last record is too.
pub(crate) fn split(format: Format, bytes: &[u8]) -> Vec<Range<usize>> {
    if format == Format::Pack {
        return super::pack::split(bytes);
    }
    let mut records = Vec::new();
    let mut start = 0;
    while start < bytes.len() {
        let full_end = match format {
            Format::Hcpe3 => hcpe3_game_end(bytes, start).unwrap_or(bytes.len()),
            Format::Psv => start + PSV_BYTES,
            _ => start + HCPE_BYTES,
        };
        let end = full_end.min(bytes.len());
        records.push(start..end);
        start = end;
    }
    records
}

/// Where the HCPE3 game at `start` ends. `None` if the file ends before one of the game's counts.
fn hcpe3_game_end(bytes: &[u8], start: usize) -> Option<usize> {
    let move_count = word_at(bytes, start + POSITION_BYTES)?;
    let mut at = start + HCPE3_HEAD_BYTES;
    for _ in 0..move_count {
        at += HCPE3_MOVE_BYTES;
        // The number of candidates is the last word of the move.
        let candidates = word_at(bytes, at - 2)?;
        at += HCPE3_CANDIDATE_BYTES * usize::from(candidates);
    }
    Some(at)
}
