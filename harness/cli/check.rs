//! `fixpoint check`: a Mere file in, its diagnostics out.

use std::process::ExitCode;

use anyhow::Result;

use super::compile::{Compile, Purpose};
use super::source::Input;
use super::{Global, status};

/// Give the diagnostics that `build` would, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint check hello.mere
  fixpoint check hello.mere --error-format json
  fixpoint check hello.mere --dump typed")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Print the type of each top-level name in the program's own file
    #[arg(long)]
    types: bool,
    #[command(flatten)]
    compile: Compile,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let purpose = Purpose { flags: if arguments.types { &["--types"] } else { &[] }, ..Purpose::default() };
    let build = arguments.compile.build(global, &global.engine()?, &arguments.input.source()?, purpose)?;
    Ok(status(build.is_some()))
}
