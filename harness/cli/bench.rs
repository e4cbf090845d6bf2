//! `fixpoint bench`: the Mere compiler's speed, and that of its output, as tables and JSON.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::mere;
use crate::mere::bench::{self, Part, Peer, Plan, Report, WithGate};
use crate::support::files;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::{Global, output, status};

/// Time the Mere compiler and its output, beside ocamlopt and other Mere compilers
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint bench
  fixpoint bench programs --filter sort --runs 9
  fixpoint bench programs --peer 'other=other-mere {input} -o {output}' --json bench.json
  fixpoint bench gate --baseline old/fixpoint --runs 3

A peer may write a WASI command, binary or text, or a native executable.")]
pub struct Arguments {
    /// The parts to measure [default: all, but `gate` only with --baseline]
    parts: Vec<Asked>,
    /// Measure only the rows whose name holds this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// How many runs each median is taken from
    #[arg(long, value_name = "N", default_value = "5")]
    runs: NonZeroUsize,
    /// Another Mere compiler, as a command that builds {input} into {output}
    #[arg(long, value_name = "NAME=COMMAND")]
    peer: Vec<Peer>,
    /// Another build of this command, to time the gate beside
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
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

/// A [`Part`], or the one for which that has no name.
#[derive(Clone, Copy, PartialEq)]
enum Asked {
    Part(Part),
    Gate,
}

impl ValueEnum for Asked {
    fn value_variants<'a>() -> &'a [Asked] {
        use Part::{Compiler, Programs, Recursion, Scaling};
        &[
            Asked::Part(Programs),
            Asked::Part(Recursion),
            Asked::Part(Compiler),
            Asked::Part(Scaling),
            Asked::Gate,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Asked::Part(part) => part.to_possible_value(),
            Asked::Gate => Some(
                PossibleValue::new("gate")
                    .help("`verify` and `bootstrap`: cold, unchanged and after an edit"),
            ),
        }
    }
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
    let (asked, baseline) =
        (arguments.parts, arguments.baseline.as_deref().map(files::real_path).transpose()?);
    let takes_gate = asked.contains(&Asked::Gate) || asked.is_empty() && baseline.is_some();
    let takes_others = asked.is_empty() || asked.iter().any(|part| *part != Asked::Gate);
    ensure!(takes_gate || baseline.is_none(), "--baseline is for the part `gate`, which was not asked for");
    let plan = Plan {
        parts: Part::value_variants()
            .iter()
            .copied()
            .filter(|part| asked.contains(&Asked::Part(*part)))
            .collect(),
        folder: arguments.folder.unwrap_or_else(|| project.root().join("corpus/bench")),
        filter: arguments.filter.unwrap_or_default(),
        runs: arguments.runs.get(),
        peers: arguments.peer,
        command: std::env::current_exe().context("cannot find this command's own file")?,
    };
    let draws_nothing = arguments.chart.is_some() && !(takes_others && plan.takes(Part::Programs));
    ensure!(!draws_nothing, "--chart draws the part `programs`, which was not asked for");
    arguments.json.iter().chain(&arguments.chart).try_for_each(|path| files::ensure_writable(path))?;
    let Ok(stage2) = project.stage(2)?.inspect_err(|broken| output::error(broken)) else {
        return Ok(ExitCode::FAILURE);
    };
    let announce = |row: &str| output::remark(format_args!("timing {row}"));
    let rest = match takes_others {
        true => bench::run(&project, engine, &stage2, &plan, &announce)?,
        false => Report { runs: plan.runs, compiler: stage2.identity(), ..Report::default() },
    };
    let mut report = WithGate { rest, gate: None };
    if takes_gate {
        bench::add_gate(&mut report, &project, &stage2, &plan, baseline.as_deref(), &announce)?;
    }
    ensure!(!report.is_empty(), "there is nothing to measure: no row's name holds `{}`", plan.filter);
    output::show(&report.to_string());
    if let Some(path) = &arguments.json {
        output::report(path, &output::json(&report)?)?;
    }
    if let Some(path) = &arguments.chart {
        let programs =
            report.rest.programs.as_ref().context("no program was measured, so there is no chart")?;
        output::report(path, programs.chart().as_bytes())?;
    }
    Ok(status(report.holds()))
}
