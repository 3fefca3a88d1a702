//! [`Engine`]: one engine process that is set up for a variant.

use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use kifuset_core::{Error, GameName};
use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use super::EngineSettings;
use super::answer::{Answer, AnswerReader};
use super::process::{Process, quoted};
use super::usi_option::{UsiOption, is_same_option};
use crate::rules::{Position, Rules, Variant};

/// Further options are ignored, so that a broken engine cannot fill the memory.
const MAX_ANNOUNCED_OPTIONS: usize = 1024;
/// How many lines are kept of what an engine says while it starts.
const MAX_MESSAGES: usize = 20;
const HASH_OPTION: &str = "Hash";
const VARIANT_OPTION: &str = "Variant";
const VARIANT_FILE_OPTION: &str = "VariantPath";
/// These are set if the engine has them. Other values would distort its scores, hide them, or take a
/// core from another engine process.
const DEFAULT_OPTIONS: [(&str, &str); 4] =
    [("Threads", "1"), ("Contempt", "0"), ("OwnBook", "false"), ("PvInterval", "0")];
/// Every USI engine must accept these options, even if it does not announce them.
const STANDARD_OPTIONS: [&str; 2] = ["USI_Hash", "USI_Ponder"];
/// The variant file for Fairy-Stockfish, which has all our other variants built in.
const GOROGORO_PLUS_DEFINITION: &str = "[gorogoroplus:gorogoro]
shogiKnight = n
lance = l
promotedPieceType = p:g s:g n:g l:g
startFen = sgkgs/5/1ppp1/1PPP1/5/SGKGS[NLnl] w 0 1
";

/// The reason why an engine gave no answer.
pub(super) enum Failure {
    /// A new process may succeed.
    Transient(String),
    /// Trying again cannot help.
    Fatal(Error),
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Transient(why)
    }
}

/// A running engine.
pub(super) struct Engine {
    process: Process,
    name: String,
    /// The options that the engine has.
    announced: Vec<UsiOption>,
    /// The options that were set, with their values.
    values: Map<String, Value>,
    /// What the engine said while it started, such as that it has not found its weights.
    messages: Vec<String>,
    /// Whether the engine has said that it plays the job's game.
    pub claims_game: bool,
    /// Whether the engine has ever given two answers to one search.
    answers_twice: bool,
    /// Whether its first search printed other lines before its answer. `None` before that search.
    explains_answers: Option<bool>,
}

impl Engine {
    /// Starts the engine, sets its options, selects the variant, and waits until the engine is ready.
    pub fn start(settings: &EngineSettings, rules: &Rules) -> Result<Self, Failure> {
        let program = &settings.program;
        let process = Process::start(program)
            .map_err(|why| Failure::Fatal(Error::io("start the engine", program, why)))?;
        let mut engine = Self {
            process,
            name: String::new(),
            announced: Vec::new(),
            values: Map::new(),
            messages: Vec::new(),
            claims_game: false,
            answers_twice: false,
            explains_answers: None,
        };
        engine.handshake(settings)?;
        engine.set_default_options(settings)?;
        for (name, value) in &settings.options {
            // The variant is set last, because a variant file may have to define it first.
            if !is_same_option(name, VARIANT_OPTION) {
                engine.set(name, value)?;
            }
        }
        if settings.given(VARIANT_FILE_OPTION).is_some() {
            // The engine now announces the variants of that file too.
            engine.handshake(settings)?;
        }
        match settings.given(VARIANT_OPTION) {
            Some((name, value)) => engine.set(name, value)?,
            None => engine.choose_variant(settings, rules)?,
        }
        engine.wait_until_ready(settings)?;
        if let Some(line) = engine.process.last_error_line() {
            engine.keep_message(&line);
        }
        Ok(engine)
    }

    /// Engines load their weights or clear their memory at `isready`, so it is sent only when needed.
    fn wait_until_ready(&mut self, settings: &EngineSettings) -> Result<(), String> {
        self.process.send("isready\n")?;
        let since = Instant::now();
        loop {
            let line = self.process.read_line(since, settings.timeout).map_err(|why| match self
                .messages
                .last()
            {
                Some(message) => format!("{why}, after it said {}", quoted(message)),
                None => why,
            })?;
            if line == "readyok" {
                return Ok(());
            } else if !self.answers_twice {
                self.keep_message(&line);
            }
        }
    }

    fn keep_message(&mut self, line: &str) {
        let text: String = line.trim_start_matches("info string ").chars().take(200).collect();
        if self.messages.len() < MAX_MESSAGES && !self.messages.contains(&text) {
            self.messages.push(text);
        }
    }

    /// Sends `usi`, and reads the engine's name and options.
    fn handshake(&mut self, settings: &EngineSettings) -> Result<(), String> {
        self.process.send("usi\n")?;
        self.announced.clear();
        let since = Instant::now();
        loop {
            let line = self.process.read_line(since, settings.timeout)?;
            if line == "usiok" {
                return Ok(());
            } else if let Some(name) = line.strip_prefix("id name ") {
                self.name = name.into();
            } else if line.starts_with("info string ") {
                self.keep_message(&line);
            } else if self.announced.len() < MAX_ANNOUNCED_OPTIONS
                && let Some(option) = UsiOption::parse(&line)
            {
                self.announced.push(option);
            }
        }
    }

    /// The option with this name, if the engine has it. One with the same prefix is preferred.
    fn option(&self, name: &str) -> Option<&UsiOption> {
        let exact = self.announced.iter().find(|option| option.name.eq_ignore_ascii_case(name));
        exact.or_else(|| self.announced.iter().find(|option| is_same_option(&option.name, name)))
    }

