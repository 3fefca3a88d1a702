//! [`Pipeline`]: a job's options together with its game. Every task of the job shares it.

use std::sync::OnceLock;

use kifuset_core::{
    ArrayName, EngineFailure, Error, Event, Game, GameId, Label, Labeller, Result, Sampler,
};

use super::options::{BuildOptions, JobKind};
use crate::config::Extra;
use crate::dataset::{CHECKSUM, FORMAT_VERSION, Manifest, RowEncoder};
use crate::games;

pub(super) struct Pipeline {
    /// With all defaults filled in.
    pub options: BuildOptions,
    pub game: &'static dyn Game,
    /// The stride of the job's rows.
    pub stride: usize,
    /// Each position gets one row for each of these. The first is the identity.
    pub symmetries: Vec<u8>,
    pub encoder: RowEncoder,
    pub shard_rows: u64,
    /// Whether the job sorts its rows on disk. Otherwise it streams them into shards.
    pub is_sorted: bool,
    // These two can start an engine. They are made when they are first needed, so a cluster's worker
    // starts none for a task that only writes shards.
    sampler: OnceLock<Result<Box<dyn Sampler>>>,
    labeller: OnceLock<Result<Option<Box<dyn Labeller>>>>,
}

impl Pipeline {
    /// `input_arrays` are the arrays that the inputs have. The optional ones are carried over.
    pub fn new(
        mut options: BuildOptions,
        game_id: GameId,
        input_arrays: &[ArrayName],
        on_cluster: bool,
    ) -> Result<Self> {
        let game = games::game(game_id)?;
        options.game = Some(game_id.name);
        options.size = game_id.size;
        let symmetries = options.arrays.resolve_symmetries(game)?;
        // An encoding of another game is refused here, before the options that depend on it.
        game.encoder(options.arrays.encoding, options.arrays.view)?;
        game.resolve_defaults(&mut options.generate)?;

        let labels = &options.generate.labels;
        options.arrays.carry_over(input_arrays, labels.keeps_labels());
        options.arrays.optional_labels.extend(&labels.makes_columns);
        if labels.makes_soft_policy {
            options.arrays.extra.insert(Extra::Soft);
        }
        let encoder = RowEncoder::new(game, options.arrays.clone())?;
        let shard_rows = *options.shard_size.get_or_insert(encoder.schema.default_shard_rows());

        // A streaming job that resumes makes some rows again, and an engine may then answer
        // differently. A sorted job never makes a part of a task's rows twice.
        let has_engine = labels.engine.is_some();
        let is_sorted = options.compares_positions() || options.shuffle || has_engine || on_cluster;
        Ok(Self {
            options,
            game,
            stride: encoder.stride(),
            symmetries,
            encoder,
            shard_rows,
            is_sorted,
            sampler: OnceLock::new(),
            labeller: OnceLock::new(),
        })
    }

    /// Only for a job that samples.
    pub fn sampler(&self) -> Result<&dyn Sampler> {
        let sampler = self.sampler.get_or_init(|| self.game.sampler(&self.options.generate));
        sampler.as_deref().map_err(Error::clone)
    }

    pub fn labeller(&self) -> Result<Option<&dyn Labeller>> {
        let labeller =
            self.labeller.get_or_init(|| self.game.labeller(&self.options.generate.labels));
        labeller.as_ref().map(Option::as_deref).map_err(Error::clone)
    }

    /// Whether [`Pipeline::labeller`] returns one. This starts no engine.
    pub fn has_labeller(&self) -> bool {
        !matches!(self.options.generate.labels.label, Some(Label::Record | Label::None))
    }

    /// About how many microseconds it takes to label a position.
    pub fn labelling_cost(&self) -> Result<u64> {
        Ok(self.labeller()?.map_or(0, Labeller::cost))
    }

    /// With `--strict`, a position on which the engine failed ends the job.
    pub fn check_events(&self, events: &[(usize, Event)]) -> Result<()> {
        match events.iter().find_map(|(_, event)| event.failure()) {
            Some(EngineFailure { position, cause }) if self.options.strict => Err(Error::data(
                format!("stopped: the engine gave no label for {position}: {cause}"),
            )),
            _ => Ok(()),
        }
    }

    pub fn has_soft_policy(&self) -> bool {
        self.options.arrays.extra.contains(&Extra::Soft)
    }

    /// The number of rows that this many positions give.
    pub fn rows_of(&self, positions: u64) -> u64 {
        positions.saturating_mul(self.symmetries.len() as u64)
    }

    /// The manifest, as far as it is known before the job runs. This starts the job's engine.
    pub fn manifest(&self) -> Result<Manifest> {
        let mut engine = self.labeller()?.and_then(Labeller::engine);
        if self.options.kind == JobKind::Sample {
            engine = engine.or(self.sampler()?.engine());
        }
        let arrays = &self.options.arrays;
        let spec = self.encoder.encoder.spec();
        let name_of = |&symmetry| self.game.symmetry_name(symmetry).to_owned();
        Ok(Manifest {
            format: FORMAT_VERSION,
            kifuset_version: env!("CARGO_PKG_VERSION").into(),
            game: self.game.spec().id.name,
            board: spec.board,
            encoding: arrays.encoding,
            view: arrays.view,
            storage: arrays.storage,
            planes: spec.plane_names.clone(),
            policy_size: spec.policy_size,
            symmetries: self.symmetries.iter().map(name_of).collect(),
            arrays: self.encoder.schema.specs(),
            inputs: Vec::new(),
            inputs_checksum: String::new(),
            config: self.options.to_json()?,
            engine,
            counts: serde_json::Value::Null,
            checksum: CHECKSUM.into(),
            files: Default::default(),
            shards: Vec::new(),
        })
    }
}
