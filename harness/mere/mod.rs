//! All that the harness knows of Mere: its stage0, its built-in project, and how to compile one file.

mod embedded;
mod program;

pub use embedded::{blessed, project};
pub use program::compile;

use std::sync::OnceLock;

use crate::compiler::{NativeCompiler, ReadFile};
use crate::digest::Digest;
use crate::project::Project;

/// What a manifest's `builtin` key calls it.
pub(crate) const NAME: &str = "mere";

pub(crate) const RUNTIME_FOLDER: &str = "stage1/runtime/";
const RUNTIME_ENTRY: &str = "stage1/runtime/core.mere";

/// Whether `project` is a Mere compiler, and so takes this one's command line.
pub fn is_language_of(project: &Project) -> bool {
    project.manifest().stage0.get_ref().builtin.as_ref().is_some_and(|name| name.get_ref() == NAME)
}

/// The Rust compiler for Core Mere, behind the self-hosted compiler's command line: `FILE [-o OUT]`.
pub struct Stage0;

impl NativeCompiler for Stage0 {
    fn description(&self) -> String {
        format!("builtin: {NAME} {}", env!("STAGE0_FINGERPRINT"))
    }

    fn fingerprint(&self) -> Digest {
        static FINGERPRINT: OnceLock<Digest> = OnceLock::new();
        *FINGERPRINT.get_or_init(|| {
            let runtime = embedded::FILES.iter().filter(|(name, _)| name.starts_with(RUNTIME_FOLDER));
            let runtime: Vec<_> = runtime.map(|(name, content)| (name, Digest::of(content))).collect();
            Digest::of_value(&(self.description(), runtime))
        })
    }

    /// Links the project's own runtime if it has one, and else the built-in one.
    fn compile(&self, args: &[String], read: ReadFile) -> Result<Vec<u8>, String> {
        let entry = match args {
            [entry] => entry,
            [entry, option, _] | [option, _, entry] if option == "-o" => entry,
            _ => {
                return Err(format!(
                    "error: stage0 takes `FILE [-o OUT]` and no options, not `{}`",
                    args.join(" ")
                ));
            }
        };
        let has_runtime = read(RUNTIME_ENTRY).is_ok();
        let read_source = |name: &str| match embedded::FILES.get(name) {
            Some(content) if !has_runtime && name.starts_with(RUNTIME_FOLDER) => Ok(content.to_vec()),
            _ => read(name),
        };
        crate::stage0::compile(entry, RUNTIME_ENTRY, &read_source).map_err(|refusal| refusal.to_string())
    }
}
