//! The folders that a guest reaches, and the record of what it looked at there.
//!
//! Paths are resolved on the host, links included, and are reachable only if
//! they end up inside a mount. A cached result is good for as long as every
//! path in its [`Reads`] is in the state that the guest found.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::exec::stack::Stack;
use crate::support::digest::Digest;

/// A host folder, or a single file, that a guest may use.
#[derive(Clone, Debug)]
pub struct Mount {
    /// Its real path on the host.
    pub host: PathBuf,
    /// The name that the guest knows it by.
    pub guest: String,
    /// Whether the guest may change it.
    pub writable: bool,
}

impl Mount {
    /// Lets the guest read `host`, which must exist, as `guest`.
    pub fn read_only(host: &Path, guest: &str) -> Result<Mount> {
        let real = host.canonicalize();
        Ok(Mount {
            host: real.with_context(|| format!("cannot open {}", host.display()))?,
            guest: guest.to_owned(),
            writable: false,
        })
    }

    /// Lets the guest read and write `host`, which must exist, as `guest`.
    pub fn writable(host: &Path, guest: &str) -> Result<Mount> {
        Ok(Mount { writable: true, ..Mount::read_only(host, guest)? })
    }

    /// The folder to open for it: for a single file, the one that holds the file.
    pub(crate) fn folder(&self) -> &Path {
        let parent = self.host.parent().filter(|_| self.host.is_file());
        parent.unwrap_or(&self.host)
    }
}

/// A path as the guest reached it: the position of a mount, and the way from there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) mount: usize,
    pub(crate) path: PathBuf,
}

impl Place {
    /// The real path, and the position of the mount that holds it; `None` if no mount does.
    pub(crate) fn resolve(&self, mounts: &[Mount], follow: bool) -> Option<(usize, PathBuf)> {
        let real = real_path(&mounts.get(self.mount)?.folder().join(&self.path), follow);
        let holds = |position: &usize| real.starts_with(&mounts[*position].host);
        let holder = std::iter::once(self.mount).chain(0..mounts.len()).find(holds)?;
        Some((holder, real))
    }

    fn state(&self, look: Look, mounts: &[Mount]) -> State {
        let Some((_, real)) = self.resolve(mounts, look != Look::Link) else {
            return State::Absent;
        };
        let found = match look {
            Look::Link => fs::read_link(&real).map(|to| Digest::of(to.to_string_lossy().as_bytes())),
            Look::Listing => list(&real).map(|entries| Digest::of_value(&entries)),
            Look::Content if real.is_dir() => return State::Folder,
            Look::Content if real.exists() && !real.is_file() => return State::Device,
            Look::Content => fs::read(&real).map(Digest::of),
        };
        found.map_or(State::Absent, |digest| State::Holds(digest.to_string()))
    }
}

/// `path` with every link and `..` resolved, as far as it exists.
fn real_path(path: &Path, follow_last_link: bool) -> PathBuf {
    let whole = path.canonicalize().ok();
    let whole = whole.filter(|_| follow_last_link || !path.is_symlink());
    whole.unwrap_or_else(|| match (path.parent(), path.components().next_back()) {
        (Some(parent), Some(last)) => real_path(parent, true).join(last),
        _ => path.to_owned(),
    })
}

/// The names in a folder, sorted, each with whether it is a folder itself.
pub(crate) fn list(folder: &Path) -> std::io::Result<Vec<(String, bool)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        entries.push((name, entry.path().is_dir()));
    }
    entries.sort();
    Ok(entries)
}

/// What a guest wanted to know of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Look {
    Content,
    Listing,
    Link,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum State {
    Absent,
    Folder,
    /// A pipe or device, which may give something else every time.
    Device,
    Holds(String),
}

/// Each path that a guest looked at in its read-only mounts, and what was there.
///
/// It also carries the stack at which the guest stopped, for which an outcome has no field.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "ReadList", into = "ReadList")]
pub struct Reads(BTreeMap<(Place, Look), State>, pub(super) Stack);

type ReadList = Vec<((Place, Look), State)>;

impl Reads {
    /// Notes the state of `place`, which the guest is about to look at.
    pub(crate) fn record(&mut self, place: &Place, look: Look, mounts: &[Mount]) {
        if !mounts[place.mount].writable {
            let entry = self.0.entry((place.clone(), look));
            entry.or_insert_with(|| place.state(look, mounts));
        }
    }

    /// Reads and records the file that a guest would call `name`: under the first
    /// mount if the name is relative, and else under the longest mount that starts it.
    pub(crate) fn read_file(&mut self, name: &Path, mounts: &[Mount]) -> Result<Vec<u8>, String> {
        let under = |(mount, found): (usize, &Mount)| {
            let path = name.strip_prefix(&found.guest).ok()?.to_owned();
            Some(Place { mount, path })
        };
        let place = match name.has_root() {
            true => {
                mounts.iter().enumerate().filter_map(under).min_by_key(|place| place.path.as_os_str().len())
            }
            false => Some(Place { mount: 0, path: name.to_owned() }),
        };
        let outside = "it is outside the folders that the compiler may read";
        let place = place.ok_or(outside)?;
        self.record(&place, Look::Content, mounts);
        let (_, real) = place.resolve(mounts, true).ok_or(outside)?;
        fs::read(real).map_err(|error| error.to_string())
    }

    /// Adds the reads of a later run over the same mounts.
    pub(crate) fn extend(&mut self, later: Reads) {
        for (read, state) in later.0 {
            self.0.entry(read).or_insert(state);
        }
        if !later.1.positions.is_empty() {
            self.1 = later.1;
        }
    }

    /// Whether a guest would find just the same now.
    pub(crate) fn still_hold(&self, mounts: &[Mount]) -> bool {
        self.0
            .iter()
            .all(|((place, look), state)| *state != State::Device && place.state(*look, mounts) == *state)
    }

    /// Whether the guest may have looked at a file that holds `content`, under any name.
    pub(crate) fn saw(&self, content: Digest) -> bool {
        self.0.values().any(|state| *state == State::Device || *state == State::Holds(content.to_string()))
    }

    /// Changes with what was looked at and what was found, but not from one checkout to another.
    pub(crate) fn stamp(&self) -> Digest {
        Digest::of_value(self)
    }

    /// The real paths of the files that were read through the mount at `position`.
    pub(crate) fn files_in(&self, position: usize, mounts: &[Mount]) -> Vec<PathBuf> {
        let files = self.0.iter().filter(|((place, look), state)| {
            place.mount == position && *look == Look::Content && matches!(state, State::Holds(_))
        });
        let real = files.filter_map(|((place, _), _)| place.resolve(mounts, true));
        real.map(|(_, path)| path).collect()
    }
}

impl From<ReadList> for Reads {
    fn from(list: ReadList) -> Reads {
        Reads(list.into_iter().collect(), Stack::default())
    }
}

impl From<Reads> for ReadList {
    fn from(reads: Reads) -> ReadList {
        reads.0.into_iter().collect()
    }
}
