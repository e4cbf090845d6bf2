//! Determinism: each compiler gives the same bytes again, under another clock,
//! random source, environment and directory order. These rebuilds are never cached.

use std::collections::HashSet;

use anyhow::Result;

use super::Gate;
use crate::chain::{Chain, End, Stage};
use crate::compiler::{Build, Job};
use crate::invocation::Factor;
use crate::parallel;
use crate::report::{Check, Failure, Verdict};

const NAME: &str = "determinism";

pub(super) fn check(gate: &Gate, chain: &Chain) -> Result<Check> {
    if matches!(chain.end, End::Broken(_)) {
        return Ok(Check::skipped(NAME, "a stage is broken"));
    }
    let mut builders = HashSet::new();
    let up_to_fixpoint = chain.stages.iter().take(gate.project.settle_by() + 1);
    let stages: Vec<&Stage> =
        up_to_fixpoint.filter(|stage| builders.insert(stage.builder.identity())).collect();
    let results = parallel::map(gate.project.engine().jobs(), &stages, |stage| examine(gate, stage));
    let failures: Vec<Failure> = results.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    let names: Vec<&str> = stages.iter().map(|stage| stage.builder.name.as_str()).collect();
    let summary = match failures.is_empty() {
        true => format!(
            "same bytes from {} with the clock, randomness, environment and directory order varied",
            names.join(", ")
        ),
        false => "a rebuild gave other bytes".to_owned(),
    };
    Ok(Check::ran(NAME, summary, failures))
}

/// Rebuilds `stage` with everything varied, and if that matters, finds out what does.
fn examine(gate: &Gate, stage: &Stage) -> Result<Option<Failure>> {
    let Some(other) = rebuild_if_different(gate, stage, &Factor::ALL)? else {
        return Ok(None);
    };
    let evidence = match other.module() {
        Ok(module) => crate::diff::summary(&stage.name(), stage.module.bytes(), "rebuilt", module.bytes()),
        Err(failure) => format!("in the rebuild it {failure}"),
    };
    let message = format!("{}\n{}", cause(gate, stage)?, evidence.trim_end());
    let next = match other
        .output
        .and_then(|module| gate.project.keep_file(&format!("{}-rebuilt.wasm", stage.name()), &module))
    {
        Some(path) => gate.command(&format!(
            "diff {} {}",
            stage.name(),
            crate::text::shell_word(&path.to_string_lossy())
        )),
        None => format!("remove that dependence, then {}", gate.command("verify")),
    };
    Ok(Some(Failure::new(Verdict::Nondeterministic, &stage.builder.name, message, next)))
}

fn cause(gate: &Gate, stage: &Stage) -> Result<String> {
    let differs = |varied: &[Factor]| anyhow::Ok(rebuild_if_different(gate, stage, varied)?.is_some());
    let unaided = "its output changes from run to run, through something that the harness cannot control";
    if differs(&[])? {
        return Ok(unaided.to_owned());
    }
    let mut causes = Vec::new();
    for factor in Factor::ALL {
        if differs(&[factor])? {
            causes.push(factor.to_string());
        }
    }
    Ok(match causes.is_empty() {
        true => {
            "its output changes when everything is varied at once, though no one thing changes it".to_owned()
        }
        false => format!("its output depends on {}", causes.join(" and on ")),
    })
}

fn rebuild_if_different(gate: &Gate, stage: &Stage, varied: &[Factor]) -> Result<Option<Build>> {
    let project = gate.project;
    let job = Job { varied: varied.to_vec(), cached: false, ..project.compiler_job() };
    let build = project.compile(&stage.builder, &job)?;
    let is_same = build.module().is_ok_and(|module| project.identity(module) == stage.identity);
    Ok((!is_same).then_some(build))
}
