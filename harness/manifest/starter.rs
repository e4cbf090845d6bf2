//! A seed in; out, a manifest to start from, and the skeleton of an adapter if the seed needs one.

use std::collections::HashSet;

use anyhow::{Result, bail};
use wasmparser::types::{CoreTypeId, EntityType, TypesRef};
use wasmparser::{FuncType, ValType, Validator, WasmFeatures};

use crate::exec::artifact::{Artifact, Kind};
use crate::exec::assembly::{GUEST, UNSTABLE, USUAL_ENTRY, WASI};
use crate::support::digest::Digest;
use crate::wasm::interface::Interface;

pub(crate) const ADAPTER_FILE: &str = "adapter.wat";
pub(crate) const POSITIONS_FILE: &str = "probes/positions.probes";

/// The tail positions that probes should cover, as a batch's list.
pub(crate) const POSITIONS: &str = include_str!("positions.probes");

const TEMPLATE: &str = include_str!("template.toml");
const LIKELY_ENTRIES: [&str; 4] = [USUAL_ENTRY, "main", "entry", "run"];

const OPENING: &str = r#";; Supplies the imports of the compiler, or of a program, that WASI does not: the export "env.f" is its
;; import "env" "f". Replace each `unreachable`. WASI calls use the memory that is exported here as "memory".
(module
  (import "wasi_snapshot_preview1" "fd_read" (func $fd_read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $proc_exit (param i32)))
"#;

pub(crate) struct Starter {
    pub manifest: String,
    pub adapter: Option<String>,
}

impl Starter {
    /// `name` leads from the manifest to `seed`, whose file has the digest `sha256`.
    pub(crate) fn for_seed(name: &str, sha256: Digest, seed: &Artifact) -> Result<Starter> {
        let (mut keys, mut adapter) = (String::new(), None);
        let is_native = Artifact::of_kind(Kind::Native, seed.bytes()).flaw().is_none();
        match seed.flaw() {
            _ if is_native => keys += "emits = \"native\"\n",
            Some(flaw) => bail!("{name} is no executable, and is {flaw}"),
            None => {
                let types = Validator::new_with_features(WasmFeatures::all()).validate_all(seed.bytes())?;
                let seed = Seed { interface: Interface::of(seed.bytes())?, types: types.as_ref() };
                adapter = seed.skeleton();
                keys.extend(
                    seed.entry()
                        .filter(|it| *it != USUAL_ENTRY)
                        .map(|it| format!("entry = {}\n", quoted(it))),
                );
                keys.extend(adapter.as_ref().map(|_| format!("adapter = \"{ADAPTER_FILE}\"\n")));
            }
        }
        let key = if is_native { "file" } else { "wasm" };
        let stage0 = format!("{key} = {}\nsha256 = \"{sha256}\"", quoted(name));
        let manifest = TEMPLATE.replacen("# emits = ", &format!("{keys}# emits = "), 1);
        Ok(Starter { manifest: manifest.replacen("wasm = \"seed.wasm\"", &stage0, 1), adapter })
    }
}

struct Seed<'a> {
    interface: Interface<'a>,
    types: TypesRef<'a>,
}

impl Seed<'_> {
    fn signature(&self, id: CoreTypeId) -> &FuncType {
        self.types[id].unwrap_func()
    }

    fn functions(&self) -> impl Iterator<Item = (&str, &FuncType)> {
        self.interface.exports.iter().filter_map(|export| {
            match self.types.entity_type_from_export(export)? {
                EntityType::Func(id) => Some((export.name, self.signature(id))),
                _ => None,
            }
        })
    }

    /// An export that can be called as it is, if it has a likely name or is the only function.
    fn entry(&self) -> Option<&str> {
        let fits = |it: &FuncType| it.params().is_empty() && matches!(it.results(), [] | [ValType::I32]);
        let fitting = Vec::from_iter(self.functions().filter(|(_, it)| fits(it)).map(|(name, _)| name));
        let only = fitting.first().copied().filter(|_| self.functions().count() == 1);
        LIKELY_ENTRIES.into_iter().find(|name| fitting.contains(name)).or(only)
    }

    fn skeleton(&self) -> Option<String> {
        let (mut imports, mut items, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for import in
            self.interface.imports.iter().filter(|import| ![WASI, UNSTABLE].contains(&import.module))
        {
            let name = format!("{}.{}", import.module, import.name);
            if seen.insert(name.clone()) {
                items.push(self.definition(&name, self.types.entity_type_from_import(import)?));
            }
        }
        if self.entry().is_none() {
            let import = |(name, it)| format!("(import \"{GUEST}\" {} (func{}))", text(name), clauses(it));
            imports.extend(self.functions().map(import));
            items.push(";; The entry. Call the guest's exports from here.".to_owned());
            items.push(format!("(func (export \"{USUAL_ENTRY}\") unreachable)"));
        }
        if items.is_empty() {
            return None;
        }
        let supplies_memory = items.iter().any(|item| item.starts_with("(memory"));
        if self.types.memory_count() == 0 {
            items.push("(memory 1)".to_owned());
        } else if !supplies_memory {
            imports.push(format!(
                "(import \"{GUEST}\" \"memory\" (memory {}))",
                memory(self.types.memory_at(0))
            ));
        }
        items.push("(export \"memory\" (memory 0))".to_owned());
        let lines: String = imports.iter().chain(&items).map(|line| format!("  {line}\n")).collect();
        Some(format!("{OPENING}{lines})\n"))
    }

    fn definition(&self, name: &str, wanted: EntityType) -> String {
        let export = format!("(export {})", text(name));
        match wanted {
            EntityType::Func(id) | EntityType::FuncExact(id) => {
                format!("(func {export}{} unreachable)", clauses(self.signature(id)))
            }
            EntityType::Tag(id) => format!("(tag {export}{})", clauses(self.signature(id))),
            EntityType::Memory(it) => format!("(memory {export} {})", memory(it)),
            EntityType::Table(it) => {
                format!("(table {export} {} {})", limits(it.initial, it.maximum), it.element_type)
            }
            EntityType::Global(it) => {
                let kind = it.content_type;
                let zero = match kind {
                    ValType::Ref(_) if kind == ValType::EXTERNREF => "ref.null extern".to_owned(),
                    ValType::Ref(_) => "ref.null func".to_owned(),
                    ValType::V128 => "v128.const i64x2 0 0".to_owned(),
                    _ => format!("{kind}.const 0"),
                };
                format!(
                    "(global {export} {} ({zero}))",
                    if it.mutable { format!("(mut {kind})") } else { kind.to_string() }
                )
            }
        }
    }
}

fn clauses(signature: &FuncType) -> String {
    let clause = |(word, types): (&str, &[ValType])| {
        format!(" ({word} {})", Vec::from_iter(types.iter().map(ValType::to_string)).join(" "))
    };
    let both = [("param", signature.params()), ("result", signature.results())];
    both.into_iter().filter(|(_, types)| !types.is_empty()).map(clause).collect()
}

fn memory(wanted: wasmparser::MemoryType) -> String {
    let (width, sharing) =
        (if wanted.memory64 { "i64 " } else { "" }, if wanted.shared { " shared" } else { "" });
    format!("{width}{}{sharing}", limits(wanted.initial, wanted.maximum))
}

fn limits(least: u64, most: Option<u64>) -> String {
    most.map_or_else(|| least.to_string(), |most| format!("{least} {most}"))
}

/// As WebAssembly text writes a string.
fn text(name: &str) -> String {
    format!("\"{}\"", name.escape_default())
}

/// As TOML does.
fn quoted(name: &str) -> String {
    toml::Value::from(name).to_string()
}
