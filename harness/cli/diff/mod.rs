//! `fixpoint diff`: how two modules differ, or why two compilers disagree on an input.

mod detail;
mod modules;
mod next;
mod on_input;
mod operands;
mod others;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::{Global, status};
use operands::Operands;

/// Show how two modules differ, or why two stages disagree on an input
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint diff stage2 stage3
  fixpoint diff blessed stage2 --function Lexer.scan_range
  fixpoint diff old.wasm new.wasm --html diff.html
  fixpoint diff stage1 stage2 --on program.mere
  fixpoint diff stage1 stage2 --trace

Exit status: 0 they are the same; 1 they differ.")]
pub struct Arguments {
    /// A stage's name such as stage2, `blessed`, either of them after a git revision (main:stage2), or a file: .wasm, .wat, ELF or text
    #[arg(value_name = "A")]
    old: PathBuf,
    /// The same, for the other side
    #[arg(value_name = "B")]
    new: PathBuf,
    /// Show this function alone, at full length
    #[arg(long, value_name = "NAME", conflicts_with_all = ["stat", "trace"])]
    function: Option<String>,
    /// Show only the summary
    #[arg(long)]
    stat: bool,
    /// Print the report as JSON, with every list in full
    #[arg(long)]
    json: bool,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE", conflicts_with = "trace")]
    html: Option<PathBuf>,
    /// Compile FILE with both, and name the first pass that differs [default: the compiler]
    #[arg(long, value_name = "FILE", num_args = 0..=1)]
    on: Option<Option<PathBuf>>,
    /// Run both on that input, and report where their calls part
    #[arg(long)]
    trace: bool,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let operands = Operands::new(global, [&arguments.old, &arguments.new]);
    let are_alike = match (arguments.trace, &arguments.on) {
        (true, _) => on_input::trace(&operands, &arguments)?,
        (false, Some(_)) => on_input::compare(&operands, &arguments)?,
        (false, None) => modules::compare(&operands, &arguments)?,
    };
    Ok(status(are_alike))
}
