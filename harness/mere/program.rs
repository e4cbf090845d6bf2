//! A user's Mere file, anywhere on the host, in; its [`Build`] out.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::compiler::{Build, Compiler, Job};
use crate::digest::Digest;
use crate::engine::Engine;
use crate::files::{self, slash_separated};
use crate::host::Host;
use crate::invocation::Limits;
use crate::manifest::Emits;
use crate::mounts::Mount;
use crate::sandbox::Sandbox;
use crate::steps::Step;
use crate::text;

/// Compiles `file` with `flags`, with no limit on time. The compiler may read
/// whatever the user may, and its diagnostics name the file as it was typed.
pub fn compile(
    engine: Arc<Engine>,
    compiler: &Compiler,
    file: &Path,
    flags: &[String],
    cached: bool,
) -> Result<Build> {
    let real = files::real_path(file)?;
    ensure!(real.is_file(), "cannot read {}: it is not a file", file.display());
    let root = std::env::current_dir().context("cannot open the current folder")?;
    let typed = slash_separated(file);
    // The compiler joins import paths as text, which is right only where no link is on the way.
    let is_plain = real == without_dots(&root.join(file)) && !typed.starts_with('-');
    let input = if is_plain { typed.clone() } else { slash_separated(&real) };
    let job = Job {
        steps: vec![Step::with_args(&["{input}", "-o", "{output}"])],
        input: Some(input.clone()),
        sources: Vec::new(),
        content: Digest::of(text::read_bytes(file)?),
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
        emits: Emits::Wasm,
    };
    let mut build = sandbox.compile(compiler, &job)?;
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
