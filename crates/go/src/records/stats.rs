//! What the summary counts of a Go record.

use kifuset_core::{Omission, OmissionKind, ParseError, RecordStats};

use super::charset;
use super::header::SgfHeader;
use super::property::PropertyName;
use super::tree::{PropertyValue, SgfTree};

/// The stats of a record whose game need not be one that can be replayed.
pub fn stats(bytes: &[u8]) -> Result<RecordStats, ParseError> {
    let tree = SgfTree::new(bytes)?;
    let encoding = charset::encoding(bytes, tree.lead_bytes);
    let header = SgfHeader::new(&tree, result_value(&tree).as_slice(), encoding);
    Ok(of_header(&tree, &header))
}

pub(super) fn of_header(tree: &SgfTree, header: &SgfHeader) -> RecordStats {
    let mut stats = RecordStats { lacks_result: header.outcome.is_none(), ..Default::default() };
    if header.has_unknown_result()
        && let Some(value) = result_value(tree)
    {
        stats.omissions.push(Omission::one(OmissionKind::UnknownEnding, value.span));
    }
    stats
}

fn result_value(tree: &SgfTree) -> Option<PropertyValue> {
    let is_result = |value: &PropertyValue| value.name == PropertyName::of("RE");
    tree.main_values().find(|value| is_result(value) && !tree.trimmed(value).is_empty())
}
