//! Tests of the samplers and the backward search. Many use a game that is small enough to list all
//! of its positions.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Read;
use std::path::Path;

use kifuset_core::{
    Color, Format, GameChoice, IntRange, RawRecord, RecordFile, TextEncoding, random_stream,
};

use self::tiny::Tiny;
use super::*;
use crate::rules::tests::{for_every_variant, random_games};
use crate::rules::*;

/// A variant on two files and three ranks, with two kings, two pawns and a lance.
mod tiny {
    use super::*;
    use crate::rules::tables::Tables;

    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Tiny {}

    impl Variant for Tiny {}

    impl VariantData for Tiny {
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

    /// Lists all legal positions, by trying every place for every piece.
    pub fn legal_positions() -> HashSet<Position<Tiny>> {
        let mut setups = Color::BOTH.map(|turn| Setup { turn, ..Setup::empty(2, 3) }).to_vec();
        for color in Color::BOTH {
            setups = add_one_of(&setups, &[Piece::new(color, Kind::KING)]);
        }
        for kind in [Kind::PAWN, Kind::PAWN, Kind::LANCE] {
            let mut pieces = Vec::new();
            for color in Color::BOTH {
                pieces.push(Piece::new(color, kind));
                pieces.push(Piece::new(color, kind.promoted()));
            }
            setups = add_one_of(&setups, &pieces);
        }
        setups.iter().filter_map(|setup| Position::from_setup(setup).ok()).collect()
    }

    /// All the ways to add one of `pieces` to one of `setups`, on the board or in hand.
    fn add_one_of(setups: &[Setup], pieces: &[Piece]) -> Vec<Setup> {
        let mut results = Vec::new();
        for setup in setups {
            for &piece in pieces {
                for square in (0..6).filter(|&square| setup.board[square].is_none()) {
                    let mut on_board = setup.clone();
                    on_board.board[square] = Some(piece);
                    results.push(on_board);
                }
                if piece.kind().can_be_held() {
                    let mut in_hand = setup.clone();
                    in_hand.add_to_hand(piece.color(), piece.kind(), 1);
                    results.push(in_hand);
                }
            }
        }
        results
    }
}

/// The number of pieces of this kind that `color` has on the board and in hand.
fn owned(position: &Position<Tiny>, color: Color, kind: Kind) -> usize {
    let is_owned = |piece: Piece| piece.color() == color && piece.kind().unpromoted() == kind;
    position.pieces().filter(|&(_, piece)| is_owned(piece)).count()
        + usize::from(position.held(color, kind))
}

#[test]
fn uniform_passes_a_chi_square_test_under_each_constraint() {
    let none = Constraints::default();
    let on_board = |position: &Position<Tiny>| position.pieces().count();
    let has_no_promotions =
        |position: &Position<Tiny>| position.pieces().all(|(_, piece)| !piece.kind().is_promoted());
    let has_material = |position: &Position<Tiny>| {
        owned(position, Color::Black, Kind::PAWN) == 2
            && owned(position, Color::White, Kind::LANCE) == 1
    };
    let material = Some([[0, 2, 0, 0, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0, 0]]);
    assert_uniform(none, |_| true);
    assert_uniform(Constraints { no_hands: true, ..none }, |position| on_board(position) == 5);
    assert_uniform(Constraints { no_promotions: true, ..none }, has_no_promotions);
    assert_uniform(Constraints { no_check: true, ..none }, |position| !position.in_check());
    assert_uniform(Constraints { material, ..none }, has_material);
    let few = Constraints { on_board: Some(IntRange { low: 3, high: 4 }), ..none };
    assert_uniform(few, |position| (3..=4).contains(&on_board(position)));
    assert_uniform(Constraints { material, no_promotions: true, ..few }, |position| {
        has_material(position)
            && has_no_promotions(position)
            && (3..=4).contains(&on_board(position))
    });
}

/// Asserts that the sampler draws exactly the positions that satisfy `is_within`, all equally
/// often.
#[track_caller]
fn assert_uniform(constraints: Constraints, is_within: impl Fn(&Position<Tiny>) -> bool) {
    const EXPECTED: f64 = 50.0;
    let wanted = tiny::legal_positions().into_iter().filter(is_within);
    let mut counts: HashMap<_, _> = wanted.map(|position| (position, 0.0)).collect();
    assert!(counts.len() > 30);
    let uniform = Uniform::new(constraints).unwrap();
    let mut random = random_stream(1, 0);
    for _ in 0..counts.len() * EXPECTED as usize {
        let position = uniform.position(&mut random, &mut Vec::new()).unwrap();
        *counts.get_mut(&position).expect("only wanted positions are drawn") += 1.0;
    }
    let chi_square: f64 = counts.values().map(|seen| (seen - EXPECTED).powi(2) / EXPECTED).sum();
    let freedom = (counts.len() - 1) as f64;
    let deviations = (chi_square - freedom) / (2.0 * freedom).sqrt();
    assert!(deviations.abs() < 3.5, "chi-square {chi_square} on {freedom} degrees of freedom");
}

#[test]
fn the_candidates_times_their_legal_share_are_the_legal_positions() {
    let candidates = Candidates::<Tiny>::default();
    let mut random = random_stream(2, 0);
    let legal = (0..1_000_000).filter_map(|_| candidates.draw(&mut random)).count();
    let estimate = 2.0 * candidates.total() * legal as f64 / 1e6;
    assert!((estimate / tiny::legal_positions().len() as f64 - 1.0).abs() < 0.01, "{estimate}");
}

#[test]
fn predecessors_are_exactly_the_positions_one_move_earlier() {
    let all = tiny::legal_positions();
    let mut expected: HashMap<_, HashSet<_>> = HashMap::new();
    for position in &all {
        for mv in position.legal_moves() {
            expected.entry(position.after(mv)).or_default().insert(position.clone());
        }
    }
    for position in &all {
        let found: HashSet<_> = position.predecessors().into_iter().collect();
        assert_eq!(found, expected.remove(position).unwrap_or_default(), "{position}");
    }

    fn test<V: Variant>() {
        for (position, mv) in random_games::<V>(6).concat() {
            let later = position.after(mv);
            let predecessors = later.predecessors();
            assert!(predecessors.contains(&position), "{position} {mv}");
            for earlier in predecessors.iter().step_by(17) {
                assert_eq!(Position::from_setup(&earlier.setup()).as_ref(), Ok(earlier));
                assert!(
                    earlier.legal_moves().iter().any(|&mv| earlier.after(mv) == later),
                    "{earlier} to {later}"
                );
            }
        }
    }
    for_every_variant!(test);
}

#[test]
fn verdicts_equal_a_forward_search_from_bare_kings() {
    let all = tiny::legal_positions();
    let mut open: Vec<_> =
        all.iter().filter(|position| position.pieces().count() == 2).cloned().collect();
    let mut reached: HashSet<_> = open.iter().cloned().collect();
    while let Some(position) = open.pop() {
        for mv in position.legal_moves() {
            let later = position.after(mv);
            if reached.insert(later.clone()) {
                open.push(later);
            }
        }
    }
    assert!(reached.len() < all.len());
    for position in &all {
        let expected =
            if reached.contains(position) { Verdict::Reachable } else { Verdict::Unreachable };
        assert_eq!(position.reachability(), expected, "{position}");
        assert!([expected, Verdict::Undecided].contains(&position.reachability_within(1)));
    }
    assert!(all.iter().any(|position| position.reachability_within(1) == Verdict::Undecided));
    assert_uniform(Constraints { only_reachable: true, ..Constraints::default() }, |position| {
        reached.contains(position)
    });
}

#[test]
fn every_position_of_random_games_is_reachable() {
    fn test<V: Variant>() {
        for seed in 0..30 {
            let game = playouts::play_random_game::<V>(&mut random_stream(seed, 0));
            let mut position = Position::<V>::start();
            assert_eq!(position.reachability(), Verdict::Reachable);
            for &mv in game.history.moves() {
                position.play(mv).unwrap();
                assert_eq!(position.reachability(), Verdict::Reachable, "{position}");
            }
        }
    }
    for_every_variant!(test);
}

/// The CSA files of the repository, and real ones if `KIFUSET_SHARED` names their folder.
fn csa_files() -> Vec<Vec<u8>> {
    let own = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../datasets/games")).unwrap();
    let mut files: Vec<_> = own.map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect();
    if let Some(shared) = std::env::var_os("KIFUSET_SHARED") {
        let corpus = fs::File::open(Path::new(&shared).join("corpus/shogi/bulk/wars-csa.tar.gz"));
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(corpus.unwrap()));
        for member in archive.entries().unwrap() {
            let mut bytes = Vec::new();
            member.unwrap().read_to_end(&mut bytes).unwrap();
            files.push(bytes);
        }
    }
    files
}

