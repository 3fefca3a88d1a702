//! A recipe bound to its game: what every task needs to turn positions into rows.

use super::journal::Stamp;
use super::layout::Layout;
use super::{Recipe, Removal, Supported};
use crate::config::Extra;
use crate::encode::{Encoder, View};
use crate::error::{Error, Result};
use crate::game::{Block, Label, Labeller, Labels, Note, Rows, Sample, SoftMove, Symmetry};
use crate::store::{Array, CHECKSUM, FORMAT_VERSION, Manifest, ShardWriter, Storage};

/// About this many bytes are encoded at a time, so that they are zeroed and painted in the first cache.
const BLOCK_BYTES: usize = 16 << 10;

pub(crate) struct Plan<G: Supported> {
    pub recipe: Recipe,
    pub layout: Layout,
    pub symmetries: Vec<G::Symmetry>,
    pub shard_rows: u64,
    pub encoder: Box<dyn Encoder<G>>,
    pub labeller: Option<Box<dyn Labeller<G>>>,
    /// Whether it spills its positions before it labels and writes them.
    pub is_staged: bool,
    pub(super) has_soft_policy: bool,
    /// The filter on games that a position from no game fails.
    pub(super) removal_without_game: Option<Removal>,
}

impl<G: Supported> Plan<G> {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        let (augment, symmetries) = G::symmetries(recipe.augment, recipe.view == View::Mover)?;
        let encoder = G::encoder(recipe.encoding, recipe.view)?;
        let mut recipe = recipe.clone();
        G::settle(&mut recipe.generation)?;
        recipe.extra.extend(recipe.generation.has_soft_policy.then_some(Extra::Soft));
        let labeller = G::labeller(&recipe.generation)?;
        let layout = Layout::new::<G>(&recipe, encoder.plane_names().len(), encoder.policy_size());
        let shard_rows = recipe.shard_size.unwrap_or(layout.default_shard_rows());
        let recipe = Recipe {
            game: Some(G::NAME),
            augment: Some(augment),
            shard_size: Some(shard_rows),
            size: G::EDITION.size,
            ..recipe
        };
        // An outside engine may answer otherwise after a resume, so its rows must not straddle a checkpoint.
        let is_staged =
            recipe.compares_positions() || recipe.shuffle || recipe.generation.engine.is_some();
        let removal_without_game = recipe.filters.judge_game(None);
        Ok(Self {
            has_soft_policy: recipe.extra.contains(&Extra::Soft),
            recipe,
            layout,
            symmetries,
            shard_rows,
            encoder,
            labeller,
            is_staged,
            removal_without_game,
        })
    }

    pub fn rows(&self, positions: u64) -> u64 {
        positions.saturating_mul(self.symmetries.len() as u64)
    }

    /// Replaces the source's move and eval. Says why, if the new labels rule the position out.
    pub(super) fn relabel(
        &self,
        sample: &mut Sample<G>,
        soft: &mut Vec<SoftMove>,
        notes: &mut Vec<Note>,
    ) -> Result<Option<Removal>> {
        sample.labels =
            Labels { move_code: 0, eval: f32::NAN, mate: 0, soft_moves: 0, ..sample.labels };
        let (Some(labeller), before) = (&self.labeller, soft.len()) else { return Ok(None) };
        labeller.label(sample, soft, notes)?;
        if self.recipe.strict && notes.contains(&Note::EngineFailed) {
            return Err(Error::data(format!(
                "stopped: the engine gave no label for {}",
                G::position_text(&sample.position)
            )));
        }
        sample.labels.soft_moves = (soft.len() - before) as u16;
        let is_unsolved = self.recipe.generation.only_mates && sample.labels.mate == 0;
        Ok(self
            .recipe
            .filters
            .judge_eval(sample.labels.eval)
            .or(is_unsolved.then_some(Removal::OnlyMates)))
    }

    /// The soft policy of a row that has only a move, if the dataset has soft policies.
    #[inline]
    pub(super) fn certain_move(&self, labels: &Labels) -> Option<SoftMove> {
        let is_bare = self.has_soft_policy && labels.soft_moves == 0 && labels.move_code != 0;
        is_bare.then_some(SoftMove { code: labels.move_code, weight: 1.0 })
    }

    pub(super) fn require_room_for_soft_policy(&self, rows: &Rows<G>) -> Result<()> {
        let is_kept = self.recipe.generation.label == Some(Label::Record);
        if is_kept && !rows.soft.is_empty() && !self.has_soft_policy {
            return Err(Error::data(
                "visit counts turned up after the job had begun without them; add --extra soft",
            ));
        }
        Ok(())
    }

    /// Each row, followed by its symmetric copies.
    pub(super) fn augment(&self, rows: Rows<G>) -> Rows<G> {
        if self.symmetries.len() == 1 && !self.has_soft_policy {
            return rows;
        }
        let mut all = Rows {
            samples: Vec::with_capacity(rows.samples.len() * self.symmetries.len()),
            soft: Vec::new(),
        };
        for (sample, soft) in rows.iter() {
            let certain = self.certain_move(&sample.labels);
            let soft = if certain.is_some() { certain.as_slice() } else { soft };
            for (index, &symmetry) in (0..).zip(&self.symmetries) {
                all.push_transformed(sample, soft, symmetry, index);
            }
        }
        all
    }

    pub(super) fn append(&self, rows: &Rows<G>, shard: &mut ShardWriter) -> Result<()> {
        let (mut rest, at_a_time) = (
            Block { soft_before: shard.soft_entries, ..rows.block() },
            BLOCK_BYTES.div_ceil(self.layout.row_bytes()),
        );
        while !rest.samples.is_empty() {
            let block = rest.take(at_a_time);
            shard.append(|array, out| self.encode(array, Block { ..block }, out))?;
        }
        shard.soft_entries = rest.soft_before;
        Ok(())
    }

    /// Without counts, files and shards.
    pub(super) fn manifest(&self, stamp: Stamp) -> Manifest {
        Manifest {
            format: FORMAT_VERSION,
            kifuset_version: env!("CARGO_PKG_VERSION").into(),
            game: G::NAME,
            board: G::BOARD,
            encoding: self.recipe.encoding,
            view: self.recipe.view,
            storage: self.recipe.storage,
            planes: self.encoder.plane_names(),
            policy_size: self.encoder.policy_size(),
            symmetries: self.symmetries.iter().map(|symmetry| symmetry.name().into()).collect(),
            arrays: self.layout.arrays.clone(),
            inputs: stamp.inputs,
            inputs_checksum: stamp.outline,
            config: stamp.config,
            engine: self.labeller.as_ref().and_then(|labeller| labeller.engine()),
            counts: serde_json::Value::Null,
            checksum: CHECKSUM.into(),
            files: Default::default(),
            shards: Vec::new(),
        }
    }

    /// Appends one array's bytes for `block`.
    pub fn encode(&self, array: Array, block: Block<G>, out: &mut Vec<u8>) {
        fn column<G: Supported, const N: usize>(
            rows: &[Sample<G>],
            out: &mut Vec<u8>,
            cell: impl Fn(&Sample<G>) -> [u8; N],
        ) {
            out.extend(rows.iter().flat_map(cell));
        }
        let rows = block.samples;
        match array {
            Array::Planes => self.paint(rows, out),
            Array::Policy => column(rows, out, |row| {
                self.encoder.label(&row.position, row.labels.move_code).to_ne_bytes()
            }),
            Array::Value => column(rows, out, |row| row.labels.value.to_ne_bytes()),
            Array::Eval => column(rows, out, |row| row.labels.eval.to_ne_bytes()),
            Array::Ply => column(rows, out, |row| row.labels.ply.to_ne_bytes()),
            Array::Game => column(rows, out, |row| row.labels.game.to_ne_bytes()),
            Array::Symmetry => column(rows, out, |row| [row.labels.symmetry]),
            Array::Position => {
                rows.iter().for_each(|row| out.extend_from_slice(row.position.as_ref()))
            }
            Array::Move => column(rows, out, |row| row.labels.move_code.to_ne_bytes()),
            Array::Swappable => column(rows, out, |row| [row.labels.swappable.into()]),
            Array::Flags => {
                column(rows, out, |row| [G::move_flags(&row.position, row.labels.move_code)])
            }
            Array::Legal => self.mark_legal(rows, out),
            Array::SoftMoves => out.extend(block.soft.iter().flat_map(|mv| mv.code.to_ne_bytes())),
            Array::SoftOffsets => {
                let mut end = block.soft_before as i64;
                for row in rows {
                    end += i64::from(row.labels.soft_moves);
                    out.extend(end.to_ne_bytes());
                }
            }
            Array::SoftWeights => {
                for (_, soft) in block.iter() {
                    let total: f64 = soft.iter().map(|mv| f64::from(mv.weight)).sum();
                    // Moves that were never visited are equally likely. Shares stay as they are.
                    let share = |weight: f32| match total {
                        0.0 => 1.0 / soft.len() as f32,
                        _ if (total - 1.0).abs() < 1e-5 => weight,
                        _ => (f64::from(weight) / total) as f32,
                    };
                    out.extend(soft.iter().flat_map(|mv| share(mv.weight).to_ne_bytes()));
                }
            }
            Array::Mate => column(rows, out, |row| row.labels.mate.to_ne_bytes()),
            Array::Count => column(rows, out, |row| row.labels.count.to_ne_bytes()),
            Array::Turn => column(rows, out, |row| [G::turn(&row.position) as u8]),
        }
    }

    /// Appends a zeroed row of `array` for each sample.
    fn blank_rows<'a>(
        &self,
        array: Array,
        rows: &'a [Sample<G>],
        out: &'a mut Vec<u8>,
    ) -> impl Iterator<Item = (&'a Sample<G>, &'a mut [u8])> {
        let (start, row_bytes) = (out.len(), self.layout.arrays[&array].row_bytes());
        out.resize(start + rows.len() * row_bytes, 0);
        rows.iter().zip(out[start..].chunks_exact_mut(row_bytes))
    }

    fn mark_legal(&self, rows: &[Sample<G>], out: &mut Vec<u8>) {
        for (row, bits) in self.blank_rows(Array::Legal, rows, out) {
            G::for_each_legal_move(&row.position, |code| {
                let label = self.encoder.label(&row.position, code) as usize;
                bits[label / 8] |= 0x80 >> (label % 8);
            });
        }
    }

    fn paint(&self, rows: &[Sample<G>], out: &mut Vec<u8>) {
        for (row, planes) in self.blank_rows(Array::Planes, rows, out) {
            match self.recipe.storage {
                Storage::Dense => self.encoder.paint_dense(&row.position, planes),
                Storage::Bits | Storage::Compact => self.encoder.paint_bits(&row.position, planes),
            }
        }
    }
}
