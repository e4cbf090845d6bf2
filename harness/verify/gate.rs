//! What every check is given.

use super::options::{Observer, Options};
use crate::project::Project;
use crate::project::chain::Chain;
use crate::report::Check;
use crate::report::finding::Finding;
use crate::suite::Builder;

pub(super) struct Gate<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
}

impl Gate<'_> {
    /// The stage that the manifest demands to be the fixpoint, if it was built.
    pub(super) fn settled(&self, chain: &Chain) -> Option<Builder> {
        chain.stage(self.project.settle_by()).map(Builder::of)
    }

    /// A check that ran, and passed unless there are `findings`.
    pub(super) fn ran(&self, name: &'static str, summary: impl Into<String>, findings: &[Finding]) -> Check {
        Check::ran(name, summary, findings.iter().map(|finding| finding.failure(self.project)).collect())
    }
}