#[test]
fn every_position_of_recorded_games_is_reachable() {
    let file = RecordFile {
        name: String::new(),
        relative_start: 0,
        format: Format::Csa,
        encoding: TextEncoding::PLAIN,
    };
    let mut positions = 0;
    for bytes in csa_files() {
        let raw = RawRecord::new(&file, &bytes, 0, 1);
        // The archive also has folders, and games with an illegal move.
        let Ok(record) = crate::records::read::<Shogi>(&raw, GameChoice::Named) else { continue };
        for position in record.positions().take(record.main.moves.len()) {
            assert_eq!(position.reachability(), Verdict::Reachable, "{position}");
            positions += 1;
        }
    }
    assert!(positions > 500);
}

#[test]
fn a_check_that_no_move_could_give_is_unreachable() {
    for (board, verdict, why) in [
        ("4k4/3G1G3/9/9/9/9/9/9/4K4", Verdict::Unreachable, "two golds"),
        ("4k4/9/3N1N3/9/9/9/9/9/4K4", Verdict::Unreachable, "two knights"),
        ("R3k4/9/3N5/9/4L4/9/9/9/4K4", Verdict::Unreachable, "three checks"),
        ("R3k4/9/9/9/4L4/9/9/9/4K4", Verdict::Unreachable, "neither uncovered the other"),
        ("4k4/9/9/9/B3L4/9/9/9/4K4", Verdict::Unreachable, "the bishop never stood on the file"),
        ("4k4/9/3N5/9/9/9/4L4/9/4K4", Verdict::Reachable, "the knight uncovered the lance"),
        ("kn7/P8/G8/9/9/9/9/9/4K4", Verdict::Unreachable, "only a drop brings the mating pawn"),
        ("kn7/P8/1G7/9/9/9/9/9/4K4", Verdict::Reachable, "the mating pawn was pushed"),
        ("k8/P8/G8/9/9/9/9/9/4K4", Verdict::Reachable, "the dropped pawn does not mate"),
    ] {
        let mut setup = format!("{board} w - 1").parse::<Sfen>().unwrap().setup;
        // Without the rest of the set, every position is unreachable.
        assert_eq!(
            Position::<Shogi>::from_setup(&setup).unwrap().reachability(),
            Verdict::Unreachable
        );
        setup.give_rest(Color::Black, Shogi::RULES);
        let position = Position::<Shogi>::from_setup(&setup).unwrap();
        for flip in Flip::ALL {
            assert_eq!(position.flipped(flip).reachability(), verdict, "{why}");
        }
    }
}
