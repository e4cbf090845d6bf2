//! The behavioural fixpoint: every stage builds every corpus program to behave
//! as expected, and the last two stages agree on its bytes and diagnostics.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::{Builder, Gate, selection};
use crate::chain::{Chain, End};
use crate::compiler::Build;
use crate::corpus::{Case, first_unequal_line};
use crate::digest::Digest;
use crate::invocation::{Ending, Outcome};
use crate::manifest::SuiteTable;
use crate::parallel;
use crate::report::{Check, Failure, Table, Verdict};
use crate::text::count;

const NAME: &str = "corpus";

/// After this many time-outs the check has failed, and waiting for more would teach nothing.
const MOST_TIMEOUTS: usize = 3;

/// What one builder made of one program.
struct Trial {
    build: Build,
    /// The digest of all that could be observed.
    behaviour: Digest,
    fault: Option<String>,
}

/// One program: a trial for each builder that does not skip it, and what failed.
#[derive(Default)]
struct Row {
    trials: Vec<Option<Trial>>,
    failure: Option<Failure>,
}

struct Corpus<'a> {
    gate: &'a Gate<'a>,
    suite: &'a SuiteTable,
    builders: Vec<Builder>,
    timeouts: AtomicUsize,
}

pub(super) fn check(gate: &Gate, chain: &Chain) -> Result<Check> {
    let Some(suite) = gate.project.manifest().corpus.as_ref().map(toml::Spanned::get_ref) else {
        return Ok(Check::not_configured(NAME, "[corpus]"));
    };
    if chain.stages.is_empty() {
        return Ok(Check::skipped(NAME, "there is no stage1"));
    }
    let (mut paths, mut failures) = selection::programs(gate.project, NAME, suite)?;
    paths.retain(|path| gate.options.selection.admits(path));
    let paths = gate.options.selection.share(paths);
    if paths.is_empty() && failures.is_empty() {
        return Ok(Check::skipped(NAME, "no program is selected"));
    }
    let corpus =
        Corpus { gate, suite, builders: builders(gate, chain, suite), timeouts: AtomicUsize::new(0) };
    let rows = parallel::map(gate.project.engine().jobs(), &paths, |path| corpus.row(path));
    let rows: Vec<Option<Row>> = rows.into_iter().collect::<Result<_>>()?;
    let rows: Vec<(&String, Row)> =
        paths.iter().zip(rows).filter_map(|(path, row)| Some((path, row?))).collect();
    failures.extend(rows.iter().filter_map(|(_, row)| row.failure.clone()));
    let passed: Vec<String> =
        rows.iter().filter(|(_, row)| row.failure.is_none()).map(|(path, _)| path.to_string()).collect();
    let summary = format!("{} of {} behave as expected", passed.len(), count(paths.len(), "program"));
    let mut check = Check { passed, table: Some(corpus.table(&rows)), ..Check::ran(NAME, summary, failures) };
    if rows.len() < paths.len() {
        check.notes.push(format!(
            "{} did not run, after {MOST_TIMEOUTS} time-outs",
            count(paths.len() - rows.len(), "program")
        ));
    }
    Ok(check)
}

/// Every stage up to the settled one, and then its variants. A stage that hung on the compiler is left out.
fn builders(gate: &Gate, chain: &Chain, suite: &SuiteTable) -> Vec<Builder> {
    let stages = chain.stages.iter().take(gate.project.settle_by());
    let mut builders = vec![Builder::plain(gate.project.stage0().clone(), 0)];
    builders.extend(stages.map(|stage| Builder::plain(stage.compiler(), stage.number)));
    match &chain.end {
        End::Broken(broken) if matches!(broken.build.outcome.ending, Ending::TimedOut(_)) => {
            builders.truncate(broken.number - 1)
        }
        End::Broken(_) => {}
        _ => {
            builders.extend(gate.settled(chain).iter().flat_map(|settled| settled.variants(&suite.variants)))
        }
    }
    builders
}

