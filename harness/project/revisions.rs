//! Today's manifest and a commit in; the project as that commit has it, out.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};
use toml::Value;

use super::git::{Commit, Repository};
use super::tree::{LineEnds, Tree};
use super::{Origin, Project};
use crate::exec::engine::Engine;
use crate::support::{files, text};

/// The manifest's keys and tables whose words may name a tool, as opposed to the compiler's sources.
const TOOL_KEYS: [&str; 4] = ["stage0", "runner", "adapter", MOUNT_KEY];

/// Only a mount may name a folder of today's: a command might write in one.
const MOUNT_KEY: &str = "host";

/// A project in every state that its repository holds.
pub(crate) struct Revisions {
    /// Found when it is first needed: the working tree and its seed need none.
    repository: OnceLock<Repository>,
    /// The real path of today's manifest.
    manifest: PathBuf,
    engine: Arc<Engine>,
    line_ends: LineEnds,
    seen_from: Option<PathBuf>,
}

/// What a project that came from a commit keeps of that.
pub(crate) struct Revision {
    pub commit: Commit,
    pub tree: Tree,
    /// The files that the commit lacks, for which today's stand in.
    pub borrowed: Vec<String>,
}

impl Revisions {
    pub(crate) fn of(manifest: &Path, engine: Arc<Engine>, line_ends: LineEnds) -> Result<Revisions> {
        let manifest = files::real_path(manifest)?;
        Ok(Revisions { repository: OnceLock::new(), manifest, engine, line_ends, seen_from: None })
    }

    /// See [`Project::seen_from`].
    pub(crate) fn seen_from(self, folder: PathBuf) -> Revisions {
        Revisions { seen_from: Some(folder), ..self }
    }

    pub(crate) fn repository(&self) -> Result<&Repository> {
        if let Some(repository) = self.repository.get() {
            return Ok(repository);
        }
        let repository = Repository::holding(self.root())?;
        Ok(self.repository.get_or_init(|| repository))
    }

    /// The real path of today's manifest.
    pub(crate) fn manifest_path(&self) -> &Path {
        &self.manifest
    }

    /// The folder of today's manifest.
    pub(crate) fn root(&self) -> &Path {
        self.manifest.parent().unwrap_or(&self.manifest)
    }

    /// The project in the working tree.
    pub(crate) fn today(&self) -> Result<Project> {
        Ok(Project {
            seen_from: self.seen_from.clone(),
            ..Project::open(&self.manifest, self.engine.clone())?
        })
    }

    pub(crate) fn tree(&self, commit: &Commit) -> Result<Tree> {
        Tree::of(self.repository()?, commit, self.line_ends)
    }

    /// The project at `commit`. The outer error is git's or the host's; the inner, the commit's own.
    pub(crate) fn at(&self, commit: &Commit) -> Result<Result<Project>> {
        let tree = self.tree(commit)?;
        let manifest = tree.place_of(&self.manifest);
        let mut wanted = Vec::new();
        if !manifest.exists() {
            tree.take(&self.manifest)?;
            wanted.push(self.manifest.clone());
        }
        // A commit with no manifest has none of what came with that. Any other lacks only what git is not given.
        let takes_all = !wanted.is_empty();
        for tool in self.tools(&manifest) {
            if !tree.place_of(&tool).exists() && (takes_all || !self.repository()?.tracks(&tool)) {
                tree.take(&tool)?;
                wanted.push(tool);
            }
        }
        let name = |path: &PathBuf| files::slash_separated(path.strip_prefix(self.root()).unwrap_or(path));
        let revision = Revision { commit: commit.clone(), borrowed: wanted.iter().map(name).collect(), tree };
        let (place, lack) = (revision.tree.place_of(self.root()), revision.lack());
        let opened = Project::open_from(Origin::Revision(revision), &manifest, self.engine.clone());
        let as_the_user_knows_it = |error| format!("{error:#}").replace(&format!("{}/", place.display()), "");
        Ok(opened.map_err(|error| anyhow!("{}{lack}", as_the_user_knows_it(error))))
    }

    /// The project at `revision`, for a command that cannot do without it.
    pub(crate) fn named(&self, revision: &str) -> Result<Project> {
        let commit = self.repository()?.commit(revision)?;
        self.at(&commit)?.with_context(|| format!("at {commit}"))
    }

    /// Those of today's files and folders that the manifest at `path` names as tools.
    fn tools(&self, path: &Path) -> Vec<PathBuf> {
        let table = text::read(path).ok().and_then(|text| text.parse().ok()).unwrap_or_default();
        let mut words = Vec::new();
        let table = Value::Table(table);
        tool_words(&table, None, &mut words);
        let real = |&(key, word): &(&str, &str)| {
            let path = self.root().join(word);
            let path = dunce::canonicalize(path.parent()?).ok()?.join(Path::new(word).file_name()?);
            let is_there = path.is_file() || key == MOUNT_KEY && path.is_dir();
            (Path::new(word).is_relative() && is_there).then_some(path)
        };
        words.iter().filter_map(real).collect()
    }
}

/// Adds each word under one of the [`TOOL_KEYS`], with that key.
fn tool_words<'a>(value: &'a Value, under: Option<&'a str>, words: &mut Vec<(&'a str, &'a str)>) {
    match value {
        Value::String(word) => words.extend(under.map(|key| (key, word.as_str()))),
        Value::Array(values) => values.iter().for_each(|value| tool_words(value, under, words)),
        Value::Table(table) => {
            for (key, value) in table {
                tool_words(value, under.or(TOOL_KEYS.into_iter().find(|tool| tool == key)), words);
            }
        }
        _ => {}
    }
}

impl Revision {
    /// Words to follow a failure that a submodule's absence may explain.
    fn lack(&self) -> String {
        let hint =
            |path| format!("\nits submodule {path} is not in this clone: see `git submodule update --init`");
        self.tree.absent.iter().map(hint).collect()
    }
}

impl Project {
    /// The commit that its files come from, if they do.
    pub(crate) fn revision(&self) -> Option<&Revision> {
        match &self.origin {
            Origin::Revision(revision) => Some(revision),
            _ => None,
        }
    }

    /// `failure` in words, with any submodule whose absence may explain it.
    pub(crate) fn explain(&self, failure: impl std::fmt::Display) -> String {
        format!("{failure:#}{}", self.revision().map(Revision::lack).unwrap_or_default())
    }

    /// The revisions of the repository that holds this project.
    pub(crate) fn revisions(&self) -> Result<Revisions> {
        anyhow::ensure!(self.is_checkout(), "the built-in sources have no history: name a manifest");
        Revisions::of(self.manifest_path(), self.sandbox.engine.clone(), LineEnds::CheckedOut)
    }
}
