//! `fixpoint explain`: a Mere file in, the optimiser's decisions out.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::compile::{Compile, Purpose};
use super::source::Source;
use super::{Global, status};

/// List the optimiser's decisions on inlining, unrolling and tail calls
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint explain hello.mere
  fixpoint explain hello.mere --format tsv")]
pub struct Arguments {
    /// The program
    file: PathBuf,
    /// The form of the list
    #[arg(long, default_value = "table", value_parser = ["table", "tsv", "json"])]
    format: String,
    #[command(flatten)]
    compile: Compile,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let purpose = Purpose { flags: &["--explain", &arguments.format], cached: false };
    let build =
        arguments.compile.build(global, &global.engine()?, &Source::open(&arguments.file)?, purpose)?;
    Ok(status(build.is_some()))
}
