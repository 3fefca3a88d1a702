//! Which arrays a dataset has, and where the data of each comes from.

use std::collections::{BTreeMap, BTreeSet};

use kifuset_core::{
    ArrayName, ArraySpec, Augment, Dtype, Encoder, Encoding, Error, Game, GameSpec, LabelColumn,
    Result, Storage, View,
};
use serde::Serialize;

use crate::config::{Config, Extra};

/// The options that decide a dataset's arrays. They are written to the manifest's `config`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ArrayOptions {
    pub encoding: Encoding,
    pub view: View,
    /// `None` until the game is known, because the default depends on it.
    pub augment: Option<Augment>,
    pub extra: BTreeSet<Extra>,
    pub storage: Storage,
    /// The optional label columns that the dataset has.
    #[serde(skip)]
    pub optional_labels: BTreeSet<LabelColumn>,
}

impl ArrayOptions {
    pub fn new(config: &Config) -> Result<Self> {
        if config.to.is_some() {
            // A teacher file has no arrays, so only its copies can be chosen.
            let augment = config.augment.or(Some(Augment::None));
            return Self::new(&Config { augment, ..Config::default() });
        }
        let encoding = config.encoding.unwrap_or(Encoding::Pieces);
        let storage = config.storage.unwrap_or(Storage::Dense);
        if encoding.shows_history() && storage == Storage::Compact {
            return Err(Error::usage(
                "this encoding shows earlier boards, which a packed position lacks; use --storage bits",
            ));
        }
        if encoding.is_mover_view_only() && config.view == Some(View::Absolute) {
            return Err(Error::usage("this encoding has only the mover's view"));
        }
        // The minimal encoding has no plane for the side to move, so it prefers the mover's view.
        let is_minimal = encoding == Encoding::Minimal;
        let rotates = config.augment.is_some_and(Augment::rotates);
        let prefers_mover = encoding.is_mover_view_only() || (is_minimal && !rotates);
        Ok(Self {
            encoding,
            view: config.view.unwrap_or(if prefers_mover { View::Mover } else { View::Absolute }),
            augment: config.augment.or(is_minimal.then_some(Augment::Mirror)),
            extra: config.extra.iter().copied().collect(),
            storage,
            optional_labels: config.extra.iter().filter_map(|extra| extra.column()).collect(),
        })
    }

    /// Adds the optional labels, the ownership and the soft policy that an input has among its `arrays`.
    /// Unless the job `keeps_labels`, those that a labeller replaces are left out.
    pub fn carry_over<'a>(
        &mut self,
        arrays: impl IntoIterator<Item = &'a ArrayName>,
        keeps_labels: bool,
    ) {
        for array in arrays {
            if keeps_labels && *array == ArrayName::SOFT_OFFSETS {
                self.extra.insert(Extra::Soft);
            }
            if *array == ArrayName::OWNERSHIP {
                self.extra.insert(Extra::Ownership);
            }
            for &column in LabelColumn::ALL {
                if column.array() == *array && (keeps_labels || !column.is_relabelled()) {
                    self.optional_labels.insert(column);
                }
            }
        }
    }

    /// Fills in the game's default for `augment`, and returns the symmetries that it stands for.
    pub fn resolve_symmetries(&mut self, game: &dyn Game) -> Result<Vec<u8>> {
        let augment = *self.augment.get_or_insert(game.default_augment(self.view));
        game.symmetries(augment, self.view)
    }
}

/// Where the data of an array comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArraySource {
    /// The encoder declared the array, and makes it from the position and the move.
    Encoder,
    Label(LabelColumn),
    Position,
    Turn,
    Flags,
    Legal,
    Ownership,
    HasOwnership,
    SoftOffsets,
    SoftMoves,
    SoftWeights,
}

