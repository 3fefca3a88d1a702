//! Results as text.

use std::path::Path;

use indicatif::HumanCount;
use serde::Serialize;

use crate::format::push_json_line;
use crate::pipeline::Summary;
use crate::store::REJECTED;

pub(super) fn json(value: &impl Serialize) -> String {
    let mut line = Vec::new();
    push_json_line(value, &mut line);
    String::from_utf8_lossy(&line).into_owned()
}

/// A user's text, with nothing in it that a terminal would obey.
pub(super) fn inert(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() })
        .collect()
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

pub(super) fn rejects_line(summary: &Summary, folder: Option<&Path>) -> String {
    let causes: Vec<String> = summary
        .rejected
        .iter()
        .map(|(cause, &count)| format!("{} {cause}", HumanCount(count)))
        .collect();
    let total = HumanCount(summary.rejected.values().sum());
    match folder {
        _ if causes.is_empty() => "0 rejected".into(),
        Some(folder) => format!(
            "{total} rejected ({}), listed in {}",
            causes.join(", "),
            folder.join(REJECTED).display()
        ),
        None => format!("{total} rejected ({})", causes.join(", ")),
    }
}

pub(super) fn games_line(summary: &Summary, folder: Option<&Path>) -> String {
    let ignored = match summary.ignored_files {
        0 => String::new(),
        files => format!(", {} ignored", counted(files, "other file")),
    };
    format!("{}{ignored}, {}", counted(summary.games, "game"), rejects_line(summary, folder))
}

pub(super) fn records_summary(summary: &Summary) -> String {
    match summary.rows {
        0 => games_line(summary, None),
        positions => format!("{} in {}", counted(positions, "position"), games_line(summary, None)),
    }
}

pub(super) fn copies_summary(summary: &Summary, files: u64, folder: &Path) -> String {
    format!(
        "wrote {} to {}\n  {}",
        counted(files, "file"),
        folder.display(),
        games_line(summary, Some(folder))
    )
}
