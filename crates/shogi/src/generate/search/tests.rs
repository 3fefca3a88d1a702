//! The shortcuts of the searches, against plain versions that play every move.

use std::collections::HashSet;

use super::*;
use crate::rules::GameHistory;
use crate::rules::movegen::MoveList;
use crate::rules::tests::{for_every_variant, random_games};
use crate::rules::*;
use kifuset_core::{Labels, MATE_EVAL};

fn labels<V: Variant>(game: &[Position<V>], nodes: u64, depth: u8) -> (String, Labels) {
    let mut labels = Labels::UNKNOWN;
    search(game, nodes, depth).label(&mut labels);
    (Move::<V>::from_code(labels.move_code).map(|mv| mv.to_string()).unwrap_or_default(), labels)
}

/// Whether `mv` leaves no defence within `plies`, itself included.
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
        let (mut solved, most) = (0, if V::SQUARES > 30 { 3 } else { 5 });
        for (position, _) in random_games::<V>(25).concat() {
            let mates_in = |&plies: &u8| {
                position.legal_moves().iter().any(|&mv| mates(&position, mv, plies, true))
            };
            let found = shortest_mate(&position, most);
            assert_eq!(
                found.map(|found| found.1),
                (1..=most).step_by(2).find(mates_in),
                "{position}"
            );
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
            let (best, plies) = (found.best.unwrap(), MATE_EVAL as i32 - found.score.abs());
            assert!(position.is_legal(best));
            let is_won = |position: &Position<V>| {
                position.legal_moves().iter().any(|&mv| mates(position, mv, plies as u8, false))
            };
            match found.score > 0 {
                _ if plies > 3 => continue,
                true => assert!(mates(&position, best, plies as u8, false), "{position}"),
                false => assert!(
                    position.legal_moves().iter().all(|&mv| is_won(&position.after(mv))),
                    "{position}"
                ),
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
    for case in cases.iter().filter(|case| case["variant"] == "gorogoro" && case["plies"].is_u64())
    {
        let mut position: Position<Gorogoro> = case["sfen"].as_str().unwrap().parse().unwrap();
        for value in [1.0, -1.0] {
            let (best, labels) = labels(std::slice::from_ref(&position), 1_000_000, MAX_DEPTH);
            assert_eq!((labels.value, labels.eval), (value, 32000.0 * value), "{position}");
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
    let best = |sfen: &str| labels(&[sfen.parse::<Position<Shogi>>().unwrap()], 1, 1).0;
    assert_eq!(best("k8/9/9/9/4g4/9/9/4R4/8K b - 1"), "5h5e");
    assert_ne!(best("k8/9/9/4g4/4p4/9/9/4R4/8K b - 1"), "5h5e");
}

#[test]
fn the_evaluation_is_the_same_under_every_symmetry() {
    fn test<V: Variant>() {
        let score = |position: &Position<V>| {
            let [ours, theirs] =
                [position.turn(), !position.turn()].map(|color| eval::Control::of(position, color));
            eval::material(position) + eval::placement(position, &ours, &theirs)
        };
        for (position, _) in random_games::<V>(10).concat() {
            assert!(
                Flip::ALL.iter().all(|&flip| score(&position.flipped(flip)) == score(&position)),
                "{position}"
            );
        }
    }
    for_every_variant!(test);
}

#[test]
fn in_minishogi_white_repeats_and_black_does_not() {
    let mut game = GameHistory::new(Position::<Minishogi>::start());
    "2e3d 4a3b 3d2e".split(' ').for_each(|usi| game.play(usi.parse().unwrap()));
    let (best, white) = labels(game.positions(), 1000, 1);
    assert_eq!((&*best, white.swappable, white.value.is_nan()), ("3b4a", false, true));
    "3b4a 2e3d 4a3b".split(' ').for_each(|usi| game.play(usi.parse().unwrap()));
    assert_ne!(labels(game.positions(), 1000, MAX_DEPTH).0, "3d2e");
}
