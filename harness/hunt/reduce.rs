//! A program on which the stages fail in; out, a small corpus case that fails in the same way.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::case_files::CaseFiles;
use super::mirror::Mirror;
use super::shrink::{Finding, Shrinker};
use super::symptom::Symptom;
use crate::project::Project;
use crate::report::advice::{Advice, Clue, Command};
use crate::suite::Program;
use crate::support::{files, text};

/// How to reduce.
#[derive(Clone, Debug, Default)]
pub struct ReduceOptions {
    /// Where to write the case. By default it gets a new name in the manifest's
    /// `reduced_cases`, or beside the original if it fails only there.
    pub output: Option<PathBuf>,
    /// When to settle for the smallest program so far.
    pub time_limit: Option<Duration>,
}

/// What a reduction came to.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reduction {
    /// The case that was written.
    pub path: PathBuf,
    /// Its text.
    pub text: String,
    /// How many lines the original has.
    pub original_lines: usize,
    /// How many programs were tried.
    pub tests: usize,
    /// Whether the time limit cut the search short.
    pub ran_out_of_time: bool,
    /// Whether some stage handles the case well enough to say what is expected of it.
    pub has_expectation: bool,
}

/// Reduces the program at `path`, which is only read. `say` is told the failure, and of progress.
pub fn reduce(
    project: &Project,
    path: &Path,
    options: &ReduceOptions,
    say: &dyn Fn(&str),
) -> Result<Reduction> {
    Ok(reduce_and_advise(project, path, options, say)?.0)
}

/// [`reduce`], and what to do with the case.
pub(crate) fn reduce_and_advise(
    project: &Project,
    path: &Path,
    options: &ReduceOptions,
    say: &dyn Fn(&str),
) -> Result<(Reduction, Advice)> {
    let deadline = options.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    let (source, program) = (text::read(path)?, Program::read(project, path)?);
    let original = files::real_path(path)?;
    if let Some(output) = &options.output {
        ensure_apart(&original, output)?;
        files::ensure_writable(output)?;
    }
    let symptom = Symptom::find(&program)?;
    let symptom = symptom.with_context(|| {
        format!("the stages agree on {} and none crashes: there is nothing to reduce", path.display())
    })?;
    say(&format!("keeping this failure: {}", symptom.shown()));

    let beside = Mirror::of(&original, project.root())?;
    let test = |candidate: &str| symptom.look_in(beside.program(&program, candidate)?);
    ensure!(test(&source)? == Finding::Fails, "the failure does not repeat on a copy of {}", path.display());
    let debug = &project.config().debug;
    let (fillers, jobs) = (&debug.fillers, project.engine().jobs());
    let on_progress = &say_when_halved(&source, say);
    let shrunk = Shrinker { test: &test, fillers, jobs, deadline, on_progress }.shrink(&source)?;

    let path = match &options.output {
        Some(output) => output.clone(),
        None => default_destination(&original, &program, |mirror| {
            Ok(symptom.look_in(mirror.program(&program, &shrunk.text)?)? == Finding::Fails)
        })?,
    };
    let case = CaseFiles::describe(&beside.program(&program, &shrunk.text)?, &symptom.good)?;
    let text = case.write(&path, debug.comment.as_deref().unwrap_or("#"), &shrunk.text)?;
    let advice = match symptom.bad.number > 0 && case.has_expectation {
        true => {
            Advice::Run(Command::Bisect { program: Some(files::real_path(&path)?.display().to_string()) })
        }
        false => Advice::LookAt(Clue::ReducedCase),
    };
    let reduction = Reduction {
        text,
        path,
        original_lines: source.lines().count(),
        tests: shrunk.tests,
        ran_out_of_time: shrunk.ran_out_of_time,
        has_expectation: case.has_expectation,
    };
    Ok((reduction, advice))
}

/// Tells `say` of each text that has at most half the lines of the last one that it was told of.
fn say_when_halved(source: &str, say: &dyn Fn(&str)) -> impl Fn(&str) {
    let said = Cell::new(source.lines().count());
    move |text| {
        let lines = text.lines().count();
        if lines * 2 <= said.get() {
            said.set(lines);
            say(&format!("  down to {}", text::count(lines, "line")));
        }
    }
}

/// The original's expected output and input must be left alone too.
fn ensure_apart(original: &Path, output: &Path) -> Result<()> {
    let folder = std::path::absolute(output)?.parent().and_then(|folder| dunce::canonicalize(folder).ok());
    let shares_files = folder.as_deref() == original.parent() && output.file_stem() == original.file_stem();
    let is_original = dunce::canonicalize(output).is_ok_and(|real| real == original);
    ensure!(
        !shares_files && !is_original,
        "{} would overwrite the original or its files: choose another name",
        output.display()
    );
    Ok(())
}

/// A free name among the reduced cases if the program `fails_in` that folder too, and else beside the original.
fn default_destination(
    original: &Path,
    program: &Program,
    fails_in: impl Fn(&Mirror) -> Result<bool>,
) -> Result<PathBuf> {
    let project = program.project;
    let mut model = original.to_owned();
    if let Some(folder) = project.config().debug.reduced_cases.as_ref().filter(|_| project.is_checkout()) {
        // A program that imports by a relative path may not survive the move.
        let moved = project.root().join(folder).join(original.file_name().unwrap_or_default());
        if fails_in(&Mirror::of(&moved, project.root())?)? {
            model = moved;
        }
    }
    let stem = original.file_stem().unwrap_or_default().to_string_lossy();
    let numbered = |number: usize| {
        let suffix = if number == 1 { String::new() } else { format!("_{number}") };
        model
            .with_file_name(format!("{stem}_reduced{suffix}"))
            .with_added_extension(original.extension().unwrap_or_default())
    };
    let is_free = |path: &PathBuf| {
        [path.clone(), path.with_extension("out"), path.with_extension("in")].iter().all(|it| !it.exists())
    };
    (1..).map(numbered).find(is_free).context("no free name")
}
