//! A commit in; out, its files and those of its submodules, in a folder of the harness's own.
//!
//! Git checks them out through an index of their own. So the commit's attributes and filters apply,
//! `export-ignore` does not, and the user's index and list of worktrees are never touched.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use super::git::{Commit, Repository, answer, git_in};
use crate::support::{files, platform};

/// What would make git leave files out, run a hook, or write beside the user's index.
const PLAIN_CHECKOUT: [&str; 5] = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
];

const SUBMODULE_MODE: &str = "160000";

/// How many paths one command line is given.
const PATHS_AT_ONCE: usize = 200;

/// The line ends of files whose attributes do not settle them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LineEnds {
    /// The same on every machine.
    Committed,
    /// CRLF where the user's settings have put that in the working tree.
    CheckedOut,
}

/// The files of one commit. They go away with it.
pub(crate) struct Tree {
    scratch: TempDir,
    /// The submodules that this clone has never fetched, whose folders are left empty.
    pub absent: Vec<String>,
}

impl Tree {
    pub(crate) fn of(repository: &Repository, commit: &Commit, line_ends: LineEnds) -> Result<Tree> {
        let mut tree = Tree { scratch: files::scratch_folder()?, absent: Vec::new() };
        let store = answer(repository.git().args(["rev-parse", "--absolute-git-dir"]))?;
        let written = tree.write(Path::new(&store), &commit.hash, repository.top(), line_ends);
        written.with_context(|| format!("cannot check out {commit}"))?;
        Ok(tree)
    }

    /// The place that stands for `real`, a real path. The tree lies as deep as the working tree
    /// does, so that a path that leaves it by `..` has a place too.
    pub(crate) fn place_of(&self, real: &Path) -> PathBuf {
        let names = real.components().filter(|part| matches!(part, Component::Normal(_)));
        self.scratch.path().join("tree").join(PathBuf::from_iter(names))
    }

    /// Puts the user's file or folder `real` in its place.
    pub(crate) fn take(&self, real: &Path) -> Result<()> {
        let take = || {
            let place = self.prepared_place(real)?;
            if real.is_dir() {
                return platform::symlink(real, &place);
            }
            fs::copy(real, &place).map(drop)
        };
        take().with_context(|| format!("cannot copy {}", real.display()))
    }

    /// Gives the file that stands for `real` this content, or removes it.
    pub(crate) fn put(&self, real: &Path, content: Option<&[u8]>) -> Result<()> {
        let put = self.prepared_place(real).and_then(|place| match content {
            Some(content) => fs::write(place, content),
            None if place.exists() => fs::remove_file(place),
            None => Ok(()),
        });
        put.with_context(|| format!("cannot copy {}", real.display()))
    }

    /// The place of `real`, in a folder that exists. A link in the commit may lead anywhere, and
    /// nothing is to be written there.
    fn prepared_place(&self, real: &Path) -> std::io::Result<PathBuf> {
        let place = self.place_of(real);
        let way = Vec::from_iter(place.ancestors().take_while(|step| *step != self.scratch.path()));
        if let Some(link) = way.into_iter().rfind(|step| step.is_symlink()) {
            fs::remove_file(link)?;
        }
        fs::create_dir_all(place.parent().unwrap_or(&place))?;
        Ok(place)
    }

    /// Writes the commit `hash` of the git folder `store`, whose working tree is or would be at `top`.
    fn write(&mut self, store: &Path, hash: &str, top: &Path, line_ends: LineEnds) -> Result<()> {
        let (place, index) = (self.place_of(top), files::scratch_folder()?);
        fs::create_dir_all(&place)?;
        let git = || {
            let mut command = git_on(store, &place);
            command.env("GIT_INDEX_FILE", index.path().join("index"));
            command.args(PLAIN_CHECKOUT.iter().flat_map(|setting| ["-c", setting]));
            command
        };
        answer(git().args(["read-tree", hash]))?;
        answer(git().args(["-c", "core.autocrlf=false", "-c", "core.eol=lf", "checkout-index", "--all"]))?;
        let listing = answer(git().args(["ls-files", "--stage", "-z"]))?;
        let entries = Vec::from_iter(listing.split_terminator('\0').filter_map(|line| line.split_once('\t')));
        if line_ends == LineEnds::CheckedOut && top.join(".git").exists() {
            let mut converted = with_crlf_from_git(top)?;
            converted.retain(|name| entries.iter().any(|(_, path)| path == name));
            for names in converted.chunks(PATHS_AT_ONCE) {
                answer(git().args(["checkout-index", "--force", "--"]).args(names))?;
            }
        }
        for (about, path) in entries {
            if let [SUBMODULE_MODE, hash, ..] = Vec::from_iter(about.split(' '))[..] {
                self.write_submodule(store, hash, top, path, line_ends)?;
            }
        }
        Ok(())
    }

    fn write_submodule(
        &mut self,
        outer: &Path,
        hash: &str,
        top: &Path,
        path: &str,
        ends: LineEnds,
    ) -> Result<()> {
        let (place, inner_top) = (self.place_of(top), top.join(path));
        let stores = submodule_stores(outer, &place, &inner_top, path);
        let has_commit =
            |store: &&PathBuf| answer(git_on(store, &place).args(["cat-file", "-e", hash])).is_ok();
        match stores.iter().find(has_commit) {
            Some(store) => self.write(store, hash, &inner_top, ends)?,
            None if stores.is_empty() => self.absent.push(path.to_owned()),
            None => bail!(
                "the submodule {path} lacks its commit {hash}: in {}, run `git fetch origin {hash}`",
                if inner_top.join(".git").exists() { inner_top.display() } else { stores[0].display() }
            ),
        }
        Ok(())
    }
}

fn git_on(store: &Path, work_tree: &Path) -> Command {
    let mut command = git_in(work_tree);
    command.arg("--git-dir").arg(store).arg("--work-tree").arg(work_tree);
    command
}

/// The files that have CRLF in the working tree at `top`, and LF in its index.
fn with_crlf_from_git(top: &Path) -> Result<Vec<String>> {
    let listing = answer(git_in(top).args(["ls-files", "--eol", "-z"]))?;
    let entries = listing.split_terminator('\0').filter_map(|line| line.split_once('\t'));
    let converted = entries.filter(|(about, _)| about.split_whitespace().take(2).eq(["i/lf", "w/crlf"]));
    Ok(converted.map(|(_, name)| name.to_owned()).collect())
}

/// The git folders that may hold the submodule at `path`: that of its working tree `inner_top`, and
/// those kept under the name that the commit at `place` gives it, which outlast a move or a removal.
fn submodule_stores(outer: &Path, place: &Path, inner_top: &Path, path: &str) -> Vec<PathBuf> {
    let ask = |words: &[&str]| answer(git_on(outer, place).args(words)).ok();
    let own = answer(git_in(place).args(["rev-parse", "--resolve-git-dir"]).arg(inner_top.join(".git")));
    let mut stores = Vec::from_iter(own.map(PathBuf::from));
    let paths = ask(&["config", "--file", ".gitmodules", "-z", "--get-regexp", r"^submodule\..*\.path$"]);
    let name = paths
        .iter()
        .flat_map(|paths| paths.split('\0'))
        .find_map(|entry| entry.strip_prefix("submodule.")?.strip_suffix(path)?.strip_suffix(".path\n"));
    let common = ask(&["rev-parse", "--git-common-dir"]).map(PathBuf::from);
    let homes = common.iter().map(PathBuf::as_path).chain([outer]);
    stores.extend(homes.filter_map(|home| Some(home.join("modules").join(name?))).filter(|it| it.is_dir()));
    stores
}
