//! The stage0 compilers that a manifest can name with `builtin`. There is one, for Mere.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use include_dir::{Dir, include_dir};

use super::compiler::{NativeCompiler, ReadFile};
use crate::support::digest::Digest;

/// What a manifest's `builtin` key calls [`Stage0`].
pub(crate) const MERE: &str = "mere";

pub(crate) const RUNTIME_FOLDER: &str = "stage1/runtime/";
/// The option, in both Mere compilers, that says where the entry's text is.
pub(crate) const TEXT_FROM: &str = "--text-from";

const RUNTIME_ENTRY: &str = "stage1/runtime/core.mere";

static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/stage1/runtime");

pub(crate) fn stage0(name: &str) -> Result<Arc<dyn NativeCompiler>> {
    match name {
        MERE => Ok(Arc::new(Stage0)),
        _ => bail!("no stage0 called `{name}` is built in: the only one is {MERE:?}"),
    }
}

/// The Rust compiler for Core Mere, behind the self-hosted compiler's command line: `FILE [-o OUT]`.
pub struct Stage0;

impl NativeCompiler for Stage0 {
    fn description(&self) -> String {
        format!("builtin: {MERE} {}", env!("STAGE0_FINGERPRINT"))
    }

    fn fingerprint(&self) -> Digest {
        static FINGERPRINT: OnceLock<Digest> = OnceLock::new();
        *FINGERPRINT.get_or_init(|| Digest::of_value(&(self.description(), digests(&RUNTIME))))
    }

    /// Links the project's own runtime if it has one, and else the built-in one.
    fn compile(&self, args: &[String], read: ReadFile) -> Result<Vec<u8>, String> {
        let (entry, stored_at) = match args {
            [entry] => (entry, entry),
            [entry, option, _] | [option, _, entry] if option == "-o" => (entry, entry),
            [entry, option, _, from, stored_at] if option == "-o" && from == TEXT_FROM => (entry, stored_at),
            _ => {
                return Err(format!(
                    "error: stage0 takes `FILE [-o OUT]` and no options, not `{}`",
                    args.join(" ")
                ));
            }
        };
        let has_runtime = read(RUNTIME_ENTRY).is_ok();
        let read_source =
            |name: &str| match name.strip_prefix(RUNTIME_FOLDER).and_then(|name| RUNTIME.get_file(name)) {
                Some(file) if !has_runtime => Ok(file.contents().to_vec()),
                _ if name == entry => read(stored_at),
                _ => read(name),
            };
        crate::stage0::compile(entry, RUNTIME_ENTRY, &read_source).map_err(|refusal| refusal.to_string())
    }

    fn blames_host(&self, diagnostics: &str) -> bool {
        diagnostics.lines().next().is_some_and(|first| first.contains(crate::stage0::NO_STACK))
    }
}

fn digests<'a>(folder: &Dir<'a>) -> Vec<(&'a Path, Digest)> {
    let files = folder.files().map(|file| (file.path(), Digest::of(file.contents())));
    files.chain(folder.dirs().flat_map(digests)).collect()
}
