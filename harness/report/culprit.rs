//! What a search of the commits finds, as data, and its words.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use super::gate::Report;
use crate::manifest::Figure;
use crate::project::git::Commit;
use crate::suite::Fault;
use crate::support::digest::Digest;
use crate::support::text::{count, grouped, indent, printable};

/// The result of `bisect --git`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Culprit {
    /// The first commit known to be bad; none if the last of the range is not.
    pub commit: Option<String>,
    pub subject: Option<String>,
    /// What is bad about it, or else how the last commit stands.
    pub reason: String,
    /// The commits just before it that could not be tested. Any of them may be the first.
    pub or_else: Vec<Commit>,
    /// Every commit that was tried, in order.
    pub trials: Vec<Trial>,
    /// Those of them that could not be built.
    pub skipped: Vec<Commit>,
    /// What it changed.
    pub comparison: Option<Comparison>,
    /// Why there is no comparison.
    pub not_compared: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trial {
    #[serde(flatten)]
    pub commit: Commit,
    pub standing: Standing,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Standing {
    Good,
    Bad,
    Skipped,
}

/// What was seen at one commit.
pub(crate) enum Seen<'a> {
    Verdict(&'a Report),
    Behaves,
    /// The builder's label, and its fault.
    Fault(&'a str, &'a Fault),
    Code(Digest),
    Figure(Figure, u64),
}

impl fmt::Display for Seen<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Seen::Verdict(report) if report.holds() => write!(out, "the verdict is {}", report.verdict),
            Seen::Verdict(report) => write!(out, "the verdict is {} ({})", report.verdict, report.cause),
            Seen::Behaves => out.write_str("it behaves as expected"),
            Seen::Fault(builder, fault) => write!(out, "built by {builder}, {fault}"),
            Seen::Code(digest) => write!(out, "the code's hash is {}", digest.short()),
            Seen::Figure(figure, value) => write!(out, "{figure} is {}", grouped(*value)),
        }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let word = match self.standing {
            Standing::Good => "good",
            Standing::Bad => "bad",
            Standing::Skipped => "skip",
        };
        let reason = self.reason.lines().next().unwrap_or_default().trim_end_matches(':');
        write!(out, "{word:<4}  {}: {}", self.commit, printable(reason))
    }
}

/// All but the comparison.
impl fmt::Display for Culprit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let reason = indent(&printable(&self.reason), 2);
        let Some((hash, subject)) = self.commit.as_ref().zip(self.subject.as_ref()) else {
            return write!(out, "the last commit is good, so there is nothing to bisect\n{reason}");
        };
        let known = if self.or_else.is_empty() { "" } else { " that can be built" };
        write!(out, "the first bad commit{known} is {hash}\n  {}\n{reason}", printable(subject))?;
        let list =
            |commits: &[Commit]| commits.iter().map(|commit| format!("\n  {commit}")).collect::<String>();
        if !self.or_else.is_empty() {
            write!(out, "\nthe change may have come earlier, in any of these:{}", list(&self.or_else))?;
        }
        if !self.skipped.is_empty() {
            let skipped = count(self.skipped.len(), "commit");
            write!(out, "\nskipped {skipped} that cannot be built:{}", list(&self.skipped))?;
        }
        self.not_compared
            .iter()
            .try_for_each(|why| write!(out, "\nthere is no comparison: {}", printable(why)))
    }
}
