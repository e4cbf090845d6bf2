//! The text of a `fixpoint.toml` in; a [`Config`] out, in which every default is filled in and
//! every file is found. TOML, and the places of its keys, go no further than this folder.
//!
//! `tables` is the shape of the format, `check` holds the rules that a shape cannot state, and
//! `resolve` makes the `config` that the rest of the harness sees.

mod budgets;
mod check;
mod config;
mod debugging;
mod hosting;
mod mutations;
mod resolve;
mod seed;
mod source;
mod starter;
mod tables;
mod widened;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::support::text;
pub(crate) use budgets::{Budgets, Figure, Growth, amount};
pub(crate) use config::{Config, Suite};
pub(crate) use mutations::{Mutations, Place};
pub(crate) use seed::ARTIFACTS_FOLDER;
use source::Source;
pub(crate) use starter::{ADAPTER_FILE, POSITIONS, POSITIONS_FILE, Starter};
pub use tables::{
    CompilerTable, DebugTable, Emits, LimitsTable, LockTable, Manifest, MountTable, Stage0Table, SuiteTable,
};

/// The name under which a manifest is looked for.
pub const FILE_NAME: &str = "fixpoint.toml";

/// What `fixpoint init` writes: a commented start for another compiler.
pub const TEMPLATE: &str = include_str!("template.toml");

impl Manifest {
    /// Reads and checks the manifest at `path`.
    pub fn load(path: &Path) -> Result<Manifest> {
        Manifest::parse(&path.display().to_string(), text::read(path)?)
    }

    /// Checks the manifest `text`; errors call it `name`.
    pub fn parse(name: &str, text: String) -> Result<Manifest> {
        let source = Source { name: name.to_owned(), text };
        check::format(&source)?;
        let parsed: Manifest = toml::from_str(&source.text).map_err(|error| source.toml_error(&error))?;
        let widened = toml::from_str(&source.text).map_err(|error| source.toml_error(&error))?;
        let manifest = Manifest { source, widened, debug: parsed.debugging.clone().into(), ..parsed };
        check::rules(&manifest)?;
        Ok(manifest)
    }

    /// The lock's folder in the manifest `text`, which need not be one that this version takes.
    pub(crate) fn lock_folder_in(text: &str) -> Option<PathBuf> {
        Some(text.parse::<toml::Table>().ok()?.get("lock")?.get("folder")?.as_str()?.into())
    }

    /// The nearest manifest in `folder` or above it.
    pub fn find(folder: &Path) -> Option<PathBuf> {
        let mut candidates = folder.ancestors().map(|folder| folder.join(FILE_NAME));
        candidates.find(|candidate| candidate.symlink_metadata().is_ok())
    }
}
