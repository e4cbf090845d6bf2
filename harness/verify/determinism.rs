//! Determinism: with all that can be varied changed at once, each compiler builds its successor again,
//! and the settled stage builds each corpus program again, to the same bytes and diagnostics.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::gate::Gate;
use super::options::Scope;
use super::rebuilds::{Original, Rebuilder, Rebuilt};
use crate::build::compiler::{Build, Job};
use crate::exec::invocation::Ending;
use crate::exec::variation::Circumstance;
use crate::project::chain::{Chain, End, Stage};
use crate::report::advice::{Advice, Command, Operand};
use crate::report::determinism::{Rebuilding, Scrutiny};
use crate::report::finding::{Finding, Problem};
use crate::report::{Check, from_cache};
use crate::suite::{Builder, Case, Program, UnequalLine};
use crate::support::parallel;

const NAME: &str = "determinism";

/// A search for the cause takes a dozen builds, and after so many the rest would teach nothing.
const MOST_DIFFERING_PROGRAMS: usize = 3;

/// Variants multiply the builds, so theirs are repeated for at most so many programs, spread over the corpus.
const MOST_PROGRAMS_BY_VARIANT: usize = 32;

/// What came of rebuilding one stage or program.
struct Examined {
    finding: Option<Finding>,
    /// The files that it wrote besides its output.
    strays: Vec<String>,
    /// Whether the rebuild, with just these changes, came from the cache.
    is_recalled: bool,
}

/// The check, and what it did.
pub(super) fn check(gate: &Gate, chain: &Chain) -> Result<(Check, Scrutiny)> {
    if matches!(chain.end, End::Broken(_)) {
        return Ok((Check::skipped(NAME, "a stage is broken"), Scrutiny::default()));
    }
    let mut builders = HashSet::new();
    let up_to_fixpoint = chain.stages.iter().take(gate.project.settle_by() + 1);
    let stages: Vec<&Stage> = up_to_fixpoint
        .filter(|stage| builders.insert((stage.builder.identity(), gate.project.stage_flags(&stage.builder))))
        .collect();
    // Host processes share their checkout, and each was alone there when it first built a stage.
    let is_outside = |stage: &&Stage| stage.builder.runs_outside(&gate.project.config().compiler.host);
    let jobs = if stages.iter().any(is_outside) { 1 } else { gate.project.engine().jobs() };
    let results = parallel::map(jobs, &stages, |stage| examine_stage(gate, stage));
    let (rebuilders, rebuildings, mut examined): (Vec<_>, _, Vec<_>) =
        results.into_iter().collect::<Result<_>>()?;
    let allowed = gate.project.config().allowed_dependences.clone();
    let mut scrutiny = Scrutiny { rebuildings, allowed, ..Scrutiny::default() };
    let is_sound = examined.iter().all(|each| each.finding.is_none());
    if let Some(settled) = gate.settled(chain).filter(|_| is_sound && gate.options.scope == Scope::Everything)
    {
        let same = |rebuilder: &&Rebuilder| rebuilder.compiler.identity() == settled.compiler.identity();
        if let Some(rebuilder) = rebuilders.iter().find(same) {
            let programs = examine_programs(gate, rebuilder, &settled, usize::MAX)?;
            scrutiny.programs = Some((settled.label(), programs.iter().flatten().count(), programs.len()));
            examined.extend(programs.into_iter().flatten());
            for variant in gate.project.config().corpus.iter().flat_map(|suite| settled.variants(suite)) {
                if examined.iter().all(|each| each.finding.is_none()) {
                    let builds = examine_programs(gate, rebuilder, &variant, MOST_PROGRAMS_BY_VARIANT)?;
                    scrutiny.variant_builds += builds.iter().flatten().count();
                    examined.extend(builds.into_iter().flatten());
                }
            }
        }
    }
    scrutiny.strays = examined.iter().flat_map(|each| each.strays.clone()).collect();
    let mut notes = scrutiny.notes();
    notes.extend(from_cache(
        examined.iter().filter(|each| each.is_recalled).count(),
        examined.len(),
        "rebuild",
    ));
    let findings: Vec<Finding> = examined.into_iter().filter_map(|each| each.finding).collect();
    let summary =
        if findings.is_empty() { scrutiny.summary() } else { "a rebuild gave another result".to_owned() };
    Ok((Check { notes, ..gate.ran(NAME, summary, &findings) }, scrutiny))
}

