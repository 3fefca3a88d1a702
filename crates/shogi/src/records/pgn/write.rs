//! Writing PGN as pychess does. `Termination` is added, so that the reason is not lost.

use std::fmt::{self, Write};

use super::result::{result_word, termination};
use super::san::write_san;
use super::tags::{write_header, write_tag};
use crate::records::header::one_line;
use crate::records::record::{Comment, CommentStyle, ShogiRecord};
use crate::records::sites::pychess;
use crate::records::walk::{LineStart, RecordWalker};
use crate::rules::Variant;

pub(crate) fn write<V: Variant>(record: &ShogiRecord<V>, out: &mut String) -> fmt::Result {
    let line = &record.main;
    let result = result_word(line.ending.and_then(|ending| ending.outcome));
    write_header(&record.header, result, out)?;
    if let Some(word) = termination(line.ending) {
        write_tag("Termination", &word, out)?;
    }
    write_tag("Variant", pychess::tag_of_game(V::RULES.name), out)?;
    write_tag("FEN", &record.sfen(&record.start, 0).as_fen().to_string(), out)?;
    write_tag("SetUp", "1", out)?;
    out.push('\n');

    write_line(&RecordWalker::new(record), LineStart::MAIN, out)?;
    out.push_str(result);
    out.push(' ');
    write_comments(line.comments_after(line.moves.len() + 1), out)?;
    out.pop();
    out.push_str("\n\n");
    Ok(())
}

/// Writes moves with their comments and variations. Each is followed by a space.
fn write_line<V: Variant>(
    walker: &RecordWalker<V>,
    start: LineStart,
    out: &mut String,
) -> fmt::Result {
    write_comments(walker.line(start).comments_after(0), out)?;
    let mut needs_number = true;
    for step in walker.steps(start) {
        // PGN has no place for a variation that replaces no move.
        let Some((mv, kind)) = step.mv else { break };
        // The pairs are counted from whoever moves first, as on pychess.
        if step.ply % 2 == 0 {
            write!(out, "{}. ", step.ply / 2 + 1)?;
        } else if needs_number {
            write!(out, "{}... ", step.ply / 2 + 1)?;
        }
        write_san(&step.position, mv, kind, out)?;
        out.push(' ');
        write_comments(step.comments, out)?;
        needs_number = !step.comments.is_empty() || !step.variations.is_empty();
        for variation in step.variations {
            if !walker.line(variation).moves.is_empty() {
                out.push('(');
                write_line(walker, variation, out)?;
                out.pop();
                out.push_str(") ");
            }
        }
    }
    Ok(())
}

fn write_comments(comments: &[Comment], out: &mut String) -> fmt::Result {
    for comment in comments.iter().filter(|comment| comment.style != CommentStyle::Bookmark) {
        // PGN has no escape for the brace that ends a comment.
        write!(out, "{{{}}} ", one_line(&comment.text).replace('}', ")"))?;
    }
    Ok(())
}
