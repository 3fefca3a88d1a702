//! Options as keys: those of a TOML file, and those that Python or the command line puts over them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use kifuset_core::{Error, IoContext, Result, decode_text};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value};
use toml::Spanned;

use super::Config;
use super::records::is_key_of_records;
use super::values::closest_name;

/// Pairs of options that exclude each other. Giving one takes the other out of a config file.
const RIVALS: [[&str; 2]; 3] = [["force", "resume"], ["nodes", "depth"], ["n", "games"]];

/// The text of a TOML file.
pub(super) struct ConfigFile<'a> {
    path: &'a Path,
    text: String,
}

impl<'a> ConfigFile<'a> {
    pub fn read(path: &'a Path) -> Result<Self> {
        let bytes = fs::read(path).cannot("read", path)?;
        Ok(Self { path, text: decode_text(&bytes).0.replace("\r\n", "\n").replace('\r', "\n") })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            self.error_at(error.span().map_or(0, |span| span.start), error.message())
        })
    }

    pub fn error_at(&self, offset: usize, message: &str) -> Error {
        let line = self.text.get(..offset).unwrap_or_default().matches('\n').count() + 1;
        Error::usage(format!("{}:{line}: {message}", self.path.display()))
    }
}

impl Config {
    /// Reads a TOML file. An unknown key is an error.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = ConfigFile::read(path.as_ref())?;
        let known = Self::default().keys()?;
        let keys: BTreeMap<Spanned<String>, IgnoredAny> = file.parse()?;
        for key in keys.keys() {
            check_spelling(key.get_ref(), &known)
                .map_err(|why| file.error_at(key.span().start, &why))?;
        }
        file.parse()
    }

    /// Every option under its config key.
    pub(crate) fn keys(&self) -> Result<Map<String, Value>> {
        serde_json::to_value(self).and_then(serde_json::from_value).map_err(Error::usage)
    }

    /// The options that differ from their defaults.
    pub(crate) fn given_keys(&self) -> Result<Map<String, Value>> {
        let defaults = Self::default().keys()?;
        let mut keys = self.keys()?;
        keys.retain(|key, value| *value != defaults[key]);
        Ok(keys)
    }

    /// These options, with those in `given` in their place. A key may have `_` for `-`.
    /// `false` stands for an option's default.
    pub(crate) fn with_keys(&self, given: Map<String, Value>) -> Result<Self> {
        let mut keys = self.keys()?;
        let defaults = Self::default().keys()?;
        for pair in RIVALS {
            if pair
                .iter()
                .any(|&key| given.get(key).is_some_and(|value| !value.is_null() && *value != false))
            {
                keys.extend(pair.map(|key| (key.to_owned(), defaults[key].clone())));
            }
        }
        for (key, value) in given {
            check_spelling(&key, &keys).map_err(Error::usage)?;
            let key = key.replace('_', "-");
            let default = defaults.get(&key).filter(|_| value == false).cloned();
            let value = default.unwrap_or(value);
            // Serde's error does not name the key, so each key is first read alone.
            if defaults.contains_key(&key) {
                let alone = Map::from_iter([(key.clone(), value.clone())]);
                serde_json::from_value::<Self>(alone.into())
                    .map_err(|why| Error::usage(format!("{}: {why}", key.replace('-', "_"))))?;
            }
            keys.insert(key, value);
        }
        serde_json::from_value(keys.into()).map_err(Error::usage)
    }
}

/// Refuses a key that is nearly one of `known`. Serde refuses other unknown keys, and lists all.
pub(super) fn check_spelling(key: &str, known: &Map<String, Value>) -> Result<(), String> {
    if known.contains_key(&key.replace('_', "-")) {
        return Ok(());
    }
    match closest_name(key, known.keys().map(String::as_str)) {
        Some(name) => Err(format!("unknown field `{key}`; did you mean `{name}`?")),
        None if is_key_of_records(key) => {
            Err(format!("`{key}` needs the key `command`, with convert or augment"))
        }
        None => Ok(()),
    }
}
