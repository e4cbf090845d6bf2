//! What every part of the benchmark works with.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;

use super::plan::Plan;
use crate::build::compiler::{Build, Compiler};
use crate::exec::engine::Engine;
use crate::mere::program::compile_in;
use crate::project::Project;

pub(super) struct Bench<'a> {
    pub project: &'a Project,
    pub engine: Arc<Engine>,
    pub stage2: &'a Compiler,
    pub plan: &'a Plan,
    pub scratch: TempDir,
    /// Told the name of each row as it starts.
    pub announce: &'a dyn Fn(&str),
}

impl Bench<'_> {
    /// Whether the filter takes the row called `name`, which is then announced.
    pub(super) fn starts(&self, name: &str) -> bool {
        let is_taken = name.contains(&self.plan.filter);
        if is_taken {
            (self.announce)(name);
        }
        is_taken
    }

    pub(super) fn scratch_file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// The `fixpoint` command with these arguments, and a cache that only this run fills.
    pub(super) fn fixpoint(&self, args: &[&str]) -> Vec<String> {
        let command = self.plan.command.to_string_lossy();
        let cache = self.scratch_file("cache");
        let start = [&*command, "--cache-dir", &cache.to_string_lossy()].map(str::to_owned);
        start.into_iter().chain(args.iter().map(|arg| arg.to_string())).collect()
    }

    /// Has `compiler` build `source`, an absolute path.
    pub(super) fn compile(&self, compiler: &Compiler, source: &Path, cached: bool) -> Result<Build> {
        compile_in(self.project.root(), self.engine.clone(), compiler, source, &[], cached)
    }
}
