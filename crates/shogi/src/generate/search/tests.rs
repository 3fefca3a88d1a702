//! Tests that compare the search and the mate solver with plain versions that play every move.

use std::collections::HashSet;

use kifuset_core::{Labels, MATE_EVAL};

use super::attack_map::AttackMap;
use super::*;
use crate::rules::movegen::MoveList;
use crate::rules::tests::{for_every_variant, random_games};
use crate::rules::*;

/// Searches, and returns the best move as USI with the labels. Without a move, the text is empty.
fn search_labels<V: Variant>(game: &[Position<V>], nodes: u64, depth: u8) -> (String, Labels) {
    let mut labels = Labels::UNKNOWN;
    search(game, nodes, depth).label(&mut labels);
    let best = Move::<V>::from_code(labels.move_code);
    (best.map(|mv| mv.to_string()).unwrap_or_default(), labels)
}

/// Whether `mv` forces mate within `plies`, counting `mv` itself.
fn mates<V: Variant>(position: &Position<V>, mv: Move<V>, plies: u8, checks_only: bool) -> bool {
    let after = position.after(mv);
    let loses = |&answer: &Move<V>| {
        let next = after.after(answer);
        plies > 2 && next.legal_moves().iter().any(|&mv| mates(&next, mv, plies - 2, checks_only))
    };
    (after.in_check() || !checks_only) && after.legal_moves().iter().all(loses)
}

#[test]
fn the_listed_checks_are_the_moves_that_check() {
    fn test<V: Variant>() {
        for (position, _) in random_games::<V>(100).concat() {
            let mut listed = MoveList::new();
            position.list_checks(&mut listed);
            let checks: HashSet<_> = position
                .legal_moves()
                .into_iter()
                .filter(|&mv| position.after(mv).in_check())
                .collect();
            assert_eq!(listed.len(), checks.len(), "{position}");
            assert_eq!(checks, listed.into_iter().collect(), "{position}");
        }
    }
    for_every_variant!(test);
}

#[test]
fn the_solver_agrees_with_trying_every_move() {
    fn test<V: Variant>() {
        let max_plies = if V::SQUARES > 30 { 3 } else { 5 };
        let mut solved = 0;
        for (position, _) in random_games::<V>(25).concat() {
            let mates_in = |&plies: &u8| {
                position.legal_moves().iter().any(|&mv| mates(&position, mv, plies, true))
            };
            let found = shortest_mate(&position, max_plies);
            let expected_plies = (1..=max_plies).step_by(2).find(mates_in);
            assert_eq!(found.map(|(_, plies)| plies), expected_plies, "{position}");
            assert!(found.is_none_or(|(first, plies)| mates(&position, first, plies, true)));
            solved += usize::from(found.is_some());
        }
        assert!(solved > 20);
    }
    for_every_variant!(test);
}

#[test]
fn a_mate_score_is_a_proof() {
    fn test<V: Variant>() {
        let mut proofs = 0;
        for (position, _) in random_games::<V>(25).concat() {
            let found = search(std::slice::from_ref(&position), 500, MAX_DEPTH);
            let best = found.best.unwrap();
            let plies = MATE_EVAL as i32 - found.score.abs();
            assert!(position.is_legal(best));
            let is_won = |position: &Position<V>| {
                position.legal_moves().iter().any(|&mv| mates(position, mv, plies as u8, false))
            };
            if plies > 3 {
                continue;
            }
            if found.score > 0 {
                assert!(mates(&position, best, plies as u8, false), "{position}");
            } else {
                for mv in position.legal_moves() {
                    assert!(is_won(&position.after(mv)), "{position}");
                }
            }
            proofs += 1;
        }
        assert!(proofs > 20);
    }
    for_every_variant!(test);
}

#[test]
fn the_search_finds_short_mates_and_labels_both_sides() {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../../../../../tests/cases/rules/mates.json")).unwrap();
    let mut solved = 0;
    for case in &cases {
        if case["variant"] != "gorogoro" || !case["plies"].is_u64() {
            continue;
        }
        let mut position: Position<Gorogoro> = case["sfen"].as_str().unwrap().parse().unwrap();
        for value in [1.0, -1.0] {
            let (best, labels) =
                search_labels(std::slice::from_ref(&position), 1_000_000, MAX_DEPTH);
            assert_eq!(labels.value, value, "{position}");
            assert_eq!(labels.eval, 32000.0 * value, "{position}");
            match best.parse() {
                Ok(mv) => position.play(mv).unwrap(),
                Err(_) => assert!(position.legal_moves().is_empty()),
            }
        }
        solved += 1;
    }
    assert!(solved >= 2);
}

#[test]
fn the_search_takes_a_free_piece_and_leaves_a_guarded_one() {
    let best = |sfen: &str| search_labels(&[sfen.parse::<Position<Shogi>>().unwrap()], 1, 1).0;
    assert_eq!(best("k8/9/9/9/4g4/9/9/4R4/8K b - 1"), "5h5e");
    assert_ne!(best("k8/9/9/4g4/4p4/9/9/4R4/8K b - 1"), "5h5e");
}

#[test]
fn the_evaluation_is_the_same_under_every_symmetry() {
    fn test<V: Variant>() {
        let score = |position: &Position<V>| {
            let ours = AttackMap::of(position, position.turn());
            let theirs = AttackMap::of(position, !position.turn());
            eval::material(position) + eval::positional_score(position, &ours, &theirs)
        };
        for (position, _) in random_games::<V>(10).concat() {
            for flip in Flip::ALL {
                assert_eq!(score(&position.flipped(flip)), score(&position), "{position}");
            }
        }
    }
    for_every_variant!(test);
}

#[test]
fn in_minishogi_white_repeats_and_black_does_not() {
    let mut game = GameHistory::new(Position::<Minishogi>::start());
    for usi in ["2e3d", "4a3b", "3d2e"] {
        game.play(usi.parse().unwrap());
    }
    let (best, white) = search_labels(game.positions(), 1000, 1);
    assert_eq!(best, "3b4a");
    assert!(!white.swappable);
    assert!(white.value.is_nan());
    for usi in ["3b4a", "2e3d", "4a3b"] {
        game.play(usi.parse().unwrap());
    }
    assert_ne!(search_labels(game.positions(), 1000, MAX_DEPTH).0, "3d2e");
}
