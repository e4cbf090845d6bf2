//! `fixpoint check`: a Mere file in, its diagnostics out.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::compile::{Compile, Purpose};
use super::{Global, status};

/// Give the diagnostics that `build` would, and write nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint check hello.mere
  fixpoint check hello.mere --dump typed")]
pub struct Arguments {
    /// The program
    file: PathBuf,
    #[command(flatten)]
    compile: Compile,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let build = arguments.compile.build(global, &global.engine()?, &arguments.file, Purpose::default())?;
    Ok(status(build.is_some()))
}
