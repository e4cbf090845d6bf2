//! `fixpoint bisect`: the pass, and the decision or function, behind a failure.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::hunt;
use anyhow::Result;

use super::{Global, output, status};

/// Find the pass, and then the decision or function, behind a failure
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint bisect
  fixpoint bisect corpus/run/core/work_compression.mere

Exit status: 0 nothing fails; 1 something does.")]
pub struct Arguments {
    /// The program that fails [default: the bootstrap, or else the first program or probe that fails]
    file: Option<PathBuf>,
    /// Print the findings as JSON, and the account on stderr
    #[arg(long)]
    json: bool,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let say = |text: &str| match arguments.json {
        true => output::remark(text),
        false => output::say(text),
    };
    let found = hunt::bisect_in_full(&global.project()?, arguments.file.as_deref(), &say)?;
    match &found {
        Some(found) => say(&format!("next: {}", found.next)),
        None => {
            say("nothing that stage1 builds fails, and stage2 agrees with it: there is nothing to bisect")
        }
    }
    if arguments.json {
        output::emit_json(&found)?;
    }
    Ok(status(found.is_none()))
}
