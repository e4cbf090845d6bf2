//! From "two stages disagree" to the place at fault.
//!
//! [`first_differing_dump`] names a pass, [`trace`] a function, [`bisect`] the pass and
//! then the decision or function behind a failure, and [`reduce`] the smallest input
//! that shows it. All that they know of a compiler is its [`DebugTable`].

mod attempt;
mod bisect;
mod dumps;
mod failing;
mod instrument;
mod outline;
mod reduce;
mod shrink;
mod splice;
mod symptom;
mod trace;

pub use attempt::same_result;
pub use bisect::{Bisection, bisect};
pub use dumps::{DumpDifference, Dumps, first_differing_dump};
pub use reduce::{ReduceOptions, Reduction, reduce};
pub use trace::{NamedCall, Next, Run, Suspect, Trace, trace};

use anyhow::{Context, Result};
use glob::Pattern;
use serde::Deserialize;
use std::path::PathBuf;

use crate::compiler::{Compiler, Job};
use crate::project::Project;

/// `[debug]`: how to ask a compiler about its insides. Each key is optional.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct DebugTable {
    /// Flags that print the passes, one a line, with ` optional` after those that can be skipped.
    pub list_passes: Vec<String>,
    /// Flags that print the program as `{pass}` leaves it.
    pub dump_pass: Vec<String>,
    /// Flags that leave out `{pass}`. They are repeated for each pass.
    pub skip_pass: Vec<String>,
    /// Flags that print the optimiser's decisions as TSV, with a header and an `id` column.
    pub list_decisions: Vec<String>,
    /// Flags that decline every decision whose id is above `{count}`.
    pub limit_decisions: Vec<String>,
    /// Flags with which a stage is built for tracing, so that every call is still a call.
    pub trace_flags: Vec<String>,
    /// Patterns for the names or source files of functions that are not traced.
    pub untraced: Vec<String>,
    /// Short expressions that `reduce` tries in place of long ones. The first should fit anywhere.
    pub fillers: Vec<String>,
    /// What starts a comment, for the directives of a reduced case.
    pub comment: Option<String>,
    /// The folder for reduced cases.
    pub reduced_cases: Option<PathBuf>,
}

impl DebugTable {
    fn untraced_patterns(&self) -> Result<Vec<Pattern>> {
        let parse = |text: &String| {
            Pattern::new(text).with_context(|| format!("in [debug], `{text}` is not a pattern"))
        };
        self.untraced.iter().map(parse).collect()
    }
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
    let failed = |failure| {
        anyhow::anyhow!("stage{} failed to build stage{number} for tracing: it {failure}", number - 1)
    };
    Ok(Compiler::from_wasm(format!("stage{number}"), build.module().map_err(failed)?.clone()))
}

/// Traces two compilers as each does `job`.
pub fn trace_compilers(project: &Project, compilers: &[Compiler; 2], job: &Job) -> Result<Trace> {
    let module = |side: usize| {
        let Compiler { name, .. } = &compilers[side];
        let module = compilers[side]
            .module()
            .with_context(|| format!("{name} is not a wasm module, so it cannot be traced"))?;
        anyhow::Ok((name.as_str(), module))
    };
    let run = |module: &crate::artifact::Artifact, exchange| {
        let job = Job { exchange: Some(exchange), ..job.clone() };
        Ok(project.compile(&Compiler::from_wasm("traced", module.clone()), &job)?.outcome)
    };
    trace([module(0)?, module(1)?], &project.manifest().debug.untraced_patterns()?, &run)
}
