//! Offering a [`ShogiRecord`] to the rest of kifuset as a [`Record`].

use kifuset_core::{
    Annotations, CopyChoice, Error, ExportCounts, ExportOptions, Format, FormatFamily, GameId,
    GameInfo, GameName, PackedPosition, ParseError, RawRecord, Record, RecordCopy, RecordOutline,
    RecordStats, Result, RowOptions, Rows, Sides, Symmetry, Target, Trace, name_of, packed,
};

use super::record::{GivenLabels, ShogiRecord, TimedMove};
use super::{csa, jkf, json, kif, pgn, stats, teacher, trace, usi};
use crate::rules::packed::length;
use crate::rules::{Flip, Notation, Packed, Variant};

impl<V: Variant> Record for ShogiRecord<'_, V> {
    fn game_id(&self) -> GameId {
        V::RULES.name.into()
    }

    fn info(&self) -> Option<GameInfo<'_>> {
        if self.is_bare_position {
            return None;
        }
        let header = &self.header;
        let ending = self.main.ending;
        Some(GameInfo {
            players: Sides::from_fn(|color| header.player(color)),
            ratings: Sides::from_fn(|color| header.rating(color)),
            ranks: Sides::from_fn(|color| header.player_rank(color)),
            result: ending.and_then(|ending| ending.outcome),
            reason: ending.map(|ending| ending.stated_reason()),
            moves: self.main.moves.len(),
            date: header.date(),
            handicap: self.start.lacks_pieces(),
            ..GameInfo::default()
        })
    }

    fn stats(&self, raw: &RawRecord) -> RecordStats {
        stats::stats(self, raw)
    }

    fn count_rows(&self) -> usize {
        if let GivenLabels::Rows(given) = &self.given_labels {
            given.len()
        } else if self.is_bare_position {
            1
        } else {
            self.main.moves.len()
        }
    }

    fn annotations(&self) -> Annotations {
        // Some programs write a time of 0 for every move.
        let is_timed = |played: &&TimedMove<V>| played.millis.is_some_and(|millis| millis > 0);
        Annotations {
            header_fields: self.header.fields().filter(|(_, value)| !value.is_empty()).count(),
            comments: self.main.comments.len(),
            variations: self.variations.len(),
            timed_moves: self.main.moves.iter().filter(is_timed).count(),
            has_territory: false,
        }
    }

    fn game_hash(&self) -> u128 {
        let mut rows = Rows::new(length(V::RULES));
        self.push_rows(RowOptions { all_results: false, soft_policy: false }, &mut rows);
        packed::recorded_game_hash::<Packed<V>>(rows.view())
    }

    fn seconds_of_move(&self, ply: usize) -> Option<f32> {
        Some(self.main.moves.get(ply)?.millis? as f32 / 1000.0)
    }

    fn append_rows(&self, options: RowOptions, rows: &mut Rows) -> Result<(), ParseError> {
        self.push_rows(options, rows);
        Ok(())
    }

    fn export(&self, options: ExportOptions, out: &mut Vec<u8>) -> Result<ExportCounts> {
        if V::RULES.name != GameName::Shogi {
            let format = name_of(&options.target);
            return Err(Error::data(format!("{format} holds only shogi, not {}", V::RULES.name)));
        }
        if options.target == Target::Pack {
            return Ok(teacher::write_pack(
                self.exact_rows().view(),
                self.main.ending,
                options,
                out,
            ));
        }
        let has_moves =
            !matches!(self.given_labels, GivenLabels::Rows(_)) && !self.is_bare_position;
        if has_moves && options.target != Target::Hcpe3 {
            let labels = self.labels_of_moves(options.all_results);
            return Ok(teacher::write_game(
                Packed::new(&self.start).bytes(),
                &labels,
                options,
                out,
            ));
        }
        let mut rows = Rows::new(length(V::RULES));
        self.push_rows(
            RowOptions { all_results: options.all_results, soft_policy: true },
            &mut rows,
        );
        let reason = self.main.ending.map(|ending| ending.reason);
        Ok(teacher::write(rows.view(), reason, options, out))
    }

    fn copies(&self, raw: &RawRecord, choice: CopyChoice) -> Result<Vec<RecordCopy>> {
        let mut copies = Vec::new();
        if choice.has_identity {
            let mut text = Vec::new();
            self.write_like(raw, &mut text)?;
            copies.push(RecordCopy { symmetry: Flip::Identity.name(), text });
        }
        for &flip in Flip::chosen(choice.symmetry)? {
            let mut text = Vec::new();
            self.flipped(flip).write_like(raw, &mut text)?;
            copies.push(RecordCopy { symmetry: flip.name(), text });
        }
        Ok(copies)
    }

    fn position_text(&self, ply: usize) -> Option<String> {
        self.positions().nth(ply).map(|position| self.sfen(&position, ply).to_string())
    }

    fn main_line(&self) -> Result<Rows, ParseError> {
        Ok(self.line_of_rows())
    }

    fn outline(&self) -> RecordOutline {
        match self.with_scores_as_comments() {
            Some(commented) => json::outline(&commented),
            None => json::outline(self),
        }
    }

    fn trace(&self, keys: &mut Vec<u32>) -> Box<dyn Trace> {
        trace::trace(self, keys)
    }

    fn write(&self, raw: &RawRecord, target: Target, out: &mut Vec<u8>) -> Result<()> {
        if let Some(commented) = self.with_scores_as_comments() {
            return commented.write(raw, target, out);
        }
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = match target {
            // A binary format is written by `export`. Its text form is JSON.
            Target::Json | Target::Hcpe | Target::Hcpe3 | Target::Psv | Target::Pack => {
                json::write(self, raw, out);
                Ok(())
            }
            Target::Jkf => {
                jkf::write(self, out);
                Ok(())
            }
            Target::Sgf => return Err(Error::data(format!("sgf holds Go, not {}", V::RULES.name))),
            Target::Csa => csa::write(self, &mut text),
            Target::Kif => kif::write(self, Format::Kif, &mut text),
            Target::Ki2 => kif::write(self, Format::Ki2, &mut text),
            Target::Usi => usi::write(self, &mut text),
            Target::Fen => usi::write_uci(self, &mut text),
            Target::Pgn => pgn::write(self, &mut text),
            Target::Sfen => usi::write_positions(self, &mut text),
        };
        out.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

impl<V: Variant> ShogiRecord<'_, V> {
    /// Writes the record in the format of `raw`.
    fn write_like(&self, raw: &RawRecord, out: &mut Vec<u8>) -> Result<()> {
        let format = raw.file.format;
        let mut target = format.target();
        match format.family() {
            FormatFamily::Teacher => {
                let options = ExportOptions { target, all_results: true, has_eval: false };
                return self.export(options, out).map(drop);
            }
            // One file can have lines in both notations.
            FormatFamily::Usi => {
                target = match usi::notation_of(raw.text(), usi::usual_notation(format)) {
                    Notation::Sfen => Target::Usi,
                    Notation::Fen => Target::Fen,
                };
            }
            // A copy keeps the charset of its original, so it also keeps the line that names it.
            _ if raw.text().starts_with("'CSA encoding=") => {
                out.extend(raw.text().lines().next().unwrap_or_default().bytes().chain([b'\n']));
            }
            _ => {}
        }
        self.write(raw, target, out)
    }
}
