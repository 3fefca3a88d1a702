//! Telling a file's format from its content.

use super::{Format, kifu, sgf, text};

/// How much of a file is looked at.
const HEAD: usize = 64 << 10;

impl Format {
    /// The format that a file name promises.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let (_, extension) = name.rsplit_once('.')?;
        let known = [
            ("csa", Self::Csa),
            ("usi", Self::Usi),
            ("sfen", Self::Usi),
            ("kif", Self::Kif),
            ("kifu", Self::Kif),
            ("ki2", Self::Ki2),
            ("ki2u", Self::Ki2),
            ("jkf", Self::Jkf),
            ("hcpe", Self::Hcpe),
            ("hcpe3", Self::Hcpe3),
            ("psv", Self::Psv),
            ("sgf", Self::Sgf),
            ("sgfs", Self::Sgf),
        ];
        known
            .into_iter()
            .find(|(known, _)| extension.eq_ignore_ascii_case(known))
            .map(|found| found.1)
    }

    /// The same for a file's content, which for `a.hcpe.gz` is HCPE.
    pub(crate) fn of_content_named(name: &str) -> Option<Self> {
        Self::from_name(
            [".gz", ".xz", ".zst"]
                .iter()
                .find_map(|packing| name.strip_suffix(packing))
                .unwrap_or(name),
        )
    }

    /// The format of the first line that only one format can have.
    pub(crate) fn sniff(bytes: &[u8]) -> Option<Self> {
        let head = &bytes[..bytes.len().min(HEAD)];
        if sgf::starts_with_tree(head) {
            return Some(Self::Sgf);
        }
        if kifu::jkf::is_jkf(head) {
            return Some(Self::Jkf);
        }
        // Prose that quotes a record further down is not a record.
        let lines = text::lines(head).map(|line| &head[line]);
        let mut first_lines =
            lines.filter(|line| !matches!(line, [b'\'' | b'#' | b'$', ..])).take(2);
        first_lines.find_map(Self::of_line).or_else(|| kifu::kif::sniff(head))
    }

    /// SGF may have any text before its first tree, so this is only for a file that should be SGF.
    pub(crate) fn sniff_past_text(bytes: &[u8]) -> Option<Self> {
        sgf::has_tree(&bytes[..bytes.len().min(HEAD)]).then_some(Self::Sgf)
    }

    fn of_line(line: &[u8]) -> Option<Self> {
        let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let is_board = |word: &[u8]| {
            word.iter().filter(|&&byte| byte == b'/').count() >= 4
                && word.iter().all(|byte| b"/+123456789PLNSGBRKplnsgbrk".contains(byte))
        };
        match line {
            [b'V', b'0'..=b'9'] | [b'V', b'0'..=b'9', b'.' | b',', ..] => Some(Self::Csa),
            [b'N' | b'P', b'+' | b'-', ..] | [b'P', b'I'] if !line.contains(&b'/') => {
                Some(Self::Csa)
            }
            [b'P', b'I', b',' | b'1'..=b'9', ..] => Some(Self::Csa),
            [b'P', b'1', b' ' | b'*' | b'+' | b'-', ..] if !line.contains(&b'/') => Some(Self::Csa),
            [b'+' | b'-', b'0'..=b'9', _, _, b'1'..=b'9', b'A'..=b'Z', b'A'..=b'Z', ..] => {
                Some(Self::Csa)
            }
            _ => match [words.next()?, words.next().unwrap_or_default()] {
                [b"position", b"startpos" | b"sfen"] | [b"startpos", b"moves" | b""] => {
                    Some(Self::Usi)
                }
                [b"sfen" | b"position", board] | [board, _] if is_board(board) => Some(Self::Usi),
                _ => None,
            },
        }
    }
}
