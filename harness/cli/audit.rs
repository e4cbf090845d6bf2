//! `fixpoint audit`: where each blessed compiler in the history came from.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::progress::Progress;
use super::{Global, output, status};
use crate::history;
use crate::project::tree::LineEnds;
use crate::report::audit::Provenance;

/// Rebuild each seed in the history from its commit's sources
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint audit
  fixpoint audit HEAD~1..HEAD --strict --json seeds.json

Exit status: 0 no seed differs from what its sources give; 1 one does.")]
pub struct Arguments {
    /// FROM..TO, or a revision for all that it reaches
    #[arg(default_value = "HEAD")]
    range: String,
    /// Also fail for a seed whose sources nothing earlier can build, or stage0 builds to something else
    #[arg(long)]
    strict: bool,
    /// Write the chain as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    output::prepare_reports(&[&arguments.json])?;
    let revisions = global.revisions(LineEnds::Committed)?;
    let audit = Progress::watch(|progress| {
        history::audit(&revisions, &arguments.range, progress, |seed| progress.report(seed))
    })?;
    output::say(&audit);
    if let Some(path) = &arguments.json {
        output::report(path, &output::json(&audit)?)?;
    }
    let unchecked =
        if arguments.strict { audit.count(Provenance::Unreachable) + audit.inherited() } else { 0 };
    Ok(status(audit.count(Provenance::Differs) + unchecked == 0))
}
