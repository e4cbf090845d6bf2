//! Questions for the `git` command in, commits and paths out. Nothing here writes in a repository.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::support::{files, text};

/// A hook is started with these, which would send every command to the hook's own repository and index.
const SET_FOR_HOOKS: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"];

const FETCH_THE_REST: &str =
    "run `git fetch --unshallow`, or on GitHub give actions/checkout `fetch-depth: 0`";

/// One commit. It displays as its short hash and its subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Commit {
    #[serde(rename = "commit")]
    pub hash: String,
    pub subject: String,
}

impl Commit {
    pub(crate) fn short(&self) -> &str {
        &self.hash[..7]
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} \"{}\"", self.short(), text::one_line(&text::clip(&self.subject)))
    }
}

/// A working tree, be it the main one, a linked one or a submodule's.
pub(crate) struct Repository {
    top: PathBuf,
}

impl Repository {
    /// The repository that `folder` lies in.
    pub(crate) fn holding(folder: &Path) -> Result<Repository> {
        let top = answer(git_in(folder).args(["rev-parse", "--show-toplevel"]));
        let top = top.with_context(|| format!("cannot read the history of {}", folder.display()))?;
        Ok(Repository { top: files::real_path(Path::new(&top))? })
    }

    /// The real path of the working tree.
    pub(crate) fn top(&self) -> &Path {
        &self.top
    }

    pub(super) fn git(&self) -> Command {
        git_in(&self.top)
    }

    /// The commit that a branch, a tag, a hash or any other revision names.
    pub(crate) fn commit(&self, revision: &str) -> Result<Commit> {
        // In two steps, since `:/text` would take a suffix for part of its text.
        let resolve =
            |name: &str| answer(self.git().args(["rev-parse", "--verify", "--end-of-options", name]));
        match resolve(revision).and_then(|object| resolve(&format!("{object}^{{commit}}"))) {
            Ok(hash) if !hash.starts_with('^') => Ok(self.list(&["--no-walk", &hash])?.remove(0)),
            _ if self.is_shallow()? => bail!(
                "this shallow clone has no commit `{revision}`: {FETCH_THE_REST}; for a branch that the \
                 clone does not follow, `git fetch origin BRANCH:refs/remotes/origin/BRANCH`"
            ),
            _ => bail!("git knows no commit `{revision}` in {}", self.top.display()),
        }
    }

    /// The commits that `tip` reaches and none of `without` does, parents first.
    /// It is an error if a shallow clone lacks some of them.
    pub(crate) fn commits(&self, tip: &Commit, without: &[&Commit]) -> Result<Vec<Commit>> {
        for root in self.walk(&["--max-parents=0"], tip, without, &[])? {
            let object = answer(self.git().args(["cat-file", "commit", &root.hash]))?;
            let mut header = object.lines().take_while(|line| !line.is_empty());
            ensure!(
                !header.any(|line| line.starts_with("parent ")),
                "this shallow clone has no history before {root}: {FETCH_THE_REST}"
            );
        }
        self.walk(&["--topo-order", "--reverse"], tip, without, &[])
    }

    /// Those of [`Repository::commits`] that changed any of `paths`, on whatever branch.
    pub(crate) fn commits_at(
        &self,
        paths: &[&Path],
        tip: &Commit,
        without: &[&Commit],
    ) -> Result<Vec<Commit>> {
        self.walk(&["--topo-order", "--reverse", "--full-history"], tip, without, paths)
    }

    /// The commits of `good..bad` that descend from a good one. Those that split them most evenly come first.
    pub(crate) fn midpoints(&self, bad: &Commit, good: &[&Commit]) -> Result<Vec<Commit>> {
        let listed = answer(self.git().args(["rev-list", "--bisect-all"]).args(range(bad, good)).arg("--"))?;
        let hashes = listed.lines().filter_map(|line| line.split(' ').next());
        // One at a time: git follows no path through a commit that another of them reaches.
        let mut commits = HashMap::new();
        for one in good {
            let descendants = self.walk(&["--ancestry-path"], bad, &[*one], &[])?;
            commits.extend(descendants.into_iter().map(|commit| (commit.hash.clone(), commit)));
        }
        Ok(hashes.filter_map(|hash| commits.remove(hash)).collect())
    }

    pub(crate) fn parents(&self, commit: &Commit) -> Result<Vec<Commit>> {
        let hashes = answer(self.git().args(["rev-parse", &format!("{}^@", commit.hash)]))?;
        hashes.lines().map(|hash| self.commit(hash)).collect()
    }

