//! `fixpoint probe`: the tail-call probes alone.

use std::process::ExitCode;

use crate::report::terminal;
use crate::verify::Options;
use crate::verify::{Scope, Selection};
use anyhow::Result;

use super::console::{self, Console};
use super::{Global, output, status};

/// Run the tail-call probes, as built by each stage
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint probe
  fixpoint probe /mutual")]
pub struct Arguments {
    /// Run only the probes whose name holds one of these texts, and the controls
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let project = global.project()?;
    let selection = Selection { filters: arguments.filters, shard: None };
    let options = Options { scope: Scope::Probes, selection, ..Options::default() };
    let report = Console::watch(true, |console| crate::verify::verify(&project, &options, console))?.report;
    // No stages were compared, so passing probes do not earn the verdict `fixpoint`.
    if !report.holds() {
        console::conclude(&report, false);
    } else if let Some(line) = terminal::partiality(&report) {
        output::say(line);
    }
    Ok(status(report.holds()))
}
