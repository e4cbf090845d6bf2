//! All that came of a job, and its form in the cache.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::compiler::Build;
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::Usage;
use crate::exec::invocation::Outcome;
use crate::exec::mounts::Reads;

/// A [`Build`], and what that cannot gain a field for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Built {
    pub build: Build,
    /// Of all its calls, if it was asked for and could be counted.
    pub usage: Option<Usage>,
}

/// The part of a cached build that is not bulk bytes.
#[derive(Serialize, Deserialize)]
struct Header {
    reads: Reads,
    elapsed: Duration,
    usage: Option<Usage>,
    stdout_length: usize,
    stderr_length: usize,
}

impl Built {
    /// The cache's form of a build that gave a valid artifact.
    pub(super) fn to_entry(&self) -> Option<Vec<u8>> {
        let (artifact, outcome) = (self.build.product()?, &self.build.outcome);
        let header = serde_json::to_vec(&Header {
            reads: outcome.reads.clone(),
            elapsed: outcome.elapsed,
            usage: self.usage,
            stdout_length: outcome.stdout.len(),
            stderr_length: outcome.stderr.len(),
        });
        Some([&header.ok()?, &b"\n"[..], &outcome.stdout, &outcome.stderr, artifact.bytes()].concat())
    }

    pub(super) fn from_entry(entry: &[u8], kind: Kind) -> Option<Built> {
        let (header, rest) = entry.split_at(entry.iter().position(|byte| *byte == b'\n')? + 1);
        let header: Header = serde_json::from_slice(header).ok()?;
        let (stdout, rest) = rest.split_at_checked(header.stdout_length)?;
        let (stderr, artifact) = rest.split_at_checked(header.stderr_length)?;
        let outcome = Outcome {
            stdout: stdout.to_vec(),
            stderr: stderr.to_vec(),
            reads: header.reads,
            elapsed: header.elapsed,
            ..Outcome::default()
        };
        let build = Build {
            outcome,
            output: Some(Artifact::of_kind(kind, artifact)),
            cached: true,
            ..Build::default()
        };
        Some(Built { build, usage: header.usage })
    }
}
