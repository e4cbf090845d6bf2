//! A range of commits in; out, each seed that they bring, and whether its sources give it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::rebuild::Rebuilder;
use super::{Progress, ends};
use crate::exec::artifact::Kind;
use crate::manifest::{ARTIFACTS_FOLDER, Manifest};
use crate::project::git::{Commit, Repository};
use crate::project::lock::module_file;
use crate::project::revisions::Revisions;
use crate::report::audit::{Audit, Seed};
use crate::support::text::{self, count};

/// Audits `range`: `FROM..TO`, or all that one revision reaches. Each seed goes to `on_seed` once it is judged.
pub(crate) fn audit(
    revisions: &Revisions,
    range: &str,
    progress: &dyn Progress,
    on_seed: impl Fn(&Seed),
) -> Result<Audit> {
    let repository = revisions.repository()?;
    let (before, tip) = match range.contains("..") {
        true => ends(repository, range).map(|[before, tip]| (Some(before), tip))?,
        false => (None, repository.commit(range)?),
    };
    let before = Vec::from_iter(&before);
    // At the edge of a shallow clone, any seed would look new.
    let commits = repository.commits(&tip, &before)?;
    let folders = lock_folders(revisions, &tip)?;
    let folders = Vec::from_iter(folders.iter().map(PathBuf::as_path));
    let mut brought = Vec::new();
    for commit in repository.commits_at(&folders, &tip, &before)? {
        brought.extend(seed_of(repository, &commit, &folders)?.map(|file| (commit, file)));
    }
    progress.milestone(&format!(
        "rebuilding {} in {}",
        count(brought.len(), "seed"),
        count(commits.len(), "commit")
    ));
    let names = BTreeSet::from_iter(brought.iter().filter_map(|(_, file)| file.file_name()));
    let places = Vec::from_iter(folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))));
    let places = Vec::from_iter(places.iter().map(PathBuf::as_path));
    let mut rebuilder = Rebuilder::new(revisions, &places, progress);
    let mut seeds = Vec::new();
    for (commit, file) in brought {
        on_seed(seeds.push_mut(rebuilder.judge(&commit, &repository.top().join(file))?));
    }
    Ok(Audit { format: 1, seeds })
}

/// The file of the seed that `commit` brings. A seed is new if any of its artifacts is, and is not if
/// it is only moved or given another mode. Whatever else lies in its folder is no part of it.
fn seed_of(repository: &Repository, commit: &Commit, folders: &[&Path]) -> Result<Option<PathBuf>> {
    let modules = [Kind::Wasm, Kind::Native, Kind::Bytes].map(|kind| PathBuf::from(module_file(kind)));
    let parents = repository.parents(commit)?;
    let seed = |folder: &Path, file: &Path| {
        let file = Path::new(".").join(file);
        let name = file.strip_prefix(folder).ok()?;
        let is_artifact = name.starts_with(ARTIFACTS_FOLDER);
        let seeds = modules.iter().filter(|module| is_artifact || *module == name);
        let seed = seeds.map(|it| folder.join(it)).find(|it| repository.object_at(commit, it).is_some())?;
        let object = repository.object_at(commit, &file);
        let had_it = |parent| folders.iter().any(|it| repository.object_at(parent, &it.join(name)) == object);
        (!parents.iter().any(had_it)).then_some(seed)
    };
    let files = repository.new_in(commit, folders)?;
    Ok(files.iter().find_map(|file| folders.iter().find_map(|folder| seed(folder, file))))
}

/// Every folder that the manifest has ever kept its seed in, as a path from the top that starts with `.`.
fn lock_folders(revisions: &Revisions, tip: &Commit) -> Result<BTreeSet<PathBuf>> {
    let repository = revisions.repository()?;
    let name = revisions.manifest_path().strip_prefix(repository.top())?;
    let edits = repository.commits_at(&[name], tip, &[])?;
    let texts = edits.iter().filter_map(|commit| repository.text_at(commit, name));
    let folder = |text: String| {
        let mut path = Path::new(".").join(name.parent()?);
        for part in Manifest::lock_folder_in(&text)?.iter() {
            match part.to_str()? {
                ".." if path.pop() && path.starts_with(".") => {}
                ".." | "/" => return None,
                _ => path.push(part),
            }
        }
        Some(path)
    };
    let folders =
        BTreeSet::from_iter(texts.chain([text::read(revisions.manifest_path())?]).filter_map(folder));
    ensure!(!folders.is_empty(), "there are no seeds to audit: the manifest has never had a [lock] table");
    Ok(folders)
}
