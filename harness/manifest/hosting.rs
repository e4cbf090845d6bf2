//! The keys of one table that say what is emitted and how it runs in; out, its host and its launch.

use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::Spanned;

use super::tables::Manifest;
use crate::build::output::Form;
use crate::build::steps::Step;
use crate::exec::artifact::Kind;
use crate::exec::assembly::read_adapter;
use crate::exec::conditions::Launch;
use crate::exec::host::Host;

pub(super) struct Hosting<'a> {
    pub table: std::ops::Range<usize>,
    pub form: Form,
    pub runner: &'a Option<Spanned<Vec<String>>>,
    pub entry: &'a Option<Spanned<String>>,
    pub adapter: &'a Option<Spanned<PathBuf>>,
    pub steps: &'a [Step],
}

impl Hosting<'_> {
    pub(super) fn resolve(&self, manifest: &Manifest, root: &Path) -> Result<(Host, Launch)> {
        let host = match (self.runner, self.form) {
            (Some(words), _) => Host::Runner(words.get_ref().clone()),
            (None, Form::Native) => Host::system(),
            (None, Form::Bytes) => {
                let message = "what is emitted here is \"bytes\", so this table needs a `runner` for them";
                return Err(manifest.error_at(self.table.clone(), message));
            }
            (None, Form::Wasm | Form::Wat) => Host::Wasmtime,
        };
        let for_engine = self.entry.as_ref().map(Spanned::span).or(self.adapter.as_ref().map(Spanned::span));
        if let Some(span) = for_engine.filter(|_| !matches!(host, Host::Wasmtime)) {
            return Err(
                manifest.error_at(span, "`entry` and `adapter` are for wasm that runs without a `runner`")
            );
        }
        let read = |file: &Spanned<PathBuf>| {
            read_adapter(&root.join(file.get_ref()))
                .map_err(|error| manifest.error_at(file.span(), format!("{error:#}")))
        };
        let output = self
            .steps
            .last()
            .and_then(|step| step.output.as_ref())
            .filter(|_| self.form.kind() == Kind::Bytes);
        let launch = Launch {
            entry: self.entry.clone().map(Spanned::into_inner),
            adapter: self.adapter.as_ref().map(read).transpose()?,
            extension: output.and_then(|name| Some(name.rsplit_once('.')?.1.to_owned())),
            is_isolated: host.is_system(),
            name: None,
        };
        Ok((host, launch))
    }
}
