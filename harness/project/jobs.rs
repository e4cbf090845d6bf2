//! A project in; out, the job of building its compiler, or one program.

use std::path::Path;

use anyhow::Result;

use super::Project;
use crate::build::compiler::Job;
use crate::exec::host::Host;
use crate::exec::mounts::Mount;
use crate::manifest::Suite;
use crate::support::digest::Digest;
use crate::support::files::{self, slash_separated};
use crate::support::text;

/// The guest's name for the host's whole file system, for a program from outside the project.
const HOST_FILES: &str = "/.host";

#[doc(hidden)]
impl Project {
    /// The job of building the next stage.
    pub fn compiler_job(&self) -> Job {
        let stages = &self.config().compiler;
        Job {
            steps: stages.steps.clone(),
            input: None,
            sources: stages.sources.clone(),
            content: self.sources_digest(),
            flags: Vec::new(),
            mounts: Vec::new(),
            limits: stages.limits,
            host: stages.host.clone(),
            varied: Vec::new(),
            cached: true,
            exchange: None,
        }
    }

    /// The job of building the program at `path`, which may be anywhere, as the corpus is built.
    pub fn program_job(&self, path: &Path) -> Result<Job> {
        let suite = self.config().suite_for_programs()?;
        let real = files::real_path(path)?;
        if let Ok(inside) = real.strip_prefix(self.root()) {
            return self.job_in(suite, &slash_separated(inside));
        }
        let mut job = self.job_in(suite, &slash_separated(&real))?;
        if !matches!(job.host, Host::Runner(_)) {
            job.input = Some(format!("{HOST_FILES}{}", slash_separated(&real)));
            job.mounts.push(Mount::read_only(Path::new("/"), HOST_FILES)?);
        }
        Ok(job)
    }

    /// The job of building `program`, a path from the root, as `suite` says.
    pub(crate) fn job_in(&self, suite: &Suite, program: &str) -> Result<Job> {
        Ok(Job {
            steps: suite.steps.clone(),
            input: Some(program.to_owned()),
            content: Digest::of(text::read_bytes(&self.root().join(program))?),
            ..self.compiler_job()
        })
    }
}
