//! `fixpoint coverage`: what the corpus and the probes reach in the compiler.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::progress::Progress;
use super::{Global, output, status};
use crate::report::{coverage_page, lcov};
use crate::strength::coverage::coverage;

/// Show what the corpus and the probes never reach in the compiler
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint coverage
  fixpoint coverage --html coverage.html --lcov lcov.info --json coverage.json")]
pub struct Arguments {
    /// Write every function, file and line as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a tracefile for lcov, an editor or a coverage service
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Write one page, with the sources marked line by line
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    output::prepare_reports(&[&arguments.json, &arguments.lcov, &arguments.html])?;
    let project = global.project()?;
    let measured = Progress::watch(|progress| {
        progress.say("building the stage, and instrumenting it");
        coverage(&project, &|done, all| progress.count(done, all, "programs"))
    })?;
    let coverage = match measured {
        Ok(coverage) => coverage,
        Err(broken) => {
            output::error(format_args!("there is no stage to measure: {broken}"));
            return Ok(status(false));
        }
    };
    output::show(&coverage.to_string());
    if let Some(path) = &arguments.json {
        output::report(path, &output::json(&coverage)?)?;
    }
    if let Some(path) = &arguments.lcov {
        output::report(path, lcov::render(&coverage).as_bytes())?;
    }
    if let Some(path) = &arguments.html {
        output::report(path, coverage_page::render(&coverage).as_bytes())?;
    }
    Ok(status(coverage.failing.is_empty()))
}
