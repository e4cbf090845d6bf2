//! A checkout before and after host commands have run in it in; the files that they touched out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use crate::project::Project;
use crate::support::files::{SCRATCH_PREFIX, slash_separated};

/// The size and time of each file, by its path from the root.
pub(super) struct Snapshot(BTreeMap<PathBuf, (u64, Option<SystemTime>)>);

impl Snapshot {
    /// It leaves out git's files, and the harness's own.
    pub(super) fn of(project: &Project) -> Snapshot {
        let (root, cache) = (project.root(), project.engine().cache().folder());
        let cache = dunce::canonicalize(cache).or_else(|_| std::path::absolute(cache)).ok();
        let is_users = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_ours = name.starts_with(&*SCRATCH_PREFIX) || Some(entry.path()) == cache.as_deref();
            entry.depth() == 0 || (name != ".git" && !is_ours)
        };
        let describe = |entry: DirEntry| {
            let file = entry.metadata().ok().filter(|file| !file.is_dir())?;
            Some((entry.path().strip_prefix(root).ok()?.to_owned(), (file.len(), file.modified().ok())))
        };
        Snapshot(
            WalkDir::new(root).into_iter().filter_entry(is_users).flatten().filter_map(describe).collect(),
        )
    }

    /// The files that have been made, changed or removed since. Those nearest the root come first.
    pub(super) fn touched_since(&self, project: &Project) -> Vec<String> {
        let now = Snapshot::of(project);
        let paths: BTreeSet<&PathBuf> = self.0.keys().chain(now.0.keys()).collect();
        let mut touched: Vec<&Path> = paths
            .into_iter()
            .filter(|path| self.0.get(*path) != now.0.get(*path))
            .map(|path| &**path)
            .collect();
        touched.sort_by_key(|path| path.iter().count());
        touched.into_iter().map(slash_separated).collect()
    }
}
