//! Reading the rows of one shard back. Everything that reads a stored row does it here.

use std::path::PathBuf;

use kifuset_core::{
    ArrayName, BadRow, Encoding, Error, Game, LabelColumn, Labels, PlaneForm, Result, Rows,
    SoftMove, StoredPlanes,
};

use super::column::Column;
use super::manifest::ShardEntry;
use super::opened::Dataset;

/// How much of a stored row is checked against the rules of its game.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowCheck {
    /// For rows whose checksum has been checked, where speed matters.
    Nothing,
    Position,
    PositionAndMoves,
}

/// The arrays of a shard from which all its other arrays can be made again.
pub(crate) struct ShardReader {
    pub folder: PathBuf,
    game: &'static dyn Game,
    position_bytes: usize,
    position: Column,
    /// Indexed by [`LabelColumn`]. `None` for an optional column that the dataset lacks.
    labels: [Option<Column>; LabelColumn::ALL.len()],
    soft: Option<SoftColumns>,
    history: Option<HistoryPlanes>,
}

struct SoftColumns {
    offsets: Column,
    moves: Column,
    weights: Column,
}

/// Planes that show earlier boards, which `position` lacks.
struct HistoryPlanes {
    planes: Column,
    encoding: Encoding,
    form: PlaneForm,
    row_bytes: usize,
}

impl ShardReader {
    /// With `verify`, every array of the shard is first checked against its checksum.
    pub fn open(dataset: &Dataset, shard: &ShardEntry, verify: bool) -> Result<Self> {
        let manifest = &dataset.manifest;
        if verify {
            dataset.check_headers(shard)?;
            for array in manifest.arrays.keys() {
                dataset.verify_array(shard, array)?;
            }
        }
        let open = |array: ArrayName| {
            let (file, data) = dataset.open_array(shard, &array)?;
            Column::new(file, data, &dataset.array_path(shard, &array))
        };
        let mut reader = Self {
            folder: dataset.folder().join(&shard.path),
            game: dataset.game(),
            position_bytes: dataset.game().spec().position_bytes,
            position: open(ArrayName::POSITION)?,
            labels: [const { None }; _],
            soft: None,
            history: None,
        };
        for &column in LabelColumn::ALL {
            if manifest.arrays.contains_key(&column.array()) {
                reader.labels[column as usize] = Some(open(column.array())?);
            }
        }
        if manifest.arrays.contains_key(&ArrayName::SOFT_OFFSETS) {
            reader.soft = Some(SoftColumns {
                offsets: open(ArrayName::SOFT_OFFSETS)?,
                moves: open(ArrayName::SOFT_MOVES)?,
                weights: open(ArrayName::SOFT_WEIGHTS)?,
            });
        }
        if let Some(form) = manifest.storage.plane_form()
            && manifest.encoding.shows_history()
        {
            reader.history = Some(HistoryPlanes {
                planes: open(ArrayName::PLANES)?,
                encoding: manifest.encoding,
                form,
                row_bytes: manifest.arrays[&ArrayName::PLANES].row_bytes(),
            });
        }
        Ok(reader)
    }

    /// Appends a row, with its history if the stride of `out` has room for that.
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
            && out.stride() > self.position_bytes
        {
            let bytes = &history.planes[row * history.row_bytes..][..history.row_bytes];
            let planes = StoredPlanes { encoding: history.encoding, form: history.form, bytes };
            self.game.restore_history(out.position_mut(index), planes);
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

    /// Reads a few bytes of the row, to bring it into the cache. When this is done for many rows
    /// before they are read, their cache misses overlap.
    #[inline]
    pub fn prefetch(&self, row: usize) -> u8 {
        let position = self.position(row);
        let mut bytes = position[0] ^ position[position.len() - 1];
        for (column, data) in LabelColumn::ALL.iter().zip(&self.labels) {
            if let Some(data) = data {
                bytes ^= data[row * column.dtype().bytes()];
            }
        }
        bytes
    }

    /// For a reader that goes through the rows once, and would otherwise hold the whole shard.
    pub fn release_memory(&self) {
        let soft = self.soft.iter().flat_map(|soft| [&soft.offsets, &soft.moves, &soft.weights]);
        let history = self.history.iter().map(|history| &history.planes);
        for column in
            self.labels.iter().flatten().chain([&self.position]).chain(soft).chain(history)
        {
            column.release_memory();
        }
    }

    pub fn damaged(&self, row: usize, why: &str) -> Error {
        Error::data(format!("row {row} of {} is damaged: {why}", self.folder.display()))
    }

    #[inline]
    fn position(&self, row: usize) -> &[u8] {
        &self.position[row * self.position_bytes..][..self.position_bytes]
    }

    /// Adds the soft policy of `row` to the last row of `out`.
    #[inline]
    fn read_soft_policy(&self, row: usize, out: &mut Rows) -> Result<(), String> {
        let Some(soft) = &self.soft else { return Ok(()) };
        let outside = || String::from("its soft policy lies outside the arrays");
        let offset = |row: usize| i64::from_ne_bytes(soft.offsets.items()[row]) as usize;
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
            RowCheck::Position => self.game.check(rows.last().position, &mut std::iter::empty()),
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
