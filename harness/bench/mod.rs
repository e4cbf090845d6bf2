//! The benchmark of the Mere compiler: a project in, a [`Report`] of medians out.
//!
//! A run is timed as a whole process, start-up included, and counts only if it printed the
//! expected result. The contestants of a row take turns, so that noise falls on all of them.

mod chart;
mod compiling;
mod programs;
mod recursion;
mod report;
mod scaling;
mod stopwatch;
mod tables;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;

use crate::compiler::Compiler;
use crate::engine::Engine;
use crate::project::Project;

pub use programs::Peer;
pub use report::{Cell, Comparison, Figure, Growth, Report, Row, Summary, Throughput};
pub use stopwatch::{STOPWATCH_OPTION, stopwatch};

/// A part of the benchmark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    /// Generated code, beside ocamlopt and the peers.
    Programs,
    /// `tail_mod_cons` and `stackless`, beside plain recursion.
    Recursion,
    /// The compiler's own speed, and that of the everyday commands.
    Compiler,
    /// Time and memory for ten times the input.
    Scaling,
}

/// What to measure.
pub struct Plan {
    /// The parts; none means all of them.
    pub parts: Vec<Part>,
    /// The folder of the programs.
    pub folder: PathBuf,
    /// Only rows whose names contain this.
    pub filter: String,
    /// How many runs each median is taken from.
    pub runs: usize,
    /// Other Mere compilers.
    pub peers: Vec<Peer>,
    /// The `fixpoint` command, which times each process and runs each module.
    pub command: PathBuf,
}

impl Plan {
    /// Whether `part` is to be measured.
    pub fn takes(&self, part: Part) -> bool {
        self.parts.is_empty() || self.parts.contains(&part)
    }
}

/// What every part works with.
struct Bench<'a> {
    project: &'a Project,
    engine: Arc<Engine>,
    stage2: &'a Compiler,
    plan: &'a Plan,
    scratch: TempDir,
    /// Told the name of each row as it starts.
    announce: &'a dyn Fn(&str),
}

/// Measures `stage2`, a stage of `project`, as `plan` says.
pub fn run(
    project: &Project,
    engine: Arc<Engine>,
    stage2: &Compiler,
    plan: &Plan,
    announce: &dyn Fn(&str),
) -> Result<Report> {
    let bench = Bench { project, engine, stage2, plan, scratch: crate::files::scratch_folder()?, announce };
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

impl Bench<'_> {
    /// Whether the filter takes the row called `name`, which is then announced.
    fn starts(&self, name: &str) -> bool {
        let is_taken = name.contains(&self.plan.filter);
        if is_taken {
            (self.announce)(name);
        }
        is_taken
    }

    fn scratch_file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The `fixpoint` command with these arguments, and a cache that only this run fills.
    fn fixpoint(&self, args: &[&str]) -> Vec<String> {
        let command = self.plan.command.to_string_lossy();
        let cache = self.scratch_file("cache");
        let start = [&*command, "--cache-dir", &cache.to_string_lossy()].map(str::to_owned);
        start.into_iter().chain(args.iter().map(|arg| arg.to_string())).collect()
    }
}
