//! What a compiler can reach while it works.

use std::path::PathBuf;
use std::sync::Arc;

use super::compiler::Compiler;
use super::filters::Filter;
use super::isolation::Isolation;
use super::output::Form;
use crate::exec::conditions::Launch;
use crate::exec::engine::Engine;
use crate::exec::host::Host;
use crate::exec::mounts::Mount;

/// The guest's name for the fresh folder that holds `{output}`.
pub const SCRATCH: &str = "/.fixpoint";

/// The surroundings in which compilers run.
#[derive(Clone)]
pub(crate) struct Sandbox {
    /// Runs the modules and holds the cache.
    pub engine: Arc<Engine>,
    /// The folder that a compiler sees, read-only, as `.`.
    pub root: PathBuf,
    /// What else it may read.
    pub mounts: Vec<Mount>,
    /// Guest paths that are fresh, writable folders in each build.
    pub fresh_folders: Vec<String>,
    /// Its environment variables.
    pub env: Vec<(String, String)>,
    /// The form of its output.
    pub form: Form,
    pub habits: Habits,
}

/// What sets a compiler apart from a WASI command that writes one file.
#[derive(Clone, Default)]
pub(crate) struct Habits {
    pub launch: Launch,
    /// Globs for the further files in the scratch folder that belong to a stage.
    pub artifacts: Vec<String>,
    /// There is none unless a stage that is a host process works in a copy of the declared files.
    pub isolation: Option<Isolation>,
    /// The same for stage0's command.
    pub command_isolation: Option<Isolation>,
    /// Whether its output may hold the path of the scratch folder, which must then be the same in every build.
    pub may_hold_scratch: bool,
    /// For its diagnostics.
    pub filters: Vec<Filter>,
}

impl Habits {
    /// What is declared for `compiler`, if it is isolated when `host` is what runs modules.
    pub(crate) fn isolation_of(&self, compiler: &Compiler, host: &Host) -> Option<&Isolation> {
        let declared = if compiler.module().is_some() { &self.isolation } else { &self.command_isolation };
        declared.as_ref().filter(|_| compiler.runs_outside(host))
    }
}
