//! The one definition of a job's options, which are both command-line flags and config keys.
//! Imports the names of the modules above it.

use std::fs;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde::{Deserialize, Deserializer, Serialize};

use crate::encode::{Encoding, View};
use crate::error::{Error, IoContext, Result};
use crate::format::Format;
use crate::game::{Augment, GameName, Method};
use crate::store::{Array, Storage};

/// Where the move and the eval of a row come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Label {
    /// The move played and the recorded eval (replay only)
    Record,
    /// The built-in alpha-beta search
    Search,
    /// No move and no eval; a game's result is kept
    None,
}

/// An optional array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Extra {
    /// Whether the move captures, promotes, drops, checks, evades, interposes or mates
    Flags,
    /// The labels of all legal moves, as bits
    Legal,
    /// A distribution over moves, from HCPE3's visit counts; added by itself for such an input
    Soft,
}

impl Extra {
    pub(crate) fn of(arrays: impl Iterator<Item = Array>) -> Vec<Self> {
        let extra = |array| match array {
            Array::Flags => Some(Self::Flags),
            Array::Legal => Some(Self::Legal),
            Array::SoftOffsets => Some(Self::Soft),
            _ => None,
        };
        arrays.filter_map(extra).collect()
    }
}

/// The options of [`sample`](crate::sample) and [`replay`](crate::replay).
///
/// Each field is the flag and the config key of the same name. `None` stands for the default.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Config {
    /// Record files, folders, archives, datasets, or - for standard input
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,

    /// The folder to write the dataset to
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,

    /// The game (default: gorogoro for sample, detected for replay)
    #[arg(long)]
    pub game: Option<GameName>,

    /// How many positions to take, before augmentation
    #[arg(short, value_parser = parse_count)]
    pub n: Option<NonZeroU64>,

    /// How positions are drawn (default: playout)
    #[arg(long)]
    pub method: Option<Method>,

    /// The records' format (default: told from the content)
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<Format>,

    /// Where moves and evals come from (default: search for sample, record for replay)
    #[arg(long)]
    pub label: Option<Label>,

    /// The search's budget for one position (default: 1000)
    #[arg(long, value_parser = parse_count)]
    pub nodes: Option<NonZeroU64>,

    /// Keep results that were decided by time, a foul or a lost connection
    #[arg(long)]
    #[serde(alias = "all_results")]
    pub all_results: bool,

    /// The planes and the policy label (default: pieces)
    #[arg(long)]
    pub encoding: Option<Encoding>,

    /// Which way up the planes are (default: absolute)
    #[arg(long)]
    pub view: Option<View>,

    /// The symmetric copies to add (default: rotate; none in the mover's view)
    #[arg(long)]
    pub augment: Option<Augment>,

    /// Optional arrays to add, separated by commas
    #[arg(long, value_name = "ARRAY", value_delimiter = ',')]
    pub extra: Vec<Extra>,

    /// How planes are stored (default: dense)
    #[arg(long)]
    pub storage: Option<Storage>,

    /// Rows in a shard (default: the largest power of two within 256 MiB)
    #[arg(long, value_name = "ROWS", value_parser = parse_count)]
    #[serde(alias = "shard_size")]
    pub shard_size: Option<NonZeroU64>,

    /// The seed of all random choices (default: 0)
    #[arg(long)]
    pub seed: Option<u64>,

    /// Worker threads (default: all cores)
    #[arg(long)]
    pub threads: Option<NonZeroUsize>,

    /// The most memory to spend on waiting rows, like 512M; a plain number is bytes (default: 1G)
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    #[serde(deserialize_with = "deserialize_size")]
    pub memory: Option<u64>,

    /// Stop at the first bad game instead of skipping it
    #[arg(long)]
    pub strict: bool,

    /// Replace a dataset in the output folder; other files there are kept
    #[arg(long)]
    pub force: bool,

    /// Wait for each file to reach the disk, so that a power cut cannot damage the dataset
    #[arg(long)]
    pub fsync: bool,

    /// Print no progress and no summary
    #[arg(short, long)]
    pub quiet: bool,
}

impl Config {
    /// Reads a TOML file. An unknown key is an error.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = fs::read(path).cannot("read", path)?;
        // A byte order mark overrides the encoding named here.
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            return Err(Error::usage(format!("{}: the file is not UTF-8", path.display())));
        }
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        toml::from_str(&text).map_err(|error: toml::de::Error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            Error::usage(format!("{}:{line}: {}", path.display(), error.message()))
        })
    }

    /// These options, with those that `flags` sets in their place.
    pub(crate) fn overridden_by(&self, flags: &Self) -> Result<Self> {
        let json = |config: &Self| serde_json::to_value(config).map_err(Error::usage);
        let (mut merged, unset, given) = (json(self)?, json(&Self::default())?, json(flags)?);
        for (key, value) in given.as_object().into_iter().flatten() {
            if unset[key] != *value {
                merged[key] = value.clone();
            }
        }
        serde_json::from_value(merged).map_err(Error::usage)
    }
}

fn parse_count(text: &str) -> Result<NonZeroU64, String> {
    text.replace('_', "").parse().map_err(|_| "expected a whole number, at least 1".into())
}

/// `K`, `M`, `G` and `T` are powers of 1024.
fn parse_size(text: &str) -> Result<u64, String> {
    let is_bare_prefix = text.ends_with(['K', 'M', 'G', 'T', 'k', 'm', 'g', 't']);
    let size =
        format!("{text}{}", if is_bare_prefix { "iB" } else { "" }).parse::<bytesize::ByteSize>();
    size.map(|size| size.as_u64()).map_err(|_| "expected a size, like 512M or 2G".into())
}

fn deserialize_size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a size, like \"512M\" or \"2G\"")]
    enum Size {
        Bytes(u64),
        Text(String),
    }
    let size = Option::deserialize(deserializer)?.map(|size| match size {
        Size::Bytes(bytes) => Ok(bytes),
        Size::Text(text) => parse_size(&text).map_err(serde::de::Error::custom),
    });
    size.transpose()
}
