//! SGF as a flat stream of tokens, so that nothing recurses on a tree's depth.

use std::ops::Range;

/// Which bytes start a character whose second byte may look like `\` or `]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stepping {
    /// None: UTF-8, EUC and the one-byte charsets.
    Plain,
    ShiftJis,
    /// GBK and Big5.
    Chinese,
}

impl Stepping {
    #[inline]
    fn is_lead(self, byte: u8) -> bool {
        match self {
            Self::Plain => false,
            Self::ShiftJis => matches!(byte, 0x81..=0x9f | 0xe0..=0xfc),
            Self::Chinese => matches!(byte, 0x81..=0xfe),
        }
    }
}

/// The capitals of a property's name, as a number to match on. Old files write `AddBlack` for `AB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name(u128);

impl Name {
    pub const NONE: Self = Self(0);

    pub const fn of(letters: &str) -> Self {
        let (mut name, mut at) = (Self::NONE, 0);
        while at < letters.len() {
            (name, at) = (name.with(letters.as_bytes()[at]), at + 1);
        }
        name
    }

    /// A long name keeps its last sixteen capitals, which no name that has a meaning has.
    #[inline]
    const fn with(self, letter: u8) -> Self {
        if letter.is_ascii_uppercase() { Self(self.0 << 8 | letter as u128) } else { self }
    }

    pub fn text(self) -> String {
        self.0.to_be_bytes().into_iter().filter(|&letter| letter != 0).map(char::from).collect()
    }

    pub fn is_among(self, names: &str) -> bool {
        names.split(' ').any(|name| Self::of(name) == self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Open,
    Close,
    Node,
    Name(Name),
    /// What stands between the brackets.
    Value(Range<usize>),
    /// A value without its `]`.
    Unclosed,
    Stray,
}

pub(super) struct Tokens<'a> {
    bytes: &'a [u8],
    stepping: Stepping,
    /// Where the last token starts and ends.
    pub start: usize,
    pub end: usize,
    /// How many `]` were taken for text although another charset would end the value there, and
    /// SGF seems to follow.
    pub doubts: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(bytes: &'a [u8], from: usize, stepping: Stepping) -> Self {
        Self { bytes, stepping, start: from, end: from, doubts: 0 }
    }

    #[inline]
    fn value(&mut self) -> Token {
        let first = self.end;
        let close = match self.bytes[first..] {
            [b'a'..=b'z', b'a'..=b'z', b']', ..] => Some(first + 2),
            _ => self.close_of_text(),
        };
        self.end = close.map_or(self.bytes.len(), |close| close + 1);
        close.map_or(Token::Unclosed, |close| Token::Value(first..close))
    }

    fn close_of_text(&mut self) -> Option<usize> {
        let (bytes, mut at) = (self.bytes, self.end);
        loop {
            if self.stepping == Stepping::Plain {
                at += memchr::memchr2(b'\\', b']', bytes.get(at..)?)?;
            }
            let (byte, next) = (*bytes.get(at)?, bytes.get(at + 1).copied().unwrap_or(0));
            at += match byte {
                b']' => return Some(at),
                b'\\' if self.stepping.is_lead(next) => 1,
                _ if byte == b'\\' || self.stepping.is_lead(byte) => {
                    let is_ambiguous =
                        byte != b'\\' || (self.stepping == Stepping::Plain && bytes[at - 1] > 0x80);
                    self.doubts +=
                        usize::from(next == b']' && is_ambiguous && goes_on(&bytes[at + 2..]));
                    2
                }
                _ => 1,
            };
        }
    }
}

/// Whether `rest` could follow a value.
fn goes_on(rest: &[u8]) -> bool {
    let mut rest = rest.trim_ascii_start().iter();
    matches!(rest.find(|byte| !byte.is_ascii_alphabetic()), Some(b';' | b'(' | b')' | b'['))
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Token> {
        loop {
            let byte = *self.bytes.get(self.end)?;
            (self.start, self.end) = (self.end, self.end + 1);
            return Some(match byte {
                b';' => Token::Node,
                b'[' => self.value(),
                b'A'..=b'Z' | b'a'..=b'z' => {
                    let mut name = Name::NONE.with(byte);
                    while let Some(&letter @ (b'A'..=b'Z' | b'a'..=b'z')) = self.bytes.get(self.end)
                    {
                        (name, self.end) = (name.with(letter), self.end + 1);
                    }
                    Token::Name(name)
                }
                b'(' => Token::Open,
                b')' => Token::Close,
                b' ' | b'\t'..=b'\r' => continue,
                _ => match kifuset_core::text::leading_padding(&self.bytes[self.start..]) {
                    0 => Token::Stray,
                    length => {
                        self.end = self.start + length;
                        continue;
                    }
                },
            });
        }
    }
}
