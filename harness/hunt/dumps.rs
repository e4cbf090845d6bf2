//! Two compilers and a job in; out, the first pass after which their dumps differ.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::passes::{answer, ask, filled, passes};
use crate::build::compiler::{Build, Compiler, Job};
use crate::diff::{Listing, Mark, compare_texts};
use crate::project::Project;
use crate::report::dumps::{DumpDifference, Dumps, PassComparison};
use crate::support::{parallel, text};

const MOST_LINES: usize = 30;

/// Compares the dumps of each pass that either compiler lists. There is nothing
/// to give if the manifest does not say how to ask, or one of them is not a stage.
pub fn first_differing_dump(
    project: &Project,
    compilers: &[Compiler; 2],
    job: &Job,
) -> Result<Option<Dumps>> {
    Ok(compare_passes(project, compilers, job)?.map(|passes| passes.dumps))
}

/// [`first_differing_dump`], with the passes that only one of them has.
pub(crate) fn compare_passes(
    project: &Project,
    compilers: &[Compiler; 2],
    job: &Job,
) -> Result<Option<PassComparison>> {
    let debug = &project.config().debug;
    let can_ask = !debug.dump_pass.is_empty() && !debug.list_passes.is_empty();
    if !can_ask || compilers.iter().any(|compiler| compiler.module().is_none()) {
        return Ok(None);
    }
    let dumper = Dumper { project, compilers, job, passes: list_both(project, compilers, job)? };
    let mut dumps = Dumps {
        labels: compilers.each_ref().map(|it| it.name.clone()),
        agreed: Vec::new(),
        difference: None,
    };
    let mut next = None;
    for pass in dumper.passes[0].iter().filter(|pass| dumper.is_shared(pass)) {
        let mut builds = parallel::map(project.engine().jobs(), &[0, 1], |&side| dumper.dump(side, pass));
        dumps.difference = difference(pass, &builds.remove(0)?, &builds.remove(0)?);
        if dumps.difference.is_some() {
            next = Some(pass);
            break;
        }
        dumps.agreed.push(pass.clone());
    }
    if let Some(lone) = dumper.lone_change_before(next)? {
        dumps.difference = Some(lone);
    }
    let lone = |passes: &Vec<String>| passes.iter().filter(|pass| !dumper.is_shared(pass)).cloned().collect();
    Ok(Some(PassComparison { dumps, only_in: dumper.passes.each_ref().map(lone) }))
}

/// The passes of each. A compiler too broken to list any is taken to have the other's.
fn list_both(project: &Project, [old, new]: &[Compiler; 2], job: &Job) -> Result<[Vec<String>; 2]> {
    let names = |compiler| {
        anyhow::Ok(passes(project, compiler, job)?.into_iter().map(|pass| pass.name).collect::<Vec<_>>())
    };
    Ok(match (names(old)?, names(new)?) {
        (none, other) | (other, none) if none.is_empty() => [other.clone(), other],
        (old, new) => [old, new],
    })
}

struct Dumper<'a> {
    project: &'a Project,
    compilers: &'a [Compiler; 2],
    job: &'a Job,
    passes: [Vec<String>; 2],
}

