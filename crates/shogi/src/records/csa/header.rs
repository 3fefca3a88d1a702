//! The statements of the header: `N+name`, `N-name` and `$KEY:value`.

use std::fmt::{self, Write};

use kifuset_core::text::trim;

use super::notation::{SIDE_SIGNS, side_of_sign};
use crate::records::header::{Header, PLAYER_ID_KEYS, PLAYER_KEYS, RATING_KEYS, one_line};

/// The keys of CSA, each with its common key. The writer takes the first entry that fits.
const CSA_KEYS: [(&str, &str); 14] = [
    ("EVENT", "event"),
    ("SITE", "site"),
    ("START_TIME", "start_time"),
    ("END_TIME", "end_time"),
    ("OPENING", "opening"),
    ("TIME_LIMIT", "time_limit"),
    ("TIME", "time"),
    ("TIME+", "black_time"),
    ("TIME-", "white_time"),
    ("TIMET+", "black_time"),
    ("TIMET-", "white_time"),
    ("MAX_MOVES", "max_moves"),
    ("JISHOGI", "jishogi"),
    ("NOTE", "note"),
];

/// Adds a line that starts with `N` or `$` to the header. Returns false if an `N` has no side.
pub(super) fn read_header_line<'a>(line: &'a str, header: &mut Header<'a>) -> bool {
    if let Some(field) = line.strip_prefix('$') {
        let (key, value) = field.split_once(':').unwrap_or((field, ""));
        if key == "NOTE" {
            header.add("note", unescape_note(trim(value)));
        } else {
            header.add(common_key(trim(key)), trim(value));
        }
        return true;
    }
    let Some(side) = line.as_bytes().get(1).copied().and_then(side_of_sign) else { return false };
    header.add(PLAYER_KEYS[side.index()], trim(&line[2..]));
    true
}

/// Writes the players and the fields. Ratings are not among them: see `sites::floodgate`.
pub(super) fn write_header(header: &Header, out: &mut String) -> fmt::Result {
    for (key, sign) in PLAYER_KEYS.into_iter().zip(SIDE_SIGNS) {
        if let Some(name) = header.get(key) {
            writeln!(out, "N{sign}{}", one_line(name))?;
        }
    }
    for (key, value) in header.fields() {
        if [PLAYER_KEYS, RATING_KEYS, PLAYER_ID_KEYS].as_flattened().contains(&key) {
            continue;
        }
        let value = if key == "note" { one_line(&escape_note(value)) } else { one_line(value) };
        let key = one_line(csa_key(key)).replace(':', "_");
        writeln!(out, "${key}:{value}")?;
    }
    Ok(())
}

fn common_key(key: &str) -> &str {
    CSA_KEYS.iter().find(|&&(csa, _)| csa == key).map_or(key, |&(_, common)| common)
}

fn csa_key(key: &str) -> &str {
    CSA_KEYS.iter().find(|&&(_, common)| common == key).map_or(key, |&(csa, _)| csa)
}

/// Escapes the value of `$NOTE`, which has `\n` for a line break and `\\` for a backslash.
fn escape_note(note: &str) -> String {
    note.replace('\\', r"\\").replace('\n', r"\n")
}

fn unescape_note(note: &str) -> String {
    let parts: Vec<String> = note.split(r"\\").map(|part| part.replace(r"\n", "\n")).collect();
    parts.join(r"\").trim().to_owned()
}
