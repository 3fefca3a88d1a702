//! Telling a file's format from its name or content, and cutting the file into records.

use std::ops::Range;

use kifuset_core::Format;

/// How much of a file is looked at to tell its format.
const HEAD_BYTES: usize = 64 << 10;

/// The format that a file's extension stands for. `.db` and `.ndjson` are not among them, because
/// most files with these names are no records.
pub(crate) fn of_name(name: &str) -> Option<Format> {
    let extension = &name[name.bytes().rposition(|byte| byte == b'.')? + 1..];
    let known = [
        ("csa", Format::Csa),
        ("usi", Format::Usi),
        ("sfen", Format::Usi),
        ("kif", Format::Kif),
        ("kifu", Format::Kif),
        ("ki2", Format::Ki2),
        ("ki2u", Format::Ki2),
        ("jkf", Format::Jkf),
        ("hcpe", Format::Hcpe),
        ("hcpe3", Format::Hcpe3),
        ("psv", Format::Psv),
        ("pack", Format::Pack),
        ("pgn", Format::Pgn),
        ("epd", Format::Fen),
        ("fen", Format::Fen),
        ("sgf", Format::Sgf),
        ("sgfs", Format::Sgf),
    ];
    let (_, format) = known.into_iter().find(|(known, _)| extension.eq_ignore_ascii_case(known))?;
    Some(format)
}

/// The same for the content of a file that may be compressed: `a.hcpe.gz` holds HCPE.
pub(super) fn of_content_named(name: &str) -> Option<Format> {
    of_name(without_compression(name))
}

/// Whether a file is named as the trainers of YaneuraOu name their PSV files.
pub(super) fn is_bin(name: &str) -> bool {
    without_compression(name)
        .rsplit_once('.')
        .is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("bin"))
}

fn without_compression(name: &str) -> &str {
    [".gz", ".xz", ".zst", ".bz2"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension))
        .unwrap_or(name)
}

/// The text format that a file starts like.
pub(crate) fn sniff(bytes: &[u8]) -> Option<Format> {
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    if kifuset_go::starts_with_tree(head) { Some(Format::Sgf) } else { kifuset_shogi::sniff(head) }
}

/// Finds SGF that has other text before its first tree. Only for a file that is likely to be SGF.
pub(crate) fn sniff_sgf_after_text(bytes: &[u8]) -> Option<Format> {
    kifuset_go::has_tree(&bytes[..bytes.len().min(HEAD_BYTES)]).then_some(Format::Sgf)
}

/// Where each record of a file lies. The bytes are in any charset but UTF-16.
pub(crate) fn split(format: Format, bytes: &[u8]) -> Vec<Range<usize>> {
    if format == Format::Sgf {
        kifuset_go::split(bytes)
    } else {
        kifuset_shogi::split(format, bytes)
    }
}

/// How many times more memory the rows of this format take, for each byte, than those of the others.
pub(super) fn weight(format: Format) -> usize {
    if format == Format::Sgf { 16 } else { 1 }
}

/// Whether each record starts on a new line.
pub(super) fn has_lines(format: Format) -> bool {
    !format.is_binary() && format != Format::Sgf
}
