//! The probes: built by each stage, every one runs deep on a small stack, where a control must overflow.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use anyhow::Result;

use super::gate::Gate;
use super::options::Scope;
use super::{next, selection};
use crate::build::compiler::Build;
use crate::exec::artifact::Artifact;
use crate::exec::host::Host;
use crate::exec::invocation::Ending;
use crate::manifest::Suite;
use crate::project::chain::Chain;
use crate::report::finding::{Finding, Problem};
use crate::report::{Check, Table, from_cache};
use crate::suite::probes::{self, Batch, Probe};
use crate::suite::{Builder, Fault, Program};
use crate::support::digest::Digest;
use crate::support::parallel;
use crate::support::text::count;

const NAME: &str = "probes";

/// For each probe of a batch, its fault if it has one.
type Faults = Vec<Option<Fault>>;

/// The batches that this run takes, and what is wrong with the set itself.
#[derive(Default)]
pub(super) struct Plan<'a> {
    pub(super) suite: Option<&'a Suite>,
    pub(super) batches: Vec<(String, Batch)>,
    findings: Vec<Finding>,
    /// The faults of each batch's builds so far, so that stages that write the same bytes share them.
    /// With each, whether they came from the cache.
    known: Mutex<HashMap<(String, Digest), (Faults, bool)>>,
}

/// One builder's results: for each batch that it does not skip, each probe's fault, if any.
pub(super) struct Column {
    label: String,
    batches: Vec<Option<Faults>>,
    seconds: f64,
}

