//! The benchmark of the Mere compiler: a project in, a [`Report`] of medians out.
//!
//! A run is timed as a whole process, start-up included, and counts only if it printed the
//! expected result. The contestants of a row take turns, so that noise falls on all of them.

mod chart;
mod compiling;
mod context;
mod gate;
mod plan;
mod programs;
mod recursion;
mod report;
mod scaling;
mod shapes;
mod stopwatch;
mod tables;
mod workbench;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::build::compiler::Compiler;
use crate::exec::engine::Engine;
use crate::project::Project;

use context::Bench;
pub use plan::{Part, Peer, Plan};
pub(crate) use report::WithGate;
pub use report::{Cell, Comparison, Figure, Growth, Report, Row, Summary, Throughput};
pub use stopwatch::{STOPWATCH_OPTION, stopwatch};

/// Measures `stage2`, a stage of `project`, as `plan` says.
pub fn run(
    project: &Project,
    engine: Arc<Engine>,
    stage2: &Compiler,
    plan: &Plan,
    announce: &dyn Fn(&str),
) -> Result<Report> {
    let bench =
        Bench { project, engine, stage2, plan, scratch: crate::support::files::scratch_folder()?, announce };
    let mut report = Report { runs: plan.runs, compiler: stage2.identity(), ..Report::default() };
    if plan.takes(Part::Programs) {
        report.programs = bench.programs(&mut report.notes)?;
    }
    if plan.takes(Part::Recursion) {
        report.recursion = bench.recursion()?;
    }
    if plan.takes(Part::Compiler) {
        report.throughput = bench.throughput()?;
        report.commands = bench.commands()?;
    }
    if plan.takes(Part::Scaling) {
        report.scaling = bench.scaling()?;
    }
    Ok(report)
}

/// Adds to `report` the times of the gate on `project`, beside those of `baseline`, another build of the command.
pub(crate) fn add_gate(
    report: &mut WithGate,
    project: &Project,
    stage2: &Compiler,
    plan: &Plan,
    baseline: Option<&Path>,
    announce: &dyn Fn(&str),
) -> Result<()> {
    let (engine, scratch) = (project.shared_engine(), crate::support::files::scratch_folder()?);
    report.gate =
        Bench { project, engine, stage2, plan, scratch, announce }.gate(baseline, &mut report.rest.notes)?;
    Ok(())
}
