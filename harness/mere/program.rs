//! A user's Mere file, anywhere on the host, in; its [`Build`] out.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::build::compiler::{Build, Compiler, Job};
use crate::build::output::Form;
use crate::build::sandbox::Sandbox;
use crate::build::steps::Step;
use crate::exec::conditions::Conditions;
use crate::exec::engine::Engine;
use crate::exec::host::Host;
use crate::exec::invocation::Limits;
use crate::exec::mounts::Mount;
use crate::support::digest::Digest;
use crate::support::files::slash_separated;
use crate::support::text;

/// Compiles `file` with `flags` for a user whose shell is in `folder`, with no limit on time. The
/// compiler may read whatever the user may, and its diagnostics name the file as it was typed.
pub(crate) fn compile_in(
    folder: &Path,
    engine: Arc<Engine>,
    compiler: &Compiler,
    file: &Path,
    flags: &[String],
    cached: bool,
) -> Result<Build> {
    let real = folder.join(file).canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(real.is_file(), "cannot read {}: it is not a file", file.display());
    let root = folder.to_owned();
    let typed = slash_separated(file);
    // The compiler joins import paths as text, which is right only where no link is on the way.
    let is_plain = real == without_dots(&root.join(file)) && !typed.starts_with('-');
    let input = if is_plain { typed.clone() } else { slash_separated(&real) };
    let job = Job {
        steps: vec![Step::with_args(&["{input}", "-o", "{output}"])],
        input: Some(input.clone()),
        sources: Vec::new(),
        content: Digest::of(text::read_bytes(&real)?),
        flags: flags.to_vec(),
        mounts: vec![Mount::read_only(Path::new("/"), "/")?],
        limits: Limits::default(),
        host: Host::Wasmtime,
        varied: Vec::new(),
        cached,
        exchange: None,
    };
    let sandbox = Sandbox {
        engine,
        mounts: Vec::new(),
        fresh_folders: Vec::new(),
        // A relative path that leaves `.` is found from here, under `/`.
        env: vec![("PWD".to_owned(), slash_separated(&root))],
        root,
        form: Form::Wasm,
    };
    let mut build = sandbox.compile(compiler, &job, &Conditions::default())?.build;
    if !is_plain {
        for stream in [&mut build.outcome.stdout, &mut build.outcome.stderr] {
            *stream = String::from_utf8_lossy(stream).replace(&input, &typed).into_bytes();
        }
    }
    Ok(build)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}
