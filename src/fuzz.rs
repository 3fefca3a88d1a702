//! What the targets in `.fuzz/` call. It exists only under `cargo fuzz`.

use crate::format::{Expectation, Format, RawRecord, RecordFile, Recorded, Spelling, Target};
use crate::shogi::{Flip, Shogi};

/// Reads any bytes as `format`. A game that is accepted must survive every writer and symmetry.
pub fn records(format: Format, bytes: &[u8]) {
    let file = |format| RecordFile {
        name: String::new(),
        relative_start: 0,
        format,
        spelling: Spelling::PLAIN,
    };
    let rows = |record: &<Shogi as Recorded>::Record<'_>| {
        let mut rows = crate::game::Rows::default();
        Shogi::samples(record, true, &mut rows);
        let mut samples = rows.samples;
        samples.retain(|sample| sample.labels.move_code != 0);
        samples.iter().map(|sample| (sample.position, sample.labels.move_code)).collect::<Vec<_>>()
    };
    _ = Format::sniff(bytes);
    let source = file(format);
    for range in format.split(bytes) {
        let raw = RawRecord::new(&source, &bytes[range], 0, 1);
        let record = match Shogi::read(&raw, Expectation::Guessed) {
            // Training data is never turned as a record, and need not have a row for each move.
            Ok(record) if !raw.is_text() => record,
            Ok(record) => Shogi::transformed(&record, Flip::ALL[bytes.len() % 4]),
            Err(fault) => {
                fault.locate(&raw);
                continue;
            }
        };
        Shogi::write(&record, &raw, Target::Json, &mut Vec::new());
        for target in [Target::Hcpe, Target::Hcpe3, Target::Psv] {
            Shogi::export(&record, true, target, &mut Vec::new()).expect("this is shogi");
        }
        for copy in [Format::Csa, Format::Usi, Format::Kif, Format::Ki2, Format::Jkf].map(file) {
            let mut text = Vec::new();
            Shogi::write(&record, &raw, copy.format.target(), &mut text);
            let shown = || String::from_utf8_lossy(&text);
            assert_eq!(copy.format.split(&text).len(), 1, "{}", shown());
            let raw = RawRecord::new(&copy, &text, 0, 1);
            let again = Shogi::read(&raw, Expectation::Guessed)
                .unwrap_or_else(|why| panic!("{why:?} in {}", shown()));
            assert!(format.is_binary() || rows(&again) == rows(&record), "{}", shown());
        }
    }
}
