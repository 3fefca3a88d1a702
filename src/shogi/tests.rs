//! Properties of the rules that need private parts. `tests/` holds the comparisons with peers.

use std::collections::{HashMap, HashSet};

use ruint::aliases::U256;

use super::endgame::History;
use super::uniform::{Uniform, weigh_censuses};
use super::*;
use crate::game::{Color, Labels, Outcome, Reason, random_stream};
use rand::seq::IndexedRandom;

macro_rules! for_every_variant {
    ($test:ident) => {
        $test::<Shogi>();
        $test::<Gorogoro>();
        $test::<GorogoroPlus>();
        $test::<Minishogi>();
        $test::<Judkins>();
    };
}

/// Short random games from scattered positions, as each position with the move played from it.
fn random_games<V: Variant>(games: u64) -> Vec<Vec<(Position<V>, Move<V>)>> {
    let uniform = Uniform::<V>::new(false);
    let game = |seed| {
        let mut random = random_stream(seed, 0);
        let mut position =
            if seed == 0 { Position::start() } else { uniform.position(&mut random) };
        let step = |_| {
            let mv = *position.legal_moves().choose(&mut random)?;
            let next = position.after(mv);
            Some((std::mem::replace(&mut position, next), mv))
        };
        (0..60).map_while(step).collect()
    };
    (0..games).map(game).collect()
}

#[test]
fn the_test_of_one_move_accepts_exactly_the_listed_moves() {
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
fn a_position_reached_by_moves_equals_its_sfen_hash_included() {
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
            let mut packer = Packer::new(game[0].0.clone());
            for (position, mv) in game {
                let packed = Packed::new(&position);
                assert_eq!(packed.position(), position);
                assert_eq!(Packed::from_bytes(packed.as_ref()), Ok(packed));
                assert_eq!(packer.packed(), packed, "{position}");
                packer.play(mv);
                for flip in Flip::ALL {
                    let twin = position.flipped(flip);
                    assert_eq!(packed.flipped(flip), Packed::new(&twin));
                    assert_eq!(twin.after(mv.flipped(flip)), position.after(mv).flipped(flip));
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
        assert_eq!(
            Packed::new(&sfen.parse::<Position<Shogi>>().unwrap()).position().to_string(),
            sfen
        );
    }
}

#[test]
fn damaged_bytes_are_refused_or_are_another_playable_position() {
    let packed = Packed::new(&Position::<Shogi>::start());
    for bit in 0..8 * packed.as_ref().len() {
        let mut bytes = packed.as_ref().to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        if let Ok(other) = Packed::<Shogi>::from_bytes(&bytes) {
            assert_ne!(other.position(), packed.position());
            assert!(other.position().to_string().parse::<Position<Shogi>>().is_ok());
        }
    }
    assert!(Packed::<Shogi>::from_bytes(&[0xff; 36]).is_err());
}

#[test]
fn candidates_number_what_the_closed_formula_gives() {
    fn total<V: Variant>() -> String {
        weigh_censuses::<V>().iter().map(|(_, weight)| weight).sum::<U256>().to_string()
    }
    assert_eq!(total::<Minishogi>(), "30995263558526805000");
    assert_eq!(total::<Gorogoro>(), "223770964089569902373130");
    assert_eq!(total::<Judkins>(), "29290096471101510701297340");
    assert_eq!(total::<GorogoroPlus>(), "501429703375003388745191235930");
    assert_eq!(
        total::<Shogi>(),
        "159984261256683630021968974963507456771856416161364051522484067494013360"
    );
}

/// Two files by three ranks, with two pawns and a lance: few enough positions to list.
mod tiny {
    use super::super::tables::Tables;
    use super::super::variant::Geometry;
    use super::*;

    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Tiny {}

    impl Variant for Tiny {}

    impl Geometry for Tiny {
        const RULES: &'static Rules =
            &Rules { files: 2, ranks: 3, set: [2, 2, 1, 0, 0, 0, 0, 0], ..*Minishogi::RULES };
        const EMPTY_BOARD: Self::Board = [None; _];
        const ZERO_BYTES: Self::Bytes = [0; _];
        type Bits = u32;
        type Board = [Option<Piece>; 6];
        type Bytes = [u8; packed::length(Self::RULES)];

        fn tables() -> &'static Tables<u32> {
            static TABLES: Tables<u32> = Tables::<u32>::new(Tiny::RULES);
            &TABLES
        }

        fn start() -> &'static Position<Self> {
            unreachable!("the sampler needs no start")
        }
    }

    /// Tries every place for every piece.
    pub fn legal_positions() -> HashSet<Position<Tiny>> {
        let kings = Color::BOTH.map(|color| vec![Piece::new(color, Kind::KING)]);
        let states = |kind: Kind| {
            Color::BOTH
                .map(|color| [kind, kind.promoted()].map(|kind| Piece::new(color, kind)))
                .concat()
        };
        let mut setups = Color::BOTH.map(|turn| Setup { turn, ..Setup::empty(2, 3) }).to_vec();
        for choices in kings.into_iter().chain([Kind::PAWN, Kind::PAWN, Kind::LANCE].map(states)) {
            let mut longer = Vec::new();
            for (setup, &piece) in
                setups.iter().flat_map(|setup| choices.iter().map(move |piece| (setup, piece)))
            {
                for square in (0..6).filter(|&square| setup.board[square].is_none()) {
                    longer.push(setup.clone());
                    longer.last_mut().unwrap().board[square] = Some(piece);
                }
                if piece.kind().can_be_held() {
                    longer.push(setup.clone());
                    longer.last_mut().unwrap().give(piece.color(), piece.kind(), 1);
                }
            }
            setups = longer;
        }
        setups.iter().filter_map(|setup| Position::from_setup(setup).ok()).collect()
    }
}

