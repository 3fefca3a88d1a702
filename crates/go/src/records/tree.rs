//! Finding the trees of a file, and checking their grammar.

use std::ops::Range;

use super::charset;
use super::token::{Name, Stepping, Token, Tokens};
use kifuset_core::ParseError;
use kifuset_core::text::leading_padding;

/// How far a root node is searched for a property that only a root has.
const ROOT_EVIDENCE: usize = 256;
const UNESCAPED: &str = "this is not SGF; a ] inside a name or comment must be written \\]";

/// One value of a property.
#[derive(Clone, Debug)]
pub(super) struct Value {
    pub name: Name,
    /// Its node's number in the order of the file, from 0.
    pub node: usize,
    /// Whether that node is on the main line.
    pub is_main: bool,
    pub span: Range<usize>,
}

/// A tree with good grammar, in the bytes of its record.
#[derive(Clone, Copy)]
pub(super) struct Tree<'a> {
    pub bytes: &'a [u8],
    pub start: usize,
    pub end: usize,
    pub stepping: Stepping,
}

impl<'a> Tree<'a> {
    /// A record is one tree, with the text around it.
    pub fn new(bytes: &'a [u8]) -> Result<Self, ParseError> {
        let start = first_start(bytes).unwrap_or(bytes.len());
        let Scan { stepping, end, next, fault, .. } = choose(bytes, start, &mut 0);
        let misplaced = stray_move(bytes, 0..start).or(next.filter(|_| fault.is_none()));
        match misplaced.map(|at| (at, "this stands outside the game's parentheses")).or(fault) {
            Some((at, why)) => Err(ParseError::syntax(at..at + 1, why)),
            None => Ok(Self { bytes, start, end, stepping }),
        }
    }

    pub fn tokens(&self) -> Tokens<'a> {
        Tokens::new(&self.bytes[..self.end], self.start, self.stepping)
    }

    /// In the order of the file. The main line is all that comes before the first `)`.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let (mut name, mut node, mut is_main, mut is_open) = (Name::NONE, 0, true, true);
        self.tokens().filter_map(move |token| {
            match token {
                Token::Value(span) => return Some(Value { name, node, is_main, span }),
                Token::Name(next) => (name, is_open) = (next, false),
                // `(` starts a node, with or without its `;`.
                Token::Open => (node, is_open) = (node + usize::from(!is_open), true),
                Token::Node => (node, is_open) = (node + usize::from(!is_open), false),
                _ => is_main = false,
            }
            None
        })
    }

    #[inline]
    pub fn main_values(&self) -> impl Iterator<Item = Value> {
        self.values().take_while(|value| value.is_main)
    }

    /// Without the white space around it.
    #[inline]
    pub fn word(&self, value: &Value) -> &'a [u8] {
        self.bytes[value.span.clone()].trim_ascii()
    }
}

/// The records cover the whole file: each has the text that follows its tree.
pub fn split(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut records, mut from, mut spent) = (Vec::new(), 0, 0);
    let mut next = first_start(bytes);
    while let Some(start) = next {
        // Each of many broken trees could be scanned to the end of the file.
        let scan = (spent < 16 * bytes.len()).then(|| choose(bytes, start, &mut spent));
        next = match scan {
            Some(Scan { fault: None, next, .. }) => next,
            // The variations of a broken game are not games.
            _ => starts(bytes, start + 1).find(|&at| is_root(bytes, at)),
        };
        records.push(from..next.unwrap_or(bytes.len()));
        from = next.unwrap_or(bytes.len());
    }
    records
}

/// Whether a file starts with a tree.
pub fn starts_with_tree(head: &[u8]) -> bool {
    let start = leading_padding(head);
    matches!(head.get(start), Some(b'(' | b';'))
        && first_start(head) == Some(start)
        && has_tree(head)
}

/// Whether a tree starts anywhere in a file.
pub fn has_tree(head: &[u8]) -> bool {
    first_start(head).is_some_and(|start| {
        let mut tokens = Tokens::new(head, start, Stepping::Plain);
        !matches!(
            tokens.find(|token| !matches!(token, Token::Open | Token::Node | Token::Name(_))),
            None | Some(Token::Stray)
        )
    })
}

fn first_start(bytes: &[u8]) -> Option<usize> {
    let opening = leading_padding(bytes);
    let mut tokens = Tokens::new(bytes, opening, Stepping::Plain);
    // Some of Fox's files lack their first `(`.
    match [tokens.next(), tokens.next()] {
        [Some(Token::Node), Some(Token::Name(_))] if bytes.get(tokens.end) == Some(&b'[') => {
            Some(opening)
        }
        _ => starts(bytes, 0).next(),
    }
}

/// The places at which a tree could start.
fn starts(bytes: &[u8], from: usize) -> impl Iterator<Item = usize> {
    let marks = memchr::memchr2_iter(b'(', b';', &bytes[from..]).map(move |at| from + at);
    marks.filter(|&at| match (bytes[at], bytes[at + 1..].trim_ascii_start()) {
        (b'(', [b';', ..] | [b'A'..=b'Z', b'A'..=b'Z', b'[', ..]) => true,
        (b';', [b'G', b'M', b'[', ..]) => !bytes[..at].trim_ascii_end().ends_with(b"("),
        _ => false,
    })
}

