//! The Mere project in; out, a copy of it that older builds of the command can open, and edits of that copy.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::manifest::FILE_NAME;
use crate::project::Project;
use crate::suite::Transcript;
use crate::support::bundle::Bundle;
use crate::support::{files, text};

/// The manifest's tables that a gate which holds has no use for. An older build may not know all their keys.
const IDLE_TABLES: [&str; 4] = ["debug", "fuzz", "budgets", "mutate"];

/// How the message of an internal error starts. No program shows one, so no result depends on its words.
const UNSEEN_MESSAGE: &str = "Diagnostic.internal \"";

/// A change to the compiler that changes no program's code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edit {
    /// A new first line, which moves all the others.
    Comment,
    /// A function gets more code and a longer constant, which moves the later constants.
    Function,
}

pub(super) struct Workbench {
    folder: PathBuf,
    /// What was copied.
    files: Bundle,
    sources: Vec<String>,
    edits: usize,
}

impl Workbench {
    pub(super) fn of(project: &Project, folder: PathBuf) -> Result<Workbench> {
        let globs = ["stage1", "stage2", "corpus", "corpus/**/.*"].map(str::to_owned);
        let files = Bundle::select(project.root(), &globs)?;
        files.unpack(&folder)?;
        let mut manifest: toml::Table = text::read(project.manifest_path())?.parse()?;
        manifest.retain(|name, _| !IDLE_TABLES.contains(&name));
        files::write(&folder.join(FILE_NAME), manifest.to_string().as_bytes())?;
        Ok(Workbench { folder, files, sources: project.sources().to_vec(), edits: 0 })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Removes those of its files that are among `names`, with their transcripts, and gives their number.
    pub(super) fn remove(&self, names: &[String]) -> Result<usize> {
        let own = Vec::from_iter(self.copied(names));
        own.iter().try_for_each(fs::remove_file).context("cannot remove from a scratch folder")?;
        own.iter().try_for_each(|program| files::remove_stale(&Transcript::path_for(program)))?;
        Ok(own.len())
    }

    /// Edits add up, and go round the files, so that no cache has seen the result.
    pub(super) fn make(&mut self, edit: Edit) -> Result<()> {
        let read = |path: PathBuf| text::read(&path).map(|source| (path, source));
        let mut sources = self.copied(&self.sources).map(read).collect::<Result<Vec<_>>>()?;
        sources.retain(|(_, source)| source.contains(UNSEEN_MESSAGE));
        self.edits += 1;
        let number = self.edits;
        let chosen = sources.iter().cycle().nth(number * 5);
        let (path, source) =
            chosen.with_context(|| format!("no source in stage1/ has `{UNSEEN_MESSAGE}` to edit"))?;
        let edited = match edit {
            Edit::Comment => format!("// Edit {number}.\n{source}"),
            Edit::Function => {
                source.replacen(UNSEEN_MESSAGE, &format!("{UNSEEN_MESSAGE}edit {{show {number}}}: "), 1)
            }
        };
        files::write(path, edited.as_bytes())
    }

    fn copied(&self, names: &[String]) -> impl Iterator<Item = PathBuf> {
        let named = self.files.files().filter(|(name, _)| names.iter().any(|wanted| wanted == name));
        named.map(|(name, _)| self.folder.join(name))
    }
}
