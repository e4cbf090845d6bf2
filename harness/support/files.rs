//! Files on the host: found by ordered globs, and written whole or not at all.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use glob::{MatchOptions, Pattern};
use tempfile::{NamedTempFile, TempDir};
use walkdir::WalkDir;

use super::{platform, shutdown};

/// A file system in memory, where the order of a folder's entries can be chosen.
pub(crate) const IN_MEMORY: &str = "/dev/shm";

/// How the name of each scratch folder of this process starts.
pub(crate) static SCRATCH_PREFIX: LazyLock<String> =
    LazyLock::new(|| format!("fixpoint-{:016x}-", RandomState::new().hash_one(std::process::id())));

/// A folder of the harness's own, removed when it is dropped or a signal ends the command.
pub(crate) fn scratch_folder() -> Result<TempDir> {
    scratch_folder_in(&env::temp_dir())
}

/// A scratch folder in the temporary folder, or in [`IN_MEMORY`].
pub(crate) fn scratch_folder_in(place: &Path) -> Result<TempDir> {
    let mut builder = platform::temporaries(0o700);
    let folder = shutdown::uninterrupted(|| builder.prefix(&*SCRATCH_PREFIX).tempdir_in(place));
    folder.context("cannot make a scratch folder")
}

/// The real path of a scratch folder that [`scratch_folder_named`] may make later. Nobody can guess it.
pub(crate) fn name_for_scratch_folder() -> Result<PathBuf> {
    let place = dunce::canonicalize(env::temp_dir()).context("cannot make a scratch folder")?;
    Ok(place.join(format!("{}{:016x}", *SCRATCH_PREFIX, RandomState::new().hash_one(()))))
}

/// It is an error if anything is there already.
pub(crate) fn scratch_folder_named(path: &Path) -> Result<TempDir> {
    let (place, name) = path.parent().zip(path.file_name()).context("a scratch folder has a name")?;
    let mut builder = platform::temporaries(0o700);
    let folder = shutdown::uninterrupted(|| builder.prefix(name).rand_bytes(0).tempdir_in(place));
    folder.context("cannot make a scratch folder")
}

/// Removes every scratch folder of this process, though another thread may still be writing there.
pub(crate) fn remove_scratch_folders() {
    super::workplace::remove_all();
    const ATTEMPTS: usize = 20;
    let places = [env::temp_dir(), IN_MEMORY.into()];
    for entry in places.iter().flat_map(fs::read_dir).flatten().flatten() {
        let path = entry.path();
        if entry.file_name().to_string_lossy().starts_with(&*SCRATCH_PREFIX) {
            // Under another name, it is out of reach of whatever goes by the old one.
            let moved = path.with_extension("old");
            let path = fs::rename(&path, &moved).map_or(path, |()| moved);
            let _ = (0..ATTEMPTS).any(|_| fs::remove_dir_all(&path).is_ok());
        }
    }
}

/// Content that is safely on disk beside its destination, and not yet in its place.
pub(crate) struct Staged {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Staged {
    /// How the name of a file that is still being written starts.
    pub(crate) const PREFIX: &str = ".fixpoint-new-";

    pub(crate) fn write(destination: &Path, content: &[u8]) -> Result<Staged> {
        let write = || {
            let destination = dunce::canonicalize(destination).unwrap_or(destination.into());
            let mut builder = platform::temporaries(0o666);
            let folder = destination.parent().unwrap_or(Path::new("."));
            let mut file = builder.prefix(Staged::PREFIX).tempfile_in(folder)?;
            file.as_file_mut().write_all(content)?;
            file.as_file().sync_all()?;
            std::io::Result::Ok(Staged { file, destination })
        };
        write().with_context(|| cannot_write(destination))
    }

    pub(crate) fn commit(self) -> Result<()> {
        let placed = self.file.persist(&self.destination).map(drop);
        placed.with_context(|| cannot_write(&self.destination))
    }
}

/// Replaces the file at `path` in one step, so that a failure leaves the old
/// content. Missing folders are made; a device or pipe is simply written to.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    if is_special(path) {
        return fs::write(path, content).with_context(|| cannot_write(path));
    }
    shutdown::uninterrupted(|| stage(path, content)?.commit())
}

/// Fails as [`write()`] would for want of a folder or of permission, before long work is lost to that.
pub fn ensure_writable(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    if is_special(path) {
        return Ok(());
    }
    shutdown::uninterrupted(|| stage(path, b"").map(drop))
}

fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// [`Staged::write`], which makes missing folders.
pub(crate) fn stage(path: &Path, content: &[u8]) -> Result<Staged> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).with_context(|| cannot_write(path))?;
    }
    Staged::write(path, content)
}

