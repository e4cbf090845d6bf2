//! Something to build and a way to judge it in; out, whether one builder's build of it works.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;

use anyhow::Result;

use super::failure::Failure;
use super::patience::{Patience, Work};
use crate::build::compiler::{Build, Compiler, Job};
use crate::exec::artifact::Artifact;
use crate::exec::invocation::Outcome;
use crate::project::Project;
use crate::suite::{Builder, IrComplaint, Program};
use crate::support::digest::Digest;

/// Is told what a hunt is waiting for.
pub type Activity<'a> = &'a (dyn Fn(&str) + Sync);

/// Stage1, without which there is nothing to hunt with.
pub fn stage1(project: &Project) -> Result<Builder> {
    Ok(Builder::plain(project.stage(1)??, 1))
}

/// A job that a build of the compiler must do as its builder did.
pub struct CompilerTest {
    pub job: Job,
    pub expected: Build,
}

/// What is built, and how it is judged.
pub enum Task<'a> {
    Program(Box<Program<'a>>),
    /// Without a test it need only be built.
    Compiler(Option<Box<CompilerTest>>),
}

/// A task, and what has come of it so far: no build or run is made twice.
pub struct Subject<'a> {
    pub project: &'a Project,
    pub task: Task<'a>,
    pub activity: Activity<'a>,
    pub patience: Patience,
    /// By the compiler's identity and the flags.
    builds: Mutex<HashMap<(String, Vec<String>), Build>>,
    failures: Mutex<HashMap<Digest, Option<Failure>>>,
}

impl<'a> Subject<'a> {
    pub fn new(project: &'a Project, task: Task<'a>, activity: Activity<'a>) -> Self {
        let (patience, builds, failures) = Default::default();
        Subject { project, task, activity, patience, builds, failures }
    }

    /// This subject, of which `builder` is known to make `build`.
    pub fn knowing(mut self, builder: &Builder, build: &Build) -> Self {
        self.builds.get_mut().expect("no holder panics").insert(key(builder), build.clone());
        self
    }

    pub fn job_for(&self, builder: &Builder) -> Job {
        match &self.task {
            Task::Program(program) => program.job_for(builder),
            Task::Compiler(_) => self.project.compiler_job().with_flags(&builder.flags),
        }
    }

    pub fn build(&self, builder: &Builder) -> Result<Build> {
        once(&self.builds, key(builder), || {
            (self.activity)(&format!("trying the build by {}", builder.command_line()));
            let work = Work::Build(builder.compiler.identity());
            let build =
                self.patience.compile(&work, self.project, &builder.compiler, &self.job_for(builder))?;
            if build.product().is_some() {
                self.patience.note(work, &build.outcome);
            }
            Ok(build)
        })
    }

    pub fn passes(&self, builder: &Builder) -> Result<bool> {
        Ok(self.failure(builder)?.is_none())
    }

    /// How `builder`'s build fails, if it does.
    pub fn failure(&self, builder: &Builder) -> Result<Option<Failure>> {
        let build = self.build(builder)?;
        if let Task::Program(program) = &self.task {
            let fault = program.case.judge_build(&build, builder.number);
            if fault.is_some() || program.case.must_be_refused() {
                return Ok(fault.map(|fault| Failure::of_fault(&fault, &program.job)));
            }
        }
        match build.product() {
            Some(module) => self.failure_of(module),
            None => Ok(Some(Failure::of_build(&build, &self.job_for(builder)))),
        }
    }

    /// What the IR check says of `builder`'s build, if it complains.
    pub fn complaint(&self, builder: &Builder) -> Result<Option<IrComplaint>> {
        IrComplaint::of_job(self.project, &builder.compiler, &self.job_for(builder), &self.build(builder)?)
    }

    /// How `module`, a valid build, fails when it is run, if it does.
    pub fn failure_of(&self, module: &Artifact) -> Result<Option<Failure>> {
        once(&self.failures, module.digest(), || {
            let (outcome, failure) = match &self.task {
                Task::Program(program) => {
                    let run = self.patience.run(&Work::Run, program, module, None)?;
                    let fault = program.case.judge_run(&run);
                    (run, fault.map(|fault| Failure::of_fault(&fault, &program.job)))
                }
                Task::Compiler(None) => return Ok(None),
                Task::Compiler(Some(test)) => {
                    let candidate = Compiler::from_wasm("candidate", module.clone());
                    let build = self.patience.compile(&Work::Run, self.project, &candidate, &test.job)?;
                    let differs = !same_result(self.project, &build, &test.expected);
                    let failure = differs.then(|| Failure::of_build(&build, &test.job));
                    (build.outcome, failure)
                }
            };
            if failure.is_none() {
                self.patience.note(Work::Run, &outcome);
            }
            Ok(failure)
        })
    }

    /// Runs an instrumented build as [`Subject::failure_of`] would run a plain one.
    pub fn run_traced(&self, module: &Artifact, exchange: Vec<u8>) -> Result<Outcome> {
        let (work, exchange) = (&Work::TracedRun, Some(exchange));
        match &self.task {
            Task::Program(program) => self.patience.run(work, program, module, exchange),
            Task::Compiler(test) => {
                let job = test.as_ref().map_or_else(|| self.project.compiler_job(), |test| test.job.clone());
                let traced = Compiler::from_wasm("traced", module.clone());
                Ok(self.patience.compile(work, self.project, &traced, &Job { exchange, ..job })?.outcome)
            }
        }
    }
}

fn key(builder: &Builder) -> (String, Vec<String>) {
    (format!("{} {}", builder.number, builder.compiler.identity()), builder.flags.clone())
}

/// What `known` has for `key`, after `make` has supplied that if need be.
pub fn once<K: Hash + Eq, V: Clone>(
    known: &Mutex<HashMap<K, V>>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<V> {
    let known = || known.lock().expect("no holder panics");
    let earlier = known().get(&key).cloned();
    let value = earlier.map_or_else(make, Ok)?;
    Ok(known().entry(key).or_insert(value).clone())
}

/// Whether two compilers ended alike, said the same and wrote the same.
pub fn same_result(project: &Project, one: &Build, other: &Build) -> bool {
    let [one, other] = [one, other].map(|build| {
        let output = build.output.as_ref().map(|module| project.identity(module));
        (&build.outcome.ending, &build.outcome.stdout, &build.outcome.stderr, output)
    });
    one == other
}
