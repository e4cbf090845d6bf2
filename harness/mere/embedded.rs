//! The Mere project that is built into the command: its files, and its blessed compiler.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};

use crate::build::compiler::Compiler;
use crate::exec::artifact::Artifact;
use crate::exec::engine::Engine;
use crate::manifest::FILE_NAME;
use crate::project::lock::MODULE_FILE;
use crate::project::{Origin, Project};
use crate::support::files;

static MANIFEST: &str = include_str!("../../fixpoint.toml");
static STAGE1: Dir = include_dir!("$CARGO_MANIFEST_DIR/stage1");
static STAGE2: Dir = include_dir!("$CARGO_MANIFEST_DIR/stage2");
static CORPUS: Dir = include_dir!("$CARGO_MANIFEST_DIR/corpus");

/// Whether `path` is what a module calls a file of the runtime.
pub(super) fn is_runtime_file(path: &str) -> bool {
    path.starts_with("runtime/") && STAGE1.get_file(path).is_some()
}

/// The blessed compiler; `None` in a command that was built without one.
pub fn blessed() -> Option<Compiler> {
    Some(Compiler::from_wasm("blessed", Artifact::new(STAGE2.get_file(MODULE_FILE)?.contents())))
}

/// The built-in sources and corpus, unpacked into a folder that goes away with the project.
pub fn project(engine: Arc<Engine>) -> Result<Project> {
    let copy = files::scratch_folder()?;
    unpack(copy.path()).context("cannot unpack the built-in sources")?;
    let manifest = copy.path().join(FILE_NAME);
    Project::open_from(Origin::BuiltIn { _copy: copy }, &manifest, engine)
}

fn unpack(root: &Path) -> std::io::Result<()> {
    for (name, folder) in [("stage1", &STAGE1), ("stage2", &STAGE2), ("corpus", &CORPUS)] {
        fs::create_dir(root.join(name))?;
        folder.extract(root.join(name))?;
    }
    fs::write(root.join(FILE_NAME), MANIFEST)
}
