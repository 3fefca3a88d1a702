//! Reading and playing the usual moves of shogi with AVX2.

use std::arch::x86_64::*;

use kifuset_core::ParseError;
use kifuset_core::text::trim_end;

use super::notation::{SIDE_SIGNS, kind_index_of_capitals, side_of_sign};
use super::read::CsaReader;
use crate::records::line_builder::LineBuilder;
use crate::records::record::{CommentStyle, TimedMove};
use crate::rules::avx2::QuickPosition;
use crate::rules::file_major::{FileMajorMove, LAST_SQUARE};
use crate::rules::{Kind, Move, Variant};

/// What the digits `00` stand for, and what digits stand for that are no square.
const HAND: u8 = 254;
const NO_SQUARE: u8 = 255;

/// The square of two digits, by their low four bits. Those of the file are the lower ones.
static SQUARES: [u8; 256] = {
    let mut squares = [NO_SQUARE; 256];
    squares[0] = HAND;
    let mut index = 0;
    while index <= LAST_SQUARE {
        squares[(index % 9 + 1) * 16 + index / 9 + 1] = index as u8;
        index += 1;
    }
    squares
};

impl<'a> CsaReader<'a> {
    /// Reads moves with AVX2, up to one that is bad or unusual. Returns whether there is such a move.
    /// `V` must be shogi.
    #[target_feature(enable = "avx2,bmi1,bmi2")]
    #[inline(never)]
    pub fn read_usual_moves<V: Variant>(
        &mut self,
        builder: &mut LineBuilder<'a, V>,
    ) -> Result<bool, ParseError> {
        let mut position = QuickPosition::new(&builder.position);
        let text = self.cursor.text;
        let bytes = text.as_bytes();
        let mut at = self.cursor.at;
        let mut has_more = true;
        while has_more
            && builder.can_continue()
            && let Some(move_text @ [.., b'\n' | b'\r' | b',']) = bytes[at..].first_chunk::<8>()
            && let Some(mv) = play_text(&mut position, move_text)
        {
            at += move_text.len();
            // These are the usual forms of a time and of an engine's comment.
            let (seconds, length) = match bytes[at..] {
                [b'T', ones @ b'0'..=b'9', b'\n', ..] => (Some(ones - b'0'), 3),
                [b'T', tens @ b'0'..=b'9', ones @ b'0'..=b'9', b'\n', ..] => {
                    (Some(10 * (tens - b'0') + (ones - b'0')), 4)
                }
                _ => (None, 0),
            };
            at += length;
            let millis = seconds.map(|seconds| 1000 * u32::from(seconds));
            builder.line.moves.push(TimedMove { mv, millis });
            if bytes[at..].starts_with(b"'*")
                && let Some(end) = near_line_end(bytes, at)
            {
                builder.add_comment(&trim_end(&text[at..end])[2..], CommentStyle::Shown);
                at = end + 1;
            }
            if bytes.get(at).copied().and_then(side_of_sign).is_none() {
                self.cursor.at = at - 1;
                has_more = self.read_after_move(builder)?;
                at = self.cursor.at;
            }
        }
        self.cursor.at = at;
        builder.position = position.position();
        Ok(has_more)
    }
}

/// Plays the move that `text` starts with, such as `+7776FU`. `None` for all that the plain reader
/// must look at. Nothing has changed then. `V` must be shogi.
#[target_feature(enable = "avx2,bmi1,bmi2")]
#[inline]
fn play_text<V: Variant>(position: &mut QuickPosition, text: &[u8; 8]) -> Option<Move<V>> {
    let word = u64::from_le_bytes(*text);
    // This tests the sign, and the high bits of the four digits and of the two capitals.
    let sign = SIDE_SIGNS[position.turn().index()] as u64;
    if word & 0x00e0_e0f0_f0f0_f0ff != 0x0040_4030_3030_3000 | sign {
        return None;
    }
    // This joins the low four bits of each digit with those of the next one.
    let digits = word & 0x0f_0f0f_0f00;
    let pairs = (digits | digits >> 4).to_le_bytes();
    let origin = SQUARES[usize::from(pairs[1])];
    let to = usize::from(SQUARES[usize::from(pairs[3])]);
    let named = kind_index_of_capitals([(word >> 40) as u8, (word >> 48) as u8]);
    let (from, promotion) = match usize::from(origin) {
        // A promoted kind's index is 8 more than the unpromoted one's.
        from @ ..=LAST_SQUARE => (from, named.wrapping_sub(position.kind_on(from))),
        _ if origin == HAND && (1..Kind::KING.index()).contains(&named.into()) => {
            (LAST_SQUARE + usize::from(named), 0)
        }
        _ => return None,
    };
    if to > LAST_SQUARE || promotion & !8 != 0 {
        return None;
    }
    position.try_play(FileMajorMove { from, to, promotes: promotion == 8 })
}

/// The end of the line that holds byte number `from`, if a line break comes within a few hundred
/// bytes. For a comment after every move, this is faster than the general search.
#[target_feature(enable = "avx2,bmi1")]
#[inline]
fn near_line_end(bytes: &[u8], from: usize) -> Option<usize> {
    const STEP: usize = 64;
    for start in (from..from + 8 * STEP).step_by(STEP) {
        let halves: [__m256i; 2] = bytemuck::pod_read_unaligned(bytes.get(start..start + STEP)?);
        let mut breaks = 0;
        for (index, &half) in halves.iter().enumerate() {
            let feeds = _mm256_cmpeq_epi8(half, _mm256_set1_epi8(b'\n' as i8));
            let returns = _mm256_cmpeq_epi8(half, _mm256_set1_epi8(b'\r' as i8));
            breaks |= u64::from(_mm256_movemask_epi8(_mm256_or_si256(feeds, returns)) as u32)
                << (32 * index);
        }
        if breaks != 0 {
            return Some(start + breaks.trailing_zeros() as usize);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use kifuset_core::{has_fast_instructions, random_stream};
    use rand::RngExt;
    use rand::seq::IndexedRandom;

    use super::*;
    use crate::records::csa::notation::CsaMove;
    use crate::rules::{Origin, Position, Shogi};

    #[test]
    #[allow(unsafe_code)]
    fn a_move_with_one_byte_changed_is_taken_only_if_the_plain_reader_takes_it() {
        if !has_fast_instructions() {
            return;
        }
        let mut random = random_stream(4, 0);
        let mut position = Position::<Shogi>::start();
        for _ in 0..400 {
            let Some(&mv) = position.legal_moves().choose(&mut random) else { break };
            let mut good_text = String::new();
            CsaMove::of(mv, &position).unwrap().push_to(&mut good_text);
            good_text.push('\n');
            let at = random.random_range(0..CsaMove::<Shogi>::LENGTH);
            for byte in 0..=u8::MAX {
                let mut text: [u8; 8] = good_text.as_bytes().try_into().unwrap();
                text[at] = byte;
                let parsed = CsaMove::parse(&text[..7]).filter(|csa| csa.side == position.turn());
                let plain = parsed.and_then(|csa| csa.resolve(&position).ok());
                let is_usual = |&mv: &Move<Shogi>| {
                    position.is_legal(mv)
                        && !(mv.origin() == Origin::Hand(Kind::PAWN)
                            && position.after(mv).in_check())
                };
                // SAFETY: the processor has reported its instructions.
                let quick = unsafe { play_text(&mut QuickPosition::new(&position), &text) };
                assert_eq!(quick, plain.filter(is_usual), "{position} {text:?}");
            }
            position.play_unchecked(mv);
        }
    }
}
