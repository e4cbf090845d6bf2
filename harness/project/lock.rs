//! The blessed compiler and its lock: read from their folder, and written there together.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::Project;
use crate::build::compiler::Compiler;
use crate::exec::artifact::{Artifact, Kind};
use crate::manifest::ARTIFACTS_FOLDER;
use crate::support::bundle::Bundle;
use crate::support::digest::Digest;
use crate::support::files::{self, Staged};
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
        Ok(Lock::load_whole(path)?.0)
    }

    /// Also gives the digest of each of the compiler's further files.
    pub(crate) fn load_whole(path: &Path) -> Result<(Lock, BTreeMap<String, Digest>)> {
        let not_a_lock = || format!("{} is not a lock", path.display());
        let mut table: toml::Table = text::read(path)?.parse().with_context(not_a_lock)?;
        if let Some(format) = table.get("format").filter(|format| format.as_integer() != Some(FORMAT)) {
            bail!("{} has format {format}, and this fixpoint reads format {FORMAT}", path.display());
        }
        let further =
            table.remove("artifacts").map(toml::Value::try_into).transpose().with_context(not_a_lock)?;
        Ok((table.try_into().with_context(not_a_lock)?, further.unwrap_or_default()))
    }

    /// Whether this is the lock of `module`.
    pub fn describes(&self, module: &Artifact) -> bool {
        self.sha256 == Digest::of(module.bytes()).to_string() && self.size == module.bytes().len()
    }

    fn text_for(module: &Artifact) -> String {
        let line = |(name, digest)| format!("{} = \"{digest}\"\n", serde_json::json!(name));
        let further: String = module.companions().digests().into_iter().map(line).collect();
        format!(
            "# Written by `fixpoint bless`: the SHA-256 and size of {}.\n\
             format = {FORMAT}\nsha256 = \"{}\"\nsize = {}\n{}{further}",
            module_file(module.kind()),
            Digest::of(module.bytes()),
            module.bytes().len(),
            if further.is_empty() { "" } else { "\n[artifacts]\n" }
        )
    }
}

/// The name in the lock's folder of a blessed compiler of `kind`.
pub(crate) fn module_file(kind: Kind) -> String {
    Path::new(MODULE_FILE).with_extension(kind.extension()).display().to_string()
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
        let (folder, stages) = (self.lock_folder()?, &self.config().compiler);
        let path = folder.join(module_file(stages.form.kind()));
        if !path.exists() {
            return Ok(None);
        }
        let module = Artifact::of_kind(stages.form.kind(), text::read_bytes(&path)?);
        let companions = Bundle::select(&folder.join(ARTIFACTS_FOLDER), &stages.habits.artifacts)?;
        Ok(Some(Compiler::from_wasm("blessed", module.with_companions(companions))))
    }

    /// Makes `module` the blessed compiler. All its files are whole on disk before
    /// any replaces its predecessor, and two runs take turns.
    pub(crate) fn write_blessed(&self, module: &Artifact) -> Result<()> {
        let folder = self.lock_folder()?;
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let turn = File::open(self.manifest_path()).context("cannot open the manifest")?;
        turn.lock().context("cannot lock the manifest")?;
        remove_leftovers(&folder).with_context(|| format!("cannot write in {}", folder.display()))?;
        let (path, further) = (folder.join(module_file(module.kind())), folder.join(ARTIFACTS_FOLDER));
        let mut outdated =
            files::select(&further, self.config().compiler.habits.artifacts.iter().map(String::as_str))?
                .files;
        outdated.retain(|old| module.companions().files().all(|(name, _)| name != old));
        shutdown::uninterrupted(|| {
            let stage = |(name, content)| files::stage(&further.join(name), content);
            let mut staged = module.companions().files().map(stage).collect::<Result<Vec<_>>>()?;
            staged.push(Staged::write(&path, module.bytes())?);
            staged.push(Staged::write(&folder.join(LOCK_FILE), Lock::text_for(module).as_bytes())?);
            staged.into_iter().try_for_each(Staged::commit)?;
            outdated.iter().try_for_each(|name| files::remove_stale(&further.join(name)))?;
            module.set_companions_modes(&further)?;
            module.set_mode(&path)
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
