//! Two compilers and a job in; out, the first pass after which their dumps differ.

use std::borrow::Cow;

use anyhow::Result;
use serde::Serialize;

use super::filled;
use crate::compiler::{Build, Compiler, Job};
use crate::diff::{Listing, Mark, TextReport, compare_texts, printable};
use crate::project::Project;
use crate::{parallel, text};

const MOST_LINES: usize = 30;

pub(super) struct Pass {
    pub name: String,
    pub is_optional: bool,
}

/// The passes that `compiler` lists; none if the manifest does not say how to ask.
pub(super) fn passes(project: &Project, compiler: &Compiler, job: &Job) -> Result<Vec<Pass>> {
    let flags = &project.manifest().debug.list_passes;
    if flags.is_empty() {
        return Ok(Vec::new());
    }
    let build = ask(project, compiler, job, flags)?;
    let pass = |line: &str| {
        let name = line.strip_suffix(" optional");
        Pass { name: name.unwrap_or(line).to_owned(), is_optional: name.is_some() }
    };
    let mut passes: Vec<Pass> = Vec::new();
    for pass in answer(&build).lines().map(pass).filter(|_| build.outcome.ending.is_success()) {
        if passes.iter().all(|earlier| earlier.name != pass.name) {
            passes.push(pass);
        }
    }
    Ok(passes)
}

/// Runs `job` with further flags, for what the compiler then prints.
pub(super) fn ask(project: &Project, compiler: &Compiler, job: &Job, flags: &[String]) -> Result<Build> {
    project.compile(compiler, &Job { cached: false, ..job.clone() }.with_flags(flags))
}

/// What a compiler printed. If its module comes on stdout, that was taken for one.
pub(super) fn answer(build: &Build) -> Cow<'_, str> {
    match &build.output {
        Some(output) if build.outcome.stdout.is_empty() && build.defect.is_some() => {
            String::from_utf8_lossy(output.bytes())
        }
        _ => String::from_utf8_lossy(&build.outcome.stdout),
    }
}

/// What came of comparing two compilers pass by pass.
#[derive(Debug, Serialize)]
pub struct Dumps {
    /// The compilers' names.
    pub labels: [String; 2],
    /// The passes whose dumps are equal, in order.
    pub agreed: Vec<String>,
    /// The first whose dumps are not.
    pub difference: Option<DumpDifference>,
}

/// How two dumps of one pass differ.
#[derive(Debug, Serialize)]
pub struct DumpDifference {
    /// The pass.
    pub pass: String,
    /// How each compiler ended, if that or its diagnostics differ.
    pub endings: Option<[String; 2]>,
    /// The nearest line above the first difference that is not indented: as a rule, its function.
    pub heading: Option<String>,
    /// The start of the diff, if both gave a dump.
    pub listing: Option<Listing>,
}

/// Compares the dumps of each pass that either compiler lists. There is nothing
/// to give if the manifest does not say how to ask, or one of them is not a stage.
pub fn first_differing_dump(
    project: &Project,
    compilers: &[Compiler; 2],
    job: &Job,
) -> Result<Option<Dumps>> {
    let dump_flags = &project.manifest().debug.dump_pass;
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

impl Dumps {
    /// The account for a reader, which may use ANSI colours.
    pub fn render(&self, colour: bool) -> String {
        let mut account = String::new();
        if !self.agreed.is_empty() {
            account += &format!("equal dumps after: {}\n", printable(&self.agreed.join(", ")));
        }
        let Some(difference) = &self.difference else {
            return account + "no dump differs, so the fault lies after the last pass that has one\n";
        };
        let pass = printable(&difference.pass);
        account += &format!("first pass that differs: {pass}\n");
        account.extend(
            difference.heading.iter().map(|line| format!("first difference under: {}\n", printable(line))),
        );
        for (label, ending) in self.labels.iter().zip(difference.endings.iter().flatten()) {
            account += &format!("{} {ending}\n", printable(label));
        }
        if let Some(listing) = difference.listing.as_ref().filter(|listing| !listing.hunks.is_empty()) {
            let [old, new] = self.labels.each_ref().map(|label| format!("{label}: {pass}"));
            account += &TextReport::new(colour).listing(&old, &new, listing).finish();
        }
        account
    }
}