impl<'a> Plan<'a> {
    pub(super) fn load(gate: &Gate<'a>) -> Result<Plan<'a>> {
        let Some(suite) = &gate.project.config().probes else {
            return Ok(Plan::default());
        };
        let (paths, findings) = selection::programs(gate.project, NAME, suite)?;
        let mut plan = Plan { suite: Some(suite), findings, ..Plan::default() };
        for path in paths {
            match Batch::load(&gate.project.root().join(&path)) {
                Ok(batch) => plan.batches.push((path, batch)),
                Err(error) => {
                    plan.findings.push(Finding::of_file(&path, Problem::Unreadable(format!("{error:#}"))))
                }
            }
        }
        plan.demand_proof(gate.project.settle_by());
        plan.select(gate);
        Ok(plan)
    }

    /// A batch proves something only if it is built, has a probe, and the earliest stage to build it also builds a control.
    fn demand_proof(&mut self, last: usize) {
        let first_stage = |batch: &Batch| batch.case.directives.first_stage;
        let with_control =
            self.batches.iter().filter(|(_, batch)| batch.probes.iter().any(Probe::is_control));
        let controlled_from = with_control.map(|(_, batch)| first_stage(batch)).min();
        let has_only_controls =
            self.batches.iter().all(|(_, batch)| batch.probes.iter().all(Probe::is_control));
        for (path, batch) in &self.batches {
            let first_stage = first_stage(batch);
            let problem = match controlled_from {
                _ if first_stage > last => Problem::NeverBuilt { first_stage, last },
                Some(stage) if stage <= first_stage && has_only_controls => Problem::OnlyControls,
                Some(stage) if stage <= first_stage => continue,
                _ => Problem::NoControl,
            };
            self.findings.push(Finding::of_file(path, problem));
        }
    }

    /// Keeps the selected probes. Whenever any probe runs, the controls do too.
    fn select(&mut self, gate: &Gate) {
        let selection = &gate.options.selection;
        let is_wanted = |path: &str, probe: &Probe| selection.admits(&format!("{path}:{}", probe.name));
        let wanted = self
            .batches
            .iter()
            .filter(|(path, batch)| batch.probes.iter().any(|probe| is_wanted(path, probe)));
        let taken = selection.share(wanted.map(|(path, _)| path.clone()).collect());
        let has_control = |(path, batch): &(String, Batch)| {
            !taken.contains(path) || batch.probes.iter().any(Probe::is_control)
        };
        let borrows_controls = !self.batches.iter().all(has_control);
        for (path, batch) in &mut self.batches {
            let is_taken = taken.contains(path);
            batch.probes.retain(|probe| match probe.is_control() {
                true => is_taken || borrows_controls,
                false => is_taken && is_wanted(path, probe),
            });
        }
        self.batches.retain(|(_, batch)| !batch.probes.is_empty());
    }

    /// Each batch as a program to build.
    pub(super) fn programs(&self, gate: &Gate<'a>) -> Result<Vec<(&String, &Batch, Program<'a>)>> {
        let Some(suite) = self.suite else {
            return Ok(Vec::new());
        };
        let program = |path, batch: &Batch| Program::listed(gate.project, suite, path, batch.case.clone());
        self.batches.iter().map(|(path, batch)| Ok((path, batch, program(path, batch)?))).collect()
    }

    /// Builds every batch with `builder`, and runs it on `host` or else as the manifest says.
    pub(super) fn run(&self, gate: &Gate<'a>, builder: &Builder, host: Option<&Host>) -> Result<Column> {
        let started = Instant::now();
        let hang = OnceLock::new();
        let run_batch = |(path, batch, program): &(&String, &Batch, Program)| {
            if builder.skips(&batch.case) {
                return Ok(None);
            }
            // A compiler that hung on one batch is not waited for again.
            let build = match hang.get() {
                Some(build) => Build::clone(build),
                None => program.build(builder)?,
            };
            if matches!(build.outcome.ending, Ending::TimedOut(_)) {
                hang.get_or_init(|| build.clone());
            }
            let faults = |artifact: &Artifact| {
                if let Some(host) = host {
                    return batch.faults(gate.project, program.suite, host, artifact);
                }
                let (key, known) =
                    ((path.to_string(), artifact.digest()), || self.known.lock().expect("no holder panics"));
                let earlier = known().get(&key).cloned();
                let faults = earlier.map_or_else(
                    || batch.run_or_recall(gate.project, program.suite, &program.suite.host, artifact),
                    Ok,
                )?;
                known().insert(key, faults.clone());
                Ok(faults.0)
            };
            anyhow::Ok(Some(match build.product() {
                Some(artifact) => faults(artifact)?,
                None => vec![Some(Fault::NotBuilt(Box::new(build))); batch.probes.len()],
            }))
        };
        let batches = parallel::map(gate.project.engine().jobs(), &self.programs(gate)?, run_batch);
        Ok(Column {
            label: builder.label(),
            batches: batches.into_iter().collect::<Result<_>>()?,
            seconds: started.elapsed().as_secs_f64(),
        })
    }

    /// Each probe, with its batch's path and its result in each column: `None` where it is skipped.
    fn results<'c>(&'c self, columns: &'c [&Column]) -> impl Iterator<Item = Results<'c>> {
        self.batches.iter().enumerate().flat_map(move |(b, (path, batch))| {
            batch.probes.iter().enumerate().map(move |(p, probe)| {
                let cells = columns.iter().map(|column| column.batches[b].as_ref().map(|faults| &faults[p]));
                Results { path, probe, cells: cells.collect() }
            })
        })
    }

    /// The names that passed in every column, and a failure for each other probe.
    /// A batch that did not build fails once, not once for each of its probes.
    pub(super) fn judge(&self, columns: &[&Column]) -> (Vec<String>, Vec<Finding>) {
        let (mut passed, mut findings) = (Vec::new(), Vec::<Finding>::new());
        for Results { path, probe, cells } in self.results(columns) {
            let faults = columns.iter().zip(cells);
            let faults = faults.filter_map(|(column, cell)| Some((column.label.clone(), cell?.as_ref()?)));
            let (builders, faults): (Vec<String>, Vec<&Fault>) = faults.unzip();
            let Some(&fault) = faults.first() else {
                passed.push(probe.name.clone());
                continue;
            };
            let subject = if matches!(fault, Fault::NotBuilt(_)) { path } else { &probe.name };
            if subject != path || findings.last().is_none_or(|last| last.subject != *path) {
                let advice =
                    next::after_probe(path, subject, probe.is_control() && subject != path, &builders);
                findings.push(
                    Finding::new(subject, Problem::Probe { builders, fault: fault.clone() }, advice)
                        .in_file(path),
                );
            }
        }
        (passed, findings)
    }

    /// Tail position against stage: how many probes passed, of how many.
    fn table(&self, columns: &[&Column]) -> Table {
        let results: Vec<Results> = self.results(columns).collect();
        let mut positions: Vec<&str> = Vec::new();
        for position in results.iter().map(|each| each.probe.position()) {
            if !positions.contains(&position) {
                positions.push(position);
            }
        }
        let cell = |position: &str, column: usize| {
            let of_position = results.iter().filter(|each| each.probe.position() == position);
            let faults: Vec<&Option<Fault>> = of_position.filter_map(|each| each.cells[column]).collect();
            match (faults.iter().filter(|fault| fault.is_none()).count(), faults.len()) {
                (_, 0) => "-".to_owned(),
                (passed, all) if passed == all => format!("{passed}/{all}"),
                (passed, all) => format!("FAIL {passed}/{all}"),
            }
        };
        let row = |position: &&str| {
            std::iter::once(position.to_string())
                .chain((0..columns.len()).map(|column| cell(position, column)))
                .collect()
        };
        let labels = columns.iter().map(|column| column.label.clone());
        Table {
            columns: std::iter::once("position".to_owned()).chain(labels).collect(),
            rows: positions.iter().map(row).collect(),
        }
    }
}

struct Results<'a> {
    path: &'a String,
    probe: &'a Probe,
    cells: Vec<Option<&'a Option<Fault>>>,
}