fn examine_stage<'a>(gate: &Gate<'a>, stage: &Stage) -> Result<(Rebuilder<'a>, Rebuilding, Examined)> {
    let mut rebuilder = Rebuilder::new(gate.project, &stage.builder)?;
    // The engine decides all that a stage sees, so to make the same rebuild once more would teach nothing.
    let cached = !rebuilder.is_outside && gate.project.engine().cache().is_lasting();
    let original = Original { job: Job { cached, ..gate.project.compiler_job() }, build: &stage.build };
    let mut rebuilt = rebuilder.rebuild_varied(&original)?;
    let mut failure_in_copy = None;
    if rebuilt.built.build.product().is_none() {
        failure_in_copy = rebuilder.give_up_replica_if_unusable(&original)?;
    }
    if failure_in_copy.is_some() {
        rebuilt = rebuilder.rebuild_varied(&original)?;
    }
    let mut varied: BTreeSet<Circumstance> =
        rebuilder.changes.iter().map(|change| change.circumstance).collect();
    if rebuilder.is_outside && varied.contains(&Circumstance::Folder) {
        varied.insert(Circumstance::Inodes);
    }
    let rebuilding = Rebuilding {
        compiler: stage.builder.clone(),
        is_outside: rebuilder.is_outside,
        varied,
        failure_in_copy,
    };
    let mut examined = examine(gate, &rebuilder, &original, rebuilt, &stage.name(), Some(stage.number))?;
    if let Some(finding) = &mut examined.finding {
        finding.subject = stage.builder.name.clone();
    }
    Ok((rebuilder, rebuilding, examined))
}

/// For each of at `most` selected programs: `None` if the corpus check is the one to say what is wrong, or this one gave up.
fn examine_programs(
    gate: &Gate,
    rebuilder: &Rebuilder,
    settled: &Builder,
    most: usize,
) -> Result<Vec<Option<Examined>>> {
    let (project, selection) = (gate.project, &gate.options.selection);
    let Some(suite) = &project.config().corpus else {
        return Ok(Vec::new());
    };
    let mut paths = suite.select(project.root())?.files;
    paths.retain(|path| selection.admits(path));
    let mut paths = selection.share(paths);
    if paths.len() > most {
        paths = (0..most).map(|at| paths[at * paths.len() / most].clone()).collect();
    }
    let setbacks = AtomicUsize::new(0);
    let examine_one = |path: &String| {
        let case = Case::load(&project.root().join(path)).ok().filter(|case| !settled.skips(case));
        let Some(case) = case.filter(|_| setbacks.load(Ordering::Relaxed) < MOST_DIFFERING_PROGRAMS) else {
            return Ok(None);
        };
        gate.observer.activity(&format!("rebuilding {path}"));
        let program = Program::listed(project, suite, path, case)?;
        let build = program.build(settled)?;
        if matches!(build.outcome.ending, Ending::TimedOut(_)) {
            setbacks.store(MOST_DIFFERING_PROGRAMS, Ordering::Relaxed);
        }
        if build.product().is_none() && !build.was_refused() {
            return Ok(None);
        }
        let original = Original { job: program.job_for(settled), build: &build };
        let mut examined =
            examine(gate, rebuilder, &original, rebuilder.rebuild_varied(&original)?, path, None)?;
        setbacks.fetch_add(examined.finding.iter().count(), Ordering::Relaxed);
        examined.finding = examined.finding.map(|finding| {
            Finding { subject: format!("{} on {path}", settled.label()), ..finding }.in_file(path)
        });
        Ok(Some(examined))
    };
    parallel::map(project.engine().jobs(), &paths, examine_one).into_iter().collect()
}

/// If `rebuilt` is not the same as the stage or program called `name`, finds out what matters.
fn examine(
    gate: &Gate,
    rebuilder: &Rebuilder,
    original: &Original,
    rebuilt: Rebuilt,
    name: &str,
    stage: Option<usize>,
) -> Result<Examined> {
    let cause = rebuilt.differs.then(|| rebuilder.cause(original, &rebuilt)).transpose()?;
    let is_recalled = rebuilt.built.build.cached;
    let (project, first, second) = (gate.project, original.build, rebuilt.built.build);
    let identity = |build: &Build| build.product().map(|artifact| project.identity(artifact));
    let finding = cause.map(|cause| match first.product().filter(|_| identity(first) != identity(&second)) {
        Some(artifact) => {
            let stem = name.replace('/', "-");
            let kept = || {
                stage.map(Operand::Stage).or_else(|| project.keep_file(&stem, artifact).map(Operand::File))
            };
            let other =
                second.output.as_ref().and_then(|it| project.keep_file(&format!("{stem}-rebuilt"), it));
            let sides = kept().zip(other).map(|(one, other)| [one, Operand::File(other)]);
            let advice = sides.map_or(Advice::RemoveDependence, |sides| Advice::Run(Command::Diff(sides)));
            let (first, rebuilt) = (artifact.clone(), Box::new(second));
            Finding::new(name, Problem::Unrepeatable { cause, name: name.to_owned(), first, rebuilt }, advice)
        }
        None => {
            let line = UnequalLine::between(&first.diagnostics(), &second.diagnostics());
            let endings = [first.outcome.ending.clone(), second.outcome.ending];
            Finding::new(
                name,
                Problem::UnrepeatableDiagnostics { cause, line, endings },
                Advice::RemoveDependence,
            )
        }
    });
    Ok(Examined { finding, strays: rebuilt.built.strays, is_recalled })
}
