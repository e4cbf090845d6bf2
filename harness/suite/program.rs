//! A program and a builder in; out, its build, the run of that, and what was wrong with either.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::builder::Builder;
use super::case::{Case, environment, fixtures};
use super::fault::Fault;
use crate::build::compiler::{Build, Job};
use crate::exec::artifact::Artifact;
use crate::exec::conditions::Conditions;
use crate::exec::host::Host;
use crate::exec::invocation::{Invocation, Outcome};
use crate::exec::mounts::Mount;
use crate::manifest::Suite;
use crate::project::Project;
use crate::support::bundle::Bundle;
use crate::support::digest::Digest;
use crate::support::files;

/// A program, and what is expected of it.
#[derive(Clone)]
pub(crate) struct Program<'a> {
    pub project: &'a Project,
    pub suite: &'a Suite,
    /// Builds it, short of any flags.
    pub job: Job,
    pub case: Case,
    pub fixtures: Bundle,
    pub environment: Vec<(String, String)>,
}

/// What one builder made of one program.
pub(crate) struct Attempt {
    pub build: Build,
    /// There is none unless the program was built, and was meant to be.
    pub run: Option<Outcome>,
    pub fault: Option<Fault>,
}

/// The runs of one program so far, so that builders that write the same bytes share one.
#[derive(Default)]
pub(crate) struct Runs {
    pub outcomes: HashMap<Digest, Outcome>,
    /// How many of them came from the cache.
    pub recalled: usize,
}

impl Runs {
    pub(crate) fn new() -> Runs {
        Runs::default()
    }
}

impl<'a> Program<'a> {
    /// The program of `suite` at `path`, from the root.
    pub(crate) fn listed(project: &'a Project, suite: &'a Suite, path: &str, case: Case) -> Result<Self> {
        let file = project.root().join(path);
        let (fixtures, environment) = (fixtures(&file, suite)?, environment(&file)?);
        Ok(Program { project, suite, job: project.job_in(suite, path)?, case, fixtures, environment })
    }

    /// The program at `path`, which may be anywhere and need expect nothing, as one of the corpus.
    pub(crate) fn read(project: &'a Project, path: &Path) -> Result<Self> {
        let job = project.program_job(path)?;
        let suite = project.config().suite_for_programs()?;
        let case = Case::read(path).with_context(|| format!("in {}", path.display()))?;
        Ok(Program {
            project,
            suite,
            job,
            case,
            fixtures: fixtures(path, suite)?,
            environment: environment(path)?,
        })
    }

    pub(crate) fn job_for(&self, builder: &Builder) -> Job {
        self.case.flagged(self.job.clone(), self.suite, builder.number).with_flags(&builder.flags)
    }

    pub(crate) fn build(&self, builder: &Builder) -> Result<Build> {
        self.project.compile(&builder.compiler, &self.job_for(builder))
    }

    /// `stage` under each variant that applies to the program.
    pub(crate) fn variants(&self, stage: &Builder) -> Vec<Builder> {
        let variants = stage.variants(self.suite).into_iter();
        variants.filter(|variant| !variant.is_idle_variant(&self.case)).collect()
    }

    /// How it is run, short of its folder.
    pub(crate) fn invocation(&self) -> Invocation {
        Invocation { env: self.environment.clone(), ..self.case.invocation_in(self.suite) }
    }

    /// Runs `artifact`, a build of the program. Its native code is kept only if the job is cached.
    pub(crate) fn run(&self, artifact: &Artifact, adjust: impl FnOnce(&mut Invocation)) -> Result<Outcome> {
        self.run_under(artifact, &Conditions::default(), adjust)
    }

    /// [`Program::run`], under further conditions.
    pub(crate) fn run_under(
        &self,
        artifact: &Artifact,
        conditions: &Conditions,
        adjust: impl FnOnce(&mut Invocation),
    ) -> Result<Outcome> {
        let mut invocation = self.invocation();
        adjust(&mut invocation);
        let conditions = self.conditions(conditions);
        run_in_fresh_folder(
            self.project,
            &self.suite.host,
            artifact,
            invocation,
            &conditions,
            self.job.cached,
        )
    }

    /// `given`, with how the program is started and the files that it finds.
    pub(super) fn conditions(&self, given: &Conditions) -> Conditions {
        Conditions { launch: self.suite.launch.clone(), fixtures: self.fixtures.clone(), ..given.clone() }
    }

    /// Builds the program with `builder`, runs it unless `runs` has that run, and judges both.
    pub(crate) fn attempt(&self, builder: &Builder, runs: &mut Runs) -> Result<Attempt> {
        let build = self.build(builder)?;
        let run = match build.product().filter(|_| !self.case.must_be_refused()) {
            None => None,
            Some(artifact) => Some(match runs.outcomes.entry(artifact.digest()) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(unknown) => {
                    let (outcome, is_recalled) = self.run_or_recall(artifact)?;
                    runs.recalled += usize::from(is_recalled);
                    unknown.insert(outcome).clone()
                }
            }),
        };
        let fault = self.case.judge_build(&build, builder.number);
        let fault = fault.or_else(|| self.case.judge_run(run.as_ref()?));
        Ok(Attempt { build, run, fault })
    }

    /// What is wrong with `builder`'s build of the program, or with a run of that.
    pub(crate) fn fault(&self, builder: &Builder) -> Result<Option<Fault>> {
        Ok(self.attempt(builder, &mut Runs::new())?.fault)
    }
}

/// Runs a program with a fresh and writable `.`.
pub(crate) fn run_in_fresh_folder(
    project: &Project,
    host: &Host,
    artifact: &Artifact,
    invocation: Invocation,
    conditions: &Conditions,
    keeps_code: bool,
) -> Result<Outcome> {
    let (_folder, invocation) = in_fresh_folder(invocation, &conditions.fixtures)?;
    let run = match host {
        Host::Wasmtime if !keeps_code => project.engine().run_once_under(artifact, invocation, conditions),
        _ => project.run_under(host, artifact, invocation, conditions),
    };
    Ok(run.context("cannot run a corpus program")?.outcome)
}

/// `invocation` with a fresh and writable `.`, which lasts as long as the folder that comes with it.
pub(super) fn in_fresh_folder(invocation: Invocation, fixtures: &Bundle) -> Result<(TempDir, Invocation)> {
    let folder = files::scratch_folder()?;
    fixtures.unpack(folder.path())?;
    let mounts = vec![Mount::writable(folder.path(), ".")?];
    Ok((folder, Invocation { mounts, ..invocation }))
}
