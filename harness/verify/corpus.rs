//! The behavioural fixpoint: every stage builds every corpus program to behave
//! as expected, and the last two stages agree on its bytes and diagnostics.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::gate::Gate;
use super::{next, selection};
use crate::build::compiler::{Build, Code};
use crate::exec::invocation::Ending;
use crate::manifest::Suite;
use crate::project::chain::{Chain, End};
use crate::report::advice::{Advice, Command, Operand};
use crate::report::finding::{Finding, Pair, Problem};
use crate::report::{Check, Table, from_cache};
use crate::suite::{Attempt, Builder, Case, IrComplaint, Program, Runs, Transcript, UnequalLine};
use crate::support::digest::Digest;
use crate::support::parallel;
use crate::support::text::count;

const NAME: &str = "corpus";

/// After this many time-outs the check has failed, and waiting for more would teach nothing.
const MOST_TIMEOUTS: usize = 3;

/// One program: an attempt for each builder that does not skip it, and what failed.
#[derive(Default)]
struct Row {
    attempts: Vec<Option<Attempt>>,
    /// How many different modules of it were judged by a run, and how many of those came from the cache.
    runs: usize,
    recalled: usize,
    finding: Option<Finding>,
}

struct Corpus<'a> {
    gate: &'a Gate<'a>,
    suite: &'a Suite,
    builders: Vec<Builder>,
    timeouts: AtomicUsize,
    /// How many programs two stages built alike only with the same artifacts.
    excused: AtomicUsize,
}

pub(super) fn check(gate: &Gate, chain: &Chain) -> Result<Check> {
    let Some(suite) = &gate.project.config().corpus else {
        return Ok(Check::not_configured(NAME, "[corpus]"));
    };
    if chain.stages.is_empty() {
        return Ok(Check::skipped(NAME, "there is no stage1"));
    }
    let (mut paths, mut findings) = selection::programs(gate.project, NAME, suite)?;
    paths.retain(|path| gate.options.selection.admits(path));
    let paths = gate.options.selection.share(paths);
    if paths.is_empty() && findings.is_empty() {
        return Ok(Check::skipped(NAME, "no program is selected"));
    }
    let (timeouts, excused) = Default::default();
    let corpus = Corpus { gate, suite, builders: builders(gate, chain, suite), timeouts, excused };
    let rows = parallel::map(gate.project.engine().jobs(), &paths, |path| corpus.row(path));
    let rows: Vec<Option<Row>> = rows.into_iter().collect::<Result<_>>()?;
    let rows: Vec<(&String, Row)> =
        paths.iter().zip(rows).filter_map(|(path, row)| Some((path, row?))).collect();
    findings.extend(rows.iter().filter_map(|(_, row)| row.finding.clone()));
    let passed: Vec<String> =
        rows.iter().filter(|(_, row)| row.finding.is_none()).map(|(path, _)| path.to_string()).collect();
    let summary = format!("{} of {} behave as expected", passed.len(), count(paths.len(), "program"));
    let mut check = Check { passed, table: Some(corpus.table(&rows)), ..gate.ran(NAME, summary, &findings) };
    let sum = |part: fn(&Row) -> usize| rows.iter().map(|(_, row)| part(row)).sum();
    check.notes.extend(from_cache(sum(|row| row.recalled), sum(|row| row.runs), "run"));
    if let excused @ 1.. = corpus.excused.into_inner() {
        check.notes.push(format!(
            "the last two stages build {} to the same bytes only when both use the later one's artifacts",
            count(excused, "program")
        ));
    }
    if rows.len() < paths.len() {
        check.notes.push(format!(
            "{} did not run, after {MOST_TIMEOUTS} time-outs",
            count(paths.len() - rows.len(), "program")
        ));
    }
    Ok(check)
}

