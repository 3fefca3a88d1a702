//! Tests the rules through the public API, against counts that other programs agree on.

use kifuset::shogi::{Gorogoro, GorogoroPlus, Judkins, Minishogi, Position, Shogi, Variant};
use serde_json::Value;

macro_rules! for_each_case {
    ($file:literal, $test:ident) => {
        let cases: Vec<Value> = serde_json::from_str(include_str!($file)).unwrap();
        assert!(!cases.is_empty());
        for case in &cases {
            let test = match case["variant"].as_str().unwrap() {
                "shogi" => $test::<Shogi>,
                "gorogoro" => $test::<Gorogoro>,
                "gorogoro-plus" => $test::<GorogoroPlus>,
                "minishogi" => $test::<Minishogi>,
                "judkins" => $test::<Judkins>,
                other => panic!("unknown variant {other}"),
            };
            test(case["sfen"].as_str().unwrap(), case);
        }
    };
}

#[test]
fn perft_matches_every_known_count_under_every_symmetry() {
    fn test<V: Variant>(sfen: &str, case: &Value) {
        let position: Position<V> = sfen.parse().unwrap();
        for (depth, count) in (1..).zip(case["counts"].as_array().unwrap()) {
            for copy in [position.clone(), position.rotated(), position.mirrored()] {
                assert_eq!(copy.perft(depth), *count, "{copy} at depth {depth}");
            }
        }
    }
    for_each_case!("cases/rules/perft.json", test);
}

#[test]
fn an_illegal_position_is_refused_for_its_own_reason() {
    fn test<V: Variant>(sfen: &str, case: &Value) {
        let parsed = sfen.parse::<Position<V>>();
        let words = match case["reason"].as_str().unwrap() {
            // Not legal, but playable: a tsume problem has one king.
            "kings" if sfen.matches(['k', 'K']).count() == 1 => return assert!(parsed.is_ok()),
            "kings" => "more than one king",
            "material" => "but this position has",
            "two-pawns" => "two pawns",
            "dead-piece" => "can never move",
            "opponent-in-check" => "is in check",
            other => panic!("unknown reason {other}"),
        };
        let message = parsed.unwrap_err().to_string();
        assert!(message.contains(words), "{sfen}: {message}");
    }
    for_each_case!("cases/rules/illegal.json", test);
}

#[test]
fn the_half_turn_swaps_sides_and_writes_canonical_hands() {
    for (sfen, rotated) in [
        (
            "ln5nl/6g1k/3ps2p1/2p1p1+Bgp/p2P1PP2/2r5P/P3PSKP1/LP4S2/1+r3G2L b GSNPbn3p 1",
            "l2g3+R1/2s4pl/1pksp3p/p5R2/2pp1p2P/PG+b1P1P2/1P2SP3/K1G6/LN5NL w BN3Pgsnp 1",
        ),
        ("k8/9/9/9/9/9/9/9/8K b 18P 1", "k8/9/9/9/9/9/9/9/8K w 18p 1"),
        ("k8/9/9/9/9/9/9/9/8K w pPrP10p 77", "k8/9/9/9/9/9/9/9/8K b R11P2p 1"),
    ] {
        assert_eq!(sfen.parse::<Position<Shogi>>().unwrap().rotated().to_string(), rotated);
    }
}

#[test]
fn an_illegal_move_names_its_rule_and_changes_nothing() {
    let position: Position<Gorogoro> = "k4/2G2/1G3/4P/3s1/S3K b PS 1".parse().unwrap();
    let quiet: Position<Gorogoro> = "k4/2G1P/1G3/5/5/S3K b PS 1".parse().unwrap();
    for (before, usi, message) in [
        (&position, "5f5e", "the move leaves Black's king in check"),
        (&position, "2e2d", "the silver on 2e is White's"),
        (&quiet, "3e3d", "there is no piece on 3e"),
        (&quiet, "5f4f", "the silver on 5f cannot reach 4f"),
        (&quiet, "5f5e+", "the silver cannot promote on this move"),
        (&quiet, "4c3b", "3b is occupied"),
        (&quiet, "1b1a", "a pawn on 1a could never move again"),
        (&quiet, "G*3c", "Black has no gold in hand"),
        (&quiet, "P*1d", "Black already has a pawn on file 1"),
        (&quiet, "P*5b", "a dropped pawn may not give mate"),
    ] {
        let mut after = before.clone();
        assert_eq!(after.play(usi.parse().unwrap()).unwrap_err().to_string(), message);
        assert_eq!(after, *before);
    }
}
