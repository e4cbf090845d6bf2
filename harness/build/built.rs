//! All that came of a job, and its form in the cache.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::compiler::Build;
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::Usage;
use crate::exec::invocation::{Ending, Outcome};
use crate::exec::reads::Reads;

/// A [`Build`], and what that cannot gain a field for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Built {
    pub build: Build,
    /// Of all its calls, if it was asked for and could be counted.
    pub usage: Option<Usage>,
    /// Whether any call asked the engine for random bytes.
    pub drew_randomness: bool,
    /// The files that it left in its writable folders, besides the outputs of its calls.
    pub strays: Vec<String>,
}

/// The part of a cached build that is not bulk bytes.
#[derive(Serialize, Deserialize)]
struct Header {
    reads: Reads,
    elapsed: Duration,
    usage: Option<Usage>,
    drew_randomness: bool,
    strays: Vec<String>,
    ending: Ending,
    backtrace: Vec<String>,
    defect: Option<String>,
    failed_call: Option<String>,
    has_output: bool,
    /// The name and length of each of its further files.
    companions: Vec<(String, usize)>,
    source_map_length: Option<usize>,
    stdout_length: usize,
    stderr_length: usize,
}

impl Built {
    /// The cache's form of it.
    pub(super) fn to_entry(&self) -> Option<Vec<u8>> {
        let Build { outcome, output, defect, failed_call, .. } = &self.build;
        let companions = Vec::from_iter(output.iter().flat_map(|output| output.companions().files()));
        let source_map = output.as_ref().and_then(Artifact::source_map);
        let header = serde_json::to_vec(&Header {
            reads: outcome.reads.clone(),
            elapsed: outcome.elapsed,
            usage: self.usage,
            drew_randomness: self.drew_randomness,
            strays: self.strays.clone(),
            ending: outcome.ending.clone(),
            backtrace: outcome.backtrace.clone(),
            defect: defect.clone(),
            failed_call: failed_call.clone(),
            has_output: output.is_some(),
            companions: companions.iter().map(|(name, content)| (name.to_string(), content.len())).collect(),
            source_map_length: source_map.map(<[u8]>::len),
            stdout_length: outcome.stdout.len(),
            stderr_length: outcome.stderr.len(),
        });
        let artifact = output.as_ref().map_or(&[][..], Artifact::bytes);
        let further =
            Vec::from_iter(companions.iter().map(|(_, content)| *content).chain(source_map)).concat();
        Some([&header.ok()?, &b"\n"[..], &outcome.stdout, &outcome.stderr, &further, artifact].concat())
    }

    pub(super) fn from_entry(entry: &[u8], kind: Kind) -> Option<Built> {
        let (header, rest) = entry.split_at(entry.iter().position(|byte| *byte == b'\n')? + 1);
        let header: Header = serde_json::from_slice(header).ok()?;
        let (stdout, rest) = rest.split_at_checked(header.stdout_length)?;
        let (stderr, mut rest) = rest.split_at_checked(header.stderr_length)?;
        let take = |(name, length)| Some((name, rest.split_off(..length)?.to_vec()));
        let companions = header.companions.into_iter().map(take).collect::<Option<_>>()?;
        let source_map = header.source_map_length.and_then(|length| rest.split_off(..length));
        let output = || Artifact::of_kind(kind, rest).with_companions(companions).with_source_map(source_map);
        let outcome = Outcome {
            stdout: stdout.to_vec(),
            stderr: stderr.to_vec(),
            ending: header.ending,
            backtrace: header.backtrace,
            reads: header.reads,
            elapsed: header.elapsed,
            ..Outcome::default()
        };
        let build = Build {
            outcome,
            output: header.has_output.then(output),
            defect: header.defect,
            failed_call: header.failed_call,
            cached: true,
        };
        Some(Built {
            build,
            usage: header.usage,
            drew_randomness: header.drew_randomness,
            strays: header.strays,
        })
    }
}
