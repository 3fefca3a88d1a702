//! `label` and `layers` on the command line.

use std::path::PathBuf;

use clap::{Arg, Args};
use kifuset_core::{Error, ErrorKind, Result};

use super::console::{Console, RejectOutput, say};
use super::host::Host;
use super::job::{labelled_line, rate_line};
use super::print::{self, escaped};
use super::status::DONE;
use crate::build::{self, LABEL_KEYS};
use crate::commands;
use crate::config::Config;
use crate::dataset::{Dataset, folder_and_split, unfinished_layers};
use crate::summary::{Summary, counted};

#[derive(Args)]
pub(super) struct LabelArgs {
    /// A dataset's folder, or DIR:val for one split
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The name of the layer
    name: String,
    #[command(flatten)]
    config: Config,
    /// Print the summary as JSON, on standard output
    #[arg(long)]
    json: bool,
}

/// `label` has the flags of a job that concern labels. Some of them need other words here.
pub(super) fn flag_of_label(flag: Arg) -> Arg {
    let key = flag.get_id().as_str().replace('_', "-");
    let help = match &*key {
        "folder" | "name" | "json" => return flag,
        "label" => {
            "Where the labels come from (default: search, or what --engine or --model names)"
        }
        "engine" => "A USI engine that labels the rows",
        "encoding" => "The planes that the model reads (default: the dataset's)",
        "view" => "The view of those planes (default: the dataset's)",
        "strict" => "Stop at the first position on which the engine fails",
        "force" => "Replace the layer, or start an unfinished one anew",
        "resume" => "Finish the layer that a job has left unfinished",
        _ => return flag.hide(!LABEL_KEYS.contains(&&*key)).help_heading(None::<&str>),
    };
    flag.help(help).long_help(None::<&str>).help_heading(None::<&str>)
}

pub(super) fn label(arguments: LabelArgs, host: Host) -> Result<u8> {
    let LabelArgs { folder, name, config, json } = arguments;
    // A layer that is continued may name its model only in the manifest, or in its work folder.
    let has_labeller = config.label.is_some() || config.engine.is_some() || config.force;
    let inherits_model = !has_labeller && build::layer_has_model(&folder, &name)?;
    if let Some(status) = host.hand_to_python_if_needed(&config, inherits_model) {
        return status;
    }
    let mut console = Console::new(config.quiet, RejectOutput::Logged);
    let labelled = build::label(&folder, &name, host.context(&config, &mut console)?);
    // This removes the progress bar.
    drop(console);
    let can_resume = || unfinished_layers(folder_and_split(&folder).0).contains(&name);
    let summary = labelled.map_err(|error| match error.kind() {
        ErrorKind::Io(_) if can_resume() => {
            Error::new(error.kind(), format!("{error}\nnote: --resume goes on from here"))
        }
        _ => error,
    })?;
    if !config.quiet && summary.rows > 0 {
        say(&describe(&summary, &format!("the layer {name} of {}", folder.display())));
    }
    for warning in &summary.warnings {
        say(&format!("warning: {warning}"));
    }
    if json { print::result(&print::json(&summary)) } else { Ok(DONE) }
}

fn describe(summary: &Summary, layer: &str) -> String {
    let rows = counted(summary.rows, "row");
    let size = format!("{rows} in {}", counted(summary.shards, "shard"));
    [format!("wrote {layer}"), size, labelled_line(summary), rate_line(summary)].join("\n  ")
}

#[derive(Args)]
pub(super) struct LayersArgs {
    /// A dataset's folder, or DIR:val for one split
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Remove this layer, and its files
    #[arg(long, value_name = "NAME")]
    remove: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn layers(LayersArgs { folder, remove, json }: LayersArgs) -> Result<u8> {
    if let Some(name) = &remove {
        commands::remove_layer(&folder, name)?;
        say(&format!("removed the layer {name}"));
    }
    let layers = commands::list_layers(&Dataset::open(&folder)?);
    if json {
        return print::result(&print::json(&layers));
    }
    if layers.is_empty() {
        say(&format!("{} has no layers", folder.display()));
    }
    let lines =
        layers.iter().map(|(name, layer)| escaped(&format!("{name}: {}", layer.describe())) + "\n");
    print::result(&lines.collect::<String>())
}
