//! Writing JKF.

use kifuset_core::push_json_line;
use serde_json::{Map, Value, json};

use super::schema::MoveFields;
use super::start::start_json;
use crate::records::header::{EVEN_SIDE_NAMES, japanese_key};
use crate::records::record::{Comment, CommentStyle, ShogiRecord};
use crate::records::walk::{LineStart, RecordWalker, StepTime};
use crate::rules::Variant;

/// Writes a record with all its variations, as one line of JSON.
pub(crate) fn write<V: Variant>(record: &ShogiRecord<V>, out: &mut Vec<u8>) {
    let mut header = Map::new();
    for (key, value) in record.header.fields() {
        header.insert(japanese_key(key, EVEN_SIDE_NAMES).to_owned(), value.into());
    }
    let mut document = Map::new();
    document.insert("header".into(), header.into());
    document.insert("initial".into(), start_json(&record.start));
    document.insert("moves".into(), line_json(&RecordWalker::new(record), LineStart::MAIN));
    push_json_line(&document, out);
}

/// The list of a line's entries, with the variations nested inside them.
fn line_json<V: Variant>(walker: &RecordWalker<V>, start: LineStart) -> Value {
    let line = walker.line(start);
    let mut entries = Vec::new();
    let mut unwritten_comments = comment_texts(line.comments_after(0));
    // Only the main line has an entry for the comments before its first move. A variation has to
    // put them on that move.
    if start.variation.is_none() {
        let mut entry = Map::new();
        flush_comments(&mut unwritten_comments, &mut entry);
        entries.push(Value::Object(entry));
    }
    for step in walker.steps(start) {
        let mut entry = Map::new();
        if let Some((mv, kind)) = step.mv {
            entry.insert("move".into(), json!(MoveFields::of(&step, mv, kind)));
        } else if let Some(ending) = line.ending {
            entry.insert("special".into(), ending.csa_marker(step.position.turn()).code().into());
        }
        if let Some(time) = step.time {
            entry.insert("time".into(), time_json(time));
        }
        unwritten_comments.extend(comment_texts(step.comments));
        flush_comments(&mut unwritten_comments, &mut entry);
        if !step.variations.is_empty() {
            let forks = step.variations.iter().map(|&variation| line_json(walker, variation));
            entry.insert("forks".into(), forks.collect());
        }
        if !entry.is_empty() {
            entries.push(Value::Object(entry));
        }
    }
    entries.into()
}

fn time_json(StepTime { seconds, total_seconds: total }: StepTime) -> Value {
    json!({
        "now": { "m": seconds / 60, "s": seconds % 60 },
        "total": { "h": total / 3600, "m": total / 60 % 60, "s": total % 60 },
    })
}

/// The texts of the comments that JKF can hold, which are all but bookmarks.
fn comment_texts<'a>(comments: &'a [Comment]) -> Vec<&'a str> {
    let kept = comments.iter().filter(|comment| comment.style != CommentStyle::Bookmark);
    kept.map(|comment| &*comment.text).collect()
}

/// Moves `comments` into an entry, if there are any.
fn flush_comments(comments: &mut Vec<&str>, entry: &mut Map<String, Value>) {
    if !comments.is_empty() {
        entry.insert("comments".into(), std::mem::take(comments).into());
    }
}
