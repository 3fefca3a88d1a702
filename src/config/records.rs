//! [`RecordConfig`]: the options of the commands that read records and write no dataset.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use clap::{Arg, Args, Command};
use kifuset_core::{Error, Result, SymmetryChoice, Target, name_of};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toml::Spanned;

use super::keys::{ConfigFile, check_spelling};
use super::options::{GAME_FILTERS, POSITION_FILTERS};
use super::values::choice;
use super::{Config, parse_choice};

/// The keys that all these commands have, besides the filters on games.
const COMMON_KEYS: [&str; 7] = ["inputs", "game", "size", "from", "threads", "strict", "quiet"];

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RecordCommand {
    Check,
    Convert,
    Augment,
    Search,
}

impl RecordCommand {
    /// The command that the key `command` of a config names.
    pub fn of_config(value: &Value) -> Result<Self, String> {
        match value.as_str().map(parse_choice) {
            Some(Ok(command @ (Self::Convert | Self::Augment))) => Ok(command),
            _ => Err(format!(
                "command is convert or augment, not {value}; sample and replay need no such key"
            )),
        }
    }

    fn own_keys(self) -> &'static [&'static str] {
        match self {
            Self::Check | Self::Search => &[],
            Self::Convert => {
                &["output", "to", "split", "labels", "all-results", "has-eval", "force"]
            }
            Self::Augment => &["output", "symmetry", "originals", "split", "force"],
        }
    }
}

/// The options that a job of datasets lacks, or takes in another form.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WriteOptions {
    #[serde(deserialize_with = "choice")]
    pub to: Option<Target>,
    pub labels: Option<String>,
    #[serde(deserialize_with = "choice")]
    pub symmetry: Option<SymmetryChoice>,
    pub originals: bool,
}

#[derive(Clone)]
pub(crate) struct RecordConfig {
    pub command: RecordCommand,
    /// The options that `replay` has too, with the same meaning.
    pub shared: Config,
    pub write: WriteOptions,
}

impl RecordConfig {
    pub fn new(command: RecordCommand) -> Self {
        Self { command, shared: Config::default(), write: WriteOptions::default() }
    }

    /// Reads a TOML file. `None` if it has no key `command`.
    pub fn from_file(path: &Path) -> Result<Option<Self>> {
        let file = ConfigFile::read(path)?;
        let mut keys: BTreeMap<Spanned<String>, Value> = file.parse()?;
        let Some((key, name)) = keys.remove_entry("command") else { return Ok(None) };
        let command =
            RecordCommand::of_config(&name).map_err(|why| file.error_at(key.span().start, &why))?;
        let mut config = Self::new(command);
        for (key, value) in keys {
            let located = |why: Error| file.error_at(key.span().start, &why.to_string());
            config = config
                .with_keys(Map::from_iter([(key.get_ref().clone(), value)]))
                .map_err(located)?;
            config.require_keys_of_command().map_err(located)?;
        }
        Ok(Some(config))
    }

    /// Every option under its config key.
    pub fn keys(&self) -> Result<Map<String, Value>> {
        let mut keys = self.shared.keys()?;
        keys.extend(self.write.keys()?);
        Ok(keys)
    }

    /// See [`Config::with_keys`].
    pub fn with_keys(&self, given: Map<String, Value>) -> Result<Self> {
        let known = Self::new(self.command).keys()?;
        let mut own = self.write.keys()?;
        let mut shared = Map::new();
        for (key, value) in given {
            check_spelling(&key, &known).map_err(Error::usage)?;
            if !own.contains_key(&key) {
                shared.insert(key, value);
            } else if value == false {
                own[&key] = known[&key].clone();
            } else {
                own[&key] = value;
            }
        }
        let write = serde_json::from_value(own.into()).map_err(Error::usage)?;
        Ok(Self { command: self.command, shared: self.shared.with_keys(shared)?, write })
    }

    /// Refuses an option that only other commands have.
    pub fn require_keys_of_command(&self) -> Result<()> {
        // A path need not be text, so the paths are not turned into keys.
        let mut without_paths = self.clone();
        without_paths.shared.inputs.clear();
        without_paths.shared.output = None;
        let defaults = Self::new(self.command).keys()?;
        let command = name_of(&self.command);
        for (key, value) in without_paths.keys()? {
            let is_own = COMMON_KEYS.contains(&&*key) || self.command.own_keys().contains(&&*key);
            if is_own || value == defaults[&key] {
                continue;
            }
            let flag = filter_flags().find(|flag| flag.get_long() == Some(&key));
            let why = match flag.and_then(Arg::get_help_heading) {
                Some(GAME_FILTERS) => continue,
                Some(_) => format!(
                    "--{key} chooses positions, but {command} works on whole games; replay takes it"
                ),
                None => format!("{command} has no option {key}"),
            };
            return Err(Error::usage(why));
        }
        Ok(())
    }
}

impl WriteOptions {
    fn keys(&self) -> Result<Map<String, Value>> {
        serde_json::to_value(self).and_then(serde_json::from_value).map_err(Error::usage)
    }
}

/// Whether the key is one of [`WriteOptions`], which `convert` and `augment` take.
pub(super) fn is_key_of_records(key: &str) -> bool {
    WriteOptions::default().keys().is_ok_and(|keys| keys.contains_key(key))
}

/// The flags of `replay` that filter games or positions.
pub(crate) fn filter_flags() -> impl Iterator<Item = &'static Arg> {
    static JOB: LazyLock<Command> = LazyLock::new(|| Config::augment_args(Command::new("job")));
    JOB.get_arguments()
        .filter(|flag| matches!(flag.get_help_heading(), Some(GAME_FILTERS | POSITION_FILTERS)))
}
