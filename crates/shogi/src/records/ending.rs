//! The words that end a record, such as "resigns", and the results that they stand for.

use kifuset_core::{Color, Outcome, Reason};

/// The word that ends a line of moves. Most markers speak of the side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EndMarker {
    /// The side to move resigns.
    Resignation,
    /// The side to move is checkmated.
    Mate,
    /// The side to move has run out of time.
    TimeUp,
    /// The side to move has made an illegal move.
    IllegalMove,
    /// This side has committed a foul, whoever is to move.
    IllegalAction(Color),
    /// The side to move wins by declaring that its king has entered the enemy camp.
    Declaration,
    Repetition,
    /// Both kings have entered the enemy camps, and the game is a draw.
    Impasse,
    Draw,
    MoveLimit,
    Suspended,
    /// A mating problem has no solution.
    NoMate,
    /// A move was taken back.
    Takeback,
    Error,
    /// The side to move wins by forfeit. Of the formats, only KIF defines this marker.
    ForfeitWin,
    /// The side to move loses by forfeit. Of the formats, only KIF defines this marker.
    ForfeitLoss,
}

/// The code of each marker in CSA and JKF. Most are Japanese words in Latin letters.
const CODES: [(&str, EndMarker); 17] = [
    ("TORYO", EndMarker::Resignation),
    ("TSUMI", EndMarker::Mate),
    ("TIME_UP", EndMarker::TimeUp),
    ("ILLEGAL_MOVE", EndMarker::IllegalMove),
    ("+ILLEGAL_ACTION", EndMarker::IllegalAction(Color::Black)),
    ("-ILLEGAL_ACTION", EndMarker::IllegalAction(Color::White)),
    ("KACHI", EndMarker::Declaration),
    ("SENNICHITE", EndMarker::Repetition),
    ("JISHOGI", EndMarker::Impasse),
    ("HIKIWAKE", EndMarker::Draw),
    ("MAX_MOVES", EndMarker::MoveLimit),
    ("CHUDAN", EndMarker::Suspended),
    ("FUZUMI", EndMarker::NoMate),
    ("MATTA", EndMarker::Takeback),
    ("ERROR", EndMarker::Error),
    ("FUSENSHO", EndMarker::ForfeitWin),
    ("FUSENPAI", EndMarker::ForfeitLoss),
];

impl EndMarker {
    pub fn from_code(code: &str) -> Option<Self> {
        Self::from_word(&CODES, code)
    }

    /// Whether an unknown code is the start of a known one. The file was then probably cut short.
    pub fn is_cut_code(code: &str) -> bool {
        Self::is_cut_word(&CODES, code)
    }

    /// The same for a format's table of markers.
    pub fn is_cut_word(table: &[(&str, Self)], word: &str) -> bool {
        table.iter().any(|(known, _)| known.starts_with(word))
    }

