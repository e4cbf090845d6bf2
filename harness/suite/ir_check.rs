//! A compiler and a job that went wrong in; out, what its own check of its IR has to say.

use anyhow::Result;

use crate::build::compiler::{Build, Compiler, Job};
use crate::exec::invocation::{Ending, Outcome};
use crate::project::Project;
use crate::project::chain::Broken;

/// A compiler fails under its IR check, and otherwise than without it.
#[derive(Clone)]
pub(crate) struct IrComplaint {
    pub builder: String,
    pub flags: Vec<String>,
    pub outcome: Box<Outcome>,
}

impl IrComplaint {
    /// Has `compiler`, a stage, do `job` again with the flags of `check_ir`. Without them it made `plain`.
    pub(crate) fn of_job(
        project: &Project,
        compiler: &Compiler,
        job: &Job,
        plain: &Build,
    ) -> Result<Option<Self>> {
        let flags = &project.config().debug.check_ir;
        let has_hung = |build: &Build| matches!(build.outcome.ending, Ending::TimedOut(_));
        if flags.iter().all(|flag| job.flags.contains(flag)) || has_hung(plain) {
            return Ok(None);
        }
        let checked = project.compile(compiler, &job.clone().with_flags(flags))?;
        let said = |build: &Build| (build.outcome.ending.clone(), build.diagnostics());
        let complains =
            !checked.outcome.ending.is_success() && !has_hung(&checked) && said(&checked) != said(plain);
        Ok(complains.then(|| IrComplaint {
            builder: compiler.name.clone(),
            flags: flags.clone(),
            outcome: Box::new(checked.outcome),
        }))
    }

    /// The first complaint of a stage that builds the compiler, up to the one that broke:
    /// a stage that crashes was as a rule miscompiled by the one before it.
    pub(crate) fn of_chain(project: &Project, broken: &Broken) -> Result<Option<Self>> {
        if project.config().debug.check_ir.is_empty() {
            return Ok(None);
        }
        let job = project.compiler_job();
        for number in 1..broken.number {
            let stage = project.stage(number)??;
            let plain = match number + 1 == broken.number {
                true => (*broken.build).clone(),
                false => project.compile(&stage, &job)?,
            };
            if let Some(complaint) = IrComplaint::of_job(project, &stage, &job, &plain)? {
                return Ok(Some(complaint));
            }
        }
        Ok(None)
    }
}
