//! Determinism: each compiler gives the same bytes again, under another clock,
//! random source, environment and directory order. These rebuilds are never cached.

use std::collections::HashSet;

use anyhow::Result;

use super::gate::Gate;
use crate::build::compiler::{Build, Job};
use crate::exec::invocation::Factor;
use crate::project::chain::{Chain, End, Stage};
use crate::report::Check;
use crate::report::advice::{Advice, Command, Operand};
use crate::report::finding::{Dependence, Finding, Problem};
use crate::support::parallel;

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
    let findings: Vec<Finding> = results.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    let names: Vec<&str> = stages.iter().map(|stage| stage.builder.name.as_str()).collect();
    let summary = match findings.is_empty() {
        true => format!(
            "same bytes from {} with the clock, randomness, environment and directory order varied",
            names.join(", ")
        ),
        false => "a rebuild gave other bytes".to_owned(),
    };
    Ok(gate.ran(NAME, summary, &findings))
}

/// Rebuilds `stage` with everything varied, and if that matters, finds out what does.
fn examine(gate: &Gate, stage: &Stage) -> Result<Option<Finding>> {
    let Some(other) = rebuild_if_different(gate, stage, &Factor::ALL)? else {
        return Ok(None);
    };
    let cause = cause(gate, stage)?;
    let keep = |artifact| gate.project.keep_file(&format!("{}-rebuilt", stage.name()), artifact);
    let advice = match other.output.as_ref().and_then(keep) {
        Some(path) => Advice::Run(Command::Diff([Operand::Stage(stage.number), Operand::File(path)])),
        None => Advice::RemoveDependence,
    };
    let (name, first, rebuilt) = (stage.name(), stage.module.clone(), Box::new(other));
    Ok(Some(Finding::new(&stage.builder.name, Problem::Unrepeatable { cause, name, first, rebuilt }, advice)))
}

fn cause(gate: &Gate, stage: &Stage) -> Result<Dependence> {
    let differs = |varied: &[Factor]| anyhow::Ok(rebuild_if_different(gate, stage, varied)?.is_some());
    if differs(&[])? {
        return Ok(Dependence::Unknown);
    }
    let mut causes = Vec::new();
    for factor in Factor::ALL {
        if differs(&[factor])? {
            causes.push(factor);
        }
    }
    Ok(if causes.is_empty() { Dependence::Combination } else { Dependence::On(causes) })
}

fn rebuild_if_different(gate: &Gate, stage: &Stage, varied: &[Factor]) -> Result<Option<Build>> {
    let project = gate.project;
    let job = Job { varied: varied.to_vec(), cached: false, ..project.compiler_job() };
    let build = project.compile(&stage.builder, &job)?;
    let is_same = build.product().is_some_and(|module| project.identity(module) == stage.identity);
    Ok((!is_same).then_some(build))
}
