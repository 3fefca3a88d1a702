//! The first line of a CSA or KIF file in UTF-8. Without it, other programs read it as Shift_JIS.

use kifuset_core::{Target, TextEncoding};

use crate::summary::Summary;

const CHARSET_LINE: &[u8] = b"'CSA encoding=UTF-8\n";
/// A file that is longer than this gets the line, because a later game may need it.
const MAX_HELD_BYTES: usize = 1 << 20;

/// The line that a file with this extension needs if it is in UTF-8. `None` for any other file.
pub(in crate::commands) fn kif_charset_line(
    extension: &str,
    target: Target,
) -> Option<&'static [u8]> {
    let is_shift_jis = ["kif", "ki2"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    match target {
        Target::Kif if is_shift_jis => Some(b"#KIF version=2.0 encoding=UTF-8\n"),
        Target::Ki2 if is_shift_jis => Some(b"#KI2 version=2.0 encoding=UTF-8\n"),
        _ => None,
    }
}

/// Puts the line at the start of the KIF files that are in UTF-8, and counts those files.
#[derive(Default)]
pub(in crate::commands) struct KifMarker {
    marked_files: u64,
}

impl KifMarker {
    /// Encodes the first text of a file. `line` is the file's [`kif_charset_line`].
    pub fn encode(&mut self, text: &[u8], encoding: TextEncoding, line: Option<&[u8]>) -> Vec<u8> {
        let starts_file = true;
        let bytes = encoding.encode(text, starts_file);
        let Some(line) = line else { return bytes };
        // Text that does not fit its encoding becomes UTF-8 too, so only the bytes can tell.
        let needs_line = str::from_utf8(&bytes).is_ok_and(|text| !text.starts_with('\u{feff}'));
        if !needs_line {
            return bytes;
        }
        self.marked_files += 1;
        [encoding.encode(line, starts_file), bytes].concat()
    }

    pub fn add_count(&self, summary: &mut Summary) {
        if self.marked_files > 0 {
            summary.notes.insert("kif-in-utf8".into(), self.marked_files);
        }
    }
}

/// The text of a whole CSA file, with the line if it needs one.
pub(in crate::commands) fn with_charset_line(text: Vec<u8>) -> Vec<u8> {
    if text.is_ascii() { text } else { [CHARSET_LINE, &text].concat() }
}

/// The start of a file of many games, held back until it is known whether the file needs the line.
#[derive(Default)]
pub(in crate::commands) struct CsaStart {
    text: Vec<u8>,
    needs_line: bool,
}

impl CsaStart {
    pub fn push(&mut self, text: &[u8]) {
        self.text.extend_from_slice(text);
        self.needs_line |= !text.is_ascii() || self.text.len() > MAX_HELD_BYTES;
    }

    pub fn is_decided(&self) -> bool {
        self.needs_line
    }

    pub fn into_text(self) -> Vec<u8> {
        if self.needs_line { [CHARSET_LINE, &self.text].concat() } else { self.text }
    }
}
