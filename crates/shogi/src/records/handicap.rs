//! The start positions that have names.

use crate::rules::{Position, Setup, Sfen, Shogi, Variant};

/// The KIF name, the JKF name, and White's two back ranks.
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
const OTHER_RANKS: &str = "/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1";

/// The position of a handicap, by either of its names.
pub(super) fn setup_named(name: &str) -> Option<Setup> {
    let name = name.trim_end_matches('ち');
    let found =
        HANDICAPS.iter().find(|entry| entry.0.trim_end_matches('ち') == name || entry.1 == name)?;
    format!("{}{OTHER_RANKS}", found.2).parse::<Sfen>().ok().map(|sfen| sfen.setup)
}

/// The KIF and JKF names of a position, if it has them.
pub(super) fn names_of<V: Variant>(start: &Position<V>) -> Option<(&'static str, &'static str)> {
    if start.setup() == Position::<Shogi>::start().setup() {
        return Some(("平手", "HIRATE"));
    }
    let sfen = start.to_string();
    let back_ranks = sfen.strip_suffix(OTHER_RANKS)?;
    HANDICAPS.iter().find(|entry| entry.2 == back_ranks).map(|entry| (entry.0, entry.1))
}
