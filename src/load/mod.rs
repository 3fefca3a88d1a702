//! Reading a dataset back as arrays, for training. Imports every module above it.
//!
//! Planes are always made anew from `position`, and from the earlier boards that stored planes
//! show, so every storage gives the same batches, in any encoding.

mod batch;
mod epoch;
mod order;
mod table;

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

pub use batch::{Buffer, NamedArray};
pub use epoch::Epoch;

use self::batch::Pool;
use self::table::{Table, TableOf};
use crate::catalog::with_game;
use crate::config::{Config, Extra};
use crate::encode::{Encoding, View};
use crate::error::{Error, Result};
use crate::game::{Augment, Edition, GameName};
use crate::pipeline::{Plan, Recipe, Source, Supported};
use crate::store::{Array, Dataset};

/// What the planes are given as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PlaneType {
    #[default]
    Uint8,
    Float16,
    Float32,
    Bits,
}

/// What is not given is as in the manifest.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    game: Option<GameName>,
    size: Option<u8>,
    split: Option<String>,
    encoding: Option<Encoding>,
    view: Option<View>,
    extra: Option<Vec<Extra>>,
    augment: Option<Augment>,
    dtype: PlaneType,
    channels_last: bool,
    verify: bool,
    /// Labels as a loss takes them, and only those that training needs.
    for_training: bool,
    /// The arrays that the dataset has.
    #[serde(skip)]
    stored: Vec<Array>,
}

impl Options {
    fn parse(json: &str) -> Result<Self> {
        // By way of a value, so that the message has no place in a text that the user never saw.
        serde_json::from_str(json).and_then(serde_json::from_value).map_err(Error::usage)
    }

    /// The game of a position given as text. A Go board tells its own size.
    fn edition(&self, position: Option<&str>) -> Result<Edition> {
        let rows = position
            .filter(|text| crate::go::is_position(text))
            .map(|text| text.split('/').count());
        let size = self.size.or(rows.map(|rows| u8::try_from(rows).unwrap_or(u8::MAX)));
        Edition::new(self.game.unwrap_or(GameName::Shogi), size)
    }

    fn plan<G: Supported>(&self) -> Result<Plan<G>> {
        let config = Config {
            encoding: self.encoding,
            view: self.view,
            extra: self.extra.clone().unwrap_or_default(),
            augment: self.augment.or(Some(Augment::None)),
            ..Config::default()
        };
        Plan::new(&Recipe::new(&config, Source::Load)?.carrying(self.stored.iter().copied()))
    }
}

/// One split of a dataset, in one encoding. Options and descriptions are JSON.
#[derive(Clone)]
pub struct Reader {
    table: Arc<dyn Table>,
    description: String,
}

impl Reader {
    /// Checks every array's header and length. Checksums wait until a shard is first read.
    pub fn open(folder: &Path, options: &str) -> Result<Self, Error> {
        let (dataset, mut options) = (Dataset::open(folder)?, Options::parse(options)?);
        let manifest = &dataset.manifest;
        if *options.encoding.get_or_insert(manifest.encoding) == manifest.encoding {
            options.view.get_or_insert(manifest.view);
        } else if options.encoding == Some(Encoding::Minimal) {
            return Err(Error::usage(
                "the minimal encoding cannot show this dataset's hands and promotions",
            ));
        } else if manifest.game == GameName::Go
            && options.encoding.is_some_and(Encoding::shows_history)
            && !manifest.encoding.shows_history()
        {
            return Err(Error::usage(
                "this encoding shows earlier boards, which the dataset does not have",
            ));
        }
        options.stored = manifest.arrays.keys().copied().collect();
        let stored = Extra::of(manifest.arrays.keys().copied());
        let extra = options.extra.get_or_insert(stored.clone());
        extra.retain(|&extra| extra != Extra::Soft);
        extra.extend(stored.into_iter().filter(|&extra| extra == Extra::Soft));

        let manifest = serde_json::to_value(manifest).map_err(Error::data)?;
        let table: Arc<dyn Table> = with_game!(dataset.manifest.edition()?, G => Arc::new(TableOf::<G>::new(dataset, options)?));
        let (shape, policy_size, encoding) = table.describe();
        let description = serde_json::json!({
            "manifest": manifest, "rows": table.rows(), "shape": shape, "policy_size": policy_size, "encoding": encoding,
        });
        Ok(Self { table, description: description.to_string() })
    }

    /// The manifest, the rows, the planes' shape, the number of labels and the encoding.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// `key` picks each row's symmetry, if there are several.
    pub fn gather(&self, rows: &[u64], key: u64) -> Result<Vec<NamedArray>, Error> {
        self.table.gather(rows, key, &Pool::default())
    }
}

/// The planes of positions given as text.
pub fn encode(positions: &[String], options: &str) -> Result<NamedArray, Error> {
    fn encode_as<G: Supported>(positions: &[String], options: &Options) -> Result<NamedArray> {
        let plan = options.plan::<G>()?;
        let parse = |(index, text): (usize, &String)| {
            let position = G::parse_position(text).and_then(|position| {
                match plan.encoder.can_show(&position) {
                    true => Ok(position),
                    false => Err("the encoding cannot show its hands or promotions".into()),
                }
            });
            position.map_err(|why| Error::data(format!("position {index}: {why}")))
        };
        let positions: Vec<_> = positions.iter().enumerate().map(parse).collect::<Result<_>>()?;
        Ok(batch::planes(&plan, positions.iter(), options, &Pool::default()))
    }
    let options = Options::parse(options)?;
    with_game!(options.edition(positions.first().map(String::as_str))?, G => encode_as::<G>(positions, &options))
}

/// Each legal move of a position, with its label.
pub fn legal_moves(position: &str, options: &str) -> Result<Vec<(i16, String)>, Error> {
    fn list<G: Supported>(position: &str, options: &Options) -> Result<Vec<(i16, String)>> {
        let (plan, position) =
            (options.plan::<G>()?, G::parse_position(position).map_err(Error::data)?);
        let mut moves = Vec::new();
        G::for_each_legal_move(&position, |code| {
            moves.extend(
                G::move_text(&position, code)
                    .map(|text| (plan.encoder.label(&position, code), text)),
            );
        });
        moves.sort();
        Ok(moves)
    }
    let options = Options::parse(options)?;
    with_game!(options.edition(Some(position))?, G => list::<G>(position, &options))
}
