//! Two compilers and a job in; out, the first pass after which their dumps differ.

use anyhow::Result;

use super::passes::{answer, ask, filled, passes};
use crate::build::compiler::{Build, Compiler, Job};
use crate::diff::{Listing, Mark, compare_texts};
use crate::project::Project;
use crate::report::dumps::{DumpDifference, Dumps};
use crate::support::{parallel, text};

const MOST_LINES: usize = 30;

/// Compares the dumps of each pass that either compiler lists. There is nothing
/// to give if the manifest does not say how to ask, or one of them is not a stage.
pub fn first_differing_dump(
    project: &Project,
    compilers: &[Compiler; 2],
    job: &Job,
) -> Result<Option<Dumps>> {
    let dump_flags = &project.config().debug.dump_pass;
    if dump_flags.is_empty() || compilers.iter().any(|compiler| compiler.module().is_none()) {
        return Ok(None);
    }
    let mut dumps = Dumps {
        labels: compilers.each_ref().map(|it| it.name.clone()),
        agreed: Vec::new(),
        difference: None,
    };
    for pass in shared_passes(project, compilers, job)? {
        let flags = filled(dump_flags, "{pass}", &pass);
        let mut builds =
            parallel::map(project.engine().jobs(), compilers, |it| ask(project, it, job, &flags));
        dumps.difference = difference(&pass, &builds.remove(0)?, &builds.remove(0)?);
        if dumps.difference.is_some() {
            break;
        }
        dumps.agreed.push(pass);
    }
    Ok(Some(dumps))
}

/// The passes that both have. A compiler too broken to list any is taken to have the other's.
fn shared_passes(project: &Project, [old, new]: &[Compiler; 2], job: &Job) -> Result<Vec<String>> {
    let names = |compiler| {
        anyhow::Ok(passes(project, compiler, job)?.into_iter().map(|pass| pass.name).collect::<Vec<_>>())
    };
    let (mut old, new) = (names(old)?, names(new)?);
    if old.is_empty() {
        return Ok(new);
    }
    old.retain(|pass| new.is_empty() || new.contains(pass));
    Ok(old)
}

fn difference(pass: &str, old: &Build, new: &Build) -> Option<DumpDifference> {
    let end_alike = (&old.outcome.ending, &old.outcome.stderr) == (&new.outcome.ending, &new.outcome.stderr);
    let (old_text, new_text) = (answer(old), answer(new));
    if end_alike && old_text == new_text && old.outcome.stdout == new.outcome.stdout {
        return None;
    }
    let both_dumped = old.outcome.ending.is_success() && new.outcome.ending.is_success();
    let listing = both_dumped.then(|| compare_texts(&old_text, &new_text, MOST_LINES));
    Some(DumpDifference {
        pass: pass.to_owned(),
        endings: (!end_alike).then(|| [old, new].map(|build| build.outcome.describe())),
        heading: listing.as_ref().and_then(|listing| heading(&old_text, listing)),
        listing,
    })
}

fn heading(old_text: &str, listing: &Listing) -> Option<String> {
    let hunk = listing.hunks.first()?;
    let context = hunk.lines.iter().take_while(|line| line.mark == Mark::Context).count();
    let through_change = old_text.lines().take(hunk.old_start + context);
    through_change.filter(|line| line.starts_with(char::is_alphanumeric)).last().map(text::clip)
}
