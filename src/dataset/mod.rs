//! Datasets on disk: their arrays, shards and manifest, and the folder that a job writes to.
//! Imports `config` and `games`.

mod checksum;
mod column;
mod derived;
mod files;
mod games_file;
mod growth;
mod layer;
mod layer_view;
mod layer_work;
mod manifest;
mod npy;
mod opened;
mod output_check;
mod output_dir;
mod own_files;
mod ownership;
mod part_writer;
mod path;
mod row_encoder;
mod schema;
mod shard_layout;
mod shard_reader;
mod shard_writer;
mod split;
mod stored_game;
mod switch;
mod teacher_files;
mod teacher_view;
mod work_dir;

pub(crate) use checksum::{ChecksummedWriter, FileCheckpoint, verify_checksum};
pub(crate) use column::Column;
pub(crate) use derived::DerivedArrays;
pub(crate) use files::{
    DUPLICATES, ENGINE_FAILURES, GAMES, INPUTS, MANIFEST, PARTIAL_PREFIX, REJECTED, REPORT,
    REPORT_START, SPLITS, is_report, is_shard, is_unfinished, records_file,
};
pub(crate) use games_file::GameOffsets;
pub(crate) use layer::{COLUMN, Checksums, GO_ARRAYS, Layer, is_label_array};
pub(crate) use layer_work::{LayerWork, unfinished_layers};
pub(crate) use manifest::{AppendEntry, Manifest, ShardEntry, total_rows};
pub(crate) use opened::Dataset;
pub(crate) use output_check::{DiskSpace, OutputCheck, is_dataset};
pub(crate) use output_dir::OutputDir;
pub(crate) use own_files::require_replaceable;
pub(crate) use part_writer::{PartLayout, PartWriter};
pub(crate) use path::folder_and_split;
pub(crate) use row_encoder::RowEncoder;
pub(crate) use schema::{ArrayOptions, ArraySource, SchemaArray};
pub(crate) use shard_layout::ShardLayout;
pub(crate) use shard_reader::{RowCheck, ShardReader};
pub(crate) use shard_writer::{EncodedRows, FinishedShard, ShardId, ShardTarget, ShardWriter};
pub(crate) use split::SplitRatios;
pub(crate) use stored_game::StoredGame;
pub(crate) use teacher_files::TeacherFiles;
pub(crate) use teacher_view::TeacherFile;
pub(crate) use work_dir::{SCRATCH, WorkDir, damaged_work_file, unique_name};
