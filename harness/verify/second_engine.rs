//! A second engine: on V8, the fixpoint builds itself to the same bytes, and its probes hold.

use anyhow::Result;

use super::gate::Gate;
use super::probes::Plan;
use crate::build::compiler::Job;
use crate::exec::artifact::Kind;
use crate::exec::host::Host;
use crate::project::chain::{Chain, Stage};
use crate::report::Check;
use crate::report::advice::{Advice, Command};
use crate::report::finding::{Finding, Problem};

const NAME: &str = "v8";

/// The hunts run on wasmtime alone.
const ADVICE: Advice = Advice::MendThen(Command::VerifyOnV8);

pub(super) fn check(gate: &Gate, plan: &Plan, chain: &Chain) -> Result<Check> {
    if gate.project.config().compiler.form.kind() != Kind::Wasm {
        return Ok(Check::skipped(NAME, "V8 runs wasm, and the stages are not wasm"));
    }
    let Some(node) = &gate.options.node else {
        return Ok(Check::skipped(NAME, "not asked for: add --v8"));
    };
    let (Some(fixpoint), Some(settled)) = (chain.fixpoint(), gate.settled(chain)) else {
        return Ok(Check::skipped(NAME, "there is no fixpoint"));
    };
    let host = Host::Node(node.clone());
    let (mut passed, mut findings) = (Vec::new(), Vec::new());
    if plan.suite.is_some_and(|suite| matches!(suite.host, Host::Wasmtime)) {
        (passed, findings) = plan.judge(&[&plan.run(gate, &settled, Some(&host))?]);
    }
    let probes = match passed.len() {
        0 => String::new(),
        held => format!(", and {} hold", crate::support::text::count(held, "probe")),
    };
    let (name, version) = (fixpoint.name(), node.version());
    let summary = match rebuild(gate, fixpoint, host)? {
        None => format!("on Node {version}, {} builds the same bytes{probes}", passed.push_mut(name)),
        Some(finding) => {
            findings.insert(0, finding);
            format!("on Node {version}, {name} does not build the same bytes{probes}")
        }
    };
    for finding in &mut findings {
        finding.subject += " on V8";
        finding.advice = ADVICE;
    }
    Ok(Check { passed, ..gate.ran(NAME, summary, &findings) })
}

fn rebuild(gate: &Gate, fixpoint: &Stage, host: Host) -> Result<Option<Finding>> {
    let project = gate.project;
    let build = project.compile(&fixpoint.compiler(), &Job { host, ..project.compiler_job() })?;
    let problem = match build.product() {
        Some(artifact) if project.identity(artifact) == fixpoint.identity => return Ok(None),
        Some(artifact) => Problem::DependsOnEngine([fixpoint.module.clone(), artifact.clone()]),
        None => Problem::BreaksOnEngine(Box::new(build)),
    };
    Ok(Some(Finding::new(fixpoint.name(), problem, ADVICE)))
}
