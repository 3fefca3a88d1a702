//! Reading through a tree to find its end, its grammar errors and the lead bytes of its charset.

use std::ops::Range;

use super::charset;
use super::grammar::{GrammarError, check_grammar};
use super::token::{LeadBytes, Tokens};
use super::tree_start::possible_starts;

/// The result of reading a tree with one choice of lead bytes.
pub(super) struct Scan {
    pub lead_bytes: LeadBytes,
    /// Where the tree ends, or where an error in it stopped the reading.
    pub end: usize,
    /// Where the next tree starts.
    pub next_start: Option<usize>,
    /// See [`Tokens::ambiguous_brackets`].
    ambiguous_brackets: usize,
    pub error: Option<GrammarError>,
}

/// Scans the tree at `start`, and adds the number of bytes that were read to `bytes_scanned`.
///
/// The `CA` property, which names the charset, is often absent or wrong. So if the first scan fails
/// or is ambiguous, the other choices of lead bytes are tried too, and the best scan is returned.
pub(super) fn best_scan(bytes: &[u8], start: usize, bytes_scanned: &mut usize) -> Scan {
    let mut scan_with = |lead_bytes| {
        let scan = scan(bytes, start, lead_bytes);
        *bytes_scanned += scan.next_start.unwrap_or(scan.end) - start;
        scan
    };
    let fits_charset = |scan: &Scan| charset::fits(scan.lead_bytes, &bytes[start..scan.end]);

    let declared = charset::declared(&bytes[start..]).map_or(LeadBytes::Plain, charset::lead_bytes);
    let mut best = scan_with(declared);
    for lead_bytes in [LeadBytes::Plain, LeadBytes::ShiftJis, LeadBytes::Chinese] {
        if best.error.is_none() && (best.ambiguous_brackets == 0 || fits_charset(&best)) {
            break;
        }
        if lead_bytes == declared {
            continue;
        }
        let other = scan_with(lead_bytes);
        if other.error.is_some() {
            continue;
        }
        let is_clearer = best.error.is_some() || other.ambiguous_brackets < best.ambiguous_brackets;
        // A plain scan needs only one of the two signs. A two-byte charset needs both.
        let is_better = if lead_bytes == LeadBytes::Plain {
            is_clearer || fits_charset(&other)
        } else {
            is_clearer && fits_charset(&other)
        };
        if is_better {
            best = other;
        }
    }
    best
}

fn scan(bytes: &[u8], start: usize, lead_bytes: LeadBytes) -> Scan {
    let mut tokens = Tokens::new(bytes, start, lead_bytes);
    let mut error = check_grammar(&mut tokens, bytes).err();
    let end = tokens.end;
    let mut next_start = None;
    if error.is_none() {
        next_start = possible_starts(bytes, end).next();
        if let Some(at) = find_move(bytes, end..next_start.unwrap_or(bytes.len())) {
            error = Some(GrammarError::new(at, "this move comes after the game's last `)`"));
        }
    }
    Scan { lead_bytes, end, next_start, ambiguous_brackets: tokens.ambiguous_brackets, error }
}

/// Finds a move such as `;B[pd]` in the part of `bytes` that is `outside` any tree.
///
/// Such a move shows that a `(` is missing, or that a `)` came too early.
pub(super) fn find_move(bytes: &[u8], outside: Range<usize>) -> Option<usize> {
    let offset = outside.start;
    let text = &bytes[outside];
    let is_move = |&semicolon: &usize| {
        let node = text[semicolon + 1..].trim_ascii_start();
        matches!(node, [b'B' | b'W', b'[', b'a'..=b'z', b'a'..=b'z', b']', ..])
    };
    memchr::memchr_iter(b';', text).find(is_move).map(|at| offset + at)
}
