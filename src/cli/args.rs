//! The commands and their flags. Those of the dataset jobs are in `config`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, Args, Parser, Subcommand, value_parser};
use kifuset_core::GameName;

use super::count::CountArgs;
use super::inspect::{InfoArgs, ReportArgs, VerifyArgs};
use super::layers::{LabelArgs, LayersArgs, flag_of_label};
use super::read::{AugmentArgs, CheckArgs, ConvertArgs};
use super::search::SearchArgs;
use super::show::ShowArgs;
use crate::config::{Config, SAMPLING};

/// Turns board games into training data: shards of .npy planes with labels
#[derive(Parser)]
#[command(name = "kifuset", version, max_term_width = 100)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

fn hidden(argument: Arg) -> Arg {
    argument.hide(true)
}

fn required(argument: Arg) -> Arg {
    argument.required(true)
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Write random legal positions to a dataset
    #[command(
        after_help = "Example:\n  kifuset sample --game gorogoro -n 100000 -o datasets/gorogoro",
        mut_arg("n", |n| n.required_unless_present("games")),
        mut_arg("output", required),
        mut_arg("inputs", hidden),
        mut_arg("from", hidden),
        mut_arg("all_results", hidden),
        mut_arg("ignore_moves", hidden)
    )]
    Sample(JobArgs),

    /// Write every position of every game to a dataset
    #[command(
        after_help = "Example:\n  kifuset replay games.tar.gz --storage bits -o datasets/mine",
        mut_arg("inputs", required),
        mut_arg("output", required),
        mut_args(|argument| if argument.get_help_heading() == Some(SAMPLING) { hidden(argument) } else { argument })
    )]
    Replay(JobArgs),

    /// Run a job from a TOML file: sample, replay if it has inputs, or the command that it names. Flags override its keys
    #[command(
        after_help = "--no-FLAG undoes a key of the file, like --no-shuffle or --no-dedup. --hands undoes no-hands.\nA file with command = \"convert\" or \"augment\" takes the flags of that command, after the file's name.\n\nExample:\n  kifuset run configs/gorogoro.toml -n 1000 -o datasets/trial"
    )]
    Run {
        #[arg(value_name = "CONFIG.toml")]
        file: PathBuf,
        #[command(flatten)]
        job: JobArgs,
    },

    /// Give the rows of a dataset a layer of new labels, from a search, an engine or a model
    #[command(
        after_help = "Examples:\n  kifuset label datasets/mine deep --label search --nodes 10000\n  kifuset label datasets/mine net --model net.onnx",
        mut_args(flag_of_label)
    )]
    Label(LabelArgs),

    /// List the layers of a dataset, or remove one
    #[command(after_help = "Example:\n  kifuset layers datasets/mine --remove deep")]
    Layers(LayersArgs),

    /// Report every fault in the records, with file, line and cause
    #[command(after_help = "Example:\n  kifuset check games/")]
    Check(CheckArgs),

    /// Write records in another format
    #[command(after_help = "Example:\n  kifuset convert games/ --to usi -o games.usi")]
    Convert(ConvertArgs),

    /// Write rotated or mirrored copies of records, each in its own format and encoding
    #[command(
        after_help = "Example:\n  kifuset augment games/ -o turned/ --symmetry all",
        mut_arg("output", required)
    )]
    Augment(AugmentArgs),

    /// Find the games that reach a position, as given or rotated
    #[command(
        after_help = "Example:\n  kifuset search games/ --sfen 'lnsgkgsnl/1r5b1/ppppppppp/9/9/2P6/PP1PPPPPP/1B5R1/LNSGKGSNL w - 2'"
    )]
    Search(SearchArgs),

    /// Draw a position, or a row of a dataset with its labels
    #[command(
        after_help = "Examples:\n  kifuset show 'sgkgs/5/1ppp1/1PPP1/5/SGKGS b - 1'\n  kifuset show datasets/gorogoro --row 7"
    )]
    Show(ShowArgs),

    /// Say what a dataset is, and print the command that made it
    #[command(after_help = "Example:\n  kifuset info datasets/mine")]
    Info(InfoArgs),

    /// Prove a dataset whole: checksums, planes, labels, and no leak between its splits
    #[command(after_help = "Example:\n  kifuset verify datasets/mine")]
    Verify(VerifyArgs),

    /// Describe a dataset, or audit files of PSV or HCPE, in one HTML page
    #[command(after_help = "Example:\n  kifuset report datasets/mine -o mine.html")]
    Report(ReportArgs),

    /// Print the script that completes kifuset's commands and flags in a shell
    #[command(after_help = "Example:\n  source <(kifuset completions bash)")]
    Completions { shell: clap_complete::Shell },

    /// Estimate how many positions can arise in a game
    #[command(after_help = "Example:\n  kifuset count --game minishogi")]
    Count(CountArgs),

    /// Count the move sequences of a given length
    #[command(after_help = "Example:\n  kifuset perft --game minishogi --depth 5")]
    Perft {
        /// The game (default: the SFEN's, or shogi)
        #[arg(long)]
        game: Option<GameName>,
        /// The number of moves
        #[arg(long, value_parser = value_parser!(u8).range(..=32))]
        depth: u8,
        /// The position, which moves may follow (default: the start)
        #[arg(long)]
        sfen: Option<String>,
        /// Worker threads (default: all cores)
        #[arg(long)]
        threads: Option<NonZeroUsize>,
        /// Print the count as JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub(super) struct JobArgs {
    #[command(flatten)]
    pub config: Config,
    /// Print the summary as JSON, on standard output
    #[arg(long)]
    pub json: bool,
}
