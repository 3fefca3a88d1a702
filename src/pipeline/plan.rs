//! A recipe bound to its game: what every task needs to turn positions into rows.

use super::layout::Layout;
use super::{Recipe, Supported};
use crate::config::Label;
use crate::encode::{Encoder, View};
use crate::error::Result;
use crate::game::{Labels, Sample};
use crate::store::{Array, Storage};

pub(crate) struct Plan<G: Supported> {
    pub recipe: Recipe,
    pub layout: Layout,
    pub symmetries: Vec<G::Symmetry>,
    pub shard_rows: u64,
    pub encoder: Box<dyn Encoder<G>>,
}

impl<G: Supported> Plan<G> {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        let (augment, symmetries) = G::symmetries(recipe.augment, recipe.view == View::Mover)?;
        let encoder = G::encoder(recipe.encoding, recipe.view)?;
        let layout = Layout::new::<G>(recipe, encoder.plane_names().len(), encoder.policy_size());
        let shard_rows = recipe.shard_size.unwrap_or(layout.default_shard_rows());
        let recipe = Recipe {
            game: Some(G::NAME),
            augment: Some(augment),
            shard_size: Some(shard_rows),
            ..recipe.clone()
        };
        Ok(Self { recipe, layout, symmetries, shard_rows, encoder })
    }

    pub fn rows(&self, positions: u64) -> u64 {
        positions.saturating_mul(self.symmetries.len() as u64)
    }

    /// Labels positions as the recipe asks, then adds their symmetric copies.
    pub fn label_and_augment(&self, mut samples: Vec<Sample<G>>) -> Result<Vec<Sample<G>>> {
        for sample in &mut samples {
            match self.recipe.label {
                Label::Record => break,
                Label::Search => G::label_by_search(sample, self.recipe.nodes.unwrap_or(1))?,
                Label::None => {
                    sample.labels = Labels { move_code: 0, eval: f32::NAN, ..sample.labels }
                }
            }
        }
        if self.symmetries.len() == 1 {
            return Ok(samples);
        }
        let mut rows = Vec::with_capacity(samples.len() * self.symmetries.len());
        for sample in &samples {
            rows.extend(
                (0..)
                    .zip(&self.symmetries)
                    .map(|(index, &symmetry)| sample.transformed(symmetry, index)),
            );
        }
        Ok(rows)
    }

    /// Appends one array's bytes for `rows`.
    pub fn encode(&self, array: Array, rows: &[Sample<G>], out: &mut Vec<u8>) {
        fn column<G: Supported, const N: usize>(
            rows: &[Sample<G>],
            out: &mut Vec<u8>,
            cell: impl Fn(&Sample<G>) -> [u8; N],
        ) {
            out.extend(rows.iter().flat_map(cell));
        }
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
                Storage::Bits => self.encoder.paint_bits(&row.position, planes),
            }
        }
    }
}
