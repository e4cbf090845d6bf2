//! Some files, held in memory by name: read from one folder, hashed together, and written to another.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Serialize, Serializer};
use walkdir::WalkDir;

use super::digest::Digest;
use super::{files, text};

/// Clones share the contents. It serialises as each name with its digest.
#[derive(Clone, Default)]
pub(crate) struct Bundle(Arc<BTreeMap<String, Vec<u8>>>);

impl Bundle {
    /// The files `names`, which are paths from `folder`.
    pub(crate) fn read(folder: &Path, names: impl IntoIterator<Item = String>) -> Result<Bundle> {
        let read = |name: String| text::read_bytes(&folder.join(&name)).map(|content| (name, content));
        names.into_iter().map(read).collect()
    }

    /// The files that `globs` find under `folder`.
    pub(crate) fn select(folder: &Path, globs: &[String]) -> Result<Bundle> {
        Bundle::read(folder, files::select(folder, globs.iter().map(String::as_str))?.files)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// By name.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(name, content)| (name.as_str(), content.as_slice()))
    }

    pub(crate) fn digests(&self) -> BTreeMap<&str, Digest> {
        self.files().map(|(name, content)| (name, Digest::of(content))).collect()
    }

    /// Removes from `folder` all that is not one of these files or on the way to one, the folder
    /// itself included. A link is removed, and not what it leads to.
    pub(crate) fn remove_others(&self, folder: &Path) -> Result<()> {
        let paths = Vec::from_iter(self.files().map(|(name, _)| folder.join(name)));
        for entry in WalkDir::new(folder).follow_root_links(false).contents_first(true).into_iter().flatten()
        {
            let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
            let removed = match is_folder {
                true if !paths.iter().any(|own| own != path && own.starts_with(path)) => fs::remove_dir(path),
                false if !paths.iter().any(|own| own == path) => fs::remove_file(path),
                _ => Ok(()),
            };
            removed.with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }

    /// Puts the files in a folder of the harness's own.
    pub(crate) fn unpack(&self, folder: &Path) -> Result<()> {
        let write = |(name, content)| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, content)
        };
        self.files().try_for_each(write).context("cannot write to the scratch folder")
    }
}

impl FromIterator<(String, Vec<u8>)> for Bundle {
    fn from_iter<T: IntoIterator<Item = (String, Vec<u8>)>>(files: T) -> Bundle {
        Bundle(Arc::new(files.into_iter().collect()))
    }
}

impl Serialize for Bundle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.digests().serialize(serializer)
    }
}

impl std::fmt::Debug for Bundle {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.digests().fmt(out)
    }
}
