//! The binary fixpoint: every stage is a valid module, and the one that the manifest demands equals its successor.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::gate::Gate;
use super::next;
use crate::project::Project;
use crate::project::chain::{Broken, Chain, End, Stage};
use crate::report::advice::{Advice, Command, Operand};
use crate::report::finding::{Finding, Pair, Problem, Unsettled};
use crate::report::{Check, StageRecord};
use crate::suite::IrComplaint;

const NAME: &str = "stages";

pub(super) fn record(project: &Project, stage: &Stage, took: Duration) -> StageRecord {
    StageRecord {
        name: stage.name(),
        sha256: stage.module.digest(),
        compared_by: stage.identity,
        size: stage.module.bytes().len(),
        built_by: stage.builder.name.clone(),
        builder: stage.builder.identity(),
        sources: project.sources_digest(),
        seconds: took.as_secs_f64(),
        compile_seconds: stage.build.outcome.elapsed.as_secs_f64(),
        cached: stage.build.cached,
    }
}

pub(super) fn check(gate: &Gate, chain: &Chain, records: &[StageRecord]) -> Result<Check> {
    let demanded = gate.project.settle_by();
    let unsettled = |how: Unsettled| gate.ran(NAME, how.to_string(), &[mismatch(chain, demanded, how)]);
    let mut check = match chain.end {
        End::Settled(stage) if stage <= demanded => gate.ran(NAME, agreement(chain, demanded), &[]),
        End::Settled(settles_at) => unsettled(Unsettled::Late { settles_at, demanded }),
        End::Cycle { first, period } => unsettled(Unsettled::Cycle { first, period }),
        End::Open => unsettled(Unsettled::Open { last: chain.stages.len() }),
        End::Broken(ref broken) => gate.ran(
            NAME,
            format!("stage{} could not be built", broken.number),
            &[breakage(gate.project, chain, broken)?],
        ),
    };
    check.seconds = records.iter().map(|record| record.seconds).sum();
    let stages = &gate.project.config().compiler;
    if let End::Broken(broken) = &chain.end
        && !broken.build.outcome.ending.is_success()
        && let builder = chain.stages.last().map_or_else(|| gate.project.stage0().clone(), Stage::compiler)
        && stages.habits.isolation_of(&builder, &stages.host).is_some()
    {
        check.notes.push("a stage is isolated: of the project it sees only `sources`, `files`, and what its arguments name".to_owned());
    }
    check.notes.extend(unlisted_note(gate.project, chain)?);
    Ok(check)
}

fn agreement(chain: &Chain, demanded: usize) -> String {
    let (one, next) = (&chain.stages[demanded - 1], &chain.stages[demanded]);
    let proviso =
        if one.module.digest() == next.module.digest() { "" } else { ", without the ignored sections" };
    format!("{} and {} have the same SHA-256{proviso}", one.name(), next.name())
}

/// The two stages that should have been equal.
fn mismatch(chain: &Chain, demanded: usize, how: Unsettled) -> Finding {
    let pair = [demanded - 1, demanded].map(|at| (chain.stages[at].name(), chain.stages[at].module.clone()));
    let subject = format!("{} and {} differ", pair[0].0, pair[1].0);
    Finding::new(
        subject,
        Problem::Unsettled(how, Pair(pair)),
        Advice::Run(Command::Diff(Operand::stages_from(demanded))),
    )
}

fn breakage(project: &Project, chain: &Chain, broken: &Broken) -> Result<Finding> {
    let advice = next::after_breakage(project, chain, broken);
    let finding = Finding::new(format!("stage{}", broken.number), Problem::Broken(broken.clone()), advice);
    Ok(Finding { ir_complaint: IrComplaint::of_chain(project, broken)?, ..finding })
}

fn unlisted_note(project: &Project, chain: &Chain) -> Result<Option<String>> {
    let mut unlisted = BTreeSet::new();
    for stage in &chain.stages {
        unlisted.extend(project.unlisted_reads(&stage.build)?);
    }
    let names: Vec<&str> = unlisted.iter().take(8).map(String::as_str).collect();
    let more = if unlisted.len() > names.len() { ", and more" } else { "" };
    let note = format!(
        "the stages read files that `sources` does not list (the cache follows them anyway): {}{more}",
        names.join(", ")
    );
    Ok((!names.is_empty()).then_some(note))
}
