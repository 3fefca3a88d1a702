//! SGF as a flat stream of tokens, so that no code recurses as deep as a tree is nested.

use std::ops::Range;

use kifuset_core::text::leading_padding;

use super::property::PropertyName;

/// Says which bytes are *lead bytes* in a record's charset.
///
/// A lead byte starts a two-byte character whose second byte can look like `\` or `]`. The
/// tokenizer has to step over such a character as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LeadBytes {
    /// UTF-8, EUC and the one-byte charsets, which have no such characters.
    Plain,
    ShiftJis,
    /// GBK and Big5.
    Chinese,
}

impl LeadBytes {
    #[inline]
    fn is_lead(self, byte: u8) -> bool {
        match self {
            Self::Plain => false,
            Self::ShiftJis => matches!(byte, 0x81..=0x9f | 0xe0..=0xfc),
            Self::Chinese => matches!(byte, 0x81..=0xfe),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    /// `(`, which starts a tree or a variation.
    Open,
    /// `)`, which ends it.
    Close,
    /// `;`, which starts a node.
    Node,
    Name(PropertyName),
    /// The bytes between `[` and `]`.
    Value(Range<usize>),
    /// A value without its `]`.
    Unclosed,
    /// A byte that starts no token.
    Unexpected,
}

/// An iterator over the tokens of SGF text. It skips white space.
pub(super) struct Tokens<'a> {
    bytes: &'a [u8],
    lead_bytes: LeadBytes,
    /// Where the last token starts.
    pub start: usize,
    /// Where the last token ends.
    pub end: usize,
    /// How many `]` were read as text, although in another charset they would end their value, and
    /// what follows them looks like SGF. Each is a sign that the charset may be wrong.
    pub ambiguous_brackets: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(bytes: &'a [u8], from: usize, lead_bytes: LeadBytes) -> Self {
        Self { bytes, lead_bytes, start: from, end: from, ambiguous_brackets: 0 }
    }

    /// Reads the rest of a property's name.
    #[inline(always)]
    fn read_name(&mut self, first_letter: u8) -> Token {
        let mut name = PropertyName::EMPTY.with_letter(first_letter);
        while let Some(&letter @ (b'A'..=b'Z' | b'a'..=b'z')) = self.bytes.get(self.end) {
            name = name.with_letter(letter);
            self.end += 1;
        }
        Token::Name(name)
    }

    /// Reads the rest of a value, after its `[`.
    #[inline]
    fn read_value(&mut self) -> Token {
        let first = self.end;
        let closing_bracket = match self.bytes[first..] {
            // Most values are a point.
            [b'a'..=b'z', b'a'..=b'z', b']', ..] => Some(first + 2),
            _ => self.find_closing_bracket(),
        };
        let Some(closing_bracket) = closing_bracket else {
            self.end = self.bytes.len();
            return Token::Unclosed;
        };
        self.end = closing_bracket + 1;
        Token::Value(first..closing_bracket)
    }

    /// Finds the `]` that ends a value. It steps over escapes and two-byte characters.
    fn find_closing_bracket(&mut self) -> Option<usize> {
        let bytes = self.bytes;
        let mut at = self.end;
        loop {
            if self.lead_bytes == LeadBytes::Plain {
                at += memchr::memchr2(b'\\', b']', bytes.get(at..)?)?;
            }
            let byte = *bytes.get(at)?;
            let next = bytes.get(at + 1).copied().unwrap_or(0);
            if byte == b']' {
                return Some(at);
            }
            if byte == b'\\' && self.lead_bytes.is_lead(next) {
                // A two-byte character is escaped. The next round steps over it.
                at += 1;
            } else if byte == b'\\' || self.lead_bytes.is_lead(byte) {
                if next == b']' && self.is_ambiguous(at) && could_follow_value(&bytes[at + 2..]) {
                    self.ambiguous_brackets += 1;
                }
                at += 2;
            } else {
                at += 1;
            }
        }
    }

    /// Whether the byte at `at`, which hides the `]` after it, might not do so in another charset.
    #[inline]
    fn is_ambiguous(&self, at: usize) -> bool {
        let is_lead_byte = self.bytes[at] != b'\\';
        // A `\` after a byte that is not ASCII could be the second byte of a character.
        is_lead_byte || (self.lead_bytes == LeadBytes::Plain && self.bytes[at - 1] > 0x80)
    }
}

/// Whether `rest` looks like the SGF that comes after a value.
fn could_follow_value(rest: &[u8]) -> bool {
    let after_name = rest.trim_ascii_start().iter().find(|byte| !byte.is_ascii_alphabetic());
    matches!(after_name, Some(b';' | b'(' | b')' | b'['))
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Token> {
        loop {
            let byte = *self.bytes.get(self.end)?;
            self.start = self.end;
            self.end += 1;
            match byte {
                b';' => return Some(Token::Node),
                b'[' => return Some(self.read_value()),
                b'A'..=b'Z' | b'a'..=b'z' => return Some(self.read_name(byte)),
                b'(' => return Some(Token::Open),
                b')' => return Some(Token::Close),
                b' ' | b'\t'..=b'\r' => {}
                _ => {
                    let padding = leading_padding(&self.bytes[self.start..]);
                    if padding == 0 {
                        return Some(Token::Unexpected);
                    }
                    self.end = self.start + padding;
                }
            }
        }
    }
}