    /// The latest commit that both reach.
    pub(crate) fn fork(&self, one: &Commit, other: &Commit) -> Result<Commit> {
        match answer(self.git().args(["merge-base", &one.hash, &other.hash])) {
            Ok(hash) => self.commit(&hash),
            Err(_) if self.is_shallow()? => {
                bail!("this shallow clone lacks the history between {one} and {other}: {FETCH_THE_REST}")
            }
            Err(_) => bail!("{one} and {other} have no history in common"),
        }
    }

    pub(crate) fn is_ancestor(&self, earlier: &Commit, later: &Commit) -> Result<bool> {
        Ok(self.walk(&["--max-count=1"], earlier, &[later], &[])?.is_empty())
    }

    /// The files under `paths` that `commit` has, and that none of its parents has in that form.
    pub(crate) fn new_in(&self, commit: &Commit, paths: &[&Path]) -> Result<Vec<PathBuf>> {
        let options = ["-r", "-c", "-z", "--root", "--no-renames", "--no-commit-id", "--name-only"];
        let mut command = self.git();
        let listed = answer(command.arg("diff-tree").args(options).args([&commit.hash, "--"]).args(paths))?;
        let changed = listed.split_terminator('\0').map(PathBuf::from);
        Ok(changed.filter(|path| self.object_at(commit, path).is_some()).collect())
    }

    /// Git's hash of the content at `path`, from the top, if `commit` has any there.
    pub(crate) fn object_at(&self, commit: &Commit, path: &Path) -> Option<String> {
        answer(self.git().args(["rev-parse", "--verify", &object_name(commit, path)])).ok()
    }

    /// The text of the file at `path`, from the top, if `commit` has one there.
    pub(crate) fn text_at(&self, commit: &Commit, path: &Path) -> Option<String> {
        let text = answer(self.git().args(["cat-file", "blob", &object_name(commit, path)])).ok()?;
        String::from_utf8(text::normalise(text.as_bytes())).ok()
    }

    /// The files under `folder` that are tracked, or could be, as whole paths.
    pub(crate) fn files_under(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let options = ["-z", "--cached", "--others", "--exclude-standard", "--"];
        let listed = answer(self.git().arg("ls-files").args(options).arg(folder))?;
        Ok(listed.split_terminator('\0').map(|name| self.top.join(name)).collect())
    }

    /// Whether the index holds `path`, or anything under it.
    pub(super) fn tracks(&self, path: &Path) -> bool {
        answer(self.git().args(["ls-files", "--error-unmatch", "--"]).arg(path)).is_ok()
    }

    fn is_shallow(&self) -> Result<bool> {
        Ok(answer(self.git().args(["rev-parse", "--is-shallow-repository"]))? == "true")
    }

    fn walk(
        &self,
        options: &[&str],
        tip: &Commit,
        without: &[&Commit],
        paths: &[&Path],
    ) -> Result<Vec<Commit>> {
        let range = range(tip, without);
        let words = options.iter().copied().chain(range.iter().map(String::as_str)).chain(["--"]);
        self.list(&Vec::from_iter(words.map(OsStr::new).chain(paths.iter().map(|path| path.as_os_str()))))
    }

    fn list(&self, words: &[impl AsRef<OsStr>]) -> Result<Vec<Commit>> {
        let listed = answer(self.git().args(["rev-list", "--encoding=UTF-8", "--format=%H %s"]).args(words))?;
        let commit = |(hash, subject): (&str, &str)| Commit { hash: hash.into(), subject: subject.into() };
        let described = listed.lines().filter(|line| !line.starts_with("commit "));
        Ok(described.filter_map(|line| line.split_once(' ')).map(commit).collect())
    }
}

fn range(tip: &Commit, without: &[&Commit]) -> Vec<String> {
    std::iter::once(tip.hash.clone())
        .chain(without.iter().map(|commit| format!("^{}", commit.hash)))
        .collect()
}

fn object_name(commit: &Commit, path: &Path) -> String {
    format!("{}:{}", commit.hash, files::slash_separated(path))
}

/// A `git` that starts in `folder`, takes paths literally, and does no housekeeping on the way.
pub(super) fn git_in(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).stdin(Stdio::null()).args(["--no-optional-locks", "--literal-pathspecs"]);
    for name in SET_FOR_HOOKS {
        command.env_remove(name);
    }
    command
}

/// What `command` prints, without its last line end. If it fails, the error is git's own words.
pub(super) fn answer(command: &mut Command) -> Result<String> {
    let Output { status, stdout, stderr } = command.output().context("cannot start `git`")?;
    ensure!(status.success(), "git says: {}", text::excerpt(&stderr, 6));
    let printed = String::from_utf8_lossy(&stdout);
    Ok(printed.strip_suffix('\n').unwrap_or(&printed).to_owned())
}
