//! Writing JKF.

use kifuset_core::push_json_line;
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};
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
    let moves = LineJson { walker: &RecordWalker::new(record), start: LineStart::MAIN };
    push_json_line(&DocumentJson { header, initial: start_json(&record.start), moves }, out);
}

#[derive(Serialize)]
#[serde(bound = "")]
struct DocumentJson<'r, V: Variant> {
    header: Map<String, Value>,
    initial: Value,
    moves: LineJson<'r, V>,
}

/// The list of a line's entries. Each entry is made as it is written, so that a long record takes
/// little memory.
struct LineJson<'r, V: Variant> {
    walker: &'r RecordWalker<'r, V>,
    start: LineStart,
}

#[derive(Serialize)]
#[serde(bound = "")]
struct EntryJson<'r, V: Variant> {
    #[serde(skip_serializing_if = "Option::is_none")]
    r#move: Option<MoveFields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    special: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    comments: Vec<&'r str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    forks: Vec<LineJson<'r, V>>,
}

impl<V: Variant> Serialize for LineJson<'_, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { walker, start } = *self;
        let line = walker.line(start);
        let mut list = serializer.serialize_seq(None)?;
        let mut comments = comment_texts(line.comments_after(0));
        // Only the main line has an entry for the comments before its first move. A variation has
        // to put them on that move.
        if start.variation.is_none() {
            list.serialize_element(&EntryJson::<V> {
                r#move: None,
                special: None,
                time: None,
                comments: std::mem::take(&mut comments),
                forks: Vec::new(),
            })?;
        }
        for step in walker.steps(start) {
            let ending = line.ending.filter(|_| step.mv.is_none());
            comments.extend(comment_texts(step.comments));
            let entry = EntryJson {
                r#move: step.mv.map(|(mv, kind)| MoveFields::of(&step, mv, kind)),
                special: ending.map(|ending| ending.csa_marker(step.position.turn()).code()),
                time: step.time.map(time_json),
                comments: std::mem::take(&mut comments),
                forks: step.variations.iter().map(|&start| Self { walker, start }).collect(),
            };
            if !entry.is_empty() {
                list.serialize_element(&entry)?;
            }
        }
        list.end()
    }
}

impl<V: Variant> EntryJson<'_, V> {
    fn is_empty(&self) -> bool {
        matches!(self, Self { r#move: None, special: None, time: None, .. })
            && self.comments.is_empty()
            && self.forks.is_empty()
    }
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
