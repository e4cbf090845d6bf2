//! Trust: the blessed seed leads to the same fixpoint as stage0 does, and with `--locked` it is that fixpoint.

use anyhow::Result;

use super::Gate;
use crate::chain::{Chain, End, Stage};
use crate::compiler::Compiler;
use crate::lock::{LOCK_FILE, Lock, MODULE_FILE};
use crate::project::Project;
use crate::report::{Check, Failure, Verdict};

const NAME: &str = "trust";

/// Where bootstrapping from the seed leads.
enum Lead {
    SameFixpoint,
    /// There is no seed, or it is sound but cannot build these sources.
    Nowhere(String),
    Astray(String),
}

pub(super) fn check(gate: &Gate, chain: &Chain) -> Result<Check> {
    let project = gate.project;
    if project.manifest().lock.is_none() {
        return Ok(Check::not_configured(NAME, "[lock]"));
    }
    let Some(fixpoint) = chain.fixpoint() else {
        return Ok(Check::skipped(NAME, "there is no fixpoint"));
    };
    let lead = match project.blessed()? {
        Some(seed) => follow(gate, &seed, fixpoint)?,
        None => Lead::Nowhere(format!("there is no blessed {MODULE_FILE} yet")),
    };
    let staleness = staleness(project, fixpoint);
    let mut check = match &lead {
        Lead::SameFixpoint if staleness.is_none() => {
            Check::ran(NAME, "the blessed seed is the fixpoint that stage0 reaches", Vec::new())
        }
        Lead::SameFixpoint => {
            Check::ran(NAME, "the blessed seed reaches the same fixpoint, but is out of date", Vec::new())
        }
        Lead::Nowhere(reason) => {
            let (summary, details) = reason.split_once('\n').unwrap_or((reason, ""));
            let notes = Vec::from_iter((!details.is_empty()).then(|| details.to_owned()));
            Check { notes, ..Check::skipped(NAME, summary) }
        }
        Lead::Astray(how) => {
            let next = gate.command(&format!("diff blessed {}", fixpoint.name()));
            let failure = Failure::new(Verdict::Untrusted, "the blessed seed", how, next);
            Check::ran(NAME, "the blessed seed does not reach stage0's fixpoint", vec![failure])
        }
    };
    match staleness {
        Some(reason) if gate.options.locked => {
            check.failures.push(Failure::new(
                Verdict::Stale,
                "the blessed seed",
                reason,
                gate.command("bless"),
            ));
            check.status = crate::report::Status::Failed;
        }
        Some(reason) if matches!(lead, Lead::SameFixpoint) => {
            check.notes.push(format!("`--locked` would fail: {reason}"))
        }
        _ => {}
    }
    Ok(check)
}

fn follow(gate: &Gate, seed: &Compiler, fixpoint: &Stage) -> Result<Lead> {
    let project = gate.project;
    if seed.module().is_some_and(|module| module.digest() == fixpoint.module.digest()) {
        return Ok(Lead::SameFixpoint);
    }
    let chain = project.chain(seed, project.last_stage(), |_| {})?;
    if let Some(reached) = chain.fixpoint() {
        if reached.identity == fixpoint.identity {
            return Ok(Lead::SameFixpoint);
        }
        let difference = crate::diff::summary(
            "from stage0",
            fixpoint.module.bytes(),
            "from the seed",
            reached.module.bytes(),
        );
        let how = "it leads to another fixpoint than stage0 does, so it carries something that the sources do not say";
        return Ok(Lead::Astray(format!("{how}\n{}", difference.trim_end())));
    }
    let End::Broken(broken) = chain.end else {
        return Ok(Lead::Astray("the stages that it builds never settle".to_owned()));
    };
    Ok(match (seed.module().and_then(|module| module.defect()), lock_fault(project, seed)) {
        (None, None) => {
            Lead::Nowhere(format!("the blessed seed is too old to build these sources\n{broken}"))
        }
        // With `--locked`, damage is one more way of not being what the sources give.
        (defect, fault) if gate.options.locked => Lead::Nowhere(damage(defect, fault)),
        (defect, fault) => Lead::Astray(format!("{}\n{broken}", damage(defect, fault))),
    })
}

fn damage(defect: Option<String>, lock_fault: Option<String>) -> String {
    let defect = defect.map(|defect| format!("{MODULE_FILE} is {defect}"));
    format!("the seed is damaged, not just old: {}", defect.or(lock_fault).unwrap_or_default())
}

/// Why the blessed compiler and its lock are not what the sources give, if they are not.
pub(super) fn staleness(project: &Project, fixpoint: &Stage) -> Option<String> {
    let seed = match project.blessed() {
        Ok(Some(seed)) => seed,
        Ok(None) => return Some(format!("{MODULE_FILE} is missing")),
        Err(error) => return Some(format!("{error:#}")),
    };
    let blessed = project.identity(seed.module()?);
    if blessed != fixpoint.identity {
        return Some(format!(
            "{MODULE_FILE} is {}, and the sources give {}",
            blessed.short(),
            fixpoint.identity.short()
        ));
    }
    lock_fault(project, &seed)
}

fn lock_fault(project: &Project, seed: &Compiler) -> Option<String> {
    match project.lock_folder().and_then(|folder| Lock::load(&folder.join(LOCK_FILE))) {
        Ok(lock) if lock.describes(seed.module()?) => None,
        Ok(_) => Some(format!("{LOCK_FILE} does not describe {MODULE_FILE}")),
        Err(error) => Some(format!("{error:#}")),
    }
}
