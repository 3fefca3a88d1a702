//! `show` on the command line.

use std::fmt::Display;
use std::path::Path;

use clap::Args;
use kifuset_core::{Coordinates, Error, GameName, Result, ShownPosition, SymmetryChoice};

use super::print::{self, escaped};
use crate::commands::{self, ShownLabels, ShownRow};
use crate::dataset::folder_and_split;
use crate::games::show_position;
use crate::input::{formats, is_file_or_member};

#[derive(Args)]
pub(super) struct ShowArgs {
    /// An SFEN, startpos, a Go board, a record's file, or a dataset's folder
    #[arg(value_name = "SFEN|FILE|DIR", required = true)]
    pub what: Vec<String>,
    /// The game (default: told from the board)
    #[arg(long)]
    pub game: Option<GameName>,
    /// Show the position turned
    #[arg(long)]
    pub symmetry: Option<SymmetryChoice>,
    /// The dataset's row, counted from 0 through all shards (default: 0)
    #[arg(long, value_name = "N")]
    pub row: Option<u64>,
    /// For a dataset: show the labels of this layer, in place of the stored ones
    #[arg(long, value_name = "NAME")]
    pub labels: Option<String>,
    #[command(flatten)]
    pub place: RecordPlace,
    /// For Go: how the points are named
    #[arg(long, default_value = "sgf")]
    pub coordinates: Coordinates,
    /// Print each piece's plane number, from 1, instead of the board
    #[arg(long)]
    pub index: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// A place in a record's file.
#[derive(Args)]
pub(super) struct RecordPlace {
    /// For a record: the position after this many moves (default: all)
    #[arg(long = "move", value_name = "N")]
    pub ply: Option<usize>,
    /// For a file of several games: which one, from 0 (default: 0)
    #[arg(long, value_name = "N")]
    pub game_index: Option<u64>,
}

impl RecordPlace {
    pub fn is_given(&self) -> bool {
        self.ply.is_some() || self.game_index.is_some()
    }

    pub fn position_in(&self, file: &Path, game: Option<GameName>) -> Result<String> {
        commands::position_in_record(file, game, self.game_index.unwrap_or(0), self.ply)
    }
}

pub(super) fn show(arguments: &ShowArgs) -> Result<u8> {
    let ShowArgs { what, game, symmetry, row, labels, place, coordinates, index, json } = arguments;
    let mut what = what.join(" ");
    if row.is_some() && place.is_given() {
        return Err(Error::usage(
            "--row is for a dataset, and --move and --game-index for a record",
        ));
    }
    let is_record = what == "-"
        || is_file_or_member(Path::new(&what))
        || (formats::of_name(&what).is_some() && !Path::new(&what).is_dir());
    if row.is_none() && (place.is_given() || is_record) {
        what = place.position_in(Path::new(&what), *game)?;
    } else if row.is_some() || folder_and_split(Path::new(&what)).0.is_dir() {
        if symmetry.is_some() {
            return Err(Error::usage(
                "--symmetry is for an SFEN; a dataset's turned copies are rows of their own",
            ));
        }
        let shown = commands::show_row(
            Path::new(&what),
            row.unwrap_or(0),
            labels.as_deref(),
            *coordinates,
        )?;
        return print::result(&if *json { print::json(&shown) } else { row_text(&shown, *index) });
    }
    if labels.is_some() {
        return Err(Error::usage("--labels is for a dataset"));
    }
    let shown = show_position(&what, *game, *symmetry, *coordinates)?;
    print::result(&if *json { print::json(&shown) } else { position_text(&shown, *index)? })
}

fn grid(ranks: &[Vec<usize>]) -> String {
    let width = ranks.iter().flatten().map(|number| number.to_string().len()).max().unwrap_or(1);
    let line = |rank: &Vec<usize>| {
        rank.iter().map(|number| format!("{number:width$}")).collect::<Vec<_>>().join(" ") + "\n"
    };
    ranks.iter().map(line).collect()
}

/// What a game calls a position on one line.
fn caption(game: Option<GameName>) -> &'static str {
    if game == Some(GameName::Go) { "position" } else { "sfen" }
}

fn position_text(shown: &ShownPosition, index: bool) -> Result<String> {
    let fault =
        shown.fault.as_ref().map(|why| format!("not playable: {why}\n")).unwrap_or_default();
    if !index {
        return Ok(format!("{}{} {}\n{fault}", shown.diagram, caption(shown.game), shown.sfen));
    }
    match &shown.index {
        Some(ranks) => Ok(grid(ranks) + &fault),
        None => {
            Err(Error::data(format!("the position has no planes, as it is {}", fault.trim_end())))
        }
    }
}

fn row_text(shown: &ShownRow, index: bool) -> String {
    fn or(value: Option<impl Display>, absent: &str) -> String {
        value.map_or(absent.into(), |value| value.to_string())
    }
    let source = shown.source.as_ref().map(|line| format!(" {line}")).unwrap_or_default();
    let fields = [
        ("row", format!("{} (shard {})", shown.row, escaped(&shown.shard))),
        ("move", or(shown.r#move.as_ref(), "none")),
        ("policy", or(shown.policy, "none")),
        ("value", or(shown.value, "unknown")),
        ("eval", or(shown.eval, "unknown")),
        ("ply", or(shown.ply, "unknown")),
        ("symmetry", escaped(&shown.symmetry)),
        ("swappable", shown.swappable.to_string()),
        ("game", or(shown.game, "none") + &escaped(&source)),
    ];
    let board = if index { grid(&shown.index) } else { shown.diagram.clone() };
    let go_labels = [("komi", shown.komi), ("score", shown.score)];
    let go_fields =
        go_labels.into_iter().filter_map(|(name, value)| Some((name, value?.to_string())));
    let labels: String = fields
        .into_iter()
        .chain(go_fields)
        .map(|(name, value)| format!("{name:10}{value}\n"))
        .collect();
    let layer_line = |(name, layer): (&String, &ShownLabels)| {
        let best = or(layer.r#move.as_ref(), "none");
        let value = or(layer.value, "unknown");
        format!(
            "layer     {name}: move {best}, value {value}, eval {}\n",
            or(layer.eval, "unknown")
        )
    };
    let layers: String = shown.layers.iter().map(layer_line).collect();
    format!("{board}{} {}\n{labels}{layers}", caption(Some(shown.name)), shown.sfen)
}
