//! A user's Mere file, anywhere on the host, in; its [`Build`] out.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::build::built_in::TEXT_FROM;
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
use crate::support::files::{guest_path, slash_separated, top_of, without_dots};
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
    let real =
        dunce::canonicalize(folder.join(file)).with_context(|| format!("cannot read {}", file.display()))?;
    ensure!(real.is_file(), "cannot read {}: it is not a file", file.display());
    let typed = slash_separated(file);
    // The compiler joins import paths as text, which is right only where no link is on the way.
    let is_plain =
        real == without_dots(&folder.join(file)) && typed == guest_path(file) && !typed.starts_with('-');
    let input = if is_plain { typed.clone() } else { guest_path(&real) };
    let job = Job { cached, ..job_for(folder, &input, &real, flags.to_vec())? };
    let mut build = run_in(folder, engine, compiler, &job)?;
    if !is_plain {
        for stream in [&mut build.outcome.stdout, &mut build.outcome.stderr] {
            *stream = String::from_utf8_lossy(stream).replace(&input, &typed).into_bytes();
        }
    }
    Ok(build)
}

/// Compiles the text at `stored_at` as if it were a file called `name` in `folder`.
pub(crate) fn compile_text_in(
    folder: &Path,
    engine: Arc<Engine>,
    compiler: &Compiler,
    name: &Path,
    stored_at: &Path,
    flags: &[String],
) -> Result<Build> {
    let stored_at = &folder.join(stored_at);
    let flags = [&[TEXT_FROM.to_owned(), guest_path(stored_at)], flags].concat();
    run_in(folder, engine, compiler, &job_for(folder, &slash_separated(name), stored_at, flags)?)
}

fn job_for(folder: &Path, input: &str, stored_at: &Path, flags: Vec<String>) -> Result<Job> {
    // They may lie on two drives.
    let tops = BTreeSet::from([folder, stored_at].map(top_of));
    Ok(Job {
        steps: vec![Step::with_args(&["{input}", "-o", "{output}"])],
        input: Some(input.to_owned()),
        sources: Vec::new(),
        content: Digest::of(text::read_bytes(stored_at)?),
        flags,
        mounts: tops.into_iter().map(|top| Mount::all_around(top, "")).collect::<Result<_>>()?,
        limits: Limits::default(),
        host: Host::Wasmtime,
        varied: Vec::new(),
        cached: false,
        exchange: None,
    })
}

fn run_in(folder: &Path, engine: Arc<Engine>, compiler: &Compiler, job: &Job) -> Result<Build> {
    let sandbox = Sandbox {
        engine,
        mounts: Vec::new(),
        fresh_folders: Vec::new(),
        // A relative path that leaves `.` is found from here, under `/`.
        env: vec![("PWD".to_owned(), guest_path(folder))],
        root: folder.to_owned(),
        form: Form::Wasm,
        habits: Default::default(),
    };
    Ok(sandbox.compile(compiler, job, &Conditions::default())?.build)
}
