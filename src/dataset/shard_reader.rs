//! Reading the rows of one shard back. Everything that reads a stored row does it here.

use std::path::PathBuf;

use kifuset_core::{
    ArrayName, BadRow, Encoding, Error, Game, LabelColumn, Labels, PlaneForm, Result, Rows,
    SoftMove, StoredPlanes, prefetch,
};

use super::column::Column;
use super::manifest::ShardEntry;
use super::opened::Dataset;
use super::ownership::StoredOwnership;

/// How much of a stored row is checked against the rules of its game.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowCheck {
    /// For rows whose checksum has been checked, where speed matters.
    Nothing,
    /// For rows whose checksum will be checked later. See [`Game::is_well_formed`].
    Form,
    Position,
    PositionAndMoves,
}

/// The arrays of a shard from which all its other arrays can be made again.
pub(crate) struct ShardReader {
    pub folder: PathBuf,
    /// The number in the shard of the reader's row 0. It is 0 unless the reader has only a part.
    first_row: u64,
    game: &'static dyn Game,
    position_bytes: usize,
    position: Column,
    /// Indexed by [`LabelColumn`]. `None` for an optional column that the dataset lacks.
    labels: [Option<Column>; LabelColumn::ALL.len()],
    soft: Option<SoftColumns>,
    history: Option<HistoryPlanes>,
    ownership: Option<Box<StoredOwnership>>,
}

struct SoftColumns {
    offsets: Column,
    /// The offset at which `moves` and `weights` start.
    first_offset: u64,
    moves: Column,
    weights: Column,
}

/// Planes that show earlier boards, which `position` lacks.
struct HistoryPlanes {
    planes: Column,
    encoding: Encoding,
    form: PlaneForm,
    row_bytes: usize,
    /// The stride of rows that have room for those boards.
    full_stride: usize,
}

impl ShardReader {
    /// With `verify`, every array of the shard is first checked against its checksum.
    pub fn open(dataset: &Dataset, shard: &ShardEntry, verify: bool) -> Result<Self> {
        if verify {
            dataset.verify_shard(shard)?;
        }
        Self::map(dataset, shard, &dataset.row_arrays(dataset.manifest.encoding))
    }

    /// Opens some of [`Dataset::row_arrays`]. A label whose array is left out is unknown.
    pub fn map(dataset: &Dataset, shard: &ShardEntry, arrays: &[ArrayName]) -> Result<Self> {
        let mut columns = Vec::new();
        for array in arrays {
            columns.push((array.clone(), dataset.map_array(shard, array)?));
        }
        Self::of_columns(dataset, shard, columns, 0, 0)
    }

    /// The columns start at `first_row`, and those of the soft moves at `first_offset`.
    pub(super) fn of_columns(
        dataset: &Dataset,
        shard: &ShardEntry,
        mut columns: Vec<(ArrayName, Column)>,
        first_row: u64,
        first_offset: u64,
    ) -> Result<Self> {
        let mut take = |array: ArrayName| {
            let index = columns.iter().position(|(name, _)| *name == array)?;
            Some(columns.swap_remove(index).1)
        };
        let manifest = &dataset.manifest;
        let soft_arrays = [ArrayName::SOFT_OFFSETS, ArrayName::SOFT_MOVES, ArrayName::SOFT_WEIGHTS];
        let soft = match soft_arrays.map(&mut take) {
            [Some(offsets), Some(moves), Some(weights)] => {
                Some(SoftColumns { offsets, first_offset, moves, weights })
            }
            _ => None,
        };
        let history = take(ArrayName::PLANES).zip(manifest.storage.plane_form());
        let ownership = take(ArrayName::OWNERSHIP).zip(take(ArrayName::HAS_OWNERSHIP));
        let spec = dataset.game().spec();
        Ok(Self {
            folder: dataset.folder().join(&shard.path),
            first_row,
            game: dataset.game(),
            position_bytes: spec.position_bytes,
            position: take(ArrayName::POSITION)
                .ok_or_else(|| Error::data("no positions were read"))?,
            labels: std::array::from_fn(|column| take(LabelColumn::ALL[column].array())),
            soft,
            history: history.map(|(planes, form)| HistoryPlanes {
                planes,
                encoding: manifest.encoding,
                form,
                row_bytes: manifest.arrays[&ArrayName::PLANES].row_bytes(),
                full_stride: spec.full_stride(),
            }),
            ownership: ownership.map(|(owners, flags)| {
                Box::new(StoredOwnership { owners, flags, game: spec, encoding: manifest.encoding })
            }),
        })
    }

    /// Appends a row, with its history and its ownership if the stride of `out` has room for them.
    #[inline]
    pub fn read_row(&self, row: usize, check: RowCheck, out: &mut Rows) -> Result<()> {
        self.try_read_row(row, check, out).map_err(|why| self.damaged(row, &why))
    }

