//! `fixpoint completions`: a shell's name in, its completion script out.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{CommandLine, output};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint completions bash > fixpoint.bash
  fixpoint completions zsh > _fixpoint")]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut CommandLine::command(), "fixpoint", &mut script);
    output::emit(&script);
    Ok(ExitCode::SUCCESS)
}