impl Corpus<'_> {
    /// `None` once the check has given up.
    fn row(&self, path: &str) -> Result<Option<Row>> {
        if self.timeouts.load(Ordering::Relaxed) >= MOST_TIMEOUTS {
            return Ok(None);
        }
        self.gate.observer.activity(path);
        let fail = |message: String, next: String| {
            Some(Failure::new(Verdict::Misbehaves, path, message, next).in_file(path))
        };
        let case = match self.load(path) {
            Ok(case) => case,
            Err(error) => {
                return Ok(Some(Row {
                    failure: fail(format!("{error:#}"), format!("mend {path}")),
                    ..Row::default()
                }));
            }
        };
        let mut runs = HashMap::new();
        let trials = self.builders.iter().map(|builder| self.trial(path, &case, builder, &mut runs));
        let trials = trials.collect::<Result<Vec<_>>>()?;
        let found = self.first_fault(path, &trials).or_else(|| self.disagreement(path, &trials));
        Ok(Some(Row { trials, failure: found.and_then(|(message, next)| fail(message, next)) }))
    }

    fn load(&self, path: &str) -> Result<Case> {
        let case = Case::load(&self.gate.project.root().join(path))?;
        let (first, last) = (case.directives.first_stage, self.gate.project.settle_by());
        anyhow::ensure!(
            first <= last,
            "no stage would build it: `first-stage` is {first}, and the last is stage{last}"
        );
        Ok(case)
    }

    /// Two builders that wrote the same module share one of its `runs`.
    fn trial(
        &self,
        path: &str,
        case: &Case,
        builder: &Builder,
        runs: &mut HashMap<Digest, Outcome>,
    ) -> Result<Option<Trial>> {
        if builder.skips(case) {
            return Ok(None);
        }
        let project = self.gate.project;
        let job = case.job_for_stage(project.suite_job(self.suite, path)?, self.suite, builder.number);
        let build = project.compile(&builder.compiler, &job.with_flags(builder.variant_flags()))?;
        self.count_timeout(&build.outcome);
        let mut fault = case.fault_in_build(&build, builder.number);
        let module = build.module().ok();
        let mut observed = None;
        if let Some(module) = module.filter(|_| !case.must_be_refused()) {
            let run = match runs.entry(module.digest()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(case.run(project, self.suite, module)?),
            };
            self.count_timeout(run);
            fault = fault.or_else(|| case.fault_in_run(run));
            observed = Some((run.ending.clone(), Digest::of(&run.stdout)));
        }
        let built = (
            &build.outcome.ending,
            Digest::of(diagnostics(&build)),
            module.map(|module| project.identity(module)),
        );
        let behaviour = Digest::of_value(&(path, built, observed));
        Ok(Some(Trial { build, behaviour, fault }))
    }

    fn count_timeout(&self, outcome: &Outcome) {
        let has_timed_out = matches!(outcome.ending, Ending::TimedOut(_));
        self.timeouts.fetch_add(usize::from(has_timed_out), Ordering::Relaxed);
    }

    /// The first fault, with every builder that has one, and the command to run next.
    fn first_fault(&self, path: &str, trials: &[Option<Trial>]) -> Option<(String, String)> {
        let faults = self
            .builders
            .iter()
            .zip(trials)
            .filter_map(|(builder, trial)| Some((builder, trial.as_ref()?.fault.as_ref()?)));
        let faults: Vec<(&Builder, &String)> = faults.collect();
        let (first, fault) = faults.first()?;
        let mut message = format!("with {}, {fault}", first.label());
        if faults.len() > 1 {
            let others: Vec<String> = faults[1..].iter().map(|(builder, _)| builder.label()).collect();
            message += &format!("\nit also fails with {}", others.join(", "));
        }
        let tool = if first.number == 0 { "reduce" } else { "bisect" };
        Some((message, self.gate.command(&format!("{tool} {}", self.gate.file_word(path)))))
    }

    /// How the settled stage and the one before it differ on a program, if they do.
    fn disagreement(&self, path: &str, trials: &[Option<Trial>]) -> Option<(String, String)> {
        let last = Some(self.gate.project.settle_by()).filter(|last| *last >= 2)?;
        let (one, other) = (&trials.get(last - 1)?.as_ref()?.build, &trials.get(last)?.as_ref()?.build);
        let (one_name, other_name) = (self.builders[last - 1].label(), self.builders[last].label());
        let identity = |module| self.gate.project.identity(module);
        let message = match (one.module(), other.module()) {
            (Ok(a), Ok(b)) if identity(a) != identity(b) => {
                let summary = crate::diff::summary(&one_name, a.bytes(), &other_name, b.bytes());
                format!("{one_name} and {other_name} emit different bytes\n{}", summary.trim_end())
            }
            _ => {
                let (line, a, b) = first_unequal_line(&diagnostics(one), &diagnostics(other))?;
                format!("{one_name} and {other_name} give different diagnostics: line {line} is {a} and {b}")
            }
        };
        Some((
            message,
            self.gate.command(&format!("diff {one_name} {other_name} --on {}", self.gate.file_word(path))),
        ))
    }

    /// For each builder: how many programs passed, failed and were skipped, and its behaviour hash.
    fn table(&self, rows: &[(&String, Row)]) -> Table {
        let line = |(column, builder): (usize, &Builder)| {
            let trials: Vec<&Trial> =
                rows.iter().filter_map(|(_, row)| row.trials.get(column)?.as_ref()).collect();
            let failed = trials.iter().filter(|trial| trial.fault.is_some()).count();
            let behaviours: Vec<Digest> = trials.iter().map(|trial| trial.behaviour).collect();
            let hash = if trials.is_empty() { "-".to_owned() } else { Digest::of_value(&behaviours).short() };
            let counts =
                [trials.len() - failed, failed, rows.len() - trials.len()].map(|count| count.to_string());
            [builder.label()].into_iter().chain(counts).chain([hash]).collect()
        };
        Table {
            columns: ["built by", "passed", "failed", "skipped", "behaviour"].map(String::from).into(),
            rows: self.builders.iter().enumerate().map(line).collect(),
        }
    }
}

fn diagnostics(build: &Build) -> Vec<u8> {
    [&build.outcome.stderr[..], &build.outcome.stdout].concat()
}