/// Every stage up to the settled one, and then its variants. A stage that hung on the compiler is left out.
fn builders(gate: &Gate, chain: &Chain, suite: &Suite) -> Vec<Builder> {
    let stages = chain.stages.iter().take(gate.project.settle_by());
    let mut builders = vec![Builder::stage0(gate.project)];
    builders.extend(stages.map(Builder::of));
    match &chain.end {
        End::Broken(broken) if matches!(broken.build.outcome.ending, Ending::TimedOut(_)) => {
            builders.truncate(broken.number - 1)
        }
        End::Broken(_) => {}
        _ => builders.extend(gate.settled(chain).iter().flat_map(|settled| settled.variants(suite))),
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
        let (case, transcript) = match self.load(path) {
            Ok(loaded) => loaded,
            Err(problem) => {
                return Ok(Some(Row { finding: Some(Finding::of_file(path, *problem)), ..Row::default() }));
            }
        };
        let program = Program::listed(self.gate.project, self.suite, path, case)?;
        let mut runs = Runs::new();
        let attempts = self.builders.iter().map(|builder| self.attempt(&program, builder, &mut runs));
        let attempts = attempts.collect::<Result<Vec<_>>>()?;
        let mut found = self.first_fault(path, &attempts);
        if found.is_none() {
            found = self.disagreement(path, &attempts);
            if found.is_some() && self.differs_only_by_artifacts(&program, &attempts)? {
                self.excused.fetch_add(1, Ordering::Relaxed);
                found = None;
            }
        }
        if found.is_none() {
            found = self.departure(&program, &transcript, &mut runs)?;
        }
        let ir_complaint = self.ir_complaint(&program, &attempts)?;
        let finding = found.map(|(problem, advice)| Finding {
            ir_complaint,
            ..Finding::new(path, problem, advice).in_file(path)
        });
        Ok(Some(Row { attempts, runs: runs.outcomes.len(), recalled: runs.recalled, finding }))
    }

    fn load(&self, path: &str) -> Result<(Case, Transcript), Box<Problem>> {
        let file = self.gate.project.root().join(path);
        let loaded = Case::load(&file).and_then(|case| Ok((case, Transcript::beside(&file)?)));
        let (case, transcript) = loaded.map_err(|error| Problem::Unreadable(format!("{error:#}")))?;
        let (first_stage, last) = (case.directives.first_stage, self.gate.project.settle_by());
        if first_stage > last {
            Err(Box::new(Problem::NeverBuilt { first_stage, last }))
        } else {
            Ok((case, transcript))
        }
    }

    fn attempt(&self, program: &Program, builder: &Builder, runs: &mut Runs) -> Result<Option<Attempt>> {
        if builder.skips(&program.case) {
            return Ok(None);
        }
        let attempt = program.attempt(builder, runs)?;
        let outcomes = attempt.run.iter().chain([&attempt.build.outcome]);
        let timeouts = outcomes.filter(|outcome| matches!(outcome.ending, Ending::TimedOut(_)));
        self.timeouts.fetch_add(timeouts.count(), Ordering::Relaxed);
        Ok(Some(attempt))
    }

    /// What the IR check says, of the first stage that crashed on the program or wrote an invalid module.
    fn ir_complaint(&self, program: &Program, attempts: &[Option<Attempt>]) -> Result<Option<IrComplaint>> {
        for (builder, attempt) in self.builders.iter().zip(attempts).filter(|(it, _)| it.number > 0) {
            if let Some(Attempt { build, fault: Some(_), .. }) = attempt
                && build.product().is_none()
                && !build.was_refused()
            {
                return IrComplaint::of_job(
                    program.project,
                    &builder.compiler,
                    &program.job_for(builder),
                    build,
                );
            }
        }
        Ok(None)
    }

    /// The first fault, with every builder that has one, and what to do next.
    fn first_fault(&self, path: &str, attempts: &[Option<Attempt>]) -> Option<(Problem, Advice)> {
        let attempts = self.builders.iter().zip(attempts);
        let faults: Vec<_> = attempts
            .filter_map(|(builder, attempt)| Some((builder, attempt.as_ref()?.fault.as_ref()?)))
            .collect();
        let &(_, fault) = faults.first()?;
        let builders = faults.iter().map(|(builder, _)| builder.label()).collect();
        Some((Problem::Program { builders, fault: fault.clone() }, next::after_program(path, &faults)))
    }

    /// How the settled stage departs from the program's transcript.
    fn departure(
        &self,
        program: &Program,
        transcript: &Transcript,
        runs: &mut Runs,
    ) -> Result<Option<(Problem, Advice)>> {
        let Some(settled) = self.builders.get(self.gate.project.settle_by()) else {
            return Ok(None);
        };
        Ok(transcript.fault(program, settled, runs)?.map(|(builder, fault)| {
            let problem = Problem::Program { builders: vec![builder.command_line()], fault };
            (problem, Advice::MendThen(Command::Verify))
        }))
    }

    /// How a stage that must build a program as its successor does, fails to.
    fn disagreement(&self, path: &str, attempts: &[Option<Attempt>]) -> Option<(Problem, Advice)> {
        let project = self.gate.project;
        let (usual, last) = (project.first_of_equals(), project.settle_by());
        let first = self.suite.same_bytes_from.unwrap_or(usual);
        (first..last).find_map(|number| self.difference(path, attempts, number, number >= usual))
    }

    /// A stage's library was built by the stage before, so the two last stages may rightly link a
    /// program with different ones. A manifest that sets `same_bytes_from` gets no such excuse.
    fn differs_only_by_artifacts(&self, program: &Program, attempts: &[Option<Attempt>]) -> Result<bool> {
        let project = self.gate.project;
        let (first, last) = (project.first_of_equals(), project.settle_by());
        let (Some([earlier, later]), Some(Some(Attempt { build: wanted, .. })), None) =
            (self.builders.get(first..=last), attempts.get(last), self.suite.same_bytes_from)
        else {
            return Ok(false);
        };
        let modules = earlier.compiler.module().zip(later.compiler.module());
        let Some(module) = modules.and_then(|(earlier, later)| earlier.with_libraries_of(later)) else {
            return Ok(false);
        };
        let mut lent = earlier.clone();
        lent.compiler.code = Code::Wasm(module);
        let result = |build: &Build| (build.product().map(|it| project.identity(it)), build.diagnostics());
        Ok(result(&program.build(&lent)?) == result(wanted))
    }

    /// How stage `number` and the next differ on a program. An older compiler may word its diagnostics otherwise.
    fn difference(
        &self,
        path: &str,
        attempts: &[Option<Attempt>],
        number: usize,
        with_diagnostics: bool,
    ) -> Option<(Problem, Advice)> {
        let project = self.gate.project;
        let (one, other) =
            (&attempts.get(number)?.as_ref()?.build, &attempts.get(number + 1)?.as_ref()?.build);
        let [one_name, other_name] = [number, number + 1].map(|number| self.builders[number].label());
        let problem = match (one.product(), other.product()) {
            (Some(a), Some(b)) if project.identity(a) != project.identity(b) => {
                Problem::DifferentBytes(Pair([(one_name, a.clone()), (other_name, b.clone())]))
            }
            _ => Problem::DifferentDiagnostics {
                line: UnequalLine::between(&one.diagnostics(), &other.diagnostics())
                    .filter(|_| with_diagnostics)?,
                builders: [one_name, other_name],
            },
        };
        let sides = Operand::stages_from(number);
        Some((problem, Advice::Run(Command::DiffOn { sides, program: Some(path.to_owned()) })))
    }

    /// The digest of all that could be observed of an attempt.
    fn behaviour(&self, path: &str, Attempt { build, run, .. }: &Attempt) -> Digest {
        let identity = build.product().map(|artifact| self.gate.project.identity(artifact));
        let built = (&build.outcome.ending, Digest::of(build.diagnostics()), identity);
        Digest::of_value(&(path, built, run.as_ref().map(|run| (&run.ending, Digest::of(&run.stdout)))))
    }

    /// For each builder: how many programs passed, failed and were skipped, and its behaviour hash.
    fn table(&self, rows: &[(&String, Row)]) -> Table {
        let line = |(column, builder): (usize, &Builder)| {
            let attempts: Vec<(&String, &Attempt)> = rows
                .iter()
                .filter_map(|(path, row)| Some((*path, row.attempts.get(column)?.as_ref()?)))
                .collect();
            let failed = attempts.iter().filter(|(_, attempt)| attempt.fault.is_some()).count();
            let behaviours: Vec<Digest> =
                attempts.iter().map(|(path, attempt)| self.behaviour(path, attempt)).collect();
            let hash =
                if attempts.is_empty() { "-".to_owned() } else { Digest::of_value(&behaviours).short() };
            let counts =
                [attempts.len() - failed, failed, rows.len() - attempts.len()].map(|count| count.to_string());
            [builder.label()].into_iter().chain(counts).chain([hash]).collect()
        };
        Table {
            columns: ["built by", "passed", "failed", "skipped", "behaviour"].map(String::from).into(),
            rows: self.builders.iter().enumerate().map(line).collect(),
        }
    }
}
