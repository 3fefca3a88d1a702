//! The first line of a CSA file in UTF-8. Without it, other programs read the file as Shift_JIS.

const CHARSET_LINE: &[u8] = b"'CSA encoding=UTF-8\n";
/// A file that is longer than this gets the line, because a later game may need it.
const MAX_HELD_BYTES: usize = 1 << 20;

/// The text of a whole file, with the line if it needs one.
pub(super) fn with_charset_line(text: Vec<u8>) -> Vec<u8> {
    if text.is_ascii() { text } else { [CHARSET_LINE, &text].concat() }
}

/// The start of a file of many games, held back until it is known whether the file needs the line.
#[derive(Default)]
pub(super) struct CsaStart {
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
