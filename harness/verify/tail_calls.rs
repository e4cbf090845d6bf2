//! The compiler's report of its tail calls, held against the binary that it emitted with it.
//!
//! The report is TSV with a header. Each accepted row of kind `tail` names a
//! `function` and a `proof`, which must be there when that function is decoded.

use std::collections::BTreeMap;

use anyhow::Result;

use super::gate::Gate;
use super::next;
use super::probes::Plan;
use crate::build::compiler::{Build, Compiler, Job};
use crate::exec::artifact::Kind;
use crate::project::chain::Chain;
use crate::report::Check;
use crate::report::advice::{Advice, Command};
use crate::report::finding::{Breach, Finding, Problem};
use crate::support::parallel;
use crate::support::text::count;
use crate::support::tsv::{Row, Tsv};
use crate::wasm::calls::{self, Calls};

const NAME: &str = "tail calls";

pub(super) fn check(gate: &Gate, plan: &Plan, chain: &Chain) -> Result<Check> {
    let project = gate.project;
    let Some(flags) = &project.config().compiler.tail_call_report else {
        return Ok(Check::not_configured(NAME, "`tail_call_report`"));
    };
    let forms = plan.suite.iter().map(|suite| suite.form).chain([project.config().compiler.form]);
    if forms.into_iter().any(|form| form.kind() != Kind::Wasm) {
        return Ok(Check::skipped(
            NAME,
            "the report is held against wasm code, and what is emitted is not wasm",
        ));
    }
    let Some(settled) = gate.settled(chain).filter(|_| chain.fixpoint().is_some()) else {
        return Ok(Check::skipped(NAME, "there is no fixpoint"));
    };
    let mut jobs = vec![("the compiler".to_owned(), project.compiler_job())];
    jobs.extend(
        plan.programs(gate)?.into_iter().map(|(path, _, program)| (path.clone(), program.job_for(&settled))),
    );
    let results = parallel::map(project.engine().jobs(), &jobs, |(_, job)| {
        let successor = chain.stage(settled.number + 1).filter(|_| job.input.is_none());
        let plain =
            successor.map_or_else(|| project.compile(&settled.compiler, job), |it| Ok(it.build.clone()))?;
        examine(gate, &settled.compiler, job, &plain, flags)
    });
    let (mut confirmed, mut passed, mut findings) = (0, Vec::new(), Vec::new());
    let finding = |subject: &str, program: Option<&str>, breach| {
        let advice = next::after_breach(project, &settled, program)?;
        anyhow::Ok(Finding::new(subject, Problem::TailCalls(breach), advice))
    };
    for ((subject, job), result) in jobs.iter().zip(results) {
        match result? {
            Ok(calls) => {
                confirmed += calls;
                passed.push(subject.clone());
            }
            Err(breach) => findings.push(finding(subject, job.input.as_deref(), breach)?),
        }
    }
    if confirmed == 0 && findings.is_empty() {
        findings.push(Finding::new(
            "the report",
            Problem::TailCalls(Breach::EmptyReport),
            Advice::MendThen(Command::Verify),
        ));
    }
    let summary =
        format!("{} confirmed in {}", count(confirmed, "reported tail call"), count(passed.len(), "module"));
    Ok(Check { passed, ..gate.ran(NAME, summary, &findings) })
}

/// How many tail calls the report of one job, whose `plain` build is given, promises and keeps, or why it fails.
fn examine(
    gate: &Gate,
    compiler: &Compiler,
    job: &Job,
    plain: &Build,
    flags: &[String],
) -> Result<Result<usize, Breach>> {
    let reporting = gate.project.compile(compiler, &job.clone().with_flags(flags))?;
    let identity = |build: &Build| build.product().map(|module| gate.project.identity(module));
    Ok(match reporting.product() {
        None => Err(Breach::NoReport(Box::new(reporting))),
        Some(_) if identity(plain) != identity(&reporting) => Err(Breach::ReportChangesModule),
        Some(module) => confirm(&String::from_utf8_lossy(&reporting.outcome.stdout), module.bytes()),
    })
}

fn confirm(report: &str, module: &[u8]) -> Result<usize, Breach> {
    let promised = promises(&Tsv::read(report))?;
    let emitted = calls::by_function(module).map_err(|error| Breach::Undecodable(error.to_string()))?;
    for (&function, promise) in &promised {
        let found = emitted.get(function).ok_or_else(|| Breach::NoSuchFunction(function.to_owned()))?;
        if found.return_calls < promise.return_calls {
            let (promised, found) = (promise.return_calls, found.return_calls);
            return Err(Breach::TooFewReturnCalls { function: function.to_owned(), promised, found });
        }
        if promise.loop_branches > 0 && found.loop_branches == 0 {
            return Err(Breach::NoLoop(function.to_owned()));
        }
    }
    Ok(promised.values().map(|promise| promise.return_calls + promise.loop_branches).sum())
}

fn promises<'a>(report: &Tsv<'a>) -> Result<BTreeMap<&'a str, Calls>, Breach> {
    let column = |name| report.column(name).ok_or(Breach::MissingColumn(name));
    let (kind, decision, proof, function) =
        (column("kind")?, column("decision")?, column("proof")?, column("function")?);
    let mut promised: BTreeMap<&str, Calls> = BTreeMap::new();
    for &Row { line, ref cells } in &report.rows {
        if cells.len() != report.headings.len() {
            return Err(Breach::RaggedRow { line, cells: cells.len(), columns: report.headings.len() });
        }
        if cells[kind] == "tail" && cells[decision] == "accepted" {
            let calls = promised.entry(cells[function]).or_default();
            match cells[proof] {
                "return_call" => calls.return_calls += 1,
                "loop" => calls.loop_branches += 1,
                other => return Err(Breach::UnknownProof { line, proof: other.to_owned() }),
            }
        }
    }
    Ok(promised)
}
