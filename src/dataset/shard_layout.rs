//! [`ShardLayout`]: where the data lies in a shard's files, for reading a few rows of each array.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use kifuset_core::{ArrayName, Error, IoContext, Result};

use super::column::Column;
use super::manifest::ShardEntry;
use super::opened::Dataset;
use super::shard_reader::ShardReader;

/// Each array comes with the bytes of its file that hold its data.
pub(crate) struct ShardLayout(Vec<(ArrayName, Range<u64>)>);

impl ShardLayout {
    /// Checks the headers of `arrays`, which are some of [`Dataset::row_arrays`].
    pub fn new(dataset: &Dataset, shard: &ShardEntry, arrays: &[ArrayName]) -> Result<Self> {
        let locate = |array: &ArrayName| Ok((array.clone(), dataset.open_array(shard, array)?.1));
        arrays.iter().map(locate).collect::<Result<_>>().map(Self)
    }

    /// Reads some rows into memory. The reader counts its rows from the first of them.
    pub fn read_part(
        &self,
        dataset: &Dataset,
        shard: &ShardEntry,
        rows: Range<u64>,
    ) -> Result<ShardReader> {
        let items_of_rows = |array: &ArrayName| Some(rows.start..array.length(rows.end)?);
        let mut columns = self.read_items(dataset, shard, &items_of_rows)?;
        let mut soft = 0..0;
        if let Some((_, offsets)) =
            columns.iter().find(|(name, _)| *name == ArrayName::SOFT_OFFSETS)
        {
            let offset = |row: u64| u64::from_ne_bytes(offsets.items()[row as usize]);
            soft = offset(0)..offset(rows.end - rows.start);
            let soft_items = |array: &ArrayName| array.length(0).is_none().then(|| soft.clone());
            columns.extend(self.read_items(dataset, shard, &soft_items)?);
        }
        ShardReader::of_columns(dataset, shard, columns, rows.start, soft.start)
    }

    /// Reads the items that `items_of` asks of each array.
    fn read_items(
        &self,
        dataset: &Dataset,
        shard: &ShardEntry,
        items_of: &dyn Fn(&ArrayName) -> Option<Range<u64>>,
    ) -> Result<Vec<(ArrayName, Column)>> {
        // The disk is told of all reads before the first one is awaited.
        let mut requests = Vec::new();
        for (array, data) in &self.0 {
            let Some(items) = items_of(array) else { continue };
            let path = dataset.array_path(shard, array);
            let item_bytes = dataset.manifest.arrays[array].row_bytes() as u64;
            if items.start > items.end || items.end > (data.end - data.start) / item_bytes {
                let why = "the offsets of the soft policy lie outside it";
                return Err(Error::data(format!("{} is damaged: {why}", path.display())));
            }
            let bytes = data.start + items.start * item_bytes..data.start + items.end * item_bytes;
            let file = File::open(&path).cannot("read", &path)?;
            announce_read(&file, &bytes);
            requests.push((array, path, file, bytes));
        }
        let mut columns = Vec::new();
        for (array, path, file, bytes) in requests {
            let data = read_bytes(file, bytes).cannot("read", &path)?;
            columns.push((array.clone(), Column::InMemory(data)));
        }
        Ok(columns)
    }
}

/// Lets the system start to read these bytes, and no others.
fn announce_read(_file: &File, _bytes: &Range<u64>) {
    #[cfg(target_os = "linux")]
    if let length @ Some(_) = std::num::NonZeroU64::new(_bytes.end - _bytes.start) {
        use rustix::fs::{Advice, fadvise};
        _ = fadvise(_file, 0, None, Advice::Random);
        _ = fadvise(_file, _bytes.start, length, Advice::WillNeed);
    }
}

fn read_bytes(mut file: File, bytes: Range<u64>) -> io::Result<Vec<u8>> {
    let mut data = vec![0; (bytes.end - bytes.start) as usize];
    file.seek(SeekFrom::Start(bytes.start))?;
    file.read_exact(&mut data)?;
    Ok(data)
}
