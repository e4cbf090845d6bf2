//! Something that both sides of a comparison build from the head's files: a program, or the compiler.

use anyhow::{Context, Result};

use super::side::Side;
use crate::build::built::Built;
use crate::build::compiler::{Build, Compiler, Job};
use crate::exec::artifact::Artifact;
use crate::exec::conditions::{Conditions, Run};
use crate::exec::invocation::{Ending, Outcome};
use crate::project::Project;
use crate::report::comparison::Both;
use crate::report::comparison::remarks::THE_COMPILER;
use crate::suite::{Case, Fault, Program};
use crate::support::digest::Digest;

/// A base that times out after so many times the head's fuel has run away.
const RUNAWAY: u64 = 100;

pub(super) struct Input<'a> {
    pub name: String,
    /// The head's.
    pub project: &'a Project,
    pub sides: Both<&'a Side>,
    /// Each side is called as its own manifest says.
    pub jobs: Both<Job>,
    /// What each side does its job in. Both hold the head's files.
    pub callers: Both<&'a Project>,
    /// There is none for the compiler.
    pub program: Option<Program<'a>>,
}

fn calls(caller: &Project, job: &Job) -> String {
    let stages = &caller.config().compiler;
    let own_flags = job.input.is_none().then_some(&stages.flags);
    format!("{:?}", (&job.input, &job.steps, &job.flags, own_flags, &stages.env))
}

pub(super) fn metered() -> Conditions {
    Conditions { metered: true, ..Conditions::default() }
}

impl<'a> Input<'a> {
    pub(super) fn compiler(sides: Both<&'a Side>, callers: Both<&'a Project>) -> Input<'a> {
        let Both { base: own, head } = sides.map(|side| side.project.compiler_job());
        let jobs = Both { base: Job { steps: own.steps, flags: own.flags, ..head.clone() }, head };
        Input { name: THE_COMPILER.to_owned(), project: callers.head, sides, jobs, callers, program: None }
    }

    /// The program at `path`, from the head's root.
    pub(super) fn program(
        sides: Both<&'a Side>,
        callers: Both<&'a Project>,
        path: &str,
    ) -> Result<Input<'a>> {
        let project = &sides.head.project;
        let program =
            Program::read(project, &project.root().join(path)).with_context(|| format!("in {path}"))?;
        let suite = sides.base.project.config().corpus.as_ref().unwrap_or(program.suite);
        let job = Job { steps: suite.steps.clone(), ..program.job.clone() };
        let base = Program { suite, job, ..program.clone() }.job_for(&sides.base.builder);
        let jobs = Both { base, head: program.job_for(&sides.head.builder) };
        Ok(Input { name: path.to_owned(), project, sides, jobs, callers, program: Some(program) })
    }

    /// Whether one compiler does one job on both sides, so that there is nothing to measure twice.
    pub(super) fn is_same_work(&self) -> bool {
        self.is_same_job() && self.sides.base.module.digest() == self.sides.head.module.digest()
    }

    fn is_same_job(&self) -> bool {
        calls(self.callers.base, &self.jobs.base) == calls(self.callers.head, &self.jobs.head)
    }

    /// Builds it on each side. The base's manifest may name files that the head has moved or lacks,
    /// so a base that fails in its own way is called in the head's from then on.
    pub(super) fn build(&mut self) -> Result<Both<Built>> {
        let head =
            self.project.compile_under(&self.sides.head.builder.compiler, &self.jobs.head, &metered())?;
        if self.is_same_work() {
            return Ok(Both { base: head.clone(), head });
        }
        let own = self.build_base(&head);
        if self.is_same_job() || own.as_ref().is_ok_and(|built| self.fault(&built.build).is_none()) {
            return Ok(Both { base: own?, head });
        }
        (self.jobs.base, self.callers.base) = (self.jobs.head.clone(), self.callers.head);
        Ok(Both { base: self.build_base(&head)?, head })
    }

    /// The test of a mended hang would cost every later comparison the whole time limit, so the cache
    /// remembers a base that ran away. One that is only slow, or short of a core, has used too little fuel.
    fn build_base(&self, head: &Built) -> Result<Built> {
        let (caller, job) = (self.callers.base, &self.jobs.base);
        let (base, cache) = (self.sides.base, self.project.engine().cache());
        let work = (calls(caller, job), job.content, head.build.outcome.reads.stamp(), job.limits);
        let key = Digest::of_value(&("runs away", base.module.digest(), work));
        let is_runaway = |fuel: u64| head.usage.is_some_and(|head| fuel / RUNAWAY > head.fuel);
        let remembered = cache.get(key).and_then(|entry| serde_json::from_slice(&entry).ok());
        if let Some(limit) = job.limits.timeout.filter(|_| remembered.is_some_and(is_runaway)) {
            let build = Build { outcome: Outcome::of(Ending::TimedOut(limit)), ..Build::default() };
            return Ok(Built { build, ..Built::default() });
        }
        let built = caller.compile_under(&base.builder.compiler, job, &metered())?;
        if let (Ending::TimedOut(_), Some(usage)) = (&built.build.outcome.ending, built.usage) {
            cache.put(key, &serde_json::to_vec(&usage.fuel)?);
        }
        Ok(built)
    }

    /// What is wrong with how a settled compiler built or refused it.
    pub(super) fn fault(&self, build: &Build) -> Option<Fault> {
        let number = self.sides.head.builder.number;
        match &self.program {
            Some(program) => program.case.judge_build(build, number),
            None => Case::default().judge_build(build, number),
        }
    }

    pub(super) fn must_be_refused(&self) -> bool {
        self.program.as_ref().is_some_and(|program| program.case.must_be_refused())
    }

    /// Runs a build of it. The compiler's run is to build itself, and its stdout is then the hash of that.
    pub(super) fn run(&self, artifact: &Artifact, how: Running) -> Result<Run> {
        let Running { conditions, exchange, cached } = how;
        if let Some(program) = &self.program {
            let job = Job { cached, ..program.job.clone() };
            return Program { job, ..program.clone() }.run_pinned(artifact, &conditions, exchange);
        }
        let compiler = Compiler::from_wasm(THE_COMPILER, artifact.clone());
        let job = Job { exchange, cached, ..self.jobs.head.clone() };
        let Built { build, usage, .. } = self.project.compile_under(&compiler, &job, &conditions)?;
        let product = build.product().map(|product| self.project.identity(product).to_string());
        let mut run = Run::from(build.outcome);
        (run.outcome.stdout, run.usage) = (product.unwrap_or_default().into_bytes(), usage);
        Ok(run)
    }
}

/// How an input is run. By default it is plainly, and really.
#[derive(Default)]
pub(super) struct Running {
    pub conditions: Conditions,
    pub exchange: Option<Vec<u8>>,
    pub cached: bool,
}

impl Running {
    pub(super) fn metered() -> Running {
        Running { conditions: metered(), exchange: None, cached: true }
    }
}
