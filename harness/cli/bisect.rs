//! `fixpoint bisect`: the pass, and the decision or function, behind a failure.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::hunt;
use anyhow::Result;

use super::bisect_commits::Commits;
use super::progress::Progress;
use super::{Global, output, status};

/// Find the pass, and then the decision or function, behind a failure
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint bisect
  fixpoint bisect corpus/run/core/work_compression.mere
  fixpoint bisect --git HEAD~1..HEAD

Exit status: 0 nothing fails; 1 something does.")]
pub struct Arguments {
    /// The program that fails [default: the bootstrap, or else the first program or probe that fails]
    file: Option<PathBuf>,
    /// Print the findings as JSON, and the account on stderr
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    commits: Commits,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    if let Some(status) = arguments.commits.search(global, arguments.file.as_deref(), arguments.json)? {
        return Ok(status);
    }
    let (project, file) = (global.project()?, arguments.file.as_deref());
    let found = Progress::watch(|progress| {
        let say = |text: &str| if arguments.json { progress.announce(text) } else { progress.report(text) };
        let found = hunt::bisect_in_full(&project, file, &say, &|what| progress.wait_for(what))?;
        match &found {
            Some(found) => say(&format!("next: {}", found.next)),
            None => {
                say("nothing that stage1 builds fails, and stage2 agrees with it: there is nothing to bisect")
            }
        }
        anyhow::Ok(found)
    })?;
    if arguments.json {
        output::emit_json(&found)?;
    }
    Ok(status(found.is_none()))
}
