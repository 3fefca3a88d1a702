//! The start positions that have names in KIF and JKF.

use crate::rules::{Position, Setup, Sfen, Shogi, Variant};

/// The names of a start position.
#[derive(Clone, Copy)]
pub(super) struct StartNames {
    pub kif: &'static str,
    pub jkf: &'static str,
}

/// The names of the even game, which has no handicap.
pub(super) const EVEN_GAME: StartNames = StartNames { kif: "平手", jkf: "HIRATE" };

/// For each handicap: its KIF name, its JKF name, and White's two back ranks as SFEN.
///
/// A KIF name says what White plays without. 香落ち is "without a lance", and 二枚落ち is "without
/// two pieces".
const HANDICAPS: [(&str, &str, &str); 15] = [
    ("香落ち", "KY", "lnsgkgsn1/1r5b1"),
    ("右香落ち", "KY_R", "1nsgkgsnl/1r5b1"),
    ("角落ち", "KA", "lnsgkgsnl/1r7"),
    ("飛車落ち", "HI", "lnsgkgsnl/7b1"),
    ("飛香落ち", "HIKY", "lnsgkgsn1/7b1"),
    ("二枚落ち", "2", "lnsgkgsnl/9"),
    ("三枚落ち", "3", "lnsgkgsn1/9"),
    ("四枚落ち", "4", "1nsgkgsn1/9"),
    ("五枚落ち", "5", "2sgkgsn1/9"),
    ("左五枚落ち", "5_L", "1nsgkgs2/9"),
    ("六枚落ち", "6", "2sgkgs2/9"),
    ("左七枚落ち", "7_L", "2sgkg3/9"),
    ("右七枚落ち", "7_R", "3gkgs2/9"),
    ("八枚落ち", "8", "3gkg3/9"),
    ("十枚落ち", "10", "4k4/9"),
];
/// White's third rank, which is the same in all of these.
const PAWNS: &str = "/ppppppppp";
/// The rest of the SFEN, which is the same for every handicap.
const SFEN_AFTER_WHITE_RANKS: &str = "/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1";

/// The start of the handicap that has this name in KIF or in JKF.
pub(super) fn handicap_setup(name: &str) -> Option<Setup> {
    // The ち at the end of a KIF name may be left out.
    let name = name.trim_end_matches('ち');
    let (_, _, back_ranks) = HANDICAPS
        .iter()
        .find(|&&(kif, jkf, _)| kif.trim_end_matches('ち') == name || jkf == name)?;
    setup_of_white_ranks(&format!("{back_ranks}{PAWNS}"))
}

/// The start of a handicap game in which White has these three ranks.
pub(super) fn setup_of_white_ranks(ranks: &str) -> Option<Setup> {
    let sfen: Sfen = format!("{ranks}{SFEN_AFTER_WHITE_RANKS}").parse().ok()?;
    Some(sfen.setup)
}

/// The names of a start position, if it has any.
pub(super) fn start_names<V: Variant>(start: &Position<V>) -> Option<StartNames> {
    if start.setup() == Position::<Shogi>::start().setup() {
        return Some(EVEN_GAME);
    }
    let sfen = start.to_string();
    let back_ranks = sfen.strip_suffix(SFEN_AFTER_WHITE_RANKS)?.strip_suffix(PAWNS)?;
    let &(kif, jkf, _) = HANDICAPS.iter().find(|&&(_, _, ranks)| ranks == back_ranks)?;
    Some(StartNames { kif, jkf })
}
