//! The folders that a guest reaches; and a path of the guest's in, the mount that holds it out.
//!
//! Paths are resolved on the host, links included, and are reachable only if they end up inside a mount.

use std::collections::VecDeque;
use std::fmt;
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::support::files::{guest_path, slash_separated, top_of};

/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;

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
        let real = dunce::canonicalize(host);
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

    /// Lets the guest read the whole file system that holds the absolute `path`, each file by its
    /// [`guest_path`] after `prefix`.
    pub(crate) fn all_around(path: &Path, prefix: &str) -> Result<Mount> {
        let top = top_of(path);
        let name = format!("{prefix}{}", guest_path(top));
        Mount::read_only(top, name.strip_suffix('/').filter(|name| !name.is_empty()).unwrap_or(&name))
    }

    pub(crate) fn is_one_file(&self) -> bool {
        self.host.is_file()
    }

    /// The folder to open for it: for a single file, the one that holds the file.
    pub(crate) fn folder(&self) -> &Path {
        self.host.parent().filter(|_| self.is_one_file()).unwrap_or(&self.host)
    }
}

/// A path as the guest reached it: the position of a mount, and the way from there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) mount: usize,
    /// It is text, because `a`, `a/` and `a/.` are one `Path` and get three answers.
    pub(crate) path: String,
}

/// Where a [`Place`] really is. Links and `..` are resolved up to the first step
/// that fails, and the rest is kept as it was, to fail in the same way.
pub(crate) struct Route {
    /// The position of the mount that holds it.
    pub(crate) mount: usize,
    /// The way from that mount's folder.
    pub(crate) path: String,
    /// Its path on the host.
    pub(crate) real: PathBuf,
}

/// Why a [`Place`] is nowhere.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Astray {
    Outside,
    Loop,
    /// A link's target is not UTF-8.
    Unspellable,
}

impl fmt::Display for Astray {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Astray::Outside => "it is outside the folders that the compiler may read",
            Astray::Loop => "it is behind a loop of links",
            Astray::Unspellable => "it is behind a link that is not UTF-8",
        })
    }
}

impl Place {
    pub(crate) fn top_of(mount: usize) -> Place {
        Place { mount, path: String::new() }
    }

    pub(crate) fn join(&self, path: &str) -> Place {
        let separator = if self.path.is_empty() { "" } else { "/" };
        Place { mount: self.mount, path: format!("{}{separator}{path}", self.path) }
    }

    /// A link at the end of the path is gone through only with `follow`.
    pub(crate) fn resolve(&self, mounts: &[Mount], follow: bool) -> Result<Route, Astray> {
        self.trace(mounts, follow, &mut Vec::new())
    }

    /// [`Place::resolve`], which adds to `links` each one that it goes through, even on the way to nowhere.
    pub(crate) fn trace(
        &self,
        mounts: &[Mount],
        follow: bool,
        links: &mut Vec<PathBuf>,
    ) -> Result<Route, Astray> {
        let start = mounts.get(self.mount).ok_or(Astray::Outside)?.folder();
        let (reached, rest) = walk(start.to_owned(), &self.path, follow, links)?;
        let holds = |position: &usize| reached.starts_with(&mounts[*position].host);
        let mount = std::iter::once(self.mount).chain(0..mounts.len()).find(holds).ok_or(Astray::Outside)?;
        let inside = reached.strip_prefix(mounts[mount].folder()).map_err(|_| Astray::Outside)?;
        let path = format!("./{}{rest}", slash_separated(inside));
        let mut real = reached.into_os_string();
        real.push(rest);
        Ok(Route { mount, path, real: real.into() })
    }
}

/// Follows `path` from the real folder `here`. Gives the last step that was taken, and the text after it.
fn walk(
    mut here: PathBuf,
    path: &str,
    follow: bool,
    links: &mut Vec<PathBuf>,
) -> Result<(PathBuf, String), Astray> {
    let steps_of = |path: &str| path.split('/').map(str::to_owned).collect::<VecDeque<_>>();
    let mut steps = steps_of(path);
    while let Some(step) = steps.pop_front() {
        if step == ".." {
            here.pop();
        }
        if matches!(step.as_str(), "" | "." | "..") {
            continue;
        }
        let (next, is_last) = (here.join(step), steps.iter().all(String::is_empty));
        let kind = next.symlink_metadata().ok().map(|found| found.file_type());
        match kind.filter(FileType::is_symlink).and_then(|_| fs::read_link(&next).ok()) {
            Some(_) if links.len() == MOST_LINKS => return Err(Astray::Loop),
            Some(target) if follow || !is_last => {
                links.push(next);
                let text = target.to_str().ok_or(Astray::Unspellable)?;
                steps = steps_of(text).into_iter().chain(steps).collect();
                if target.has_root() {
                    here = PathBuf::from("/");
                }
            }
            _ if !is_last && kind.is_some_and(|kind| kind.is_dir()) => here = next,
            _ => return Ok((next, steps.iter().flat_map(|step| ["/", step]).collect())),
        }
    }
    Ok((here, "/.".to_owned()))
}
