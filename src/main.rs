//! The `kifuset` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    kifuset::cli::main(std::env::args_os().collect(), None).into()
}