/// Adds the variants' columns to those that were run beside the bootstrap, and judges them all.
pub(super) fn check(gate: &Gate, plan: &Plan, chain: &Chain, by_stage: &[Column]) -> Result<Check> {
    let Some(suite) = plan.suite else {
        return Ok(Check::not_configured(NAME, "[probes]"));
    };
    if chain.stages.is_empty() {
        return Ok(Check::skipped(NAME, "there is no stage1"));
    }
    if plan.batches.is_empty() && plan.findings.is_empty() {
        return Ok(Check::skipped(NAME, "no probe is selected"));
    }
    let settled = gate.settled(chain).filter(|_| gate.options.scope != Scope::Bootstrap);
    let variants = settled.iter().flat_map(|settled| settled.variants(suite));
    let variants = variants.map(|builder| plan.run(gate, &builder, None)).collect::<Result<Vec<_>>>()?;
    let has_results = |column: &&Column| column.batches.iter().any(Option::is_some);
    let columns: Vec<&Column> = by_stage.iter().chain(&variants).filter(has_results).collect();
    let (passed, findings) = plan.judge(&columns);
    let total: usize = plan.batches.iter().map(|(_, batch)| batch.probes.len()).sum();
    let controls =
        plan.batches.iter().flat_map(|(_, batch)| &batch.probes).filter(|probe| probe.is_control()).count();
    let labels: Vec<&str> = columns.iter().map(|column| column.label.as_str()).collect();
    let summary = format!(
        "{} of {total} hold on a {} stack ({} must overflow), built by {}",
        passed.len(),
        probes::limits(suite).stack,
        count(controls, "control"),
        labels.join(", ")
    );
    let known = plan.known.lock().expect("no holder panics");
    let recalled = known.values().filter(|(_, is_recalled)| *is_recalled).count();
    Ok(Check {
        passed,
        notes: Vec::from_iter(from_cache(recalled, known.len(), "batch run")),
        table: Some(plan.table(&columns)),
        seconds: by_stage.iter().map(|column| column.seconds).sum(),
        ..gate.ran(NAME, summary, &[plan.findings.clone(), findings].concat())
    })
}
