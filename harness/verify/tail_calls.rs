//! The compiler's report of its tail calls, held against the binary that it emitted with it.
//!
//! The report is TSV with a header. Each accepted row of kind `tail` names a
//! `function` and a `proof`, which must be there when that function is decoded.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use super::Gate;
use super::probes::Plan;
use crate::calls::{self, Calls};
use crate::chain::Chain;
use crate::compiler::{Build, Compiler, Job};
use crate::parallel;
use crate::report::{Check, Failure, Verdict};
use crate::text::count;

const NAME: &str = "tail calls";

pub(super) fn check(gate: &Gate, plan: &Plan, chain: &Chain) -> Result<Check> {
    let project = gate.project;
    let Some(flags) = &project.manifest().compiler.get_ref().tail_call_report else {
        return Ok(Check::not_configured(NAME, "`tail_call_report`"));
    };
    let Some(settled) = gate.settled(chain).filter(|_| chain.fixpoint().is_some()) else {
        return Ok(Check::skipped(NAME, "there is no fixpoint"));
    };
    let mut jobs = vec![("the compiler".to_owned(), project.compiler_job())];
    for (suite, entry) in
        plan.suite.iter().flat_map(|suite| plan.batches.iter().map(move |entry| (suite, entry)))
    {
        jobs.push((entry.0.clone(), Plan::job(gate, suite, &settled, entry)?));
    }
    let results = parallel::map(project.engine().jobs(), &jobs, |(_, job)| {
        examine(gate, &settled.compiler, job, flags.get_ref())
    });
    let (mut confirmed, mut passed, mut failures) = (0, Vec::new(), Vec::new());
    let fail =
        |subject: &str, message| Failure::new(Verdict::Misbehaves, subject, message, gate.command("bisect"));
    for ((subject, _), result) in jobs.iter().zip(results) {
        match result? {
            Ok(calls) => {
                confirmed += calls;
                passed.push(subject.clone());
            }
            Err(message) => failures.push(fail(subject, message)),
        }
    }
    if confirmed == 0 && failures.is_empty() {
        failures
            .push(fail("the report", "it lists no tail call, and an empty report proves nothing".to_owned()));
    }
    let summary =
        format!("{} confirmed in {}", count(confirmed, "reported tail call"), count(passed.len(), "module"));
    Ok(Check { passed, ..Check::ran(NAME, summary, failures) })
}

/// How many tail calls the report of one job promises and keeps, or why it fails.
fn examine(gate: &Gate, compiler: &Compiler, job: &Job, flags: &[String]) -> Result<Result<usize, String>> {
    let plain = gate.project.compile(compiler, job)?;
    let reporting = gate.project.compile(compiler, &job.clone().with_flags(flags))?;
    let identity = |build: &Build| build.module().ok().map(|module| gate.project.identity(module));
    Ok(match reporting.module() {
        Err(failure) => Err(format!("asked for its report, the compiler {failure}")),
        Ok(_) if identity(&plain) != identity(&reporting) => {
            Err("asking for the report changes the module".to_owned())
        }
        Ok(module) => confirm(&String::from_utf8_lossy(&reporting.outcome.stdout), module.bytes())
            .map_err(|error| format!("{error:#}")),
    })
}

fn confirm(report: &str, module: &[u8]) -> Result<usize> {
    let (promised, emitted) = (promises(report)?, calls::by_function(module)?);
    for (function, promise) in &promised {
        let found = emitted.get(*function).with_context(|| {
            format!("the report has tail calls in `{function}`, and the module has no such function")
        })?;
        if found.return_calls < promise.return_calls {
            let calls = count(promise.return_calls, "tail call");
            bail!(
                "the report has {calls} as `return_call` in `{function}`, and the binary has {}",
                found.return_calls
            );
        }
        if promise.loop_branches > 0 && found.loop_branches == 0 {
            bail!(
                "the report has a tail call as a loop in `{function}`, and the binary has no branch to a loop there"
            );
        }
    }
    Ok(promised.values().map(|promise| promise.return_calls + promise.loop_branches).sum())
}

fn promises(report: &str) -> Result<BTreeMap<&str, Calls>> {
    let mut rows = report.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap_or_default();
    let column = |name| {
        header
            .iter()
            .position(|heading| *heading == name)
            .with_context(|| format!("the report has no column `{name}`"))
    };
    let (kind, decision, proof, function) =
        (column("kind")?, column("decision")?, column("proof")?, column("function")?);
    let mut promised: BTreeMap<&str, Calls> = BTreeMap::new();
    for (number, row) in (2..).zip(rows) {
        if row.len() != header.len() {
            bail!("line {number} of the report has {}, not {}", count(row.len(), "column"), header.len());
        }
        if row[kind] == "tail" && row[decision] == "accepted" {
            let calls = promised.entry(row[function]).or_default();
            match row[proof] {
                "return_call" => calls.return_calls += 1,
                "loop" => calls.loop_branches += 1,
                other => {
                    bail!("line {number} of the report has the proof `{other}`, not `return_call` or `loop`")
                }
            }
        }
    }
    Ok(promised)
}
