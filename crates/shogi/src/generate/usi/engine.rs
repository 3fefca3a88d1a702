//! One engine process, set up for a variant.

use std::io::Write;
use std::time::Instant;

use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use super::Settings;
use super::answer::{Analysis, Answer};
use super::options::Offer;
use super::process::{Process, quoted};
use crate::rules::{Position, Rules, Variant};
use kifuset_core::Error;
use kifuset_core::GameName;

const MOST_OFFERS: usize = 1024;
const VARIANT: &str = "UCI_Variant";
const VARIANT_FILE: &str = "VariantPath";
/// Set where an engine has them, as they would bend its scores or take a core of another's.
const DEFAULTS: [(&str, &str); 3] = [("Threads", "1"), ("Contempt", "0"), ("USI_OwnBook", "false")];
/// Every USI engine must take these, announced or not.
const STANDARD: [&str; 2] = ["USI_Hash", "USI_Ponder"];
/// Fairy-Stockfish has all our other variants built in.
const GOROGORO_PLUS: &str = "[gorogoroplus:gorogoro]
shogiKnight = n
lance = l
promotedPieceType = p:g s:g n:g l:g
startFen = sgkgs/5/1ppp1/1PPP1/5/SGKGS[NLnl] w 0 1
";

pub(super) enum Failure {
    /// Another try may go better.
    Passing(String),
    Lasting(Error),
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Passing(why)
    }
}

pub(super) struct Engine {
    process: Process,
    name: String,
    offers: Vec<Offer>,
    /// All that were set.
    options: Map<String, Value>,
}

impl Engine {
    pub fn start(settings: &Settings, rules: &Rules) -> Result<Self, Failure> {
        let program = &settings.program;
        let process = Process::start(program)
            .map_err(|why| Failure::Lasting(Error::io("start the engine", program, why)))?;
        let mut engine =
            Self { process, name: String::new(), offers: Vec::new(), options: Map::new() };
        engine.greet(settings)?;
        let given = |wanted: &str| {
            settings.options.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(wanted))
        };
        for (name, value) in DEFAULTS {
            if given(name).is_none()
                && engine.offer(name).is_some_and(|offer| offer.check(value).is_ok())
            {
                engine.set(name, value)?;
            }
        }
        for (name, value) in
            settings.options.iter().filter(|(name, _)| !name.eq_ignore_ascii_case(VARIANT))
        {
            engine.set(name, value)?;
        }
        if given(VARIANT_FILE).is_some() {
            engine.greet(settings)?;
        }
        match given(VARIANT) {
            Some((name, value)) => engine.set(name, value)?,
            None => engine.choose_variant(settings, rules)?,
        }
        Ok(engine)
    }

    /// Learns the engine's name and options.
    fn greet(&mut self, settings: &Settings) -> Result<(), String> {
        self.process.send("usi\n")?;
        self.offers.clear();
        let since = Instant::now();
        loop {
            let line = self.process.line(since, settings.timeout)?;
            if line == "usiok" {
                return Ok(());
            } else if let Some(name) = line.strip_prefix("id name ") {
                self.name = name.into();
            } else if self.offers.len() < MOST_OFFERS {
                self.offers.extend(Offer::parse(&line));
            }
        }
    }

    fn offer(&self, name: &str) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.name.eq_ignore_ascii_case(name))
    }

    fn refusal(&self, why: &str) -> Failure {
        Failure::Lasting(Error::usage(format!("the engine {} {why}", quoted(&self.name))))
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), Failure> {
        let name = match self.offer(name).map(|offer| (offer, offer.check(value))) {
            Some((offer, Ok(()))) => offer.name.clone(),
            Some((_, Err(values))) => {
                return Err(self.refusal(&format!("takes {values} for {name}, not {value:?}")));
            }
            None if STANDARD.contains(&name) => name.into(),
            None => {
                let names: Vec<_> = self.offers.iter().map(|offer| &*offer.name).collect();
                return Err(self.refusal(&format!("has no option {name:?}; it has {names:?}")));
            }
        };
        self.process.send(&format!("setoption name {name} value {value}\n"))?;
        self.options.insert(name, value.into());
        Ok(())
    }

    /// An engine with no choice of variants is taken to be made for this one, until its moves tell.
    fn choose_variant(&mut self, settings: &Settings, rules: &Rules) -> Result<(), Failure> {
        let name = rules.name.to_string().replace('-', "");
        let lacks_it =
            |engine: &Self| engine.offer(VARIANT).map(|offer| offer.check(&name).is_err());
        if lacks_it(self) == Some(true)
            && rules.name == GameName::GorogoroPlus
            && self.offer(VARIANT_FILE).is_some()
        {
            let file = NamedTempFile::new()
                .and_then(|mut file| file.write_all(GOROGORO_PLUS.as_bytes()).map(|()| file));
            let file = file.map_err(|why| {
                Failure::Lasting(Error::io("write in", &std::env::temp_dir(), why))
            })?;
            self.set(VARIANT_FILE, &file.path().to_string_lossy())?;
            self.options.shift_remove(VARIANT_FILE);
            self.greet(settings)?;
        }
        match lacks_it(self) {
            None => Ok(()),
            Some(false) => self.set(VARIANT, &name),
            Some(true) => {
                Err(self
                    .refusal(&format!("does not play {}: its {VARIANT} lacks {name}", rules.name)))
            }
        }
    }

    /// For the manifest.
    pub fn description(&self, settings: &Settings) -> Value {
        json!({ "name": self.name, "options": self.options, "go": settings.go })
    }

    /// `command` sets up `position`. Each search is a new game, so none depends on an earlier one.
    pub fn search<V: Variant>(
        &mut self,
        settings: &Settings,
        command: &str,
        position: &Position<V>,
    ) -> Result<Answer<V>, String> {
        // This also drops whatever the engine still had to say of the last position.
        self.process.send("isready\n")?;
        let since = Instant::now();
        while self.process.line(since, settings.timeout)? != "readyok" {}

        self.process.send(&format!("usinewgame\n{command}\n{}\n", settings.go))?;
        let (since, mut analysis) = (Instant::now(), Analysis::new(position, settings.lines));
        loop {
            if let Some(answer) = analysis.hear(&self.process.line(since, settings.timeout)?)? {
                return Ok(answer);
            }
        }
    }

    pub fn quit(mut self) {
        if self.process.send("quit\n").is_ok() {
            self.process.obituary();
        }
    }
}
