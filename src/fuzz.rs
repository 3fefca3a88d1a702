//! What the targets in `.fuzz/` call. It exists only under `cargo fuzz`.

use crate::format::{
    AnyRecord, Expectation, Format, RawRecord, RecordFile, Recorded, Spelling, Target,
};
use crate::game::{Rows, SymmetryChoice};
use crate::go::{Go, packed_words};
use crate::shogi::Shogi;

type Go9 = Go<9, { packed_words(9) }>;

fn file(format: Format) -> RecordFile {
    RecordFile { name: String::new(), relative_start: 0, format, spelling: Spelling::PLAIN }
}

/// Each position that has a move, with that move.
fn rows<G: Recorded>(record: &G::Record<'_>) -> Vec<(G::Packed, u16)> {
    let mut rows = Rows::<G>::default();
    if G::admit(record).is_ok() {
        G::samples(record, true, &mut rows);
    }
    rows.samples.retain(|sample| sample.labels.move_code != 0);
    rows.samples.iter().map(|sample| (sample.position, sample.labels.move_code)).collect()
}

/// `text` must be one good game.
fn read_back<G: Recorded, T>(
    format: Format,
    text: &[u8],
    take: impl FnOnce(&G::Record<'_>, &RawRecord) -> T,
) -> T {
    let (file, shown) = (file(format), || String::from_utf8_lossy(text));
    assert_eq!(format.split(text).len(), 1, "{}", shown());
    let raw = RawRecord::new(&file, text, 0, 1);
    let record = G::read(&raw, Expectation::Guessed);
    take(&record.unwrap_or_else(|why| panic!("{why:?} in {}", shown())), &raw)
}

fn written(record: &impl AnyRecord, raw: &RawRecord, target: Target) -> Vec<u8> {
    let mut text = Vec::new();
    record.write(raw, target, &mut text).expect("the format is this game's");
    text
}

fn for_each_good<G: Recorded>(
    format: Format,
    bytes: &[u8],
    visit: impl Fn(&G::Record<'_>, &RawRecord),
) {
    _ = (Format::sniff(bytes), Format::sniff_past_text(bytes));
    let source = file(format);
    for range in format.split(bytes) {
        let raw = RawRecord::new(&source, &bytes[range], 0, 1);
        match G::read(&raw, Expectation::Guessed) {
            Ok(record) => visit(&record, &raw),
            Err(fault) => drop((fault.locate(&raw), raw.copies(SymmetryChoice::Rot90))),
        }
    }
}

/// Reads any bytes as `format`. A game that is accepted must survive every writer and symmetry.
pub fn records(format: Format, bytes: &[u8]) {
    let survive_writers = |record: &<Shogi as Recorded>::Record<'_>, raw: &RawRecord| {
        written(record, raw, Target::Json);
        for target in [Target::Hcpe, Target::Hcpe3, Target::Psv] {
            record.export(true, target, &mut Vec::new()).expect("this is shogi");
        }
        for copy in [Format::Csa, Format::Usi, Format::Kif, Format::Ki2, Format::Jkf] {
            let text = written(record, raw, copy.target());
            let again = read_back::<Shogi, _>(copy, &text, |again, _| rows::<Shogi>(again));
            // Training data need not have a row for each move.
            let is_same = format.is_binary() || again == rows::<Shogi>(record);
            assert!(is_same, "{}", String::from_utf8_lossy(&text));
        }
    };
    for_each_good::<Shogi>(format, bytes, |record, raw| {
        if !raw.is_text() || bytes.len() % 4 == 3 {
            return survive_writers(record, raw);
        }
        let copies = record.copies(raw, SymmetryChoice::All).expect("shogi has these");
        read_back::<Shogi, _>(format, &copies[bytes.len() % 4].1, survive_writers);
    });
}

/// Reads any bytes as SGF. A game that is accepted must survive being written and being turned.
pub fn sgf(bytes: &[u8]) {
    let essence = |record: &<Go9 as Recorded>::Record<'_>, _: &RawRecord| {
        (record.position_text(record.count_samples()), rows::<Go9>(record))
    };
    for_each_good::<Go9>(Format::Sgf, bytes, |record, raw| {
        written(record, raw, Target::Json);
        let mut turned = raw.bytes.to_vec();
        for _ in 0..4 {
            let copies = RawRecord::new(raw.file, &turned, 0, 1).copies(SymmetryChoice::Rot90);
            turned = copies.expect("this is SGF").expect("the game is good").remove(0).1;
        }
        for text in [written(record, raw, Target::Sgf), turned] {
            let is_same = read_back::<Go9, _>(Format::Sgf, &text, essence) == essence(record, raw);
            assert!(is_same, "{}", String::from_utf8_lossy(&text));
        }
    });
}
