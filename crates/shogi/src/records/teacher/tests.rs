//! The vector reader of HCPE and PSV against the plain one.

use kifuset_core::{
    Labels, PackedPosition, Rows, RowsOut, TeacherCodec, TeacherFormat, random_stream,
};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::codec::{ShogiCodec, read_any_row, read_usual_rows};
use crate::rules::packed::length;
use crate::rules::{Packed, Position, Shogi, VariantData};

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

fn has_vector_reader(format: TeacherFormat, good_row: &[u8]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") && std::arch::is_x86_feature_detected!("bmi2") {
        assert_eq!(read_usual_rows(format, good_row, &mut RowsOut::Nothing), 1);
        return true;
    }
    false
}

#[test]
fn good_rows_read_the_same_with_and_without_vectors() {
    for format in [TeacherFormat::Psv, TeacherFormat::Hcpe] {
        let rows = good_rows(format);
        if !has_vector_reader(format, &rows[0]) {
            return;
        }
        let plain =
            outputs(format, |out| rows.iter().all(|row| read_any_row(format, row, out).is_ok()));
        let fast =
            outputs(format, |out| read_usual_rows(format, &rows.concat(), out) == rows.len());
        assert!(plain.is_some() && plain == fast);
    }
}

#[test]
fn the_vector_reader_accepts_no_damaged_row_that_the_plain_one_refuses() {
    let mut random = random_stream(2, 0);
    for format in [TeacherFormat::Psv, TeacherFormat::Hcpe] {
        let rows = good_rows(format);
        if !has_vector_reader(format, &rows[0]) {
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
            if let Some(fast) = outputs(format, |out| read_usual_rows(format, &row, out) == 1) {
                assert_eq!(
                    outputs(format, |out| read_any_row(format, &row, out).is_ok()),
                    Some(fast)
                );
                accepted += 1;
            }
        }
        assert!((trials / 20..trials / 2).contains(&accepted), "{accepted}");
    }
}
