//! The Mere project that build.rs packed into the command: its files, and its blessed compiler.

use std::collections::BTreeMap;
use std::fs;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};

use crate::artifact::Artifact;
use crate::compiler::Compiler;
use crate::engine::Engine;
use crate::project::Project;

/// For each file its name and then its content, both after a 32-bit length.
static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/project.archive"));

/// Each file's content, by its name.
pub(super) static FILES: LazyLock<BTreeMap<&str, &[u8]>> = LazyLock::new(|| {
    let mut rest = ARCHIVE;
    let mut field = move || {
        let (length, after) = rest.split_first_chunk()?;
        let (field, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        rest = after;
        Some(field)
    };
    std::iter::from_fn(move || Some((str::from_utf8(field()?).ok()?, field()?))).collect()
});

/// The blessed compiler; `None` in a command that was built before the first `fixpoint bless`.
pub fn blessed() -> Option<Compiler> {
    let bytes = FILES.get("stage2/compiler.wasm")?;
    Some(Compiler::from_wasm("blessed", Artifact::new(*bytes)))
}

/// The built-in sources and corpus, unpacked into a folder that goes away with the project.
pub fn project(engine: Arc<Engine>) -> Result<Project> {
    let folder = crate::files::scratch_folder()?;
    for (name, content) in FILES.iter() {
        let path = folder.path().join(name);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        made.and_then(|()| fs::write(&path, content)).context("cannot unpack the built-in sources")?;
    }
    Project::open_unpacked(folder, engine)
}
