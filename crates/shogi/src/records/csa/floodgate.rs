//! The ratings and results that shogi-server keeps in comments.

use std::fmt::{self, Write};

use crate::records::ending::Ending;
use crate::records::header::{Header, PLAYER, PLAYER_ID, RATING, one_line};
use kifuset_core::{Color, Outcome, Reason};

const RATE_PREFIXES: [&str; 2] = ["black_rate:", "white_rate:"];

const DISCONNECTION: (&str, Reason) = ("abnormal", Reason::Disconnection);
const REASONS: [(&str, Reason); 12] = [
    ("toryo", Reason::Resignation),
    DISCONNECTION,
    ("time up", Reason::Time),
    ("kachi", Reason::Declaration),
    ("illegal move", Reason::Foul),
    ("illegal kachi", Reason::Foul),
    ("uchifuzume", Reason::Foul),
    ("oute_kaihimore", Reason::Foul),
    ("outori", Reason::Foul),
    ("oute_sennichite", Reason::PerpetualCheck),
    ("sennichite", Reason::Repetition),
    ("max_moves", Reason::MoveLimit),
];

/// Takes `black_rate:id:3100.0` into the header. False for any other comment.
pub(super) fn read_rating<'a>(comment: &'a str, header: &mut Header<'a>) -> bool {
    let Some((side, rest)) =
        (0..2).find_map(|side| Some((side, comment.strip_prefix(RATE_PREFIXES[side])?)))
    else {
        return false;
    };
    let (id, rating) = rest.rsplit_once(':').unwrap_or(("", rest));
    if !rating.trim().parse().is_ok_and(f64::is_finite) {
        return false;
    }
    if !id.is_empty() && header.get(PLAYER[side]) != Some(id) {
        header.add(PLAYER_ID[side], id);
    }
    header.add(RATING[side], rating.trim());
    true
}

/// `summary:toryo:Alpha win:Beta lose`
pub(super) struct Summary<'a> {
    pub word: &'static str,
    pub reason: Reason,
    names: [&'a str; 2],
    /// With the first name taken for Black's.
    outcome: Outcome,
}

impl<'a> Summary<'a> {
    pub fn parse(comment: &'a str) -> Option<Self> {
        let (word, players) = comment.strip_prefix("summary:")?.split_once(':')?;
        // A reason that we do not know is not one to trust.
        let (word, reason) =
            REASONS.into_iter().find(|entry| entry.0 == word).unwrap_or(DISCONNECTION);
        let forms = [
            (" win:", " lose", Outcome::Black),
            (" lose:", " win", Outcome::White),
            (" draw:", " draw", Outcome::Draw),
        ];
        forms.into_iter().find_map(|(middle, end, outcome)| {
            let (first, second) = players.strip_suffix(end)?.split_once(middle)?;
            Some(Self { word, reason, names: [first, second], outcome })
        })
    }

    /// Black is named first, except by older servers, so the names decide where they can.
    pub fn outcome(&self, header: &Header) -> Outcome {
        let [first, second] = self.names.map(Some);
        let reversed = first != second && [second, first] == PLAYER.map(|key| header.get(key));
        self.outcome
            .winner()
            .map_or(Outcome::Draw, |winner| Outcome::win_for(winner.swapped_if(reversed)))
    }
}

pub(super) fn write_ratings(header: &Header, out: &mut String) -> fmt::Result {
    for (side, prefix) in RATE_PREFIXES.iter().enumerate() {
        let id = header.get(PLAYER_ID[side]).or(header.get(PLAYER[side])).unwrap_or_default();
        header.get(RATING[side]).map_or(Ok(()), |rating| {
            writeln!(out, "'{prefix}{}:{}", one_line(id), one_line(rating))
        })?;
    }
    Ok(())
}

pub(super) fn write_summary(ending: &Ending, header: &Header, out: &mut String) -> fmt::Result {
    let (Some(word), Some(outcome)) = (ending.summary, ending.outcome) else { return Ok(()) };
    let [black, white] = Color::BOTH.map(|color| {
        let result =
            outcome.winner().map_or("draw", |winner| if winner == color { "win" } else { "lose" });
        format!("{} {result}", one_line(header.get(PLAYER[color.index()]).unwrap_or_default()))
    });
    writeln!(out, "'summary:{word}:{black}:{white}")
}
