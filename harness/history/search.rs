//! A range of commits and a question in; out, the first commit that is bad, and what it changed.
//!
//! A commit that cannot be built is skipped, unless that is just what is wrong with the last one.
//! A branch that forked before the good commit lacks what came between, so its commits are tried
//! only once its merge is found bad, and are then held against the point where it forked.

use std::path::Path;

use anyhow::{Result, ensure};

use super::compare::{Wishes, compare};
use super::reading::{Reading, Value};
use super::side::Side;
use super::trial::{Question, Until};
use super::{Progress, ends};
use crate::project::git::{Commit, Repository};
use crate::project::revisions::Revisions;
use crate::report::comparison::Comparison;
use crate::report::culprit::{Culprit, Standing, Trial};
use crate::support::text::count;

/// Searches `range` for the first commit at which `until` holds: of `file`, or else of the compiler.
pub(crate) fn search(
    revisions: &Revisions,
    range: &str,
    file: Option<&Path>,
    until: Until,
    progress: &dyn Progress,
) -> Result<Culprit> {
    let repository = revisions.repository()?;
    let [named, last] = ends(repository, range)?;
    // What is good on another branch says nothing of this one, so the search starts where they part.
    let first = repository.fork(&named, &last)?;
    let commits = repository.commits(&last, &[&first])?;
    ensure!(!commits.is_empty(), "`{range}` holds no commit: the good one comes first");
    let mut question = Question::new(revisions, file, until)?;
    progress.milestone(&format!("searching {} after {first}", count(commits.len(), "commit")));

    let good = question.ask(&first, progress)?;
    let mut judge = Judge { until, good: good.value, bad: good.value, trials: Vec::new(), progress };
    let is_good = judge.standing(good.value) == Standing::Good;
    ensure!(is_good, "the search must start from a good commit, and {first} is not one: {}", good.words);
    judge.record(&first, good);
    let bad = question.ask(&last, progress)?;
    judge.bad = bad.value;
    let mut culprit = judge.record(&last, bad);
    ensure!(culprit.standing != Standing::Skipped, "{last} cannot be tested: {}", culprit.reason);
    if culprit.standing == Standing::Good {
        return Ok(Culprit { reason: culprit.reason, trials: judge.trials, ..Culprit::default() });
    }

    let or_else = loop {
        let mut left = repository.midpoints(&culprit.commit, &judge.commits(Standing::Good))?;
        left.retain(|commit| *commit != culprit.commit);
        let Some(next) = left.iter().find(|commit| !judge.commits(Standing::Skipped).contains(commit)) else {
            let Some([fork, tip]) = judge.untried_branch(repository, &first, &culprit.commit)? else {
                break left;
            };
            let start = question.ask(&fork, progress)?;
            if matches!(start.value, Value::Code(_)) {
                judge.good = start.value;
            }
            if judge.record(&fork, start).standing == Standing::Good {
                let trial = judge.record(&tip, question.ask(&tip, progress)?);
                if trial.standing == Standing::Bad {
                    culprit = trial;
                }
            }
            continue;
        };
        let trial = judge.record(next, question.ask(next, progress)?);
        if trial.standing == Standing::Bad {
            culprit = trial;
        }
    };
    let mut before = repository.parents(&culprit.commit)?.into_iter().next();
    while let Some(unbuilt) = before.as_ref().filter(|commit| or_else.contains(commit)) {
        before = repository.parents(unbuilt)?.into_iter().next();
    }
    let compared = changes(&question, [&before.unwrap_or(first), &culprit.commit], file.is_some(), progress);
    let (comparison, not_compared) = match compared {
        Ok(comparison) => (Some(comparison), None),
        Err(error) => (None, Some(format!("{error:#}"))),
    };
    Ok(Culprit {
        commit: Some(culprit.commit.hash),
        subject: Some(culprit.commit.subject),
        reason: culprit.reason,
        skipped: judge.commits(Standing::Skipped).into_iter().cloned().collect(),
        trials: judge.trials,
        or_else,
        comparison,
        not_compared,
    })
}

struct Judge<'a> {
    until: Until,
    /// What the two ends of the range showed.
    good: Value,
    bad: Value,
    trials: Vec<Trial>,
    progress: &'a dyn Progress,
}

impl Judge<'_> {
    fn standing(&self, value: Value) -> Standing {
        let is_bad = match (value, self.until, self.bad) {
            // A commit that stops earlier than the last one does hides whether it has that fault.
            (Value::Unbuilt(here), Until::Fails, Value::Unbuilt(sought)) if here >= sought => true,
            (Value::Unbuilt(_) | Value::Untested, ..) => return Standing::Skipped,
            (Value::Holds(holds), ..) => !holds,
            (Value::Figure(figure), Until::Above(_, bound), _) => figure > bound,
            (Value::Figure(figure), Until::Below(_, bound), _) => figure < bound,
            (value, ..) => value != self.good,
        };
        if is_bad { Standing::Bad } else { Standing::Good }
    }

    fn record(&mut self, commit: &Commit, reading: Reading) -> Trial {
        let trial =
            Trial { commit: commit.clone(), standing: self.standing(reading.value), reason: reading.words };
        self.progress.milestone(&trial.to_string());
        self.trials.push_mut(trial).clone()
    }

    /// The two ends of a branch that `merge` brings in from before `first`, and of which nothing is known.
    fn untried_branch(
        &self,
        repository: &Repository,
        first: &Commit,
        merge: &Commit,
    ) -> Result<Option<[Commit; 2]>> {
        let is_tried = |commit: &Commit| self.trials.iter().any(|trial| trial.commit == *commit);
        for tip in repository.parents(merge)?.into_iter().filter(|tip| !is_tried(tip)) {
            let mut is_known = false;
            for good in self.commits(Standing::Good) {
                is_known = is_known || repository.is_ancestor(&tip, good)?;
            }
            // A branch with a history of its own has no fork.
            let fork = repository.fork(first, &tip).ok().filter(|fork| !is_known && !is_tried(fork));
            if let Some(fork) = fork {
                return Ok(Some([fork, tip]));
            }
        }
        Ok(None)
    }

    fn commits(&self, standing: Standing) -> Vec<&Commit> {
        self.trials.iter().filter(|trial| trial.standing == standing).map(|trial| &trial.commit).collect()
    }
}

/// The comparison of two commits, in which the question's file takes part if there is one.
fn changes(
    question: &Question,
    commits: [&Commit; 2],
    with_file: bool,
    progress: &dyn Progress,
) -> Result<Comparison> {
    let side = |commit: &Commit| {
        Side::of(commit.short(), question.project(commit)??, progress)?.map_err(anyhow::Error::msg)
    };
    let programs = if with_file { question.programs() } else { Vec::new() };
    compare(&side(commits[0])?, &side(commits[1])?, &Wishes { programs, ..Wishes::default() }, progress)
}
