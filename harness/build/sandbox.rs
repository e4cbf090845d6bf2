//! What a compiler can reach while it works.

use std::path::PathBuf;
use std::sync::Arc;

use super::output::Form;
use crate::exec::engine::Engine;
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
}
