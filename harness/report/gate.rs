//! What the gate found, as data. Its JSON form is this file's structure.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Deserializer, Serialize};

use crate::support::digest::Digest;

/// The one word that a run ends with. Of those that apply, the first is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// A stage failed, trapped, timed out, or wrote nothing or an invalid module.
    Broken,
    /// The same compiler and input gave different bytes.
    Nondeterministic,
    /// The stages repeat with a period above one.
    Cycle,
    /// No two stages are equal up to the last one allowed.
    Diverges,
    /// They settle, but after the stage that the manifest demands.
    Late,
    /// The hashes agree, but a corpus program or a probe fails.
    Misbehaves,
    /// The blessed seed leads to a different fixpoint than stage0 does.
    Untrusted,
    /// With `--locked`: the blessed compiler is not what the sources give.
    Stale,
    /// Everything that was run holds.
    Fixpoint,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The result of a run of the gate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// The version of this structure.
    pub format: u32,
    /// The first verdict that applies.
    pub verdict: Verdict,
    /// Why, in words.
    pub cause: String,
    /// The command to run next.
    pub next: String,
    /// Whether a filter, a shard or the command left some checks out.
    pub partial: bool,
    /// For a partial run, what it was limited to.
    pub limited_to: Option<String>,
    /// The stages that were built.
    pub stages: Vec<StageRecord>,
    /// The checks, in order.
    pub checks: Vec<Check>,
    /// The manifest's optional tables that are absent.
    #[serde(deserialize_with = "names")]
    pub not_configured: Vec<Name>,
    /// What the harness could not control, because a host command did the work.
    pub uncontrolled: Vec<String>,
    /// The folder in which a failed run's stages are kept.
    pub kept: Option<PathBuf>,
    /// The time that the run took.
    pub seconds: f64,
}

impl Report {
    /// Whether the verdict is `fixpoint`.
    pub fn holds(&self) -> bool {
        self.verdict == Verdict::Fixpoint
    }

    /// Every failure, with its check.
    pub fn failures(&self) -> impl Iterator<Item = (&Check, &Failure)> {
        self.checks.iter().flat_map(|check| check.failures.iter().map(move |failure| (check, failure)))
    }
}

/// One stage, and what produced it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StageRecord {
    /// `stage1`, `stage2`, ...
    pub name: String,
    /// The SHA-256 of its bytes.
    pub sha256: Digest,
    /// The SHA-256 that it is compared by: the same, unless the manifest ignores sections.
    pub compared_by: Digest,
    /// Its size in bytes.
    pub size: usize,
    /// The name of the compiler that built it.
    pub built_by: String,
    /// That compiler's hash, or its command.
    pub builder: String,
    /// The digest of the sources that it was built from.
    pub sources: Digest,
    /// The time that this run spent on it, native compilation of its builder included.
    pub seconds: f64,
    /// The time that its builder ran for, in this run or the one that was cached.
    pub compile_seconds: f64,
    /// Whether it came from the cache.
    pub cached: bool,
}

/// How a check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It ran and holds.
    Passed,
    /// It has failures.
    Failed,
    /// It did not run, and its summary says why.
    Skipped,
    /// The manifest does not ask for it.
    NotConfigured,
}

/// One check of the gate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    /// `stages`, `corpus`, `determinism`, `probes`, `tail calls`, `trust` or `v8`.
    #[serde(deserialize_with = "name")]
    pub name: Name,
    /// How it came out.
    pub status: Status,
    /// One line on what it did.
    pub summary: String,
    /// What passed, by name.
    pub passed: Vec<String>,
    /// What failed.
    pub failures: Vec<Failure>,
    /// Counts and hashes by stage.
    pub table: Option<Table>,
    /// Remarks that fail nothing.
    pub notes: Vec<String>,
    /// The time that it took.
    pub seconds: f64,
}

impl Check {
    /// A check that ran, and passed unless there are `failures`.
    pub(crate) fn ran(name: &'static str, summary: impl Into<String>, failures: Vec<Failure>) -> Check {
        let status = if failures.is_empty() { Status::Passed } else { Status::Failed };
        Check { status, failures, ..Check::skipped(name, summary) }
    }

    pub(crate) fn skipped(name: &'static str, reason: impl Into<String>) -> Check {
        Check {
            name,
            status: Status::Skipped,
            summary: reason.into(),
            passed: Vec::new(),
            failures: Vec::new(),
            table: None,
            notes: Vec::new(),
            seconds: 0.0,
        }
    }

    pub(crate) fn not_configured(name: &'static str, key: &str) -> Check {
        let summary = format!("not configured: the manifest has no {key}");
        Check { status: Status::NotConfigured, ..Check::skipped(name, summary) }
    }
}

/// One thing that does not hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// The verdict that it calls for.
    pub verdict: Verdict,
    /// What failed: a stage, a program, a probe.
    pub subject: String,
    /// How it failed. The first line stands alone.
    pub message: String,
    /// The file at fault, relative to the manifest, if there is one.
    pub file: Option<String>,
    /// The command that looks into it.
    pub next: String,
}

impl Failure {
    /// The subject, and the first line of the message.
    pub fn headline(&self) -> String {
        let first_line = self.message.lines().next().unwrap_or_default();
        format!("{}: {}", self.subject, first_line.trim_end_matches(':'))
    }
}

/// Rows of text under headings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    /// The headings.
    pub columns: Vec<String>,
    /// The cells, a row at a time.
    pub rows: Vec<Vec<String>>,
}

/// The name of a check or of a table.
type Name = &'static str;

fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
    String::deserialize(deserializer).map(interned)
}

fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Name>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(interned).collect())
}

/// A report from a later version may have names that this one lacks. Each is kept once, for good.
fn interned(name: String) -> Name {
    static NAMES: Mutex<BTreeSet<Name>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().expect("no holder panics");
    names.get(name.as_str()).copied().unwrap_or_else(|| {
        let name: Name = name.leak();
        names.insert(name);
        name
    })
}
