//! A place to stand between a project and every build and run that is made for it.
//!
//! Mutation runs the gate itself from here: it answers what is known already, and bounds the rest.

use std::sync::Arc;

use anyhow::Result;

use super::Project;
use crate::build::built::Built;
use crate::build::compiler::{Compiler, Job};
use crate::exec::artifact::Artifact;
use crate::exec::conditions::{Conditions, Run};
use crate::exec::host::Host;
use crate::exec::invocation::{Invocation, Outcome};

/// Really does a job.
pub(crate) type Compile<'a> = &'a dyn Fn(&Compiler, &Job, &Conditions) -> Result<Built>;

/// Really runs the program in question.
pub(crate) type Perform<'a> = &'a dyn Fn(Invocation, &Conditions) -> Result<Run>;

/// A run of a program, before it is made.
pub(crate) struct Request<'a> {
    pub host: &'a Host,
    pub module: &'a Artifact,
    pub invocation: Invocation,
    pub conditions: &'a Conditions,
}

pub(crate) trait Interposer: Send + Sync {
    fn build(
        &self,
        compiler: &Compiler,
        job: &Job,
        conditions: &Conditions,
        compile: Compile,
    ) -> Result<Built>;

    fn run(&self, request: Request, perform: Perform) -> Result<Run>;
}

impl Project {
    pub(crate) fn with_interposer(self, interposer: Arc<dyn Interposer>) -> Project {
        Project { interposer: Some(interposer), ..self }
    }

    /// Whether someone must be shown every run, so that none may be left out as known to pass.
    pub(crate) fn is_interposed(&self) -> bool {
        self.interposer.is_some()
    }

    /// [`Project::compile`], under further conditions.
    pub(crate) fn compile_under(
        &self,
        compiler: &Compiler,
        job: &Job,
        conditions: &Conditions,
    ) -> Result<Built> {
        let compile: Compile = &|compiler, job, conditions| self.sandbox.compile(compiler, job, conditions);
        match &self.interposer {
            Some(interposer) => interposer.build(compiler, job, conditions, compile),
            None => compile(compiler, job, conditions),
        }
    }

    /// Runs a corpus program or a probe.
    pub(crate) fn run(&self, host: &Host, module: &Artifact, invocation: Invocation) -> Result<Outcome> {
        Ok(self.run_under(host, module, invocation, &Conditions::default())?.outcome)
    }

    /// [`Project::run`], under further conditions.
    pub(crate) fn run_under(
        &self,
        host: &Host,
        module: &Artifact,
        invocation: Invocation,
        conditions: &Conditions,
    ) -> Result<Run> {
        let perform: Perform = &|invocation, conditions| {
            host.run_under(self.engine(), module, invocation, conditions, self.root())
        };
        match &self.interposer {
            Some(interposer) => interposer.run(Request { host, module, invocation, conditions }, perform),
            None => perform(invocation, conditions),
        }
    }
}
