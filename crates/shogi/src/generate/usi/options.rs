//! What the user asks of an engine, and what an engine offers.

use std::path::PathBuf;
use std::time::Duration;

use kifuset_core::LabelOptions;
use kifuset_core::{Error, Result};

const DEFAULT_TIMEOUT: f64 = 60.0;

/// The options of a job that concern its engine.
pub(crate) struct Settings {
    pub(super) program: PathBuf,
    /// Names and values, in the order given.
    pub(super) options: Vec<(String, String)>,
    /// The command that starts a search.
    pub(super) go: String,
    pub(super) timeout: Duration,
    /// How many moves the engine is asked to score.
    pub lines: usize,
}

impl Settings {
    /// `None` without an engine.
    pub fn new(job: &LabelOptions) -> Result<Option<Self>> {
        let Some(program) = job.engine.clone() else { return Ok(None) };
        let options =
            job.engine_option.iter().map(|text| parse_option(text)).collect::<Result<Vec<_>>>()?;
        let timeout = Duration::try_from_secs_f64(job.engine_timeout.unwrap_or(DEFAULT_TIMEOUT));
        let timeout = timeout.ok().filter(|timeout| !timeout.is_zero());
        let timeout =
            timeout.ok_or_else(|| Error::usage("--engine-timeout takes seconds, more than 0"))?;
        let lines = match options.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("MultiPV")) {
            Some((_, value)) => value.parse().ok().filter(|lines| (1..=1024).contains(lines)),
            None => Some(1),
        };
        let lines = lines.ok_or_else(|| Error::usage("MultiPV takes a number from 1 to 1024"))?;
        let depth = job.depth.map(|depth| format!(" depth {depth}")).unwrap_or_default();
        let nodes = job.nodes.map(|nodes| format!(" nodes {nodes}")).unwrap_or_default();
        Ok(Some(Self { program, options, go: format!("go{depth}{nodes}"), timeout, lines }))
    }
}

fn parse_option(text: &str) -> Result<(String, String)> {
    match text.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        // A line break would start a command of its own.
        _ if text.contains(char::is_control) => {
            Err(Error::usage(format!("--engine-option {text:?} holds a control character")))
        }
        Some((name, value)) if !name.is_empty() => Ok((name.into(), value.into())),
        _ => Err(Error::usage(format!("--engine-option takes NAME=VALUE, not {text:?}"))),
    }
}

/// An option that an engine announces.
pub(super) struct Offer {
    pub name: String,
    /// All that follows the word `type`.
    description: String,
}

impl Offer {
    pub fn parse(line: &str) -> Option<Self> {
        let (name, description) = line.strip_prefix("option name ")?.split_once(" type ")?;
        Some(Self { name: name.trim().into(), description: description.trim().into() })
    }

    /// Engines ignore a bad value without a word. The error tells what the option takes.
    pub fn check(&self, value: &str) -> Result<(), String> {
        let words = || self.description.split_whitespace();
        let limit = |name| words().skip_while(|&word| word != name).nth(1)?.parse::<i64>().ok();
        match words().next() {
            Some("check") if !matches!(value, "true" | "false") => Err("true or false".into()),
            Some("spin") => {
                let (least, most) =
                    (limit("min").unwrap_or(i64::MIN), limit("max").unwrap_or(i64::MAX));
                let fits = value.parse().is_ok_and(|number| (least..=most).contains(&number));
                if fits { Ok(()) } else { Err(format!("a number from {least} to {most}")) }
            }
            Some("combo") => {
                let choices: Vec<_> =
                    self.description.split(" var ").skip(1).map(str::trim).collect();
                let fits = choices.is_empty() || choices.contains(&value);
                if fits {
                    Ok(())
                } else {
                    Err(format!("one of {}", choices.join(", ").escape_debug()))
                }
            }
            _ => Ok(()),
        }
    }
}
