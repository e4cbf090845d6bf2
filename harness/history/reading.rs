//! The project at one commit in; out, its verdict, the hash of some code, or a figure.

use anyhow::{Context, Result, bail};

use super::input::metered;
use super::measure::exact;
use super::{Progress, totals};
use crate::build::built::Built;
use crate::exec::artifact::Artifact;
use crate::manifest::Figure;
use crate::project::Project;
use crate::project::chain::{Broken, End};
use crate::report::culprit::Seen;
use crate::suite::{Builder, Fault, Program};
use crate::support::digest::Digest;
use crate::verify::{self, Observer, Options};

/// What one commit showed, and that in words.
pub(super) struct Reading {
    pub value: Value,
    pub words: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Value {
    Holds(bool),
    Code(Digest),
    Figure(u64),
    Unbuilt(Obstacle),
    /// A file or a tool is missing, or the host failed. That says nothing of the commit.
    Untested,
}

/// How far the building got, from the earliest stop to the latest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Obstacle {
    Manifest,
    Stage(usize),
    Program,
}

pub(super) fn unbuilt(obstacle: Obstacle, words: String) -> Reading {
    Reading { value: Value::Unbuilt(obstacle), words }
}

pub(super) fn broke(project: &Project, broken: &Broken) -> Reading {
    unbuilt(Obstacle::Stage(broken.number), project.explain(broken))
}

fn not_built(builder: &Builder, built: Built) -> Reading {
    unbuilt(
        Obstacle::Program,
        Seen::Fault(&builder.label(), &Fault::NotBuilt(Box::new(built.build))).to_string(),
    )
}

/// Passes on what the gate is doing, and none of its findings.
struct Relay<'a>(&'a dyn Progress);

impl Observer for Relay<'_> {
    fn activity(&self, what: &str) {
        self.0.activity(what);
    }
}

pub(super) fn gate(project: &Project, progress: &dyn Progress) -> Result<Reading> {
    // A commit that does not build is not worth a whole gate.
    if let End::Broken(broken) = project.chain(project.stage0(), project.last_stage(), |_| ())?.end {
        return Ok(broke(project, &broken));
    }
    let report = verify::verify(project, &Options::default(), &Relay(progress))?.report;
    let words = Seen::Verdict(&report).to_string();
    let words = if report.holds() { words } else { project.explain(words) };
    Ok(Reading { value: Value::Holds(report.holds()), words })
}

fn build(project: &Project, program: Option<&Program>, settled: &Builder) -> Result<Built> {
    let job = program.map_or_else(|| project.compiler_job(), |program| program.job_for(settled));
    project.compile_under(&settled.compiler, &job, &metered())
}

pub(super) fn code(project: &Project, program: Option<&Program>, settled: &Builder) -> Result<Reading> {
    let identity = match program {
        None => project.identity(settled.compiler.module().context("a stage is an artifact")?),
        Some(program) => {
            let build = program.build(settled)?;
            match build.product() {
                Some(product) => project.identity(product),
                None if program.case.must_be_refused() => Digest::of(build.diagnostics()),
                None => return Ok(not_built(settled, Built { build, ..Built::default() })),
            }
        }
    };
    Ok(Reading { value: Value::Code(identity), words: Seen::Code(identity).to_string() })
}

/// The figure of all of `programs` together; with none, that of the compiler building itself.
pub(super) fn figure(
    project: &Project,
    programs: &[Program],
    settled: &Builder,
    figure: Figure,
) -> Result<Reading> {
    let reading =
        |value| Reading { value: Value::Figure(value), words: Seen::Figure(figure, value).to_string() };
    if figure == Figure::CompilerSize {
        return Ok(reading(settled.compiler.module().context("a stage is an artifact")?.whole_size()));
    }
    let inputs = if programs.is_empty() { vec![None] } else { programs.iter().map(Some).collect() };
    let mut total = None;
    for program in inputs {
        let built = build(project, program, settled)?;
        let is_refusal = program.is_some_and(|program| program.case.must_be_refused());
        let usage = exact(built.usage, &built.build.outcome.ending);
        let value = match (figure, built.build.product(), program) {
            (_, None, _) if !is_refusal => return Ok(not_built(settled, built)),
            (Figure::CompileFuel, ..) => usage.map(|usage| usage.fuel),
            (Figure::CompileMemory, ..) => usage.map(|usage| usage.memory),
            _ if is_refusal => continue,
            (Figure::RunFuel, Some(product), Some(program)) => {
                let run = program.run_pinned(product, &metered(), None)?;
                if let Some(fault) = program.case.judge_run(&run.outcome) {
                    return Ok(unbuilt(Obstacle::Program, Seen::Fault(&settled.label(), &fault).to_string()));
                }
                run.usage.map(|usage| usage.fuel)
            }
            (_, product, _) => product.map(Artifact::whole_size),
        };
        let Some(value) = value else {
            bail!("{figure} is counted only for a module that ends by itself in the harness's own engine");
        };
        total = Some(totals::together(figure, total.unwrap_or(0), value));
    }
    total.map(reading).with_context(|| format!("a program that must be refused has no {figure}"))
}
