//! A failure in a git checkout in; out, the few edits of the compiler's sources that bring it.
//!
//! The search starts from a commit whose compiler passes: the last one, or else the last that changed the
//! seed. It builds that commit's sources with some of the edits since, and tries the subject with each such stage.

use anyhow::Result;

use super::failure::Failure;
use super::patches::Patches;
use super::search::needed;
use super::subject::Subject;
use crate::project::git::Commit;
use crate::project::revisions::Revisions;
use crate::report::edits::GuiltyEdits;
use crate::suite::Builder;
use crate::support::text::count;

/// How many mixtures one search tries, at the cost of a new stage each.
const MOST_ATTEMPTS: usize = 16;

/// There are none unless an earlier compiler passes where `builder` shows `failure`.
pub fn find(subject: &Subject, builder: &Builder, failure: &Failure) -> Result<Option<GuiltyEdits>> {
    // Without git, or outside a repository, there is nothing to go back to.
    let Ok((revisions, commits)) = starting_points(subject) else {
        return Ok(None);
    };
    for commit in commits {
        let Ok(Ok(base)) = revisions.at(&commit) else {
            continue;
        };
        let patches = Patches::between(base, subject.project);
        // `None` if those sources cannot be built.
        let attempt = |chosen: &[usize]| -> Result<Option<Option<Failure>>> {
            let all = count(patches.count(), "edit");
            (subject.activity)(&format!(
                "building {} with {} of the {all} since",
                commit.short(),
                chosen.len()
            ));
            let stage = patches.stage(chosen, builder.number)?;
            stage.map(|stage| subject.failure(&builder.with_compiler(stage))).transpose()
        };
        if patches.count() > 0 && matches!(attempt(&[])?, Some(None)) {
            let among = patches.count();
            let shown = |edits: Vec<usize>| edits.into_iter().map(|edit| patches.shown(edit)).collect();
            let edits = at_fault(among, failure, attempt)?.map(shown);
            return Ok(edits.map(|edits| GuiltyEdits { since: commit, among, edits }));
        }
    }
    Ok(None)
}

/// Those of so many edits that bring `failure`, given that the subject passes with none of them.
fn at_fault(
    among: usize,
    failure: &Failure,
    attempt: impl Fn(&[usize]) -> Result<Option<Option<Failure>>>,
) -> Result<Option<Vec<usize>>> {
    let fails = |chosen: &[usize]| Ok(attempt(chosen)?.flatten().is_some_and(|it| it.is_like(failure)));
    let without = |undone: &[usize]| Vec::from_iter((0..among).filter(|edit| !undone.contains(edit)));
    // The fault may lie outside the sources: in stage0, or in a file that they do not list.
    if !fails(&without(&[]))? {
        return Ok(None);
    }
    let enough = needed(among, MOST_ATTEMPTS, fails)?;
    if attempt(&without(&enough))?.flatten().is_none() {
        return Ok(Some(enough));
    }
    // Half of a sound change may fail in the same way, so only a cure shows which edits are wrong.
    let cures = |undone: &[usize]| Ok(matches!(attempt(&without(undone))?, Some(None)));
    let undone = needed(among, MOST_ATTEMPTS, cures)?;
    Ok(fails(&undone)?.then_some(undone))
}

fn starting_points(subject: &Subject) -> Result<(Revisions, Vec<Commit>)> {
    let revisions = subject.project.revisions()?;
    let repository = revisions.repository()?;
    let head = repository.commit("HEAD")?;
    let blessings =
        subject.project.lock_folder().and_then(|seed| repository.commits_at(&[&seed], &head, &[]));
    let blessed = blessings.unwrap_or_default().pop().filter(|blessed| *blessed != head);
    Ok((revisions, [head].into_iter().chain(blessed).collect()))
}
