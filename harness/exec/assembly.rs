//! A guest module and its [`Launch`] in; out, the modules to instantiate, where each import comes
//! from, and what to call. Both engines follow it.
//!
//! A guest and its adapter import from each other. Only a function can be imported before it exists,
//! so whatever else the guest needs of the adapter is split off into a module that comes first.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use wasmparser::{ExternalKind, Import};

use super::artifact::Artifact;
use super::conditions::Launch;
use crate::support::text;
use crate::wasm::interface::{self, DEFERRED_START, Interface, STATE};
use crate::wasm::validity::Flaw;

pub(crate) const WASI: &str = "wasi_snapshot_preview1";
pub(crate) const UNSTABLE: &str = "wasi_unstable";
pub(crate) const USUAL_ENTRY: &str = "_start";

/// The module from which an adapter imports the guest's exports.
pub(crate) const GUEST: &str = "guest";

/// What a WASI library asks to have called before any other export.
const INITIALIZE: &str = "_initialize";

const UNSTABLE_CALLS: [&str; 4] = ["fd_seek", "fd_filestat_get", "path_filestat_get", "poll_oneoff"];

static UNSTABLE_MODULE: LazyLock<Artifact> = LazyLock::new(|| {
    Artifact::new(wat::parse_str(include_str!("unstable.wat")).expect("the module's text is valid"))
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) enum Role {
    /// The adapter's memories, globals, tags and tables.
    State,
    Guest,
    /// The calls of `wasi_unstable` that differ from preview 1, in the guest's memory.
    Unstable,
    Adapter,
    /// The same calls, in the adapter's memory.
    AdapterUnstable,
}

#[derive(Serialize)]
pub(crate) struct Assembly {
    /// In the order of instantiation.
    pub parts: Vec<Part>,
    /// What to call before the entry.
    pub starts: Vec<Target>,
    pub entry: Target,
}

#[derive(Serialize)]
pub(crate) struct Part {
    pub role: Role,
    #[serde(skip)]
    pub module: Artifact,
    /// One for each import.
    pub sources: Vec<Source>,
}

/// An export of one part.
#[derive(Clone, Serialize)]
pub(crate) struct Target {
    pub role: Role,
    pub name: String,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Source {
    /// The call of preview 1 that has the import's name, if there is one.
    Wasi,
    Export(Target),
    Nothing,
}

impl Assembly {
    /// An error says why the guest cannot run.
    pub(crate) fn of(module: &Artifact, launch: &Launch) -> Result<Assembly> {
        let guest = Interface::of(module.bytes())?;
        let adapter = launch.adapter.as_ref().map(|adapter| Interface::of(adapter.bytes())).transpose()?;
        let sources = Vec::from_iter(guest.imports.iter().map(|import| for_guest(import, adapter.as_ref())));
        let of_state = guest.imports.iter().zip(&sources).filter(|(_, source)| source.is_from(Role::State));
        let kinds = Vec::from_iter(of_state.map(|(import, _)| interface::kind_of(import)));
        let is_unstable = sources.iter().any(|source| source.is_from(Role::Unstable));
        let opened = if is_unstable || adapter.is_some() { guest.opened()? } else { None };
        let module = opened.map_or_else(|| module.alone(), Artifact::new);
        let mut parts = vec![Part { role: Role::Guest, module, sources }];
        if is_unstable {
            parts.push(Part::helper(Role::Unstable, UNSTABLE_MODULE.clone())?);
        }
        if let Some((whole, module)) = adapter.as_ref().zip(launch.adapter.as_ref()) {
            let mut bytes = module.bytes().to_vec();
            if !kinds.is_empty() {
                let [state, rest] = whole.split(&kinds).context("its adapter cannot supply it")?;
                parts.insert(0, Part::helper(Role::State, Artifact::new(state))?);
                bytes = rest;
            }
            let opened = Interface::of(&bytes)?.opened()?;
            let part = Part::helper(Role::Adapter, Artifact::new(opened.unwrap_or(bytes)))?;
            let is_unstable = part.sources.iter().any(|source| source.is_from(Role::AdapterUnstable));
            parts.push(part);
            if is_unstable {
                parts.push(Part::helper(Role::AdapterUnstable, UNSTABLE_MODULE.clone())?);
            }
        }
        let entry = match adapter.is_some_and(|adapter| adapter.export(USUAL_ENTRY).is_some()) {
            true => Target::new(Role::Adapter, USUAL_ENTRY),
            false => Target::new(Role::Guest, launch.entry.as_deref().unwrap_or(USUAL_ENTRY)),
        };
        let mut starts = Vec::new();
        for part in parts.iter().rev() {
            let has_start = Interface::of(part.module.bytes())?.export(DEFERRED_START).is_some();
            starts.extend(has_start.then(|| Target::new(part.role, DEFERRED_START)));
        }
        if ![USUAL_ENTRY, INITIALIZE].contains(&entry.name.as_str()) && guest.export(INITIALIZE).is_some() {
            starts.push(Target::new(Role::Guest, INITIALIZE));
        }
        Ok(Assembly { parts, starts, entry })
    }

    pub(crate) fn guest_position(&self) -> usize {
        self.parts.iter().take_while(|part| part.role != Role::Guest).count()
    }
}

impl Part {
    /// A part that serves the guest, or its adapter.
    fn helper(role: Role, module: Artifact) -> Result<Part> {
        let served = if role == Role::AdapterUnstable { Role::Adapter } else { Role::Guest };
        let source = |import: &Import| match import.module {
            GUEST => Source::Export(Target::new(served, import.name)),
            STATE => Source::Export(Target::new(Role::State, import.name)),
            _ => from_system(import, Role::AdapterUnstable),
        };
        let sources = Interface::of(module.bytes())?.imports.iter().map(source).collect();
        Ok(Part { role, module, sources })
    }
}

impl Source {
    fn is_from(&self, role: Role) -> bool {
        matches!(self, Source::Export(from) if from.role == role)
    }
}

impl Target {
    fn new(role: Role, name: &str) -> Target {
        Target { role, name: name.to_owned() }
    }
}

/// An adapter's export comes before WASI.
fn for_guest(import: &Import, adapter: Option<&Interface>) -> Source {
    let name = format!("{}.{}", import.module, import.name);
    let export = adapter.and_then(|adapter| adapter.export(&name));
    match export.filter(|export| export.kind == interface::kind_of(import)) {
        Some(export) if export.kind == ExternalKind::Func => {
            Source::Export(Target::new(Role::Adapter, &name))
        }
        Some(export) => {
            Source::Export(Target::new(Role::State, &interface::state_name(export.kind, export.index)))
        }
        None => from_system(import, Role::Unstable),
    }
}

/// `translator` is the part that makes the importer's calls of `wasi_unstable`.
fn from_system(import: &Import, translator: Role) -> Source {
    match import.module {
        UNSTABLE if UNSTABLE_CALLS.contains(&import.name) => {
            Source::Export(Target::new(translator, import.name))
        }
        WASI | UNSTABLE => Source::Wasi,
        _ => Source::Nothing,
    }
}

/// The adapter in the file at `path`, which is text or binary, whatever its name.
pub(crate) fn read_adapter(path: &Path) -> Result<Artifact> {
    let bytes = text::read_bytes(path)?;
    let adapter = match bytes.starts_with(b"\0asm") {
        true => Artifact::new(bytes),
        false => Artifact::new(wat::Parser::new().parse_str(Some(path), text::read(path)?)?),
    };
    match adapter.flaw() {
        None | Some(Flaw::NoFunctions) => Ok(adapter),
        Some(flaw) => bail!("the adapter is {flaw}"),
    }
}