fn is_root(bytes: &[u8], start: usize) -> bool {
    let head = &bytes[..bytes.len().min(start + ROOT_EVIDENCE)];
    let tokens = Tokens::new(head, start, Stepping::Plain).enumerate();
    let mut name = Name::NONE;
    for (index, token) in tokens {
        match token {
            Token::Open | Token::Node if index < 2 => {}
            Token::Name(next) => name = next,
            // A tree that a comment quotes has its brackets escaped.
            Token::Value(span) if head[span.clone()].contains(&b'[') => break,
            // Sina's and Nihon Ki-in's roots have none of these, but no `;` either.
            Token::Value(_)
                if (index == 2 && head[start] == b'(') || name.is_among("GM FF SZ CA") =>
            {
                return true;
            }
            Token::Value(_) => {}
            _ => break,
        }
    }
    false
}

/// A move among the text around trees shows that a `(` is missing, or that a `)` came too early.
fn stray_move(bytes: &[u8], text: Range<usize>) -> Option<usize> {
    let (from, text) = (text.start, &bytes[text]);
    let is_move = |&at: &usize| {
        matches!(
            text[at + 1..].trim_ascii_start(),
            [b'B' | b'W', b'[', b'a'..=b'z', b'a'..=b'z', b']', ..]
        )
    };
    memchr::memchr_iter(b';', text).find(is_move).map(|at| from + at)
}

/// One reading of a tree.
struct Scan {
    stepping: Stepping,
    end: usize,
    /// Where the next tree starts.
    next: Option<usize>,
    doubts: usize,
    fault: Option<(usize, &'static str)>,
}

/// `CA` is often absent or wrong, so a reading that fails or leaves doubt is held against the others.
fn choose(bytes: &[u8], start: usize, spent: &mut usize) -> Scan {
    let mut read = |stepping| {
        let scan = scan(bytes, start, stepping);
        *spent += scan.next.unwrap_or(scan.end) - start;
        scan
    };
    let fits = |scan: &Scan| charset::fits(scan.stepping, &bytes[start..scan.end]);
    let declared = charset::declared(&bytes[start..]).map_or(Stepping::Plain, charset::stepping);
    let mut best = read(declared);
    for stepping in [Stepping::Plain, Stepping::ShiftJis, Stepping::Chinese] {
        if best.fault.is_none() && (best.doubts == 0 || fits(&best)) {
            break;
        }
        if let Some(other) = (stepping != declared).then(|| read(stepping))
            && other.fault.is_none()
            && (fits(&other) || stepping == Stepping::Plain)
            && (best.fault.is_some()
                || other.doubts < best.doubts
                || stepping == Stepping::Plain && fits(&other))
        {
            best = other;
        }
    }
    best
}

fn scan(bytes: &[u8], start: usize, stepping: Stepping) -> Scan {
    let mut tokens = Tokens::new(bytes, start, stepping);
    let fault = check_grammar(&mut tokens, bytes).err();
    let end = tokens.end;
    let next = fault.is_none().then(|| starts(bytes, end).next()).flatten();
    let fault = fault.or_else(|| {
        let at = stray_move(bytes, end..next.unwrap_or(bytes.len()))?;
        Some((at, "this move comes after the game's last `)`"))
    });
    Scan { stepping, end, next, doubts: tokens.doubts, fault }
}

/// Reads up to the `)` that closes the tree.
fn check_grammar(tokens: &mut Tokens, bytes: &[u8]) -> Result<(), (usize, &'static str)> {
    #[derive(Clone, Copy, PartialEq)]
    enum After {
        Open,
        Close,
        Node,
        Name,
        SmallName,
        Value,
    }
    let mut depth = usize::from(bytes.get(tokens.start) != Some(&b'('));
    let (mut after, mut last) = (After::Node, tokens.start);
    while let Some(token) = tokens.next() {
        let at = tokens.start;
        after = match (token, after) {
            (Token::Value(_), After::Name | After::Value) => After::Value,
            // Such as `b[pd]`, which would otherwise be a move that is lost in silence.
            (Token::Value(_), After::SmallName) => {
                return Err((last, "a property's name is in capitals"));
            }
            (Token::Unclosed, _) => return Err((at, "the record ends inside this value")),
            (_, After::Name | After::SmallName) => return Err((last, UNESCAPED)),
            (Token::Node | Token::Name(_), After::Close) => {
                return Err((at, "only a variation or a `)` may follow a variation"));
            }
            (Token::Node, _) => After::Node,
            (Token::Name(Name::NONE), _) if tokens.end - at <= 2 => After::SmallName,
            (Token::Name(_), _) => After::Name,
            (Token::Open | Token::Close, After::Open) => {
                return Err((last, "this tree has no node"));
            }
            (Token::Open, _) => {
                depth += 1;
                After::Open
            }
            (Token::Close, _) if depth == 1 => return Ok(()),
            (Token::Close, _) => {
                depth -= 1;
                After::Close
            }
            (Token::Value(_), _) => return Err((at, "this value has no property")),
            (Token::Stray, _) => return Err((at, UNESCAPED)),
        };
        last = at;
    }
    Err((last, "the record ends before the game's last `)`"))
}
