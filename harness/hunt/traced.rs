//! A project's compilers in; out, their traces on one job.

use anyhow::{Context, Result, anyhow, ensure};
use glob::Pattern;

use super::trace::placed_trace;
use crate::build::compiler::{Compiler, Job};
use crate::exec::artifact::Artifact;
use crate::exec::host::Host;
use crate::exec::invocation::Outcome;
use crate::project::Project;
use crate::report::trace::{PlacedTrace, Trace};

pub(super) fn untraced_patterns(project: &Project) -> Result<Vec<Pattern>> {
    let parse =
        |text: &String| Pattern::new(text).with_context(|| format!("in [debug], `{text}` is not a pattern"));
    project.config().debug.untraced.iter().map(parse).collect()
}

/// Stage `number`, built so that its calls can be compared with another stage's.
pub fn stage_for_tracing(project: &Project, number: usize) -> Result<Compiler> {
    if number <= 1 {
        return Ok(project.stage(number)??);
    }
    let job = project.compiler_job().with_flags(&project.config().debug.trace_flags);
    let build = project.compile(&project.stage(number - 1)??, &job)?;
    let failed =
        |failure| anyhow!("stage{} failed to build stage{number} for tracing: it {failure}", number - 1);
    Ok(Compiler::from_wasm(format!("stage{number}"), build.module().map_err(failed)?.clone()))
}

/// Traces two compilers as each does `job`.
pub fn trace_compilers(project: &Project, compilers: &[Compiler; 2], job: &Job) -> Result<Trace> {
    Ok(placed_trace_of_compilers(project, compilers, job)?.trace)
}

/// [`trace_compilers`], with the places in the source at which the two part.
pub(crate) fn placed_trace_of_compilers(
    project: &Project,
    compilers: &[Compiler; 2],
    job: &Job,
) -> Result<PlacedTrace> {
    ensure!(
        matches!(job.host, Host::Wasmtime),
        "a trace can be taken only on wasmtime, not of a native stage or with a `runner`"
    );
    let [old, new] = compilers.each_ref().map(|compiler| {
        let (name, module) = (compiler.name.as_str(), compiler.module());
        anyhow::Ok((
            name,
            module.with_context(|| format!("{name} is not a wasm module, so it cannot be traced"))?,
        ))
    });
    let run = |module: &Artifact, exchange| run_traced_compiler(project, module, job, exchange);
    placed_trace([old?, new?], &untraced_patterns(project)?, &run)
}

/// Has `module`, an instrumented compiler, do `job`.
fn run_traced_compiler(
    project: &Project,
    module: &Artifact,
    job: &Job,
    exchange: Vec<u8>,
) -> Result<Outcome> {
    let job = Job { exchange: Some(exchange), ..job.clone() };
    Ok(project.compile(&Compiler::from_wasm("traced", module.clone()), &job)?.outcome)
}
