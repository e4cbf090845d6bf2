//! From "two stages disagree" to the place at fault.
//!
//! [`first_differing_dump`] names a pass, [`trace`] a function, [`bisect`] the pass and
//! then the decision or function behind a failure, and [`reduce`] the smallest input
//! that shows it. All that they know of a compiler is its [`DebugTable`].

mod attempt;
mod bisect;
mod case_files;
mod dumps;
mod failing;
mod instrument;
mod mirror;
mod outline;
mod reduce;
mod shrink;
mod splice;
mod symptom;
mod trace;

pub use crate::manifest::DebugTable;
pub use attempt::same_result;
pub use bisect::{Bisection, bisect};
pub use dumps::{DumpDifference, Dumps, first_differing_dump};
pub use reduce::{ReduceOptions, Reduction, reduce};
pub use trace::{NamedCall, Next, Run, Suspect, Trace, trace};

use anyhow::{Context, Result, anyhow};
use glob::Pattern;

use crate::artifact::Artifact;
use crate::compiler::{Compiler, Job};
use crate::invocation::Outcome;
use crate::project::Project;

fn untraced_patterns(project: &Project) -> Result<Vec<Pattern>> {
    let parse =
        |text: &String| Pattern::new(text).with_context(|| format!("in [debug], `{text}` is not a pattern"));
    project.manifest().debug.untraced.iter().map(parse).collect()
}

/// `flags` with `placeholder` filled in.
fn filled(flags: &[String], placeholder: &str, value: &str) -> Vec<String> {
    flags.iter().map(|flag| flag.replace(placeholder, value)).collect()
}

/// Stage `number`, built so that its calls can be compared with another stage's.
pub fn stage_for_tracing(project: &Project, number: usize) -> Result<Compiler> {
    if number <= 1 {
        return Ok(project.stage(number)??);
    }
    let job = project.compiler_job().with_flags(&project.manifest().debug.trace_flags);
    let build = project.compile(&project.stage(number - 1)??, &job)?;
    let failed =
        |failure| anyhow!("stage{} failed to build stage{number} for tracing: it {failure}", number - 1);
    Ok(Compiler::from_wasm(format!("stage{number}"), build.module().map_err(failed)?.clone()))
}

/// Traces two compilers as each does `job`.
pub fn trace_compilers(project: &Project, compilers: &[Compiler; 2], job: &Job) -> Result<Trace> {
    let [old, new] = compilers.each_ref().map(|compiler| {
        let (name, module) = (compiler.name.as_str(), compiler.module());
        anyhow::Ok((
            name,
            module.with_context(|| format!("{name} is not a wasm module, so it cannot be traced"))?,
        ))
    });
    let run = |module: &Artifact, exchange| run_traced_compiler(project, module, job, exchange);
    trace([old?, new?], &untraced_patterns(project)?, &run)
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
