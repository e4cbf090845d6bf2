//! Trust: the blessed seed leads to the same fixpoint as stage0 does, and with `--locked` it is that fixpoint.

use anyhow::Result;

use super::gate::Gate;
use crate::build::compiler::Compiler;
use crate::exec::artifact::Artifact;
use crate::project::Project;
use crate::project::chain::{Broken, Chain, End, Stage};
use crate::project::lock::{LOCK_FILE, Lock, module_file};
use crate::report::advice::{Advice, Command, Operand};
use crate::report::finding::{Damage, Finding, Problem};
use crate::report::{Check, Status};

const NAME: &str = "trust";
const SUBJECT: &str = "the blessed seed";

/// Where bootstrapping from the seed leads.
enum Lead {
    SameFixpoint,
    NoSeed,
    /// The seed is sound, but cannot build these sources.
    TooOld(Broken),
    /// With `--locked`, damage is one more way of not being what the sources give.
    Damaged(Damage),
    Astray(Problem),
}

pub(super) fn check(gate: &Gate, chain: &Chain) -> Result<Check> {
    let project = gate.project;
    if project.config().lock_folder.is_none() {
        return Ok(Check::not_configured(NAME, "[lock]"));
    }
    let Some(fixpoint) = chain.fixpoint() else {
        return Ok(Check::skipped(NAME, "there is no fixpoint"));
    };
    let lead = match project.blessed()? {
        Some(seed) => follow(gate, &seed, fixpoint)?,
        None => Lead::NoSeed,
    };
    let staleness = staleness(project, fixpoint);
    let mut check = match &lead {
        Lead::SameFixpoint if staleness.is_none() => {
            gate.ran(NAME, "the blessed seed is the fixpoint that stage0 reaches", &[])
        }
        Lead::SameFixpoint => {
            gate.ran(NAME, "the blessed seed reaches the same fixpoint, but is out of date", &[])
        }
        Lead::NoSeed => {
            Check::skipped(NAME, format!("there is no blessed {} yet", module_file(fixpoint.module.kind())))
        }
        Lead::TooOld(broken) => Check {
            notes: vec![broken.to_string()],
            ..Check::skipped(NAME, "the blessed seed is too old to build these sources")
        },
        Lead::Damaged(damage) => Check::skipped(NAME, damage.not_just_old()),
        Lead::Astray(problem) => {
            let sides = [Operand::Blessed, Operand::Stage(fixpoint.number)];
            // A seed that leads elsewhere compiles the sources otherwise. One that is damaged cannot be asked.
            let advice = Advice::Run(match problem {
                Problem::SeedDamaged(..) => Command::Diff(sides),
                _ => Command::DiffOn { sides, program: None },
            });
            let finding = Finding::new(SUBJECT, problem.clone(), advice);
            gate.ran(NAME, "the blessed seed does not reach stage0's fixpoint", &[finding])
        }
    };
    match staleness {
        Some(damage) if gate.options.locked => {
            let finding = Finding::new(SUBJECT, Problem::Stale(damage), Advice::Run(Command::Bless));
            check.failures.push(finding.failure(project));
            check.status = Status::Failed;
        }
        Some(damage) if matches!(lead, Lead::SameFixpoint) => {
            check.notes.push(format!("`--locked` would fail: {damage}"))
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
        return Ok(match reached.identity == fixpoint.identity {
            true => Lead::SameFixpoint,
            false => Lead::Astray(Problem::SeedAstray([fixpoint.module.clone(), reached.module.clone()])),
        });
    }
    let End::Broken(broken) = chain.end else {
        return Ok(Lead::Astray(Problem::SeedNeverSettles));
    };
    let flaw = seed.module().and_then(Artifact::flaw).map(Damage::Invalid);
    Ok(match flaw.or_else(|| lock_damage(project, seed)) {
        None => Lead::TooOld(broken),
        Some(damage) if gate.options.locked => Lead::Damaged(damage),
        Some(damage) => Lead::Astray(Problem::SeedDamaged(damage, broken)),
    })
}

/// Why the blessed compiler and its lock are not what the sources give, if they are not.
pub(super) fn staleness(project: &Project, fixpoint: &Stage) -> Option<Damage> {
    let seed = match project.blessed() {
        Ok(Some(seed)) => seed,
        Ok(None) => return Some(Damage::Missing),
        Err(error) => return Some(Damage::Unreadable(format!("{error:#}"))),
    };
    let blessed = project.identity(seed.module()?);
    if blessed != fixpoint.identity {
        return Some(Damage::OutOfDate { blessed, wanted: fixpoint.identity });
    }
    lock_damage(project, &seed)
}

fn lock_damage(project: &Project, seed: &Compiler) -> Option<Damage> {
    let module = seed.module()?;
    match project.lock_folder().and_then(|folder| Lock::load_whole(&folder.join(LOCK_FILE))) {
        Ok((lock, further))
            if lock.describes(module)
                && further
                    .iter()
                    .map(|(name, digest)| (name.as_str(), *digest))
                    .eq(module.companions().digests()) =>
        {
            None
        }
        Ok(_) => Some(Damage::WrongLock),
        Err(error) => Some(Damage::Unreadable(format!("{error:#}"))),
    }
}