impl ArraySource {
    /// Whether the array can be made again from the position and the move.
    pub fn is_derived(self) -> bool {
        match self {
            Self::Encoder | Self::Turn | Self::Flags | Self::Legal => true,
            Self::Label(_) | Self::Position | Self::Ownership | Self::HasOwnership => false,
            Self::SoftOffsets | Self::SoftMoves | Self::SoftWeights => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SchemaArray {
    pub name: ArrayName,
    pub spec: ArraySpec,
    pub source: ArraySource,
}

impl SchemaArray {
    /// Whether it is what a network reads: the planes or the features.
    pub fn is_input(&self) -> bool {
        self.source == ArraySource::Encoder && self.name != ArrayName::POLICY
    }
}

/// The arrays of a dataset, in the order of its manifest.
#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub arrays: Vec<SchemaArray>,
}

impl Schema {
    pub fn new(game: GameSpec, encoder: &dyn Encoder, options: &ArrayOptions) -> Self {
        let mut arrays = Vec::new();
        let mut add = |name, spec, source| arrays.push(SchemaArray { name, spec, source });
        let scalar = ArraySpec::scalar;

        for (name, spec) in encoder.arrays(options.storage) {
            add(name, spec, ArraySource::Encoder);
        }
        for &column in LabelColumn::ALL {
            if !column.is_optional() || options.optional_labels.contains(&column) {
                add(column.array(), column.spec(), ArraySource::Label(column));
            }
        }
        add(ArrayName::POSITION, ArraySpec::bytes(game.position_bytes), ArraySource::Position);
        // Nothing else in these planes tells who is to move.
        if options.encoding == Encoding::Minimal && options.view == View::Absolute {
            add(ArrayName::TURN, scalar(Dtype::Uint8), ArraySource::Turn);
        }
        for extra in &options.extra {
            match extra {
                Extra::Flags => add(ArrayName::FLAGS, scalar(Dtype::Uint8), ArraySource::Flags),
                Extra::Legal => {
                    let bits = ArraySpec::bytes(encoder.spec().policy_size.div_ceil(8));
                    add(ArrayName::LEGAL, bits, ArraySource::Legal);
                }
                // These are label columns.
                Extra::Time | Extra::Rating | Extra::Rank | Extra::LastMove => {}
                Extra::Komi | Extra::Score => {}
                Extra::Ownership => {
                    let owners = ArraySpec { dtype: Dtype::Int8, shape: game.board.to_vec() };
                    add(ArrayName::OWNERSHIP, owners, ArraySource::Ownership);
                    add(ArrayName::HAS_OWNERSHIP, scalar(Dtype::Bool), ArraySource::HasOwnership);
                }
                Extra::Soft => {
                    add(ArrayName::SOFT_OFFSETS, scalar(Dtype::Int64), ArraySource::SoftOffsets);
                    add(ArrayName::SOFT_MOVES, scalar(Dtype::Uint16), ArraySource::SoftMoves);
                    add(ArrayName::SOFT_WEIGHTS, scalar(Dtype::Float32), ArraySource::SoftWeights);
                }
            }
        }
        arrays.sort_by(|left, right| left.name.cmp(&right.name));
        Self { arrays }
    }

    pub fn has(&self, name: &ArrayName) -> bool {
        self.arrays.iter().any(|array| array.name == *name)
    }

    /// The manifest's `arrays`.
    pub fn specs(&self) -> BTreeMap<ArrayName, ArraySpec> {
        self.arrays.iter().map(|array| (array.name.clone(), array.spec.clone())).collect()
    }

    /// The disk space that this many rows take.
    pub fn bytes(&self, rows: u64) -> u64 {
        let row_bytes: usize = self.arrays.iter().map(|array| array.spec.row_bytes()).sum();
        rows.saturating_mul(row_bytes as u64)
    }

    /// The largest power of two whose shard fits in 256 MiB.
    pub fn default_shard_rows(&self) -> u64 {
        const SHARD_BYTES: u64 = 256 << 20;
        const HEADER_BYTES: u64 = 128;
        let data_bytes = SHARD_BYTES - HEADER_BYTES * self.arrays.len() as u64;
        1 << (data_bytes / self.bytes(1)).ilog2()
    }
}

/// The values of `--extra` that give a dataset these arrays.
pub(super) fn extras_of(arrays: &BTreeMap<ArrayName, ArraySpec>) -> Vec<Extra> {
    let known = [
        (ArrayName::FLAGS, Extra::Flags),
        (ArrayName::LEGAL, Extra::Legal),
        (ArrayName::SOFT_OFFSETS, Extra::Soft),
    ];
    known
        .into_iter()
        .filter(|(name, _)| arrays.contains_key(name))
        .map(|(_, extra)| extra)
        .collect()
}
