//! `fixpoint build`: a Mere file in, a wasm module out.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::support::files;
use anyhow::{Result, ensure};

use super::compile::{Compile, Purpose};
use super::source::Input;
use super::{Global, status};

/// Compile a Mere program to a module for WASI preview 1
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint build hello.mere -o hello.wasm
  fixpoint build hello.mere -o hello.wasm --stage 1 -O0 --timings")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Where to write the module [default: FILE with the extension .wasm]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    compile: Compile,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    let Arguments { input, output, compile } = arguments;
    let source = input.source()?;
    let file = &source.name;
    ensure!(
        output.is_some() || source.stored_at().is_none(),
        "the program is in no file: name an output with -o"
    );
    let output = output.unwrap_or_else(|| file.with_extension("wasm"));
    let is_input = dunce::canonicalize(&output)
        .is_ok_and(|real| dunce::canonicalize(file).is_ok_and(|input| input == real));
    ensure!(!is_input, "{} is the program itself: name another output", output.display());
    let build = compile.build(global, &global.engine()?, &source, Purpose::default())?;
    if let Some(module) = build.as_ref().and_then(|build| build.output.as_ref()) {
        files::write(&output, module.bytes())?;
    }
    Ok(status(build.is_some()))
}
