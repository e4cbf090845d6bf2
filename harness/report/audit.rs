//! Where each seed of a history came from, as data, and its words. The lines hold ANSI styles.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::terminal::{BAD, GOOD, QUIET};
use crate::project::git::Commit;
use crate::support::digest::Digest;
use crate::support::text::{self, count, indent, printable};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Audit {
    /// The version of this structure.
    pub format: u32,
    /// Oldest first.
    pub seeds: Vec<Seed>,
}

/// A blessed compiler, and the commit that brought it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Seed {
    #[serde(flatten)]
    pub commit: Commit,
    pub sha256: Digest,
    pub status: Provenance,
    /// How its commit's sources were built, if they were.
    pub route: Option<Route>,
    /// What they gave, if that is something else and builds itself.
    pub gives: Option<Digest>,
    /// Why nothing could build them.
    pub reason: Option<String>,
    /// What they give from stage0, if that is not the seed and another route is.
    pub stage0_gives: Option<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Provenance {
    Rebuilt,
    Differs,
    Unreachable,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Route {
    pub from: Start,
    /// The commits whose compilers were built on the way, each by the one before.
    pub through: Vec<Commit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Start {
    /// The stage0 of the first commit on the way, by its hash or its command.
    Stage0(String),
    /// A seed that has been rebuilt.
    Seed(Commit),
}

impl Audit {
    pub(crate) fn count(&self, status: Provenance) -> usize {
        self.seeds.iter().filter(|seed| seed.status == status).count()
    }

    /// How many seeds only an earlier one gives: they carry something that is no longer in their sources.
    pub(crate) fn inherited(&self) -> usize {
        self.seeds.iter().filter(|seed| seed.stage0_gives.is_some()).count()
    }
}

impl fmt::Display for Route {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.from {
            Start::Stage0(identity) => write!(out, "from stage0 ({})", printable(&text::clip(identity)))?,
            Start::Seed(commit) => write!(out, "from the seed of {}", commit.short())?,
        }
        let steps = Vec::from_iter(self.through.iter().map(Commit::short));
        if steps.is_empty() { Ok(()) } else { write!(out, ", through {}", steps.join(", ")) }
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (style, word) = match self.status {
            Provenance::Rebuilt => (GOOD, "rebuilt"),
            Provenance::Differs => (BAD, "differs"),
            Provenance::Unreachable => (QUIET, "unreachable"),
        };
        let mut details = Vec::from_iter(self.route.iter().map(|route| match (self.status, self.gives) {
            (Provenance::Rebuilt, _) => route.to_string(),
            (_, Some(other)) => format!("{route}, its sources give {}", other.short()),
            (_, None) => format!("{route}, its sources never settle"),
        }));
        if self
            .route
            .iter()
            .any(|route| matches!(&route.from, Start::Stage0(it) if it.ends_with(&self.sha256.to_string())))
        {
            details.push("that stage0 is this very module, so all that follows rests on it".to_owned());
        }
        details.extend(self.stage0_gives.map(|other| format!("but from stage0 they give {}", other.short())));
        details.extend(self.reason.iter().map(|reason| text::excerpt(reason.as_bytes(), 6)));
        let details = indent(&details.join("\n"), 13);
        write!(out, "{style}{word:<11}{style:#}  {}  {}\n{details}", self.sha256.short(), self.commit)
    }
}

/// The one line that follows the seeds.
impl fmt::Display for Audit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.seeds.is_empty() {
            return out.write_str("none of these commits brings a seed, so nothing was audited");
        }
        write!(out, "{} of {} rebuilt", self.count(Provenance::Rebuilt), count(self.seeds.len(), "seed"))?;
        let others = [
            (Provenance::Differs, "not what the sources give"),
            (Provenance::Unreachable, "unreachable, so not checked"),
        ];
        for (status, words) in others.into_iter().filter(|(status, _)| self.count(*status) > 0) {
            write!(out, "; {} {words}", self.count(status))?;
        }
        if self.inherited() > 0 {
            write!(out, "; {} not what stage0 makes of the same sources", self.inherited())?;
        }
        Ok(())
    }
}
