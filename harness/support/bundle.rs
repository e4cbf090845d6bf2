//! Some files, held in memory by name: read from one folder, hashed together, and written to another.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Serialize, Serializer};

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
