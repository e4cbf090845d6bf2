//! The blessed compiler and its lock: read from their folder, and written there together.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::Project;
use crate::build::compiler::Compiler;
use crate::exec::artifact::Artifact;
use crate::support::files::Staged;
use crate::support::{shutdown, text};

/// The blessed compiler's name in the lock's folder.
pub const MODULE_FILE: &str = "compiler.wasm";

/// The lock's name in its folder.
pub const LOCK_FILE: &str = "fixpoint.lock";

const FORMAT: i64 = 1;

/// What `fixpoint.lock` says. It holds nothing that differs between two checkouts.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    /// The version of the lock's format.
    pub format: i64,
    /// The SHA-256 of the blessed compiler.
    pub sha256: String,
    /// Its size in bytes.
    pub size: usize,
}

impl Lock {
    /// Reads the lock at `path`.
    pub fn load(path: &Path) -> Result<Lock> {
        let not_a_lock = || format!("{} is not a lock", path.display());
        let table: toml::Table = text::read(path)?.parse().with_context(not_a_lock)?;
        if let Some(format) = table.get("format").filter(|format| format.as_integer() != Some(FORMAT)) {
            bail!("{} has format {format}, and this fixpoint reads format {FORMAT}", path.display());
        }
        table.try_into().with_context(not_a_lock)
    }

    /// Whether this is the lock of `module`.
    pub fn describes(&self, module: &Artifact) -> bool {
        self.sha256 == module.digest().to_string() && self.size == module.bytes().len()
    }

    fn text_for(module: &Artifact) -> String {
        format!(
            "# Written by `fixpoint bless`: the SHA-256 and size of {MODULE_FILE}.\n\
             format = {FORMAT}\nsha256 = \"{}\"\nsize = {}\n",
            module.digest(),
            module.bytes().len()
        )
    }
}

#[doc(hidden)]
impl Project {
    /// The folder of the blessed compiler; an error if the manifest has no `[lock]`.
    pub fn lock_folder(&self) -> Result<PathBuf> {
        let missing = "the manifest has no [lock] table: add one, with `folder = \"stage2\"`";
        Ok(self.root().join(self.config().lock_folder.as_ref().context(missing)?))
    }

    /// The blessed compiler, valid or not; `None` if it is not there.
    pub fn blessed(&self) -> Result<Option<Compiler>> {
        let path = self.lock_folder()?.join(MODULE_FILE);
        let bytes = path.exists().then(|| text::read_bytes(&path)).transpose()?;
        let kind = self.config().compiler.form.kind();
        Ok(bytes.map(|bytes| Compiler::from_wasm("blessed", Artifact::of_kind(kind, bytes))))
    }

    /// Makes `module` the blessed compiler. Both files are whole on disk before
    /// either replaces its predecessor, and two runs take turns.
    pub(crate) fn write_blessed(&self, module: &Artifact) -> Result<()> {
        let folder = self.lock_folder()?;
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let turn = File::open(self.manifest_path()).context("cannot open the manifest")?;
        turn.lock().context("cannot lock the manifest")?;
        remove_leftovers(&folder).with_context(|| format!("cannot write in {}", folder.display()))?;
        shutdown::uninterrupted(|| {
            let staged_module = Staged::write(&folder.join(MODULE_FILE), module.bytes())?;
            let staged_lock = Staged::write(&folder.join(LOCK_FILE), Lock::text_for(module).as_bytes())?;
            staged_module.commit()?;
            staged_lock.commit()
        })
    }
}

/// Removes the half-written files of a run that was killed.
fn remove_leftovers(folder: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(Staged::PREFIX) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
