//! `fixpoint explain`: a Mere file in, the optimiser's decisions out.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::compile::{Compile, Purpose};
use super::source::Source;
use super::{Global, status};

const KINDS: [&str; 10] = [
    "inline",
    "specialise",
    "dispatch",
    "base-case",
    "hoist",
    "simd",
    "unroll",
    "tail",
    "tail_mod_cons",
    "stackless",
];

/// List the optimiser's decisions on inlining, unrolling and tail calls
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint explain hello.mere
  fixpoint explain hello.mere --function parse --kind inline
  fixpoint explain hello.mere --format tsv")]
pub struct Arguments {
    /// The program
    file: PathBuf,
    /// The form of the list
    #[arg(long, default_value = "table", value_parser = ["table", "tsv", "json"])]
    format: String,
    /// Only the decisions within this function, its copies and the functions inside it
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Only the decisions of this kind
    #[arg(long, value_delimiter = ',', value_parser = KINDS)]
    kind: Vec<String>,
    #[command(flatten)]
    compile: Compile,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let mut flags = vec!["--explain", &arguments.format];
    flags.extend(arguments.function.iter().flat_map(|name| ["--only-function", name]));
    flags.extend(arguments.kind.iter().flat_map(|kind| ["--only-kind", kind]));
    let purpose = Purpose { flags: &flags, cached: false };
    let build =
        arguments.compile.build(global, &global.engine()?, &Source::open(&arguments.file)?, purpose)?;
    Ok(status(build.is_some()))
}