    fn usage_failure(&self, why: &str) -> Failure {
        Failure::Fatal(Error::usage(format!("the engine {} {why}", quoted(&self.name))))
    }

    fn set_default_options(&mut self, settings: &EngineSettings) -> Result<(), Failure> {
        for (name, value) in DEFAULT_OPTIONS {
            let is_accepted = self.option(name).is_some_and(|option| option.check(value).is_ok());
            if is_accepted && settings.given(name).is_none() {
                self.set(name, value)?;
            }
        }
        if let Some(option) = self.option(HASH_OPTION)
            && settings.given(HASH_OPTION).is_none()
        {
            let megabytes = option.nearest_number(settings.hash_megabytes as i64).to_string();
            if option.check(&megabytes).is_ok() {
                self.set(HASH_OPTION, &megabytes)?;
            }
        }
        Ok(())
    }

    /// Sets an option, after checking that the engine has it and accepts the value.
    fn set(&mut self, name: &str, value: &str) -> Result<(), Failure> {
        let mut sent = value.to_owned();
        let name = if let Some(option) = self.option(name) {
            if let Err(values) = option.check(value) {
                return Err(
                    self.usage_failure(&format!("takes {values} for {name}, not {value:?}"))
                );
            }
            // The engine has another working folder than the user.
            if option.takes_text()
                && Path::new(value).exists()
                && let Ok(path) = std::path::absolute(value)
            {
                sent = path.to_string_lossy().replace(char::is_control, " ");
            }
            option.name.clone()
        } else if STANDARD_OPTIONS.contains(&name) {
            name.into()
        } else {
            let names: Vec<_> = self.announced.iter().map(|option| &*option.name).collect();
            return Err(self.usage_failure(&format!("has no option {name:?}; it has {names:?}")));
        };
        self.process.send(&format!("setoption name {name} value {sent}\n"))?;
        self.values.insert(name, value.into());
        Ok(())
    }

    /// Tells the engine which variant to play.
    fn choose_variant(&mut self, settings: &EngineSettings, rules: &Rules) -> Result<(), Failure> {
        let name = rules.name.to_string().replace('-', "");
        if self.refuses_variant(&name)
            && rules.name == GameName::GorogoroPlus
            && self.option(VARIANT_FILE_OPTION).is_some()
        {
            self.define_gorogoro_plus(settings)?;
        }
        if self.refuses_variant(&name) {
            let why = format!("does not play {}: its variant option lacks {name}", rules.name);
            return Err(self.usage_failure(&why));
        }
        if self.option(VARIANT_OPTION).is_some() {
            self.set(VARIANT_OPTION, &name)?;
        }
        // Shogi is the game of USI.
        self.claims_game = self.option(VARIANT_OPTION).is_some() || rules.name == GameName::Shogi;
        Ok(())
    }

    /// Whether the engine has a list of variants, and `name` is not in it.
    fn refuses_variant(&self, name: &str) -> bool {
        self.option(VARIANT_OPTION).is_some_and(|option| option.check(name).is_err())
    }

    fn define_gorogoro_plus(&mut self, settings: &EngineSettings) -> Result<(), Failure> {
        let file = temporary_file_with(GOROGORO_PLUS_DEFINITION)
            .map_err(|why| Failure::Fatal(Error::io("write in", &std::env::temp_dir(), why)))?;
        self.set(VARIANT_FILE_OPTION, &file.path().to_string_lossy())?;
        // The path is different in every run, so it must not appear in the manifest.
        self.values.shift_remove(VARIANT_FILE_OPTION);
        // The file must exist until the engine has answered.
        self.handshake(settings)?;
        Ok(())
    }

    /// The engine's name and settings, for the manifest.
    pub fn description(&self, settings: &EngineSettings) -> Value {
        let mut description =
            json!({ "name": self.name, "options": self.values, "go": settings.go });
        if !self.messages.is_empty() {
            description["messages"] = json!(self.messages);
        }
        description
    }

    /// Searches `position`. `command` is the USI command that sets it up.
    /// Each search is a new game, which makes most engines forget the earlier searches.
    ///
    /// `None` if the answer may belong to the search before. A first search never gives `None`.
    pub fn search<V: Variant>(
        &mut self,
        settings: &EngineSettings,
        command: &str,
        position: &Position<V>,
    ) -> Result<Option<Answer<V>>, String> {
        // A second answer to the last search must not be taken for the answer to this one.
        let stray_answers =
            self.process.take_unread().filter(|line| line.starts_with("bestmove")).count();
        self.answers_twice |= stray_answers > 0;
        if self.answers_twice {
            self.wait_until_ready(settings)?;
        }

        self.process.send(&format!("usinewgame\n{command}\n{}\n", settings.go))?;
        let since = Instant::now();
        let mut reader = AnswerReader::new(position, settings.multi_pv);
        let mut line = self.process.read_line(since, settings.timeout)?;
        let is_bare = line.starts_with("bestmove");
        if is_bare && self.explains_answers == Some(true) && !self.answers_twice {
            return Ok(None);
        }
        self.explains_answers.get_or_insert(!is_bare);
        loop {
            if let Some(answer) = reader.read_line(&line)? {
                return Ok(Some(answer));
            }
            line = self.process.read_line(since, settings.timeout)?;
        }
    }

    /// Asks the engine to exit. It is killed if it does not.
    pub fn quit(mut self) {
        if self.process.send("quit\n").is_ok() {
            self.process.wait_for_exit();
        }
    }
}

fn temporary_file_with(text: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    file.write_all(text.as_bytes())?;
    Ok(file)
}