    /// The same, with an error that only says what is wrong. After an error, nothing was appended.
    #[inline]
    pub fn try_read_row(&self, row: usize, check: RowCheck, out: &mut Rows) -> Result<(), String> {
        let index = out.len();
        out.push(self.position(row), self.labels(row), &[]);
        if let Err(why) = self.read_soft_policy(row, out).and_then(|()| self.check_last(check, out))
        {
            out.truncate(index);
            return Err(why);
        }
        if let Some(history) = &self.history
            && out.stride() >= history.full_stride
        {
            let bytes = &history.planes[row * history.row_bytes..][..history.row_bytes];
            let planes = StoredPlanes { encoding: history.encoding, form: history.form, bytes };
            self.game.restore_history(out.position_mut(index), planes);
        }
        if let Some(ownership) = &self.ownership {
            ownership.read(row, out.position_mut(index));
        }
        Ok(())
    }

    /// The labels of a row, without its soft policy.
    #[inline]
    pub fn labels(&self, row: usize) -> Labels {
        Labels::read(|column| self.labels[column as usize].as_deref(), row)
    }

    /// Whether the row is a position as it came, and not a symmetric copy.
    #[inline]
    pub fn is_original(&self, row: usize) -> bool {
        self.labels[LabelColumn::Symmetry as usize].as_ref().is_none_or(|column| column[row] == 0)
    }

    /// Starts to load a row into the cache.
    #[inline]
    pub fn prefetch(&self, row: usize) {
        let position = self.position(row).as_ptr();
        prefetch(position);
        prefetch(position.wrapping_add(self.position_bytes - 1));
        for (column, data) in LabelColumn::ALL.iter().zip(&self.labels) {
            if let Some(data) = data {
                prefetch(data.as_ptr().wrapping_add(row * column.row_bytes()));
            }
        }
    }

    /// For a reader that goes through the rows once, and would otherwise hold the whole shard.
    pub fn release_memory(&self) {
        self.columns().for_each(Column::release_memory);
    }

    /// See [`Column::expect_random_reads`].
    pub fn expect_random_reads(&self) {
        self.columns().for_each(Column::expect_random_reads);
    }

    fn columns(&self) -> impl Iterator<Item = &Column> {
        let soft = self.soft.iter().flat_map(|soft| [&soft.offsets, &soft.moves, &soft.weights]);
        let history = self.history.iter().map(|history| &history.planes);
        let ownership = self.ownership.iter().flat_map(|stored| [&stored.owners, &stored.flags]);
        self.labels
            .iter()
            .flatten()
            .chain([&self.position])
            .chain(soft)
            .chain(history)
            .chain(ownership)
    }

    pub fn damaged(&self, row: usize, why: &str) -> Error {
        let row = self.first_row + row as u64;
        Error::data(format!("row {row} of {} is damaged: {why}", self.folder.display()))
    }

    #[inline]
    pub fn position(&self, row: usize) -> &[u8] {
        &self.position[row * self.position_bytes..][..self.position_bytes]
    }

    /// Adds the soft policy of `row` to the last row of `out`.
    #[inline]
    fn read_soft_policy(&self, row: usize, out: &mut Rows) -> Result<(), String> {
        let Some(soft) = &self.soft else { return Ok(()) };
        let outside = || String::from("its soft policy lies outside the arrays");
        let stored = |row: usize| u64::from_ne_bytes(soft.offsets.items()[row]);
        let offset = |row: usize| stored(row).wrapping_sub(soft.first_offset) as usize;
        let moves = soft.moves.items().get(offset(row)..offset(row + 1)).ok_or_else(outside)?;
        let weights = soft.weights.items().get(offset(row)..offset(row + 1)).ok_or_else(outside)?;
        if moves.len() > u16::MAX.into() {
            return Err(outside());
        }
        for (&code, &weight) in moves.iter().zip(weights) {
            let code = u16::from_ne_bytes(code);
            out.push_soft_move(SoftMove { code, weight: f32::from_ne_bytes(weight) });
        }
        Ok(())
    }

    /// Checks the last of `rows` against the rules.
    #[inline]
    fn check_last(&self, check: RowCheck, rows: &Rows) -> Result<(), String> {
        let checked = match check {
            RowCheck::Nothing => return Ok(()),
            RowCheck::Form if self.game.is_well_formed(rows.last().position) => return Ok(()),
            RowCheck::Form | RowCheck::Position => {
                self.game.check(rows.last().position, &mut std::iter::empty())
            }
            RowCheck::PositionAndMoves => {
                let row = rows.last();
                self.game.check(row.position, &mut row.moves())
            }
        };
        checked.map_err(|bad| match bad {
            BadRow::Position(why) => why,
            BadRow::IllegalMove => "its move, or one of its soft policy, is not legal".into(),
        })
    }
}
