//! [`Pipeline`]: a job's options together with its game. Every task of the job shares it.

use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use kifuset_core::{
    ArrayName, Draws, EngineFailure, Error, ErrorKind, Event, Game, GameId, GameName, Label,
    LabelColumn, Labeller, LeafFinder, Result, Rows, Sampler, TeacherCodec, TeacherFormat, name_of,
};
use serde::{Deserialize, Serialize};

use super::options::{BuildOptions, JobKind};
use crate::config::{Dedup, Extra};
use crate::dataset::{DiskSpace, GO_ARRAYS, Manifest, PartLayout, RowEncoder};
use crate::games;
use crate::model::{Model, ModelLabeller, ModelOptions, ModelSelfplay};

/// How a job's rows get from the source to the shards.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Plan {
    #[default]
    Stream,
    /// The rows are finished in their chunks, and sorted by their shuffled places.
    SortOnce,
    /// The rows are sorted so that equal positions meet, finished by tasks, and sorted by their places.
    SortTwice,
}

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
    pub plan: Plan,
    /// Whether a job with `--to` leaves its rows as they are. They are then exported at once.
    pub exports_early: bool,
    /// Only with `--quiescent leaf`.
    pub leaf_finder: Option<Box<dyn LeafFinder>>,
    /// The network of `--model`. Whoever makes the pipeline sets it.
    pub model: Option<Arc<dyn Model>>,
    // These two can start an engine. They are made when they are first needed, so a cluster's worker
    // starts none for a task that only writes shards.
    sampler: OnceLock<Result<Box<dyn Sampler>>>,
    labeller: OnceLock<Result<Option<Box<dyn Labeller>>>>,
    model_selfplay: OnceLock<Result<Option<ModelSelfplay>>>,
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
        if let Some(format) = options.to
            && game.teacher_codec().is_none()
        {
            let format = name_of(&format);
            return Err(Error::usage(format!("{format} holds only shogi, not {}", game_id.name)));
        }
        options.game = Some(game_id.name);
        options.size = game_id.size;
        let symmetries = options.arrays.resolve_symmetries(game)?;
        // An encoding of another game is refused here, before the options that depend on it.
        game.encoder(options.arrays.encoding, options.arrays.view)?;
        game.resolve_defaults(&mut options.generate)?;

        let is_go = game_id.name == GameName::Go;
        if let Some(extra) = options.arrays.extra.iter().find(|extra| extra.is_for_go() && !is_go) {
            return Err(Error::usage(format!("--extra {} is for Go, not shogi", name_of(extra))));
        }

        options.filters.has_new_moves = has_labeller(&options);
        let is_quiescent = options.quiescent.is_some() || options.filters.drops_noisy_rows();
        let leaf_finder = if is_quiescent { game.leaf_finder() } else { None };
        if is_quiescent && leaf_finder.is_none() {
            return Err(Error::usage("--quiescent is for shogi, not Go"));
        }
        let leaf_finder = leaf_finder.filter(|_| options.quiescent.is_some());
        options.generate.labels.makes_soft_policy |=
            options.model.as_ref().is_some_and(|model| model.top_k != Some(0));

        let labels = &options.generate.labels;
        if options.to.is_none() {
            // An input may be a dataset of another game, whose rows will be rejected.
            let fits_game = |array: &&ArrayName| is_go || !GO_ARRAYS.contains(&&*array.to_string());
            options.arrays.carry_over(input_arrays.iter().filter(fits_game), labels.keeps_labels());
            options.arrays.optional_labels.extend(&labels.makes_columns);
            options.arrays.extra.extend(labels.makes_soft_policy.then_some(Extra::Soft));
        }
        let encoder = RowEncoder::new(game, options.arrays.clone())?;
        let default_rows = match options.to {
            Some(_) => PartLayout::DEFAULT_ROWS,
            None => encoder.schema.default_shard_rows(),
        };
        let shard_rows = *options.shard_size.get_or_insert(default_rows);
        let exports_early = options.to.is_some()
            && options.generate.labels.keeps_labels()
            && symmetries.len() == 1
            && options.dedup != Some(Dedup::Merge)
            && options.exclude.is_empty();
        let plan = plan_of(&options, on_cluster);
        Ok(Self {
            options,
            game,
            stride: encoder.stride(),
            symmetries,
            encoder,
            shard_rows,
            plan,
            exports_early,
            leaf_finder,
            model: None,
            sampler: OnceLock::new(),
            labeller: OnceLock::new(),
            model_selfplay: OnceLock::new(),
        })
    }

    /// The network and its options, if it `plays` the games, or else if it labels the rows.
    fn model_that(&self, plays: bool) -> Option<(Arc<dyn Model>, ModelOptions)> {
        let has_role = self.options.generate.sampler.selfplay.model_plays == plays;
        self.model.clone().zip(self.options.model.clone()).filter(|_| has_role)
    }

    /// `None` unless a model plays the job's games.
    pub fn model_selfplay(&self) -> Result<Option<&ModelSelfplay>> {
        let selfplay = self.model_selfplay.get_or_init(|| {
            let Some((model, options)) = self.model_that(true) else { return Ok(None) };
            ModelSelfplay::new(model, self.game, options, &self.options.generate.sampler).map(Some)
        });
        selfplay.as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    /// Makes the draws with these numbers. Only for a job that samples.
    pub fn draw_block(&self, numbers: Range<u64>) -> Result<Draws> {
        match self.model_selfplay()? {
            Some(model) => model.play_block(self.options.seed, numbers, self.stride),
            None => self.sampler()?.draw_block(self.options.seed, numbers, self.stride),
        }
    }

    /// Only for a job that samples, and whose games no model plays.
    pub fn sampler(&self) -> Result<&dyn Sampler> {
        let sampler = self.sampler.get_or_init(|| self.game.sampler(&self.options.generate));
        sampler.as_deref().map_err(Error::clone)
    }

    pub fn labeller(&self) -> Result<Option<&dyn Labeller>> {
        let labeller = self.labeller.get_or_init(|| match self.model_that(false) {
            Some((model, options)) => {
                Ok(Some(Box::new(ModelLabeller::new(model, self.game, options)?)))
            }
            None => self.game.labeller(&self.options.generate.labels),
        });
        labeller.as_ref().map(Option::as_deref).map_err(Error::clone)
    }

    /// Whether [`Pipeline::labeller`] returns one. This starts no engine.
    pub fn has_labeller(&self) -> bool {
        has_labeller(&self.options)
    }

    /// How many rows a chunk has for each position.
    pub fn rows_in_chunk(&self) -> usize {
        if self.plan == Plan::SortTwice { 1 } else { self.symmetries.len() }
    }

    /// The stride of finished rows.
    pub fn final_stride(&self) -> usize {
        self.options.to.map_or(self.stride, TeacherFormat::stride)
    }

    /// Whether the rows of a chunk are exported, once it is built.
    pub fn exports_chunks(&self) -> bool {
        self.exports_early || (self.options.to.is_some() && self.plan != Plan::SortTwice)
    }

    /// Only for a job with `--to`.
    pub fn teacher(&self) -> Option<(TeacherFormat, &'static dyn TeacherCodec)> {
        self.options.to.zip(self.game.teacher_codec())
    }

    /// With `--to`, replaces packed rows with exported ones.
    pub fn export(&self, rows: &mut Rows) {
        if let Some((format, codec)) = self.teacher() {
            *rows = codec.export(format, rows.view());
        }
    }

    pub fn parts(&self) -> Option<PartLayout> {
        self.options.to.map(|format| PartLayout { format, rows: self.shard_rows })
    }

    /// The disk space that this many rows take.
    pub fn bytes_of(&self, rows: u64) -> u64 {
        match self.options.to {
            Some(format) => rows.saturating_mul(format.row_bytes() as u64),
            None => self.encoder.schema.bytes(rows),
        }
    }

    /// See [`RowEncoder::require_room`].
    pub fn require_room(&self, which: &str, rows: u64, space: Option<DiskSpace>) -> Result<()> {
        if self.options.to.is_none() {
            return self.encoder.require_room(which, rows, space);
        }
        let needed = self.bytes_of(rows);
        let Some(space) = space.filter(|space| needed > space.free) else { return Ok(()) };
        let kind = ErrorKind::Io(io::ErrorKind::StorageFull);
        Err(Error::new(kind, space.describe_shortage(which, rows, needed)))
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

    pub fn has_column(&self, column: LabelColumn) -> bool {
        self.options.arrays.optional_labels.contains(&column)
    }

    /// Whether the soft policies of the inputs would reach the output, if it had arrays for them.
    pub fn keeps_soft_policy(&self) -> bool {
        self.options.generate.labels.keeps_labels() && self.options.to.is_none()
    }

    /// The number of rows that this many positions give.
    pub fn rows_of(&self, positions: u64) -> u64 {
        positions.saturating_mul(self.symmetries.len() as u64)
    }

    /// The manifest, as far as it is known before the job runs. This starts the job's engine.
    pub fn manifest(&self) -> Result<Manifest> {
        let mut engine = self.labeller()?.and_then(Labeller::engine);
        if let Some(model) = self.model_selfplay()? {
            engine = model.description();
        } else if self.options.kind == JobKind::Sample {
            engine = engine.or(self.sampler()?.engine());
        }
        Ok(Manifest {
            config: self.options.to_json()?,
            engine,
            has_model_values: self.options.model.as_ref().is_some_and(|model| model.replaces_value),
            ..Manifest::without_rows(&self.encoder, &self.symmetries)
        })
    }
}

fn has_labeller(options: &BuildOptions) -> bool {
    !matches!(options.generate.labels.label, Some(Label::Record | Label::None))
}

fn plan_of(options: &BuildOptions, on_cluster: bool) -> Plan {
    // A job that resumes makes some chunks again, and an engine or a model may then answer differently.
    // A dedup task never makes a part of its rows twice.
    let has_engine = options.generate.labels.engine.is_some() || options.model.is_some();
    // The shuffle numbers the positions before a labeller's filters remove any.
    let filters_late = has_labeller(options) && options.filters.has_label_filters();
    if options.compares_positions() || has_engine || on_cluster || (options.shuffle && filters_late)
    {
        Plan::SortTwice
    } else if options.shuffle {
        Plan::SortOnce
    } else {
        Plan::Stream
    }
}
