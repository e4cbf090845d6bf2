//! `fixpoint bootstrap`: the stages, and the probes.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::verify::Options;
use crate::verify::Scope;
use anyhow::Result;

use super::console::{self, Console};
use super::{Global, status};

/// Build the stages, compare their hashes, and run the tail-call probes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint bootstrap
  fixpoint bootstrap --from blessed
  fixpoint bootstrap --no-cache --timings --out-dir stages")]
pub struct Arguments {
    /// Start from `blessed`, or from the compiler of a git revision (REV, REV:stageN or REV:blessed)
    #[arg(long, value_name = "COMPILER")]
    from: Option<String>,
    /// Write each stage there, as stageN.wasm, .exe or .bin
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Show where the time went
    #[arg(long)]
    timings: bool,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let project = match &arguments.from {
        Some(first) => global.project()?.starting_from(first)?,
        None => global.project()?,
    };
    let options = Options { scope: Scope::Bootstrap, ..Options::default() };
    let verified = Console::watch(false, |console| crate::verify::verify(&project, &options, console))?;
    if let Some(folder) = &arguments.out_dir {
        verified.chain.write_to(folder)?;
    }
    console::conclude(&verified.report, arguments.timings);
    Ok(status(verified.report.holds()))
}
