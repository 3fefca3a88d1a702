//! What the targets in `fuzz/` call. It is compiled for `scripts/fuzz`, and with the tests so that
//! a change cannot break it unseen.

use kifuset_core::{
    CopyChoice, Encoding, ExportOptions, Format, Game, GameChoice, GameId, GameName, RawRecord,
    Record, RecordFile, RowOptions, Rows, SymmetryChoice, Target, TextEncoding,
};

use crate::games;
use crate::input::{Reject, formats};

const ALL_COPIES: CopyChoice = CopyChoice { symmetry: SymmetryChoice::All, has_identity: false };
const QUARTER_TURN: CopyChoice =
    CopyChoice { symmetry: SymmetryChoice::Rot90, has_identity: false };

/// Reads any bytes as `format`. A game that is accepted must survive every writer and symmetry.
pub fn records(format: Format, bytes: &[u8]) {
    let shogi = games::game(GameName::Shogi.into()).expect("shogi exists");
    let survive_writers = |record: &dyn Record, raw: &RawRecord| {
        record.stats(raw);
        written(record, raw, Target::Json);
        for target in [Target::Hcpe, Target::Hcpe3, Target::Psv, Target::Pack] {
            let options = ExportOptions { target, all_results: true, has_eval: false };
            record.export(options, &mut Vec::new()).expect("this is shogi");
        }
        for other in [
            Format::Csa,
            Format::Usi,
            Format::Kif,
            Format::Ki2,
            Format::Jkf,
            Format::Pgn,
            Format::Fen,
        ] {
            let text = written(record, raw, other.target());
            let again = read_back(shogi, other, &text, |again, _| moves(shogi, again));
            // Training data need not have a row for each move.
            let is_same = format.is_binary() || again == moves(shogi, record);
            assert!(is_same, "{}", String::from_utf8_lossy(&text));
        }
    };
    for_each_good_record(shogi, format, bytes, |record, raw| {
        // The length of the input picks one of the three symmetries, or none.
        let choice = bytes.len() % 4;
        if (!raw.is_text() && format != Format::Pack) || choice == 3 {
            return survive_writers(record, raw);
        }
        let copies = record.copies(raw, ALL_COPIES).expect("shogi has these");
        let copy_format = if format.is_read_only() { Format::Csa } else { format };
        // A game of .pack that has no moves has no rows, and so no copy.
        if !copies[choice].text.is_empty() {
            read_back(shogi, copy_format, &copies[choice].text, survive_writers);
        }
    });
}

/// Reads any bytes as SGF. A game that is accepted must survive being written, and four quarter turns.
pub fn sgf(bytes: &[u8]) {
    let go = games::game(GameId { name: GameName::Go, size: Some(9) }).expect("9x9 Go exists");
    let content = |record: &dyn Record, _: &RawRecord| {
        (record.position_text(record.count_rows()), moves(go, record), record.game_hash())
    };
    for_each_good_record(go, Format::Sgf, bytes, |record, raw| {
        record.stats(raw);
        written(record, raw, Target::Json);
        let mut turned = raw.bytes.to_vec();
        for _ in 0..4 {
            let copies = kifuset_go::copies(&turned, QUARTER_TURN);
            turned = copies.expect("the game is good").remove(0).text;
        }
        for text in [written(record, raw, Target::Sgf), turned] {
            let is_same = read_back(go, Format::Sgf, &text, content) == content(record, raw);
            assert!(is_same, "{}", String::from_utf8_lossy(&text));
        }
    });
}

fn file(format: Format) -> RecordFile {
    RecordFile { name: String::new(), relative_start: 0, format, encoding: TextEncoding::PLAIN }
}

/// Each position that has a move, with that move.
fn moves(game: &dyn Game, record: &dyn Record) -> Vec<(Vec<u8>, u16)> {
    let spec = game.spec();
    let mut rows = Rows::new(spec.stride(Encoding::Alphazero) + spec.ownership_bytes);
    _ = record.append_rows(RowOptions { all_results: true, soft_policy: true }, &mut rows);
    let with_move = rows.iter().filter(|row| row.labels.move_code != 0);
    with_move.map(|row| (row.position.to_vec(), row.labels.move_code)).collect()
}

/// Reads `text`, which must be one good game, and hands it to `take`.
fn read_back<T>(
    game: &dyn Game,
    format: Format,
    text: &[u8],
    take: impl FnOnce(&dyn Record, &RawRecord) -> T,
) -> T {
    let shown = || String::from_utf8_lossy(text);
    assert_eq!(formats::split(format, text).len(), 1, "{}", shown());
    let file = file(format);
    let raw = RawRecord::new(&file, text, 0, 1);
    let record = game.read(&raw, GameChoice::Guessed);
    take(&*record.unwrap_or_else(|why| panic!("{why:?} in {}", shown())), &raw)
}

fn written(record: &dyn Record, raw: &RawRecord, target: Target) -> Vec<u8> {
    let mut text = Vec::new();
    record.write(raw, target, &mut text).expect("the format is this game's");
    text
}

/// It also calls the format detection, `info`, `annotations` and the error report. Their results are
/// not used, but they must not panic.
fn for_each_good_record(
    game: &dyn Game,
    format: Format,
    bytes: &[u8],
    visit: impl Fn(&dyn Record, &RawRecord),
) {
    formats::sniff(bytes);
    formats::sniff_sgf_after_text(bytes);
    kifuset_shogi::is_psv(bytes);
    kifuset_shogi::why_book_of_other_game(format, bytes);
    let file = file(format);
    for range in formats::split(format, bytes) {
        let raw = RawRecord::new(&file, &bytes[range], 0, 1);
        match game.read(&raw, GameChoice::Guessed) {
            Ok(record) => {
                record.info();
                record.annotations();
                visit(&*record, &raw);
            }
            Err(error) => {
                Reject::of_record(&raw, &error);
                if format == Format::Sgf {
                    _ = kifuset_go::copies(raw.bytes, QUARTER_TURN);
                }
            }
        }
    }
}
