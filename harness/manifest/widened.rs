//! The two shapes that say more than their public types can, since those may gain no member.
//! A manifest's text is read a second time for them.

use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

use crate::build::output::Form;

#[derive(Debug, Default, Deserialize)]
pub(super) struct Widened {
    pub stage0: SeedTable,
    pub compiler: Emitting,
}

/// All of `[stage0]`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct SeedTable {
    pub builtin: Option<Spanned<String>>,
    #[serde(alias = "file")]
    pub wasm: Option<Spanned<PathBuf>>,
    pub command: Option<Vec<String>>,
    pub program_command: Option<Vec<String>>,
    pub sha256: Option<Spanned<String>>,
    /// The folder of the seed's own further files.
    pub artifacts: Option<Spanned<PathBuf>>,
    /// Whether it takes the arguments that are otherwise for later stages only.
    pub same_compiler: bool,
    /// Whether the command works in a copy of the declared files, and so can be cached.
    pub isolate: Option<Spanned<bool>>,
    pub files: Vec<Spanned<String>>,
    pub tools: Vec<String>,
}

impl SeedTable {
    pub(super) fn isolates(&self) -> bool {
        self.isolate.iter().any(|it| *it.get_ref())
    }
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct Emitting {
    #[serde(default)]
    pub emits: Form,
}
