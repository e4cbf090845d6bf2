//! A build of a program in; out, a run of it whose cost is counted, and that repeats exactly:
//! its clock and its randomness are fixed, so it can come from the cache.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::program::{Program, in_fresh_folder};
use crate::exec::artifact::Artifact;
use crate::exec::conditions::{Conditions, Run, Usage};
use crate::exec::host::Host;
use crate::exec::invocation::{Ending, Invocation, Outcome, World};
use crate::support::digest::Digest;

/// The part of a cached run that is not bulk bytes.
#[derive(Serialize, Deserialize)]
struct Header {
    status: i32,
    usage: Usage,
    stdout_length: usize,
}

impl Program<'_> {
    /// Runs `artifact` under `conditions` in the controlled world, as far as the host allows either.
    pub(crate) fn run_pinned(
        &self,
        artifact: &Artifact,
        conditions: &Conditions,
        exchange: Option<Vec<u8>>,
    ) -> Result<Run> {
        let (engine, host, conditions) =
            (self.project.engine(), &self.suite.host, &self.conditions(conditions));
        let invocation = Invocation { world: World::default(), exchange, ..self.invocation() };
        let given = (&invocation.args, &invocation.env, Digest::of(&self.case.stdin), invocation.limits);
        let versions = (env!("CARGO_PKG_VERSION"), engine.fingerprint()?);
        let key = Digest::of_value(&("run", versions, artifact.digest(), given, conditions));
        let repeats = matches!(host, Host::Wasmtime) && invocation.exchange.is_none() && self.job.cached;
        if repeats && let Some(run) = engine.cache().get(key).and_then(|entry| from_entry(&entry)) {
            return Ok(run);
        }
        let (_folder, invocation) = in_fresh_folder(invocation, &self.fixtures)?;
        let run = self.project.run_under(host, artifact, invocation, conditions);
        let run = run.context("cannot run a corpus program")?;
        if repeats && let Some(entry) = to_entry(&run) {
            engine.cache().put(key, &entry);
        }
        Ok(run)
    }
}

/// Only a run that ended by itself is kept: any other may end otherwise on a quieter machine.
fn to_entry(Run { outcome, usage, .. }: &Run) -> Option<Vec<u8>> {
    let Ending::Exited(status) = outcome.ending else {
        return None;
    };
    let header =
        serde_json::to_vec(&Header { status, usage: (*usage)?, stdout_length: outcome.stdout.len() });
    Some([&header.ok()?, &b"\n"[..], &outcome.stdout, &outcome.stderr].concat())
}

fn from_entry(entry: &[u8]) -> Option<Run> {
    let (header, streams) = entry.split_at(entry.iter().position(|byte| *byte == b'\n')? + 1);
    let header: Header = serde_json::from_slice(header).ok()?;
    let (stdout, stderr) = streams.split_at_checked(header.stdout_length)?;
    let ended = Outcome::of(Ending::Exited(header.status));
    let mut run = Run::from(Outcome { stdout: stdout.to_vec(), stderr: stderr.to_vec(), ..ended });
    run.usage = Some(header.usage);
    Some(run)
}
