//! A second engine: on V8, the fixpoint builds itself to the same bytes, and its probes hold.

use anyhow::Result;

use super::Gate;
use super::probes::Plan;
use crate::chain::{Chain, Stage};
use crate::compiler::Job;
use crate::host::Host;
use crate::report::{Check, Failure, Verdict};

const NAME: &str = "v8";

pub(super) fn check(gate: &Gate, plan: &Plan, chain: &Chain) -> Result<Check> {
    let Some(node) = &gate.options.node else {
        return Ok(Check::skipped(NAME, "not asked for: add --v8"));
    };
    let (Some(fixpoint), Some(settled)) = (chain.fixpoint(), gate.settled(chain)) else {
        return Ok(Check::skipped(NAME, "there is no fixpoint"));
    };
    let host = Host::Node(node.clone());
    let (mut passed, mut failures) = (Vec::new(), Vec::new());
    if plan.suite.is_some_and(|suite| suite.runner.is_none()) {
        (passed, failures) = plan.judge(gate, &[&plan.run(gate, &settled, Some(&host))?]);
    }
    let probes = match passed.len() {
        0 => String::new(),
        held => format!(", and {} hold", crate::text::count(held, "probe")),
    };
    let (name, version) = (fixpoint.name(), node.version());
    let summary = match rebuild(gate, fixpoint, host)? {
        None => format!("on Node {version}, {} builds the same bytes{probes}", passed.push_mut(name)),
        Some(failure) => {
            failures.insert(0, failure);
            format!("on Node {version}, {name} does not build the same bytes{probes}")
        }
    };
    for failure in &mut failures {
        failure.subject += " on V8";
        failure.next = format!("mend that, then {}", gate.command("verify --v8"));
    }
    Ok(Check { passed, ..Check::ran(NAME, summary, failures) })
}

fn rebuild(gate: &Gate, fixpoint: &Stage, host: Host) -> Result<Option<Failure>> {
    let project = gate.project;
    let build = project.compile(&fixpoint.compiler(), &Job { host, ..project.compiler_job() })?;
    let (verdict, message) = match build.module() {
        Ok(module) if project.identity(module) == fixpoint.identity => return Ok(None),
        Ok(module) => {
            let difference =
                crate::diff::summary("on wasmtime", fixpoint.module.bytes(), "on V8", module.bytes());
            (
                Verdict::Nondeterministic,
                format!("its output depends on the engine\n{}", difference.trim_end()),
            )
        }
        Err(failure) => (Verdict::Broken, format!("it {failure}")),
    };
    Ok(Some(Failure::new(verdict, fixpoint.name(), message, "")))
}
