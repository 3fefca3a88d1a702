//! The vector reader of HCPE and PSV against the plain one.

use kifuset_core::{
    FactFinder, GameChoice, Labels, PackedPosition, Rows, RowsOut, TeacherCodec, TeacherFormat,
    has_fast_instructions, random_stream,
};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::codec::{ShogiCodec, read_any_row, read_usual_rows};
use super::read::read_row;
use crate::rules::packed::length;
use crate::rules::{Kind, Move, Origin, Packed, Position, Shogi, VariantData};

/// The rows of random games, of which some have a handicap.
fn good_rows(format: TeacherFormat) -> Vec<Vec<u8>> {
    let handicap = "lnsgkgsn1/7b1/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1";
    let mut random = random_stream(1, 0);
    let mut rows = Rows::new(length(Shogi::RULES));
    for game in 0..30 {
        let mut position: Position<Shogi> =
            if game % 5 == 0 { handicap.parse().unwrap() } else { Position::start() };
        for ply in 0..250 {
            let Some(&mv) = position.legal_moves().choose(&mut random) else { break };
            let eval = random.random_range(-32_768..32_768) as f32;
            let value = random.random_range(-1..=1) as f32;
            let labels = Labels { value, eval, ply, move_code: mv.code(), ..Labels::UNKNOWN };
            Packed::new(&position).push_to(&mut rows, labels);
            position.play(mv).unwrap();
        }
    }
    let exported = ShogiCodec.export(format, rows.view());
    exported.view().positions().map(|row| row[..format.row_bytes()].to_vec()).collect()
}

/// Everything that a reader makes of the rows that it accepts, in both forms.
fn outputs(format: TeacherFormat, mut read: impl FnMut(&mut RowsOut) -> bool) -> Option<String> {
    let mut packed = Rows::new(length(Shogi::RULES));
    let mut exported = Rows::new(format.stride());
    let mut hashes = Vec::new();
    let is_good = read(&mut RowsOut::Packed(&mut packed))
        && read(&mut RowsOut::Exported(&mut exported, Some(&mut hashes)));
    is_good.then(|| format!("{packed:?} {exported:?} {hashes:?}"))
}

/// Whether the row's move drops a pawn in front of the other king. The vector reader leaves that
/// to the plain one.
fn drops_pawn_with_check(format: TeacherFormat, row: &[u8]) -> bool {
    let (position, labels, _) = read_row::<Shogi>(format, row, GameChoice::Named, false).unwrap();
    let mv = Move::<Shogi>::from_code(labels.move_code).unwrap();
    mv.origin() == Origin::Hand(Kind::PAWN) && position.after(mv).in_check()
}

#[test]
fn good_rows_read_the_same_with_and_without_vectors() {
    for format in [TeacherFormat::Psv, TeacherFormat::Hcpe] {
        let mut rows = good_rows(format);
        if !has_fast_instructions() {
            return;
        }
        rows.retain(|row| !drops_pawn_with_check(format, row));
        let plain = outputs(format, |out| {
            rows.iter().all(|row| read_any_row(format, row, out, None).is_ok())
        });
        let fast =
            outputs(format, |out| read_usual_rows(format, &rows.concat(), out, None) == rows.len());
        assert!(plain.is_some() && plain == fast);
    }
}

#[test]
fn both_readers_find_the_same_facts_in_rows_with_stale_moves() {
    for format in [TeacherFormat::Psv, TeacherFormat::Hcpe] {
        let good = good_rows(format);
        let mut rows = good.clone();
        for (row, other) in rows.iter_mut().step_by(2).zip(&good[4..]) {
            row[34..36].copy_from_slice(&other[34..36]);
        }
        let mut plain = FactFinder::new(true, true);
        let mut chosen = FactFinder::new(true, true);
        let read_plainly = |out: &mut RowsOut| {
            rows.iter().all(|row| read_any_row(format, row, out, Some(&mut plain)).is_ok())
        };
        assert!(outputs(format, read_plainly).is_some());
        ShogiCodec.read(format, &rows.concat(), RowsOut::Nothing, Some(&mut chosen)).unwrap();
        assert!(chosen.facts == plain.facts[..rows.len()]);
    }
}

#[test]
fn the_vector_reader_accepts_no_damaged_row_that_the_plain_one_refuses() {
    let mut random = random_stream(2, 0);
    for format in [TeacherFormat::Psv, TeacherFormat::Hcpe] {
        let rows = good_rows(format);
        if !has_fast_instructions() {
            return;
        }
        let mut accepted = 0;
        let trials = 60_000;
        for trial in 0..trials {
            let mut row = rows.choose(&mut random).unwrap().clone();
            // Without a move, more of the damaged positions are good, and only their check can fail.
            if trial % 2 == 0 {
                row[34..36].fill(0);
            }
            for _ in 0..random.random_range(1..=3) {
                let bit = random.random_range(0..8 * row.len());
                row[bit / 8] ^= 1 << (bit % 8);
            }
            if let Some(fast) = outputs(format, |out| read_usual_rows(format, &row, out, None) == 1)
            {
                assert_eq!(
                    outputs(format, |out| read_any_row(format, &row, out, None).is_ok()),
                    Some(fast)
                );
                accepted += 1;
            }
        }
        assert!((trials / 20..trials / 2).contains(&accepted), "{accepted}");
    }
}

#[test]
fn both_readers_take_the_same_moves_out_of_all_that_can_be_written() {
    if !has_fast_instructions() {
        return;
    }
    for format in [TeacherFormat::Psv, TeacherFormat::Hcpe] {
        for mut row in good_rows(format).into_iter().step_by(400) {
            for packed_move in 0..=u16::MAX {
                row[34..36].copy_from_slice(&packed_move.to_le_bytes());
                let is_good = read_any_row(format, &row, &mut RowsOut::Nothing, None).is_ok();
                if is_good != (read_usual_rows(format, &row, &mut RowsOut::Nothing, None) == 1) {
                    assert!(is_good && drops_pawn_with_check(format, &row), "{row:?}");
                }
            }
        }
    }
}
