//! A [`Compiler`] and a [`Job`] in, a [`Build`] out: from the cache if it can be trusted.
//!
//! A build is cached only if the harness saw everything that the compiler did,
//! and is used again only while every path that the compiler looked at is
//! unchanged. A host process is not seen, so what it builds is cached only if it
//! is isolated, by all that was declared for it. No failure is cached but the
//! orderly refusal of a program, and from a host process not even that.

use std::path::PathBuf;

use anyhow::Result;

use super::built::Built;
use super::compiler::{Build, Code, Compiler, Job};
use super::sandbox::Sandbox;
use super::session::Session;
use crate::exec::conditions::Conditions;
use crate::exec::host::Host;
use crate::exec::mounts::Mount;
use crate::support::digest::Digest;

impl Sandbox {
    /// Has `compiler` do `job`. Whatever the compiler does is a [`Build`]; an error means that the host failed.
    pub(crate) fn compile(&self, compiler: &Compiler, job: &Job, conditions: &Conditions) -> Result<Built> {
        let session = Session::new(self, compiler, job, conditions)?;
        let Some(key) = self.cache_key(compiler, job, &session)? else {
            return session.run();
        };
        let cache = self.engine.cache();
        let is_current = |built: &Built| built.build.outcome.reads.still_hold(&session.surroundings.mounts);
        let stored = cache.get(key).and_then(|entry| Built::from_entry(&entry, self.form.kind()));
        if let Some(built) = stored.filter(is_current) {
            return Ok(built);
        }
        let built = session.run()?;
        let may_refuse = job.input.is_some() && session.declared.is_none();
        let is_result = built.build.product().is_some() || (may_refuse && built.build.was_refused());
        // A file that changed while the compiler ran may have been read in either state.
        if let Some(entry) = (is_result && is_current(&built)).then(|| built.to_entry()).flatten() {
            cache.put(key, &entry);
        }
        Ok(built)
    }

    /// Whether `compiler` would find, as it did `job` here, just what it found for `build`.
    pub(crate) fn shows_the_same(
        &self,
        compiler: &Compiler,
        job: &Job,
        conditions: &Conditions,
        build: &Build,
    ) -> bool {
        let session = Session::new(self, compiler, job, conditions);
        session.is_ok_and(|session| build.outcome.reads.still_hold(&session.surroundings.mounts))
    }

    /// The real paths of the files that a build read through `.`.
    pub(crate) fn files_read(&self, build: &Build) -> Result<Vec<PathBuf>> {
        let mounts = [Mount::read_only(&self.root, ".")?];
        Ok(build.outcome.reads.files_in(0, &mounts))
    }

    fn cache_key(&self, compiler: &Compiler, job: &Job, session: &Session) -> Result<Option<Digest>> {
        let code = match (&compiler.code, &job.host) {
            _ if !job.cached || job.exchange.is_some() => return Ok(None),
            (Code::Wasm(module), host) if matches!(host.for_artifact(module), Host::Wasmtime) => {
                module.code_digest()
            }
            // What a program from outside the root imports is not declared.
            _ if session.declared.is_some() && job.input.iter().any(|input| input.starts_with('/')) => {
                return Ok(None);
            }
            (Code::Wasm(module), _) if session.declared.is_some() => module.digest(),
            (Code::Command { .. }, _) if session.declared.is_some() => Digest::of(compiler.identity()),
            (Code::Native(native), _) => native.fingerprint(),
            _ => return Ok(None),
        };
        let mounts: Vec<_> =
            session.surroundings.mounts.iter().map(|mount| (&mount.guest, mount.writable)).collect();
        let inputs = (job.content, &session.calls, &self.env, mounts, &session.conditions);
        Ok(Some(Digest::of_value(&(
            "build",
            self.engine.fingerprint()?,
            code,
            inputs,
            job.limits,
            self.form,
            (&session.declared, &self.habits.artifacts, &self.habits.filters),
        ))))
    }
}
