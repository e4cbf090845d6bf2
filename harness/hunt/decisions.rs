//! A builder without an optional pass and one with it, in; out, the decision that brings the failure.

use std::collections::BTreeMap;

use anyhow::Result;

use super::dumps::difference;
use super::failure::Failure;
use super::passes::{self, filled};
use super::search::{Boundary, boundary};
use super::subject::Subject;
use crate::diff::{self, Input, Listing};
use crate::exec::artifact::Kind;
use crate::report::bisection::Step;
use crate::suite::Builder;

/// How far the search goes if the compiler fails before it lists its decisions.
const MOST_DECISIONS: usize = 1 << 24;

/// A decision by the columns of its report, and what it does to the code.
type Found = (BTreeMap<String, String>, Option<Listing>);

pub struct DecisionSearch<'a> {
    pub subject: &'a Subject<'a>,
    pub attempt: &'a dyn Fn(&Builder) -> Result<Option<Failure>>,
    pub failure: &'a Failure,
    pub tell: &'a dyn Fn(Step),
}

impl DecisionSearch<'_> {
    /// Looks among the decisions that `bad` makes after those of `good`.
    pub fn find(&self, good: &Builder, bad: &Builder, pass: &str) -> Result<Option<Found>> {
        let project = self.subject.project;
        let limit = &project.config().debug.limit_decisions;
        let flags = |count: usize| filled(limit, "{count}", &count.to_string());
        let limited = |count: usize| bad.with_flags(&flags(count));
        let attempt = |count: usize| (self.attempt)(&limited(count));
        let decisions = |it: &Builder| passes::decisions(project, &it.compiler, &self.subject.job_for(it));
        let mut made = decisions(bad)?;
        if limit.is_empty() || made == decisions(good)? || attempt(0)?.is_some() {
            return Ok(None);
        }
        let last = made.keys().last().copied();
        let Some(most) = last.map_or_else(|| enough_to_fail(attempt), |last| Ok(Some(last.max(1))))? else {
            return Ok(None);
        };
        let Boundary { at: id, earlier } = boundary(most, |it| it.is_like(self.failure), attempt)?;
        if last.is_none() {
            made = decisions(&limited(id - 1))?;
        }
        let row = made.remove(&id).unwrap_or_default();
        let (cure, cures) = (&flags(id - 1), earlier.is_none());
        (self.tell)(Step::Decision {
            id,
            last,
            cure,
            cures,
            is_checked: self.failure.is_complaint(),
            row: &row,
        });
        let change = self.show([limited(id - 1), limited(id)], pass)?;
        if let Some((id, failure)) = &earlier {
            (self.tell)(Step::Another { cause: format!("decision {id}"), failure: &failure.words });
        }
        Ok(Some((row.into_iter().collect(), change)))
    }

    /// Shows what a decision does to the dump of its pass, or failing that, to the module.
    fn show(&self, builders: [Builder; 2], pass: &str) -> Result<Option<Listing>> {
        let (subject, project) = (self.subject, self.subject.project);
        let flags = filled(&project.config().debug.dump_pass, "{pass}", pass);
        let ask = |it: &Builder| passes::ask(project, &it.compiler, &subject.job_for(it), &flags);
        if !flags.is_empty()
            && let Some(change) = difference(pass, &ask(&builders[0])?, &ask(&builders[1])?)
            && change.listing.as_ref().is_some_and(|listing| !listing.hunks.is_empty())
        {
            (self.tell)(Step::DecisionInDump(&change));
            return Ok(change.listing);
        }
        let outputs = [subject.build(&builders[0])?.output, subject.build(&builders[1])?.output];
        let [Some(before), Some(after)] = outputs.map(|output| output.filter(|it| it.kind() == Kind::Wasm))
        else {
            return Ok(None);
        };
        let options = diff::Options { most_diffs: 2, ..diff::Options::default() };
        let change =
            diff::examine(Input::of("before", before.bytes()), Input::of("after", after.bytes()), &options);
        (self.tell)(Step::DecisionInModule(&change));
        Ok(change.report.diffs.into_iter().next().map(|diff| diff.listing))
    }
}

/// A number of decisions with which `attempt` fails.
fn enough_to_fail(attempt: impl Fn(usize) -> Result<Option<Failure>>) -> Result<Option<usize>> {
    for count in (0..=MOST_DECISIONS.ilog2()).step_by(4).map(|bits| 1 << bits) {
        if attempt(count)?.is_some() {
            return Ok(Some(count));
        }
    }
    Ok(None)
}
