//! `fixpoint bench`: the Mere compiler's speed, and that of its output, as tables and JSON.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::mere;
use crate::mere::bench::{self, Part, Peer, Plan};
use crate::support::files;
use anyhow::{Context, Result, ensure};

use super::{Global, output, status};

/// Time the Mere compiler and its output, beside ocamlopt and other Mere compilers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint bench
  fixpoint bench programs --filter sort --runs 9
  fixpoint bench programs --peer 'other=other-mere {input} -o {output}' --json bench.json

A peer may write a WASI command, binary or text, or a native executable.")]
pub struct Arguments {
    /// The parts to measure [default: all]
    parts: Vec<Part>,
    /// Measure only the rows whose name holds this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// How many runs each median is taken from
    #[arg(long, value_name = "N", default_value = "5")]
    runs: NonZeroUsize,
    /// Another Mere compiler, as a command that builds {input} into {output}
    #[arg(long, value_name = "NAME=COMMAND")]
    peer: Vec<Peer>,
    /// The programs: NAME.mere, NAME.out and perhaps NAME.ml [default: the project's corpus/bench]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Write every figure as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the programs' times as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    #[arg(long = bench::STOPWATCH_OPTION, hide = true, requires = "timed")]
    stopwatch: Option<PathBuf>,
    #[arg(last = true, hide = true, requires = "stopwatch")]
    timed: Vec<String>,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    if let Some(file) = &arguments.stopwatch {
        return bench::stopwatch(file, &arguments.timed).map(ExitCode::from);
    }
    let engine = global.engine()?;
    let project = global.project_on(engine.clone())?;
    ensure!(
        mere::is_language_of(&project),
        "the benchmark is for the Mere compiler, and {} describes another",
        project.manifest_path().display()
    );
    let plan = Plan {
        parts: arguments.parts,
        folder: arguments.folder.unwrap_or_else(|| project.root().join("corpus/bench")),
        filter: arguments.filter.unwrap_or_default(),
        runs: arguments.runs.get(),
        peers: arguments.peer,
        command: std::env::current_exe().context("cannot find this command's own file")?,
    };
    let draws_nothing = arguments.chart.is_some() && !plan.takes(Part::Programs);
    ensure!(!draws_nothing, "--chart draws the part `programs`, which was not asked for");
    arguments.json.iter().chain(&arguments.chart).try_for_each(|path| files::ensure_writable(path))?;
    let Ok(stage2) = project.stage(2)?.inspect_err(|broken| output::error(broken)) else {
        return Ok(ExitCode::FAILURE);
    };
    let announce = |row: &str| output::remark(format_args!("timing {row}"));
    let report = bench::run(&project, engine, &stage2, &plan, &announce)?;
    ensure!(!report.is_empty(), "there is nothing to measure: no row's name holds `{}`", plan.filter);
    output::show(&report.to_string());
    if let Some(path) = &arguments.json {
        output::report(path, &output::json(&report)?)?;
    }
    if let Some(path) = &arguments.chart {
        let programs = report.programs.as_ref().context("no program was measured, so there is no chart")?;
        output::report(path, programs.chart().as_bytes())?;
    }
    Ok(status(report.holds()))
}
