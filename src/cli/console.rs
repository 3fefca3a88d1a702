//! What is printed while a job runs: the progress bar and bad games.

use std::io::{self, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use indicatif::{ProgressBar, ProgressStyle};
use kifuset_core::{IoContext, Result};

use super::print;
use crate::exec::{Observer, Progress};
use crate::input::Reject;
use crate::summary::Summary;

/// How many bad games are shown when all of them are in `rejected.jsonl`.
const SHOWN_OF_LOGGED: usize = 20;

/// Where a command shows its rejected games.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RejectOutput {
    /// They are the result of the command, so they go to standard output.
    Result,
    ResultAsJson,
    /// They go to standard error.
    Skipped,
    /// The first few go to standard error, because `rejected.jsonl` lists them all.
    Logged,
}

pub(super) struct Console {
    bar: ProgressBar,
    reject_output: RejectOutput,
    quiet: bool,
    seen: usize,
}

impl Console {
    /// For a command that reads no records.
    pub fn of_progress(quiet: bool) -> Self {
        Self::new(quiet, RejectOutput::Skipped)
    }

    pub fn new(quiet: bool, reject_output: RejectOutput) -> Self {
        // The bar hides itself when standard error is not a terminal.
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        Self {
            bar: bar.with_style(style("{spinner} {elapsed} {msg}")),
            reject_output,
            quiet,
            seen: 0,
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

impl Observer for Console {
    fn rejected(&mut self, reject: &Reject, stops: bool) -> Result<()> {
        self.seen += 1;
        let text = match self.reject_output {
            RejectOutput::ResultAsJson => print::json(reject),
            RejectOutput::Result => render(reject, None, io::stdout().is_terminal()) + "\n",
            RejectOutput::Logged if !stops && (self.quiet || self.seen > SHOWN_OF_LOGGED) => {
                return Ok(());
            }
            RejectOutput::Skipped | RejectOutput::Logged => {
                let note = match reject.game {
                    Some(_) => "the game was skipped; --strict stops here instead",
                    None => "the rest of the file was skipped; --strict stops here instead",
                };
                let text = render(reject, (!stops).then_some(note), io::stderr().is_terminal());
                self.bar.suspend(|| _ = writeln!(io::stderr(), "{text}"));
                return Ok(());
            }
        };
        self.bar.suspend(|| io::stdout().write_all(text.as_bytes())).cannot_print()
    }

    fn message(&mut self, text: &str, is_urgent: bool) {
        if is_urgent || !self.quiet {
            self.bar.suspend(|| say(text));
        }
    }

    fn progress(&mut self, progress: Progress, so_far: &Summary) -> Result<()> {
        if self.bar.is_hidden() {
            return Ok(());
        }
        // Another total, or a step back, means that a new stage has begun.
        if let Some(total) = progress.total
            && (self.bar.length() != Some(total) || progress.done < self.bar.position())
        {
            self.bar.set_length(total);
            self.bar.reset_eta();
            self.bar.set_style(style("{bar:30} {percent:>3}% {msg}, {eta} left"));
        }
        self.bar.set_position(progress.done);
        self.bar.set_message(progress.caption(so_far));
        Ok(())
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Prints a line on standard error. A closed stream is no reason to fail a job.
pub(super) fn say(text: &str) {
    let lines: Vec<String> = text.lines().map(print::escaped).collect();
    _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// The message, the place, and the line with the fault marked.
fn render(reject: &Reject, note: Option<&str>, colored: bool) -> String {
    let message = print::escaped(&reject.message);
    let place = print::escaped(&reject.location());
    let mut group = Group::with_title(Level::ERROR.primary_title(&message));
    let line = match reject.line {
        Some(line) if !reject.text.is_empty() => line,
        _ => return finish(group.element(Origin::path(place)), note, colored),
    };
    // The renderer works out the column, so the cut-off start of a long line is put back as spaces.
    let column = reject.column.unwrap_or(1);
    let cut = column.saturating_sub(1 + reject.text[..reject.mark.start].chars().count());
    let text = " ".repeat(cut) + &without_c1_controls(&reject.text);
    let mark = AnnotationKind::Primary.span(cut + reject.mark.start..cut + reject.mark.end);
    let file = print::escaped(&reject.file);
    group = group
        .element(Snippet::source(&text).path(&file).line_start(line as usize).annotation(mark));
    finish(group, note, colored)
}

/// The renderer makes ASCII's control characters visible, but not those from U+0080 to U+009F.
/// Each becomes a sign that has as many bytes, so that the marks stay in their places.
fn without_c1_controls(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !letter.is_ascii(), "¿")
}

fn finish<'a>(mut group: Group<'a>, note: Option<&'a str>, colored: bool) -> String {
    if let Some(note) = note {
        group = group.element(Level::NOTE.no_name().message(note));
    }
    let renderer = if colored && std::env::var_os("NO_COLOR").is_none() {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group]) + "\n"
}