    /// The marker's code in CSA, without the `%`.
    pub fn code(self) -> &'static str {
        self.word_in(&CODES).unwrap_or("ERROR")
    }

    /// Looks a word up in a format's table of markers.
    pub fn from_word(table: &[(&str, Self)], word: &str) -> Option<Self> {
        table.iter().find(|&&(known, _)| known == word).map(|&(_, marker)| marker)
    }

    /// The first word for this marker in a format's table of markers.
    pub fn word_in(self, table: &[(&'static str, Self)]) -> Option<&'static str> {
        table.iter().find(|&&(_, marker)| marker == self).map(|&(word, _)| word)
    }

    /// The result that the marker stands for. `mover` is the side to move after the last move.
    pub fn meaning(self, mover: Color) -> (Reason, Option<Outcome>) {
        let win = |color| Some(Outcome::win_for(color));
        match self {
            Self::Resignation => (Reason::Resignation, win(!mover)),
            Self::Mate => (Reason::Mate, win(!mover)),
            Self::TimeUp => (Reason::Time, win(!mover)),
            Self::IllegalMove => (Reason::Foul, win(!mover)),
            Self::IllegalAction(offender) => (Reason::Foul, win(!offender)),
            Self::Declaration => (Reason::Declaration, win(mover)),
            Self::ForfeitWin => (Reason::Forfeit, win(mover)),
            Self::ForfeitLoss => (Reason::Forfeit, win(!mover)),
            Self::Repetition => (Reason::Repetition, Some(Outcome::Draw)),
            Self::Impasse => (Reason::Impasse, Some(Outcome::Draw)),
            Self::Draw => (Reason::Agreement, Some(Outcome::Draw)),
            Self::MoveLimit => (Reason::MoveLimit, Some(Outcome::Draw)),
            Self::Suspended => (Reason::Suspended, None),
            Self::NoMate => (Reason::NoMate, None),
            Self::Takeback | Self::Error => (Reason::Unfinished, None),
        }
    }

    /// The marker for exactly this reason and outcome, or else one that has the same outcome.
    pub fn nearest(reason: Reason, outcome: Option<Outcome>, mover: Color) -> Self {
        let mut markers = CODES.iter().map(|&(_, marker)| marker);
        if let Some(exact) = markers.find(|marker| marker.meaning(mover) == (reason, outcome)) {
            return exact;
        }
        let Some(outcome) = outcome else { return Self::Suspended };
        let Some(winner) = outcome.winner() else { return Self::Draw };
        if winner == mover {
            Self::IllegalAction(!winner)
        } else if reason.is_decided_by_play() {
            Self::Resignation
        } else {
            Self::IllegalMove
        }
    }
}

/// How a line ends.
///
/// `reason` and `outcome` are usually what the marker means. They differ from it when another part
/// of the record knows better, as the summary of a floodgate game does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ending {
    pub marker: EndMarker,
    pub reason: Reason,
    pub outcome: Option<Outcome>,
    pub millis: Option<u32>,
    /// The word for the reason in floodgate's summary, if the record has one.
    pub summary_word: Option<&'static str>,
    /// Whether the record gives only the outcome. `reason` is then the most usual one for it.
    pub has_guessed_reason: bool,
}

impl Ending {
    pub fn new(marker: EndMarker, mover: Color) -> Self {
        let (reason, outcome) = marker.meaning(mover);
        Self {
            marker,
            reason,
            outcome,
            millis: None,
            summary_word: None,
            has_guessed_reason: false,
        }
    }

    /// An ending with this result, and with the marker that is nearest to it.
    pub fn of_result(reason: Reason, outcome: Option<Outcome>, mover: Color) -> Self {
        Self { reason, outcome, ..Self::new(EndMarker::nearest(reason, outcome, mover), mover) }
    }

    /// The reason, as far as the record gives one.
    pub fn stated_reason(&self) -> Reason {
        if self.has_guessed_reason { Reason::Unstated } else { self.reason }
    }

    /// Whether any marker has just this reason and this outcome.
    pub fn has_exact_marker(&self, mover: Color) -> bool {
        self.marker_for_result(mover).meaning(mover) == (self.reason, self.outcome)
    }

    /// The marker to write when nothing else in the file will state the result.
    pub fn marker_for_result(&self, mover: Color) -> EndMarker {
        if self.marker.meaning(mover) == (self.reason, self.outcome) {
            self.marker
        } else {
            EndMarker::nearest(self.reason, self.outcome, mover)
        }
    }

    /// [`Ending::marker_for_result`] for CSA and JKF, which have to write a forfeit as a foul.
    pub fn csa_marker(&self, mover: Color) -> EndMarker {
        match self.marker_for_result(mover) {
            EndMarker::ForfeitWin => EndMarker::IllegalAction(!mover),
            EndMarker::ForfeitLoss => EndMarker::IllegalAction(mover),
            marker => marker,
        }
    }
}
