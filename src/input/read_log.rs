//! [`ReadLog`]: all that reading a batch gives besides its output.

use kifuset_core::{OmissionKind, ParseError, RawRecord, RecordStats, RejectKind};

use super::reject::Reject;

/// Each item comes with the amount of output before it, so that it can be reported in its place.
#[derive(Default)]
pub(crate) struct ReadLog {
    pub rejects: Vec<(usize, Reject)>,
    pub notes: Vec<(usize, Note)>,
    /// The kinds of omission that have their example in `notes`.
    exemplified: Vec<OmissionKind>,
}

/// Something that a summary counts, and that is no fault.
pub(crate) enum Note {
    /// A file that is not a record, with its extension.
    IgnoredFile(String),
    /// A game that was passed over, with its variant.
    OtherVariant(String),
    GameWithoutResult,
    MovesWithEval(u64),
    Omitted {
        kind: OmissionKind,
        count: u64,
        /// The place and the text. Only the first omission of its kind in a batch has them.
        example: Option<String>,
    },
}

impl ReadLog {
    /// Adds what a good record has and lacks.
    #[inline]
    pub fn add_stats(&mut self, output: usize, raw: &RawRecord, stats: RecordStats) {
        if stats.lacks_result {
            self.notes.push((output, Note::GameWithoutResult));
        }
        self.add_evals(output, stats.moves_with_eval);
        for omission in stats.omissions {
            let kind = omission.kind;
            let mut example = None;
            if !self.exemplified.contains(&kind) {
                self.exemplified.push(kind);
                example = Some(describe_place(raw, omission.span));
            }
            self.notes.push((output, Note::Omitted { kind, count: omission.count, example }));
        }
    }

    #[inline]
    pub fn add_evals(&mut self, output: usize, moves: u64) {
        if moves > 0 {
            self.notes.push((output, Note::MovesWithEval(moves)));
        }
    }

    /// Adds a record that was refused or passed over.
    pub fn add_error(&mut self, output: usize, raw: &RawRecord, error: &ParseError) {
        match error.passed_over_variant() {
            Some(variant) => self.notes.push((output, Note::OtherVariant(variant.into()))),
            None => self.rejects.push((output, Reject::of_record(raw, error))),
        }
    }

    /// Drops all that comes after this many positions of output.
    pub fn truncate(&mut self, positions: usize) {
        self.rejects.retain(|(before, _)| *before < positions);
        self.notes.retain(|(before, _)| *before < positions);
        for (before, note) in &mut self.notes {
            if let Note::MovesWithEval(moves) = note {
                *moves = (*moves).min((positions - *before) as u64);
            }
        }
    }
}

/// `file:line: text`, or for a binary format the file and the record's index.
fn describe_place(raw: &RawRecord, span: std::ops::Range<usize>) -> String {
    let Reject { file, line, text, .. } =
        Reject::of_record(raw, &ParseError::new(RejectKind::Syntax, span, ""));
    match line {
        Some(line) => format!("{file}:{line}: {}", text.trim()),
        None => format!("{file}, record {}", raw.game),
    }
}
