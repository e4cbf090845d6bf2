//! The binary fixpoint: every stage is a valid module, and the one that the manifest demands equals its successor.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::Gate;
use crate::chain::{Broken, Chain, End, Stage};
use crate::project::Project;
use crate::report::{Check, Failure, StageRecord, Verdict};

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
    let mismatch =
        |verdict, summary: String| Check::ran(NAME, &summary, vec![mismatch(gate, chain, verdict, &summary)]);
    let mut check = match &chain.end {
        End::Settled(stage) if *stage <= demanded => Check::ran(NAME, agreement(chain, demanded), Vec::new()),
        End::Settled(stage) => {
            mismatch(Verdict::Late, format!("the stages settle at stage{stage}, not stage{demanded}"))
        }
        End::Cycle { first, period } => mismatch(
            Verdict::Cycle,
            format!("stage{first} comes back as stage{}: a cycle of {period}", first + period),
        ),
        End::Open => mismatch(
            Verdict::Diverges,
            format!("no stage equals the next, up to stage{}", chain.stages.len()),
        ),
        End::Broken(broken) => Check::ran(
            NAME,
            format!("stage{} could not be built", broken.number),
            vec![breakage(gate, broken)],
        ),
    };
    check.seconds = records.iter().map(|record| record.seconds).sum();
    check.notes.extend(unlisted_note(gate.project, chain)?);
    Ok(check)
}

fn agreement(chain: &Chain, demanded: usize) -> String {
    let (one, next) = (&chain.stages[demanded - 1], &chain.stages[demanded]);
    let proviso =
        if one.module.digest() == next.module.digest() { "" } else { ", without the ignored sections" };
    format!("{} and {} have the same SHA-256{proviso}", one.name(), next.name())
}

/// Shows how the two stages that should have been equal differ.
fn mismatch(gate: &Gate, chain: &Chain, verdict: Verdict, summary: &str) -> Failure {
    let demanded = gate.project.settle_by();
    let (one, next) = (&chain.stages[demanded - 1], &chain.stages[demanded]);
    let difference = crate::diff::summary(&one.name(), one.module.bytes(), &next.name(), next.module.bytes());
    let command = gate.command(&format!("diff {} {}", one.name(), next.name()));
    Failure::new(
        verdict,
        format!("{} and {} differ", one.name(), next.name()),
        format!("{summary}\n{}", difference.trim_end()),
        command,
    )
}

/// When an earlier stage managed what this builder did not, the two can be compared.
fn breakage(gate: &Gate, broken: &Broken) -> Failure {
    let next = match broken.number {
        ..=2 => format!("mend that, then {}", gate.command("bootstrap")),
        number => gate.command(&format!("diff stage{} stage{} --trace", number - 2, number - 1)),
    };
    let failure = broken.build.module().err().unwrap_or_default();
    Failure::new(
        Verdict::Broken,
        format!("stage{}", broken.number),
        format!("its builder, {}, {failure}", broken.builder),
        next,
    )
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
