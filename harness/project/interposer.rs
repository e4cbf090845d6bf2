//! A place to stand between a project and every build and run that is made for it.
//!
//! Mutation runs the gate itself from here: it answers what is known already, and bounds the rest.

use std::sync::Arc;

use anyhow::Result;

use super::Project;
use crate::build::built::Built;
use crate::build::compiler::{Compiler, Job};
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::{Conditions, Run};
use crate::exec::host::Host;
use crate::exec::invocation::Invocation;
use crate::support::files;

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
        let job = &self.with_stage_flags(compiler, job);
        let compile: Compile =
            &|compiler, job, conditions| self.sandbox_for(job)?.compile(compiler, job, conditions);
        match &self.interposer {
            Some(interposer) => {
                // A build is not the same one under another adapter.
                let launch = self.sandbox.habits.launch.clone();
                interposer.build(compiler, job, &Conditions { launch, ..conditions.clone() }, compile)
            }
            None => compile(compiler, job, conditions),
        }
    }

    /// A runner starts in the program's folder, and is given the real paths of the project's files that it names.
    fn run_in_own_folder(
        &self,
        words: &[String],
        module: &Artifact,
        mut invocation: Invocation,
        conditions: &Conditions,
    ) -> Result<Run> {
        let anchored = |(position, word): (usize, &String)| match self.root().join(word) {
            path if path.exists() && word != "." && (position > 0 || word.contains('/')) => {
                files::slash_separated(&path)
            }
            _ => word.clone(),
        };
        let (host, spare) =
            (Host::Runner(words.iter().enumerate().map(anchored).collect()), files::scratch_folder()?);
        let folder = invocation.mounts.first().map_or(spare.path(), |mount| &mount.host).to_owned();
        invocation.env.extend(std::env::var("PATH").map(|path| ("PATH".to_owned(), path)));
        host.run_under(self.engine(), module, invocation, conditions, &folder)
    }

    /// Runs a corpus program or a probe.
    pub(crate) fn run_under(
        &self,
        host: &Host,
        module: &Artifact,
        invocation: Invocation,
        conditions: &Conditions,
    ) -> Result<Run> {
        let perform: Perform = &|invocation, conditions| {
            let (Host::Runner(words), true) =
                (host, module.kind() != Kind::Wasm || !conditions.fixtures.is_empty())
            else {
                return host.run_under(self.engine(), module, invocation, conditions, self.root());
            };
            self.run_in_own_folder(words, module, invocation, conditions)
        };
        match &self.interposer {
            Some(interposer) => interposer.run(Request { host, module, invocation, conditions }, perform),
            None => perform(invocation, conditions),
        }
    }
}