/// Lets whoever may read the file at `path` run it.
pub(crate) fn make_executable(path: &Path) -> Result<()> {
    platform::make_executable(path).with_context(|| cannot_write(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Removes the plain file at `path`, or empties the one that a link there leads to,
/// so that an earlier run's result cannot pass for this one's.
pub fn remove_stale(path: &Path) -> Result<()> {
    let removed = match (path.is_file(), path.is_symlink()) {
        (false, _) => Ok(()),
        (true, false) => fs::remove_file(path),
        (true, true) => fs::write(path, b""),
    };
    removed.with_context(|| format!("cannot replace {}", path.display()))
}

/// `path` with every link resolved; an error names the file.
pub(crate) fn real_path(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The files that a list of globs selects.
#[derive(Default)]
pub(crate) struct Selection {
    /// Paths relative to the root: in the order of the patterns, and by name within one.
    pub(crate) files: Vec<String>,
    /// The positions of the patterns that matched nothing.
    pub(crate) unmatched: Vec<usize>,
}

const MATCH_OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// Applies `patterns` in order under `root`. One that starts with `!` takes files out again.
pub(crate) fn select<'a>(root: &Path, patterns: impl IntoIterator<Item = &'a str>) -> Result<Selection> {
    let mut selection = Selection::default();
    for (position, pattern) in patterns.into_iter().enumerate() {
        if let Some(excluded) = pattern.strip_prefix('!') {
            let excluded: HashSet<String> = matches(root, excluded)?.into_iter().collect();
            selection.files.retain(|file| !excluded.contains(file));
            continue;
        }
        let mut found = matches(root, pattern)?;
        if found.is_empty() {
            selection.unmatched.push(position);
        }
        let known: HashSet<&String> = selection.files.iter().collect();
        found.retain(|file| !known.contains(file));
        selection.files.extend(found);
    }
    Ok(selection)
}

/// The files that one glob matches, sorted. A plain folder name stands for all that it holds.
fn matches(root: &Path, glob: &str) -> Result<Vec<String>> {
    let parts = glob.split('/').filter(|part| !matches!(*part, "" | "."));
    let mut parts: Vec<&str> = parts.collect();
    let is_literal = |part: &&&str| !part.contains(['*', '?', '[']);
    let literal_count = parts.iter().take_while(is_literal).count();
    let start = root.join(parts[..literal_count].join("/"));
    if literal_count == parts.len() && start.is_dir() {
        parts.push("**");
    }
    let mut walk = WalkDir::new(&start).follow_links(true);
    if !parts.contains(&"**") {
        walk = walk.max_depth(parts.len() - literal_count);
    }
    let pattern = Pattern::new(&parts.join("/"))?;
    let mut found = Vec::new();
    for entry in walk {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if leads_nowhere(&error) => continue,
            Err(error) => bail!("cannot list the files for `{glob}`: {error}"),
        };
        let name = slash_separated(entry.path().strip_prefix(root)?);
        if entry.file_type().is_file() && pattern.matches_with(&name, MATCH_OPTIONS) {
            found.push(name);
        }
    }
    found.sort();
    Ok(found)
}

/// A missing folder, a dangling link and a loop of links hold no files.
fn leads_nowhere(error: &walkdir::Error) -> bool {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    let kind = error.io_error().map(std::io::Error::kind);
    matches!(kind, None | Some(NotFound | NotADirectory))
}

/// `path` as a guest writes it.
pub(crate) fn slash_separated(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// [`slash_separated`], in which an absolute path starts with a slash even if the host's starts with a drive.
pub(crate) fn guest_path(path: &Path) -> String {
    match slash_separated(path) {
        text if path.is_absolute() => format!("/{}", text.trim_start_matches('/')),
        text => text,
    }
}

/// Whether the name of `path` ends in `.wanted`, in either case.
pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// `path` with each `..` taken as text, as if no link were on the way.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}

/// The top of the file system that holds the absolute `path`: `/`, or its drive.
pub(crate) fn top_of(path: &Path) -> &Path {
    path.ancestors().last().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_keep_their_order_and_report_what_matched_nothing() -> Result<()> {
        let root = scratch_folder()?;
        for name in ["s/b.c", "s/a.c", "s/main.c", "s/in/c.c", "s/.a.c.swp"] {
            write(&root.path().join(name), b"")?;
        }
        let found = select(root.path(), ["./s/main.c", "s/*.c", "t/**", "s", "!s/b.c"])?;
        assert_eq!(found.files, ["s/main.c", "s/a.c", "s/in/c.c"]);
        assert_eq!(found.unmatched, [2]);
        Ok(())
    }
}