#[test]
fn uniform_passes_a_chi_square_test_on_a_set_small_enough_to_list() {
    let all = tiny::legal_positions();
    let has = |position: &Position<tiny::Tiny>, color, kind| {
        position.pieces().any(|(_, piece)| piece == Piece::new(color, kind))
    };
    let is_starting_set = |position: &Position<tiny::Tiny>| {
        Color::BOTH.iter().all(|&color| has(position, color, Kind::PAWN))
            && has(position, Color::Black, Kind::LANCE)
    };
    let starting = all.iter().filter(|position| is_starting_set(position)).cloned().collect();
    assert_uniform(&Uniform::new(false), all);
    assert_uniform(&Uniform::new(true), starting);
}

fn assert_uniform(uniform: &Uniform<tiny::Tiny>, legal: HashSet<Position<tiny::Tiny>>) {
    const EXPECTED: usize = 100;
    let mut counts: HashMap<_, _> = legal.into_iter().map(|position| (position, 0.0)).collect();
    assert!(counts.len() > 30);
    for index in 0..counts.len() * EXPECTED {
        let position = uniform.position(&mut random_stream(1, index as u64));
        *counts.get_mut(&position).expect("only legal positions are drawn") += 1.0;
    }
    // The starting set gives the odd lance to Black, so each side to move is tested on its own.
    let mut chi_square = 0.0;
    for turn in Color::BOTH {
        let seen: Vec<f64> =
            counts.iter().filter(|entry| entry.0.turn() == turn).map(|entry| *entry.1).collect();
        let (drawn, all) = (seen.iter().sum::<f64>(), (counts.len() * EXPECTED) as f64);
        assert!((drawn - all / 2.0).abs() < 2.0 * all.sqrt(), "{turn} moves in {drawn} of {all}");
        let expected = drawn / seen.len() as f64;
        chi_square += seen.iter().map(|seen| (seen - expected).powi(2) / expected).sum::<f64>();
    }
    let freedom = (counts.len() - 2) as f64;
    let deviations = (chi_square - freedom) / (2.0 * freedom).sqrt();
    assert!(deviations.abs() < 3.5, "chi-square {chi_square} on {freedom} degrees of freedom");
}

/// Plays `cycle` until the rules end the game.
fn repeat<V: Variant>(sfen: &str, cycle: &str) -> (usize, Outcome, Reason) {
    let mut history = History::<V>::new(sfen.parse().unwrap());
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
fn the_search_finds_short_mates_and_labels_both_sides() {
    let cases: Vec<serde_json::Value> =
        serde_json::from_str(include_str!("../../tests/cases/rules/mates.json")).unwrap();
    let mut solved = 0;
    for case in cases.iter().filter(|case| {
        case["variant"] == "gorogoro" && case["plies"].as_u64().is_some_and(|plies| plies <= 3)
    }) {
        let mut position: Position<Gorogoro> = case["sfen"].as_str().unwrap().parse().unwrap();
        for value in [1.0, -1.0] {
            let mut labels = Labels::UNKNOWN;
            search::label(&position, 1_000_000, &mut labels);
            assert_eq!((labels.value, labels.eval), (value, 32000.0 * value), "{position}");
            match Move::from_code(labels.move_code) {
                Some(mv) => position.play(mv).unwrap(),
                None => assert!(position.legal_moves().is_empty()),
            }
        }
        solved += 1;
    }
    assert!(solved >= 2);
}

#[test]
fn the_search_takes_a_free_piece_and_leaves_a_guarded_one() {
    let best = |sfen: &str| {
        let mut labels = Labels::UNKNOWN;
        search::label(&sfen.parse::<Position<Shogi>>().unwrap(), 1, &mut labels);
        (Move::<Shogi>::from_code(labels.move_code).unwrap().to_string(), labels.eval)
    };
    assert_eq!(best("k8/9/9/9/4g4/9/9/4R4/8K b - 1"), ("5h5e".into(), 1500.0));
    assert_ne!(best("k8/9/9/4g4/4p4/9/9/4R4/8K b - 1").0, "5h5e");
}
