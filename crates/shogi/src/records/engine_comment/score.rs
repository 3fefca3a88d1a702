//! An engine's score, and its text.

use kifuset_core::{Color, MATE_EVAL, MATE_THRESHOLD};

// The starts of the texts that announce a mate. 詰 means "mate", and 先手勝ち "Black wins".
const BLACK_MATES: [&str; 3] = ["+詰", "先手勝ち", "下手勝ち"];
const WHITE_MATES: [&str; 3] = ["-詰", "後手勝ち", "上手勝ち"];

/// The starts of a score's text that name a side: Black's form, and White's.
const SIDE_PREFIXES: [(&str, &str); 3] = [("+詰", "-詰"), ("先手", "後手"), ("下手", "上手")];

/// A score in centipawns, from Black's point of view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Score(pub i64);

impl Score {
    /// The `eval` label of a position with this score, in which `mover` is to move.
    #[inline]
    pub fn eval_for(self, mover: Color) -> f32 {
        // The change of sign is the same in both directions.
        let Self(score) = self.seen_by_black(mover);
        if score.saturating_abs() >= MATE_THRESHOLD as i64 {
            MATE_EVAL.copysign(score as f32)
        } else {
            score as f32
        }
    }

    /// Turns a score that is for `viewer` into one for Black.
    #[inline]
    pub fn seen_by_black(self, viewer: Color) -> Self {
        if viewer == Color::Black { self } else { Self(self.0.saturating_neg()) }
    }

    /// The same score, with any mate as ±32000.
    pub fn with_plain_mate(self) -> Self {
        Self(self.eval_for(Color::Black) as i64)
    }

    /// Parses a score such as `-35`, `88↑`, `+詰` or `先手勝ち:15手`. An arrow marks a bound.
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        let starts_with_any = |words: [&str; 3]| words.iter().any(|word| text.starts_with(word));
        if let Ok(number) = text.trim_end_matches(['↑', '↓']).parse() {
            Some(Self(number))
        } else if starts_with_any(BLACK_MATES) {
            Some(Self(MATE_EVAL as i64))
        } else if starts_with_any(WHITE_MATES) {
            Some(Self(-(MATE_EVAL as i64)))
        } else {
            None
        }
    }
}

/// The text of a score after the sides are swapped.
pub(super) fn negated_text(score: &str) -> String {
    // A lower bound becomes an upper bound, and the other way round.
    let swap_arrow = |letter| match letter {
        '↑' => '↓',
        '↓' => '↑',
        _ => letter,
    };
    with_other_sign(score).chars().map(swap_arrow).collect()
}

fn with_other_sign(score: &str) -> String {
    for (black, white) in SIDE_PREFIXES {
        if let Some(rest) = score.strip_prefix(black) {
            return format!("{white}{rest}");
        }
        if let Some(rest) = score.strip_prefix(white) {
            return format!("{black}{rest}");
        }
    }
    if let Some(positive) = score.strip_prefix('-') {
        positive.to_owned()
    } else if score.trim_end_matches(['↑', '↓']).parse() == Ok(0.0) {
        score.to_owned()
    } else {
        format!("-{}", score.trim_start_matches('+'))
    }
}
