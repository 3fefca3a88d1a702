//! How often a score has the sign of the result, along the files. A flipped sign shows there.

use std::fmt;

use indicatif::HumanCount;
use kifuset_core::{Color, Labels};
use serde::Serialize;

use crate::commands::report::chart::percent;

pub(super) const MIN_STRETCH_ROWS: u64 = 128;
/// At this number, neighbouring stretches are joined in pairs.
const MAX_STRETCHES: usize = 64;
/// A small score says little of the winner. So in judging signs, a row weighs as much as its score,
/// up to this.
const MAX_WEIGHT: f32 = 2000.0;
/// Signs look flipped if their weighted agreement is below this share, and is also
/// [`STANDARD_ERRORS`] standard errors below 50%.
const MAX_FLIPPED_SHARE: f64 = 0.45;
const STANDARD_ERRORS: f64 = 5.5;
/// If most stretches agree this well, a bad stretch is seldom chance. Fewer standard errors are
/// then enough.
const CLEAR_SHARE: f64 = 0.7;
const STANDARD_ERRORS_IF_CLEAR: f64 = 2.0;

/// The rows that have both a winner and a score that is not 0.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Tally {
    pub rows: u64,
    /// Those in which the score favours the winner.
    pub agreeing: u64,
    /// The weights of the same two sets of rows.
    #[serde(skip)]
    weight: f64,
    #[serde(skip)]
    agreeing_weight: f64,
}

impl Tally {
    pub fn share(self) -> Option<f64> {
        (self.rows > 0).then(|| self.agreeing as f64 / self.rows as f64)
    }

    fn weighted_share(self) -> Option<f64> {
        (self.rows > 0).then(|| self.agreeing_weight / self.weight)
    }

    fn plus(self, other: Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            agreeing: self.agreeing + other.agreeing,
            weight: self.weight + other.weight,
            agreeing_weight: self.agreeing_weight + other.agreeing_weight,
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.rows == 0 {
            f.write_str("no row")
        } else {
            f.write_str(&percent(self.agreeing, self.rows))
        }
    }
}

/// By the side to move.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Agreement {
    pub black: Tally,
    pub white: Tally,
}

impl Agreement {
    pub(super) fn of_all(stretches: &[Stretch]) -> Self {
        stretches.iter().fold(Self::default(), |sum, stretch| sum.plus(stretch.sign_agreement))
    }

    fn plus(self, other: Self) -> Self {
        Self { black: self.black.plus(other.black), white: self.white.plus(other.white) }
    }

    pub fn of(self, mover: Color) -> Tally {
        if mover == Color::Black { self.black } else { self.white }
    }
}

/// Rows that follow each other.
#[derive(Clone, Serialize)]
pub(crate) struct Stretch {
    /// The file in which the stretch starts, and the number of its first row there.
    pub file: String,
    pub first_row: u64,
    pub rows: u64,
    pub sign_agreement: Agreement,
    pub looks_flipped: bool,
    /// The rows of one game share their result, so together they count as one piece of evidence.
    #[serde(skip)]
    games: u64,
}

impl Stretch {
    pub(super) fn starting_at(file: &str, first_row: u64) -> Self {
        let sign_agreement = Agreement::default();
        Self {
            file: file.into(),
            first_row,
            rows: 0,
            sign_agreement,
            looks_flipped: false,
            games: 0,
        }
    }

    #[inline]
    pub(super) fn add_row(&mut self, mover: Color, labels: &Labels, starts_game: bool) {
        let Agreement { black, white } = &mut self.sign_agreement;
        let tally = if mover == Color::Black { black } else { white };
        let product = labels.eval * labels.value;
        tally.rows += u64::from(product != 0.0);
        tally.agreeing += u64::from(product > 0.0);
        tally.weight += f64::from(product.abs().min(MAX_WEIGHT));
        tally.agreeing_weight += f64::from(product.clamp(0.0, MAX_WEIGHT));
        self.rows += 1;
        self.games += u64::from(starts_game);
    }

    fn weighted_share(&self, mover: Color) -> Option<f64> {
        self.sign_agreement.of(mover).weighted_share()
    }

    fn extend(&mut self, later: &Self) {
        self.rows += later.rows;
        self.games += later.games;
        self.sign_agreement = self.sign_agreement.plus(later.sign_agreement);
    }
}

/// The length of a file need not be known, because the stretches grow as it is read.
#[derive(Default)]
pub(super) struct Stretches {
    all: Vec<Stretch>,
    doublings: u32,
}

impl Stretches {
    pub fn add(&mut self, part: &Stretch) {
        let full_rows = MIN_STRETCH_ROWS << self.doublings;
        if let Some(last) = self.all.last_mut().filter(|last| last.rows < full_rows) {
            return last.extend(part);
        }
        if self.all.len() == MAX_STRETCHES {
            let join = |[first, second]: &[Stretch; 2]| {
                let mut joined = first.clone();
                joined.extend(second);
                joined
            };
            self.all = self.all.as_chunks().0.iter().map(join).collect();
            self.doublings += 1;
        }
        self.all.push(part.clone());
    }

    pub fn finish(mut self) -> Vec<Stretch> {
        for mover in Color::BOTH {
            let is_clear = |stretch: &&Stretch| stretch.weighted_share(mover) >= Some(CLEAR_SHARE);
            let are_most_clear = 2 * self.all.iter().filter(is_clear).count() > self.all.len();
            let errors = if are_most_clear { STANDARD_ERRORS_IF_CLEAR } else { STANDARD_ERRORS };
            // One stretch may have too few games to tell, so neighbours are also judged together.
            for length in 1..=self.all.len() {
                for start in 0..=self.all.len() - length {
                    let together = &mut self.all[start..start + length];
                    if look_flipped(together, mover, errors) {
                        together.iter_mut().for_each(|stretch| stretch.looks_flipped = true);
                    }
                }
            }
        }
        self.all
    }
}

fn look_flipped(stretches: &[Stretch], mover: Color, standard_errors: f64) -> bool {
    let is_low = |stretch: &Stretch| {
        stretch.weighted_share(mover).is_some_and(|share| share < MAX_FLIPPED_SHARE)
    };
    let tally = Agreement::of_all(stretches).of(mover);
    let games: u64 = stretches.iter().map(|stretch| stretch.games).sum();
    let standard_error = 0.5 / (games.min(tally.rows) as f64).sqrt();
    stretches.iter().all(is_low)
        && tally
            .weighted_share()
            .is_some_and(|share| share < 0.5 - standard_errors * standard_error)
}

/// One warning for each run of stretches that look flipped.
pub(super) fn warnings(stretches: &[Stretch]) -> Vec<String> {
    let runs = stretches.chunk_by(|left, right| left.looks_flipped == right.looks_flipped);
    let warning_of = |run: &[Stretch]| {
        let Agreement { black, white } = Agreement::of_all(run);
        format!(
            "the signs look flipped in {} rows or more, from about row {} of {}: there, score and result \
             agree in {black} with Black to move, and {white} with White",
            HumanCount(run.iter().map(|stretch| stretch.rows).sum()),
            HumanCount(run[0].first_row),
            run[0].file,
        )
    };
    runs.filter(|run| run[0].looks_flipped).map(warning_of).collect()
}
