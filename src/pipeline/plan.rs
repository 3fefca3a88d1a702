//! A recipe bound to its game: what every task needs to turn positions into rows.

use super::layout::Layout;
use super::{Recipe, Supported};
use crate::config::Extra;
use crate::encode::{Encoder, View};
use crate::error::{Error, Result};
use crate::game::{Block, Label, Labeller, Labels, Note, Rows, Sample};
use crate::store::{Array, Storage};

pub(crate) struct Plan<G: Supported> {
    pub recipe: Recipe,
    pub layout: Layout,
    pub symmetries: Vec<G::Symmetry>,
    pub shard_rows: u64,
    pub encoder: Box<dyn Encoder<G>>,
    pub labeller: Option<Box<dyn Labeller<G>>>,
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
        Ok(Self { recipe, layout, symmetries, shard_rows, encoder, labeller })
    }

    pub fn rows(&self, positions: u64) -> u64 {
        positions.saturating_mul(self.symmetries.len() as u64)
    }

    /// Labels positions as the recipe asks, then adds their symmetric copies.
    pub fn label_and_augment(&self, mut rows: Rows<G>, notes: &mut Vec<Note>) -> Result<Rows<G>> {
        if self.recipe.generation.label != Some(Label::Record) {
            rows.soft.clear();
            for sample in &mut rows.samples {
                sample.labels = Labels { move_code: 0, eval: f32::NAN, mate: 0, ..sample.labels };
                let before = rows.soft.len();
                if let Some(labeller) = &self.labeller {
                    labeller.label(sample, &mut rows.soft, notes)?;
                }
                sample.labels.soft_moves = (rows.soft.len() - before) as u16;
            }
            if self.recipe.generation.only_mates {
                rows.samples.retain(|row| row.labels.mate != 0);
            }
        }
        if !rows.soft.is_empty() && !self.layout.arrays.contains_key(&Array::SoftMoves) {
            return Err(Error::data(
                "visit counts turned up after the job had begun without them; add --extra soft",
            ));
        }
        if self.symmetries.len() == 1 {
            return Ok(rows);
        }
        let mut all = Rows {
            samples: Vec::with_capacity(rows.samples.len() * self.symmetries.len()),
            soft: Vec::new(),
        };
        for (sample, soft) in rows.iter() {
            (0..)
                .zip(&self.symmetries)
                .for_each(|(index, &symmetry)| all.push_transformed(sample, soft, symmetry, index));
        }
        Ok(all)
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
