//! Counting the records of Go that lack a label which the job asks for.

use kifuset_core::{GameInfo, LabelColumn, Omission, OmissionKind, Reason, RowsView};

use super::pipeline::Pipeline;

/// `rows` are those of the game.
pub(super) fn missing_targets(
    pipeline: &Pipeline,
    info: &GameInfo,
    rows: RowsView,
) -> Vec<Omission> {
    let mut omissions = Vec::new();
    let Some(row) = rows.positions().next() else { return omissions };
    if info.reason == Some(Reason::Score)
        && info.margin.is_none()
        && pipeline.has_column(LabelColumn::Score)
    {
        omissions.push(Omission::one(OmissionKind::UnknownMargin, 0..0));
    }
    if pipeline.game.spec().ownership_at(row.len()).is_some_and(|start| row[start] == 0) {
        omissions.push(Omission::one(OmissionKind::NoTerritory, 0..0));
    }
    omissions
}
