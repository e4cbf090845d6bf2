//! A project in; out, the job of building its compiler, or one program.

use std::path::Path;

use anyhow::Result;

use super::Project;
use crate::build::compiler::{Compiler, Job};
use crate::build::sandbox::Sandbox;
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
            job.input = Some(format!("{HOST_FILES}{}", files::guest_path(&real)));
            job.mounts.push(Mount::all_around(&real, HOST_FILES)?);
        }
        Ok(job)
    }

    /// `job`, with the manifest's `flags` if it is to build the compiler and `compiler` takes them.
    pub(super) fn with_stage_flags(&self, compiler: &Compiler, job: &Job) -> Job {
        let flags = if job.input.is_none() { self.stage_flags(compiler) } else { &[] };
        Job { flags: [flags, &job.flags].concat(), ..job.clone() }
    }

    /// The manifest's `flags`, if `compiler` takes them when it builds the next stage.
    pub(crate) fn stage_flags(&self, compiler: &Compiler) -> &[String] {
        let (config, is_stage0) = (self.config(), compiler.name.rsplit(':').next() == Some("stage0"));
        if !is_stage0 || config.stage0_takes_flags { &config.compiler.flags } else { &[] }
    }

    /// The sandbox with the form and the filters of the suite that `job` is from. A job does not say
    /// which that is, so its steps and its program are asked.
    pub(super) fn sandbox_for(&self, job: &Job) -> Result<Sandbox> {
        let mut sandbox = self.sandbox.clone();
        let Some(input) = &job.input else {
            return Ok(sandbox);
        };
        let suite = match (&self.config().corpus, &self.config().probes) {
            (Some(corpus), Some(probes)) if probes.steps == job.steps => {
                let matters =
                    corpus.form != probes.form || !corpus.filters.is_empty() || !probes.filters.is_empty();
                let is_batch =
                    corpus.steps != job.steps || matters && probes.select(self.root())?.files.contains(input);
                if is_batch { probes } else { corpus }
            }
            (Some(suite), _) | (None, Some(suite)) => suite,
            (None, None) => return Ok(sandbox),
        };
        (sandbox.form, sandbox.habits.filters) = (suite.form, suite.filters.clone());
        Ok(sandbox)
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
