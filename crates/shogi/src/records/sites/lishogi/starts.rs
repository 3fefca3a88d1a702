//! The start positions that lishogi names in `手合割`, and does not draw.

use kifuset_core::Color;

use crate::records::handicap::{self, setup_of_white_ranks};
use crate::rules::{Kind, Setup, Shogi, VariantData};

/// This name lacks the lance on 9a on lishogi, and the one on 1a elsewhere.
const THREE_PIECES: (&str, &str) = ("三枚落ち", "1nsgkgsnl/9/ppppppppp");
/// "Three pawns", which the bare king has in hand.
const THREE_PAWNS: &str = "歩三兵";

/// The handicaps beyond KIF's own, each with White's three ranks.
const HANDICAPS: [(&str, &str); 10] = [
    ("兩香落ち", "1nsgkgsn1/1r5b1/ppppppppp"),
    ("両香落ち", "1nsgkgsn1/1r5b1/ppppppppp"),
    ("七枚落ち", "3gkgs2/9/ppppppppp"),
    ("九枚落ち", "4kg3/9/ppppppppp"),
    ("太閤落ち", "lnsgkgsnl/1r5b1/p1ppppppp"),
    ("トンボ", "4k4/1r5b1/ppppppppp"),
    ("トンボ＋香", "l3k3l/1r5b1/ppppppppp"),
    ("トンボ＋桂香", "ln2k2nl/1r5b1/ppppppppp"),
    ("裸玉", "4k4/9/9"),
    (THREE_PAWNS, "4k4/9/9"),
];

/// The names of the site's games that kifuset does not play, with the names of its API.
const OTHER_VARIANTS: [(&str, &str); 5] = [
    ("京都将棋", "kyotoshogi"),
    ("中将棋", "chushogi"),
    ("安南将棋", "annanshogi"),
    ("王手将棋", "checkshogi"),
    ("動物将棋", "dobutsu"),
];

/// Whether a name of KIF means another position on lishogi.
pub(crate) fn has_own_handicap(name: &str) -> bool {
    name == THREE_PIECES.0
}

/// The start that has this name on lishogi. `None` for a name that means what KIF says.
///
/// Only a record `from_site` gets the site's own meaning of a name that KIF has too.
pub(crate) fn handicap_setup(name: &str, from_site: bool) -> Option<Setup> {
    // With 得, "gained", in place of 落ち, "without", Black holds the pieces that White lacks.
    if let Some(pieces) = name.strip_suffix('得') {
        let plain_name = format!("{pieces}落ち");
        let own = handicap_setup(&plain_name, true);
        let mut setup = own.or_else(|| handicap::handicap_setup(&plain_name))?;
        setup.give_rest(Color::Black, Shogi::RULES);
        return Some(setup);
    }
    if from_site && has_own_handicap(name) {
        return setup_of_white_ranks(THREE_PIECES.1);
    }
    let &(_, ranks) = HANDICAPS.iter().find(|&&(known, _)| known == name)?;
    let mut setup = setup_of_white_ranks(ranks)?;
    if name == THREE_PAWNS {
        setup.add_to_hand(Color::White, Kind::PAWN, 3);
    }
    Some(setup)
}

pub(crate) fn other_variant(name: &str) -> Option<&'static str> {
    OTHER_VARIANTS.iter().find(|&&(known, _)| known == name).map(|&(_, variant)| variant)
}
