//! The special moves that close a record, and what they mean.

use kifuset_core::{Color, Outcome, Reason};

/// A closing word. The names follow CSA's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Special {
    Toryo,
    Tsumi,
    TimeUp,
    IllegalMove,
    /// A foul by this side, whoever is to move.
    IllegalAction(Color),
    Kachi,
    Sennichite,
    Jishogi,
    Hikiwake,
    MaxMoves,
    Chudan,
    Fuzumi,
    Matta,
    Error,
    /// These two are KIF's alone.
    DefaultWin,
    DefaultLoss,
}

const CODES: [(&str, Special); 17] = [
    ("TORYO", Special::Toryo),
    ("TSUMI", Special::Tsumi),
    ("TIME_UP", Special::TimeUp),
    ("ILLEGAL_MOVE", Special::IllegalMove),
    ("+ILLEGAL_ACTION", Special::IllegalAction(Color::Black)),
    ("-ILLEGAL_ACTION", Special::IllegalAction(Color::White)),
    ("KACHI", Special::Kachi),
    ("SENNICHITE", Special::Sennichite),
    ("JISHOGI", Special::Jishogi),
    ("HIKIWAKE", Special::Hikiwake),
    ("MAX_MOVES", Special::MaxMoves),
    ("CHUDAN", Special::Chudan),
    ("FUZUMI", Special::Fuzumi),
    ("MATTA", Special::Matta),
    ("ERROR", Special::Error),
    ("FUSENSHO", Special::DefaultWin),
    ("FUSENPAI", Special::DefaultLoss),
];

impl Special {
    pub fn from_code(code: &str) -> Option<Self> {
        CODES.iter().find(|entry| entry.0 == code).map(|entry| entry.1)
    }

    /// The CSA word, without its `%`.
    pub fn code(self) -> &'static str {
        CODES.iter().find(|entry| entry.1 == self).map_or("ERROR", |entry| entry.0)
    }

    /// `mover` is the side to move after the last move.
    pub fn meaning(self, mover: Color) -> (Reason, Option<Outcome>) {
        let win = |color| Some(Outcome::win_for(color));
        match self {
            Self::Toryo => (Reason::Resignation, win(!mover)),
            Self::Tsumi => (Reason::Mate, win(!mover)),
            Self::TimeUp => (Reason::Time, win(!mover)),
            Self::IllegalMove => (Reason::Foul, win(!mover)),
            Self::IllegalAction(offender) => (Reason::Foul, win(!offender)),
            Self::Kachi => (Reason::Declaration, win(mover)),
            Self::DefaultWin => (Reason::Forfeit, win(mover)),
            Self::DefaultLoss => (Reason::Forfeit, win(!mover)),
            Self::Sennichite => (Reason::Repetition, Some(Outcome::Draw)),
            Self::Jishogi => (Reason::Impasse, Some(Outcome::Draw)),
            Self::Hikiwake => (Reason::Agreement, Some(Outcome::Draw)),
            Self::MaxMoves => (Reason::MoveLimit, Some(Outcome::Draw)),
            Self::Chudan => (Reason::Suspended, None),
            Self::Fuzumi => (Reason::NoMate, None),
            Self::Matta | Self::Error => (Reason::Unfinished, None),
        }
    }

    /// The word that means exactly this or, failing that, at least gives the same result.
    pub fn nearest(reason: Reason, outcome: Option<Outcome>, mover: Color) -> Self {
        let exact =
            CODES.iter().map(|entry| entry.1).find(|word| word.meaning(mover) == (reason, outcome));
        exact.unwrap_or(match outcome.map(Outcome::winner) {
            Some(Some(winner)) if winner == mover => Self::IllegalAction(!winner),
            Some(Some(_)) if reason.is_decided_by_play() => Self::Toryo,
            Some(Some(_)) => Self::IllegalMove,
            Some(None) => Self::Hikiwake,
            None => Self::Chudan,
        })
    }
}

/// How a line ends. `reason` and `outcome` can overrule the word, as floodgate's summary does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ending {
    pub special: Special,
    pub reason: Reason,
    pub outcome: Option<Outcome>,
    pub millis: Option<u32>,
    /// The reason in floodgate's summary, if there was one.
    pub summary: Option<&'static str>,
}

impl Ending {
    pub fn new(special: Special, mover: Color) -> Self {
        let (reason, outcome) = special.meaning(mover);
        Self { special, reason, outcome, millis: None, summary: None }
    }

    /// [`Ending::plain_word`] for CSA and JKF, to which a forfeit is a foul.
    pub fn standard_word(&self, mover: Color) -> Special {
        match self.plain_word(mover) {
            Special::DefaultWin => Special::IllegalAction(!mover),
            Special::DefaultLoss => Special::IllegalAction(mover),
            word => word,
        }
    }

    /// The word for a format that has no way to overrule it.
    pub fn plain_word(&self, mover: Color) -> Special {
        match self.special.meaning(mover) == (self.reason, self.outcome) {
            true => self.special,
            false => Special::nearest(self.reason, self.outcome, mover),
        }
    }
}
