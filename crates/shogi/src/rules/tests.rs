//! Tests of the rules that need private items. The comparisons with other libraries are in
//! `tests/`.

use std::collections::{HashMap, HashSet};

use kifuset_core::{Outcome, PackedPosition, Reason, random_stream};
use rand::seq::IndexedRandom;

use super::*;
use crate::generate::sampling::{Constraints, Uniform};

macro_rules! for_every_variant {
    ($test:ident) => {
        $test::<Shogi>();
        $test::<Gorogoro>();
        $test::<GorogoroPlus>();
        $test::<Minishogi>();
        $test::<Judkins>();
    };
}

pub(crate) use for_every_variant;

/// Short random games, each as a list of its positions with the moves played in them.
/// The first game begins at the start position, and the others at uniform random positions.
pub(crate) fn random_games<V: Variant>(count: u64) -> Vec<Vec<(Position<V>, Move<V>)>> {
    let uniform = Uniform::<V>::new(Constraints::default()).unwrap();
    let mut games = Vec::new();
    for seed in 0..count {
        let mut random = random_stream(seed, 0);
        let mut position = if seed == 0 {
            Position::start()
        } else {
            uniform.position(&mut random, &mut Vec::new()).unwrap()
        };
        let mut game = Vec::new();
        for _ in 0..60 {
            let Some(&mv) = position.legal_moves().choose(&mut random) else { break };
            game.push((position.clone(), mv));
            position.play_unchecked(mv);
        }
        games.push(game);
    }
    games
}

#[test]
fn is_legal_accepts_exactly_the_generated_moves() {
    fn test<V: Variant>() {
        let every_move: Vec<Move<V>> = (0..=u16::MAX).filter_map(Move::from_code).collect();
        for (position, _) in random_games::<V>(12).concat() {
            let listed = position.legal_moves();
            let accepted: HashSet<_> =
                every_move.iter().copied().filter(|&mv| position.is_legal(mv)).collect();
            assert_eq!(listed.len(), accepted.len(), "{position}");
            assert_eq!(accepted, listed.into_iter().collect(), "{position}");
        }
    }
    for_every_variant!(test);
}

#[test]
fn a_position_reached_by_moves_equals_the_one_parsed_from_its_sfen() {
    fn test<V: Variant>() {
        let mut by_key = HashMap::new();
        for (position, _) in random_games::<V>(40).concat() {
            assert_eq!(position.to_string().parse::<Position<V>>().unwrap(), position);
            assert_eq!(*by_key.entry(position.key()).or_insert(position.clone()), position);
        }
    }
    for_every_variant!(test);
}

#[test]
fn packing_keeps_the_position_and_commutes_with_moves_and_symmetries() {
    fn test<V: Variant>() {
        for game in random_games::<V>(60).into_iter().filter(|game| !game.is_empty()) {
            let mut packer = Packer::new(&game[0].0);
            for (position, mv) in game {
                let packed = Packed::new(&position);
                assert_eq!(packed.position(), position);
                assert_eq!(Packed::checked_position(packed.bytes()), Ok(position.clone()));
                assert_eq!(packer.packed(), packed, "{position}");
                packer.play(mv);
                for flip in Flip::ALL {
                    let copy = position.flipped(flip);
                    assert_eq!(packed.flipped(flip), Packed::new(&copy));
                    assert_eq!(copy.after(mv.flipped(flip)), position.after(mv).flipped(flip));
                }
            }
        }
    }
    for_every_variant!(test);
}

#[test]
fn packing_holds_empty_boards_full_hands_and_missing_kings() {
    for sfen in [
        "9/9/9/9/9/9/9/9/9 w - 1",
        "9/9/9/9/9/9/9/9/9 b 2R2B4G4S4N4L18P 1",
        "8k/9/9/9/9/9/9/9/K8 w 2r2b4g4s4n4l18p 1",
    ] {
        let position: Position<Shogi> = sfen.parse().unwrap();
        assert_eq!(Packed::new(&position).position().to_string(), sfen);
    }
}

#[test]
fn damaged_bytes_are_refused_or_are_another_playable_position() {
    let packed = Packed::new(&Position::<Shogi>::start());
    for bit in 0..8 * packed.bytes().len() {
        let mut bytes = packed.bytes().to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        if let Ok(other) = Packed::<Shogi>::checked_position(&bytes) {
            assert_ne!(other, packed.position());
            assert!(other.to_string().parse::<Position<Shogi>>().is_ok());
        }
    }
    assert!(Packed::<Shogi>::checked_position(&[0xff; 36]).is_err());
}

/// Plays the moves of `cycle` until the game ends. Returns the number of moves and the result.
fn repeat<V: Variant>(sfen: &str, cycle: &str) -> (usize, Outcome, Reason) {
    let mut history = GameHistory::<V>::new(sfen.parse().unwrap());
    for (played, usi) in (1..100).zip(cycle.split(' ').cycle()) {
        assert!(history.current().is_legal(usi.parse().unwrap()), "{usi}");
        history.play(usi.parse().unwrap());
        if let Some((outcome, reason)) = history.repetition() {
            return (played, outcome, reason);
        }
    }
    panic!("no repetition")
}

#[test]
fn the_fourth_occurrence_ends_the_game_by_each_variants_rule() {
    use {Outcome::*, Reason::*};
    assert_eq!(
        repeat::<Gorogoro>("k4/5/5/5/5/4K b - 1", "1f2f 5a4a 2f1f 4a5a"),
        (12, Draw, Repetition)
    );
    assert_eq!(
        repeat::<Minishogi>("k4/5/5/5/4K b - 1", "1e2e 5a4a 2e1e 4a5a"),
        (12, White, Repetition)
    );
    assert_eq!(
        repeat::<Judkins>("k5/6/6/1R4/6/5K b - 1", "5d6d 6a5a 6d5d 5a6a"),
        (12, White, PerpetualCheck)
    );
    assert_eq!(
        repeat::<Minishogi>("k4/5/4r/5/4K b - 1", "1e2e 1c2c 2e1e 2c1c"),
        (12, Black, PerpetualCheck)
    );
}

#[test]
fn black_needs_28_points_to_declare_and_white_27() {
    let position = |board: &str, hand: &str| -> Position<Shogi> {
        format!("{board}/9/9/9/9/9/4k4 b {hand} 1").parse().unwrap()
    };
    let entered = "+R+BGGKGGSS/9/SS7";
    assert!(position(entered, "RB").may_declare());
    assert!(!position(entered, "R4P").may_declare());
    assert!(position(entered, "R4P").rotated().may_declare());
    assert!(!position(entered, "R3P").rotated().may_declare());
    assert!(!position("+R+BGGKGGSS/9/S8", "RB9P").may_declare(), "nine pieces");
    assert!(!position("+R+BGGKGGSS/4+p4/SS7", "RB").may_declare(), "in check");
}