impl Dumper<'_> {
    fn is_shared(&self, pass: &String) -> bool {
        self.passes.iter().all(|passes| passes.contains(pass))
    }

    fn dump(&self, side: usize, pass: &str) -> Result<Build> {
        let flags = filled(&self.project.config().debug.dump_pass, "{pass}", pass);
        ask(self.project, &self.compilers[side], self.job, &flags)
    }

    /// The first pass that one side alone runs just before `next`, or at its end, and that changes the
    /// program. The other side stands for the program as it was.
    fn lone_change_before(&self, next: Option<&String>) -> Result<Option<DumpDifference>> {
        for side in [1, 0] {
            let passes = &self.passes[side];
            let end = passes.iter().position(|pass| Some(pass) == next).unwrap_or(passes.len());
            let start = passes[..end].iter().rposition(|pass| self.is_shared(pass)).unwrap_or(0);
            for pair in passes[start..end].windows(2) {
                let mut builds = [self.dump(side, &pair[0])?, self.dump(side, &pair[1])?];
                builds.swap(1, side);
                if let Some(found) = difference(&pair[1], &builds[0], &builds[1]) {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }
}

/// How two dumps of `pass` differ, if they do.
pub(super) fn difference(pass: &str, old: &Build, new: &Build) -> Option<DumpDifference> {
    let end_alike = (&old.outcome.ending, &old.outcome.stderr) == (&new.outcome.ending, &new.outcome.stderr);
    let (old_text, new_text) = (answer(old), answer(new));
    if end_alike && old_text == new_text && old.outcome.stdout == new.outcome.stdout {
        return None;
    }
    let both_dumped = old.outcome.ending.is_success() && new.outcome.ending.is_success();
    let listing = both_dumped.then(|| {
        changed_part(&old_text, &new_text).unwrap_or_else(|| compare_texts(&old_text, &new_text, MOST_LINES))
    });
    Some(DumpDifference {
        pass: pass.to_owned(),
        endings: (!end_alike).then(|| [old, new].map(|build| build.outcome.describe())),
        heading: listing.as_ref().and_then(|listing| heading(&old_text, listing)),
        listing,
    })
}

/// A heading and the lines under it: as a rule, a function.
struct Part<'a> {
    /// How many lines come before it.
    start: usize,
    lines: &'a [&'a str],
}

fn is_heading(line: &str) -> bool {
    line.starts_with(char::is_alphanumeric)
}

/// The parts of `lines` that `others` lacks.
fn own_parts<'a>(lines: &'a [&'a str], others: &[&str]) -> Vec<Part<'a>> {
    let others: HashSet<&[&str]> = others.chunk_by(|_, next| !is_heading(next)).collect();
    let parts = lines
        .chunk_by(|_, next| !is_heading(next))
        .scan(0, |start, lines| Some(Part { start: std::mem::replace(start, *start + lines.len()), lines }));
    parts.filter(|part| !others.contains(part.lines)).collect()
}

/// The diff of the first part that both dumps have, and that differs. A change in one function
/// makes others come, go and move, and those would be met first.
fn changed_part(old_text: &str, new_text: &str) -> Option<Listing> {
    let [old_lines, new_lines] = [old_text, new_text].map(|text| text.lines().collect::<Vec<_>>());
    let (old_parts, new_parts) = (own_parts(&old_lines, &new_lines), own_parts(&new_lines, &old_lines));
    let by_name: HashMap<_, _> = new_parts.iter().rev().map(|part| (name_of(part), part)).collect();
    let (old, new) = old_parts.iter().find_map(|old| Some((old, *by_name.get(name_of(old))?)))?;
    // Where a part is a single line, its neighbours are the context that a reader needs.
    if old.lines.len() == 1 {
        return None;
    }
    let mut listing = compare_texts(&old.lines.join("\n"), &new.lines.join("\n"), MOST_LINES);
    for hunk in &mut listing.hunks {
        hunk.old_start += old.start;
        hunk.new_start += new.start;
    }
    let in_all = compare_texts(old_text, new_text, 0).changed_lines.max(listing.changed_lines);
    listing.omitted_lines += in_all - listing.changed_lines;
    Some(Listing { changed_lines: in_all, ..listing })
}

/// A heading up to where its signature or value starts.
fn name_of<'a>(part: &Part<'a>) -> &'a str {
    part.lines[0].split(['(', '=']).next().unwrap_or_default()
}

fn heading(old_text: &str, listing: &Listing) -> Option<String> {
    let hunk = listing.hunks.first()?;
    let context = hunk.lines.iter().take_while(|line| line.mark == Mark::Context).count();
    let through_change = old_text.lines().take(hunk.old_start + context);
    through_change.filter(|line| is_heading(line)).last().map(text::clip)
}
