//! A run that passed in; out, the same run from the cache, for as long as nothing that it was given changes.
//!
//! Only a run on the engine is kept, and only if it learnt nothing from the host's clock, randomness
//! or file system. What is kept is all that it did, so it is judged again by today's expectations.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::program::{Program, in_fresh_folder};
use crate::exec::artifact::Artifact;
use crate::exec::conditions::Conditions;
use crate::exec::host::Host;
use crate::exec::invocation::{Ending, Outcome};
use crate::support::digest::Digest;

/// The first line of an entry. Standard output and then standard error follow it.
#[derive(Serialize, Deserialize)]
struct Header {
    ending: Ending,
    elapsed: Duration,
    stdout_length: usize,
}

impl Program<'_> {
    /// A run of `artifact`, a build of the program, and whether it came from the cache.
    pub(super) fn run_or_recall(&self, artifact: &Artifact) -> Result<(Outcome, bool)> {
        if !matches!(self.suite.host, Host::Wasmtime) || self.project.is_interposed() {
            return Ok((self.run(artifact, |_| ())?, false));
        }
        let (engine, invocation) = (self.project.engine(), self.invocation());
        let conditions = self.conditions(&Conditions::default());
        let given = (&self.job.input, artifact.digest(), invocation.stamp(), &conditions);
        let key = Some(Digest::of_value(&("run", engine.fingerprint()?, given)));
        let key = key.filter(|_| self.job.cached && engine.cache().is_lasting());
        let passes = |run: &Outcome| self.case.judge_run(run).is_none();
        if let Some(outcome) = key.and_then(|key| from_entry(&engine.cache().get(key)?)).filter(passes) {
            return Ok((outcome, true));
        }
        let (_folder, invocation) = in_fresh_folder(invocation, &self.fixtures)?;
        let run = match key {
            Some(_) => engine.run_for_result(artifact, invocation, &conditions),
            None => engine.run_once_under(artifact, invocation, &conditions),
        };
        let run = run.context("cannot run a corpus program")?;
        if let Some(key) = key.filter(|_| run.is_repeatable && passes(&run.outcome)) {
            engine.cache().put(key, &to_entry(&run.outcome)?);
        }
        Ok((run.outcome, false))
    }
}

fn to_entry(Outcome { ending, elapsed, stdout, stderr, .. }: &Outcome) -> Result<Vec<u8>> {
    let header = Header { ending: ending.clone(), elapsed: *elapsed, stdout_length: stdout.len() };
    Ok([&serde_json::to_vec(&header)?, &b"\n"[..], stdout, stderr].concat())
}

fn from_entry(entry: &[u8]) -> Option<Outcome> {
    let (header, streams) = entry.split_at(entry.iter().position(|byte| *byte == b'\n')? + 1);
    let Header { ending, elapsed, stdout_length } = serde_json::from_slice(header).ok()?;
    let (stdout, stderr) = streams.split_at_checked(stdout_length)?;
    Some(Outcome { elapsed, stdout: stdout.to_vec(), stderr: stderr.to_vec(), ..Outcome::of(ending) })
}
