//! Turning rows into the bytes of a dataset's arrays.

use std::io;

use bytesize::ByteSize;
use kifuset_core::{
    Encoder, Error, ErrorKind, Game, Result, Row, RowsView, SoftMove, Storage, name_of,
};

use super::output_check::DiskSpace;
use super::ownership::{write_flags, write_owners};
use super::schema::{ArrayOptions, ArraySource, Schema, SchemaArray};
use crate::config::Extra;

/// Makes every array of one schema. The writer, the loader, `verify` and `show` all use it.
pub(crate) struct RowEncoder {
    pub game: &'static dyn Game,
    pub encoder: Box<dyn Encoder>,
    pub options: ArrayOptions,
    pub schema: Schema,
}

impl RowEncoder {
    pub fn new(game: &'static dyn Game, options: ArrayOptions) -> Result<Self> {
        let encoder = game.encoder(options.encoding, options.view)?;
        let schema = Schema::new(game.spec(), &*encoder, &options);
        Ok(Self { game, encoder, options, schema })
    }

    /// The stride of the rows that it encodes.
    pub fn stride(&self) -> usize {
        let game = self.game.spec();
        let has_ownership = self.options.extra.contains(&Extra::Ownership);
        game.stride(self.options.encoding) + if has_ownership { game.ownership_bytes } else { 0 }
    }

    /// Appends one array's bytes for `rows`.
    ///
    /// `soft_before` is how many soft moves the earlier rows of the same shard have.
    pub fn encode(&self, array: &SchemaArray, rows: RowsView, soft_before: u64, out: &mut Vec<u8>) {
        let game = self.game;
        let row_bytes = array.spec.row_bytes();
        match array.source {
            ArraySource::Encoder => {
                let out = append_zeros(out, rows.len() * row_bytes);
                self.encoder.encode(&array.name, self.options.storage, rows, out);
            }
            ArraySource::Label(column) => column.write(rows.labels(), out),
            ArraySource::Position => write_positions(rows, row_bytes, out),
            ArraySource::Turn => out.extend(rows.positions().map(|row| game.turn(row) as u8)),
            ArraySource::Flags => {
                let flags = |row: Row| game.move_flags(row.position, row.labels.move_code);
                out.extend(rows.iter().map(flags));
            }
            ArraySource::Legal => self.write_legal_moves(rows, row_bytes, out),
            ArraySource::Ownership => write_owners(rows, game.spec(), self.options.encoding, out),
            ArraySource::HasOwnership => write_flags(rows, game.spec(), out),
            ArraySource::SoftOffsets => {
                let mut end = soft_before as i64;
                for labels in rows.labels() {
                    end += i64::from(labels.soft_moves);
                    out.extend(end.to_ne_bytes());
                }
            }
            ArraySource::SoftMoves => {
                out.extend(rows.soft().iter().flat_map(|soft| soft.code.to_ne_bytes()));
            }
            ArraySource::SoftWeights => {
                for row in rows.iter() {
                    write_shares(row.soft, out);
                }
            }
        }
    }

    /// Appends one bit for each policy label of each row, which is set if the move is legal.
    fn write_legal_moves(&self, rows: RowsView, row_bytes: usize, out: &mut Vec<u8>) {
        let mut moves = Vec::new();
        let mut labels = Vec::new();
        for position in rows.positions() {
            moves.clear();
            labels.clear();
            self.game.legal_moves(position, &mut moves);
            self.encoder.policy_labels(position, &moves, &mut labels);
            let bits = append_zeros(out, row_bytes);
            for &label in &labels {
                bits[label as usize / 8] |= 0x80 >> (label as usize % 8);
            }
        }
    }

    /// Refuses rows that will not fit on the disk, and names the storages that need less.
    ///
    /// `which` describes the rows in the message, as "all" or "the next".
    pub fn require_room(&self, which: &str, rows: u64, space: Option<DiskSpace>) -> Result<()> {
        let needed = self.schema.bytes(rows);
        let Some(space) = space.filter(|space| needed > space.free) else { return Ok(()) };
        let mut message = space.describe_shortage(which, rows, needed);
        for storage in Storage::ALL {
            let options = ArrayOptions { storage, ..self.options.clone() };
            let other = Schema::new(self.game.spec(), &*self.encoder, &options);
            if other.bytes(1) < self.schema.bytes(1) {
                let bytes = ByteSize(other.bytes(rows));
                message += &format!("; --storage {} needs {bytes}", name_of(&storage));
            }
        }
        Err(Error::new(ErrorKind::Io(io::ErrorKind::StorageFull), message))
    }
}

fn append_zeros(out: &mut Vec<u8>, length: usize) -> &mut [u8] {
    let start = out.len();
    out.resize(start + length, 0);
    &mut out[start..]
}

/// Appends the positions without their history.
fn write_positions(rows: RowsView, position_bytes: usize, out: &mut Vec<u8>) {
    if rows.stride() == position_bytes {
        out.extend_from_slice(rows.position_bytes());
        return;
    }
    for position in rows.positions() {
        out.extend_from_slice(&position[..position_bytes]);
    }
}

/// Appends the weights of one soft policy as shares that add up to 1.
fn write_shares(soft: &[SoftMove], out: &mut Vec<u8>) {
    let total: f64 = soft.iter().map(|entry| f64::from(entry.weight)).sum();
    for entry in soft {
        let share = if total == 0.0 {
            // Moves that were never visited are equally likely.
            1.0 / soft.len() as f32
        } else if (total - 1.0).abs() < 1e-5 {
            // Dividing again would change the last bits each time a dataset is copied.
            entry.weight
        } else {
            (f64::from(entry.weight) / total) as f32
        };
        out.extend(share.to_ne_bytes());
    }
}
