//! Something to build and a way to judge it in; out, whether one builder's build of it works.

use std::time::Duration;

use anyhow::Result;

use super::failure::Failure;
use super::traced::run_traced_compiler;
use crate::build::compiler::{Build, Compiler, Job};
use crate::exec::artifact::Artifact;
use crate::exec::invocation::{Limits, Outcome};
use crate::project::Project;
use crate::suite::{Builder, Program};
use crate::support::quantity::Time;

/// An attempt may take this many times as long as usual, and a little more.
const PATIENCE: u32 = 20;
const LEAST_WAIT: Duration = Duration::from_millis(500);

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
pub enum Subject<'a> {
    Program(Box<Program<'a>>),
    /// The compiler. Without a test it need only be built.
    Compiler {
        project: &'a Project,
        test: Option<Box<CompilerTest>>,
    },
}

impl Subject<'_> {
    pub fn project(&self) -> &Project {
        match self {
            Subject::Program(program) => program.project,
            Subject::Compiler { project, .. } => project,
        }
    }

    pub fn job_for(&self, builder: &Builder) -> Job {
        match self {
            Subject::Program(program) => program.job_for(builder),
            Subject::Compiler { project, .. } => project.compiler_job().with_flags(&builder.flags),
        }
    }

    pub fn build(&self, builder: &Builder) -> Result<Build> {
        self.project().compile(&builder.compiler, &self.job_for(builder))
    }

    pub fn passes(&self, builder: &Builder) -> Result<bool> {
        Ok(self.failure(builder)?.is_none())
    }

    /// How `builder`'s build fails, if it does.
    pub fn failure(&self, builder: &Builder) -> Result<Option<Failure>> {
        if let Subject::Program(program) = self {
            return Ok(program.fault(builder)?.map(|fault| Failure::of_fault(&fault, &program.job)));
        }
        let build = self.build(builder)?;
        match build.product() {
            Some(module) => self.failure_of(module),
            None => Ok(Some(Failure::of_build(&build, &self.job_for(builder)))),
        }
    }

    /// How `module`, a valid build, fails when it is run, if it does.
    pub fn failure_of(&self, module: &Artifact) -> Result<Option<Failure>> {
        Ok(match self {
            Subject::Program(program) => {
                let fault = program.case.judge_run(&program.run(module, |_| ())?);
                fault.map(|fault| Failure::of_fault(&fault, &program.job))
            }
            Subject::Compiler { test: None, .. } => None,
            Subject::Compiler { project, test: Some(test) } => {
                let build = project.compile(&Compiler::from_wasm("candidate", module.clone()), &test.job)?;
                (!same_result(project, &build, &test.expected)).then(|| Failure::of_build(&build, &test.job))
            }
        })
    }

    /// Runs an instrumented build as [`Subject::failure_of`] would run a plain one.
    pub fn run_traced(&self, module: &Artifact, exchange: Vec<u8>) -> Result<Outcome> {
        match self {
            Subject::Program(program) => {
                program.run(module, |invocation| invocation.exchange = Some(exchange))
            }
            Subject::Compiler { project, test } => {
                let job = test.as_ref().map_or_else(|| project.compiler_job(), |test| test.job.clone());
                run_traced_compiler(project, module, &job, exchange)
            }
        }
    }
}

/// Whether two compilers ended alike, said the same and wrote the same.
pub fn same_result(project: &Project, one: &Build, other: &Build) -> bool {
    let [one, other] = [one, other].map(|build| {
        let output = build.output.as_ref().map(|module| project.identity(module));
        (&build.outcome.ending, &build.outcome.stdout, &build.outcome.stderr, output)
    });
    one == other
}

/// Shortens a time limit to what is ample for work that takes `usual`, so that an
/// attempt that never ends costs little.
pub fn shorten(limits: &mut Limits, usual: Duration) {
    let ample = usual * PATIENCE + LEAST_WAIT;
    limits.timeout = Some(Time(limits.timeout.map_or(ample, |limit| limit.0.min(ample))));
}
