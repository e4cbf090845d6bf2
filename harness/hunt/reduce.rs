//! A program on which the stages fail in; out, a small corpus case that fails in the same way.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::attempt::{Builder, Program};
use super::shrink::{Finding, Shrinker};
use super::symptom::Symptom;
use crate::digest::Digest;
use crate::invocation::Ending;
use crate::project::Project;
use crate::{files, text};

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
#[derive(Debug)]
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
    let deadline = options.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    let (source, program) = (text::read(path)?, Program::read(project, path)?);
    let original = path.canonicalize()?;
    options.output.iter().try_for_each(|output| ensure_apart(&original, output))?;
    let symptom = Symptom::find(&program)?;
    let symptom = symptom.with_context(|| {
        format!("the stages agree on {} and none crashes: there is nothing to reduce", path.display())
    })?;
    say(&format!("keeping this failure: {symptom}"));

    let beside = Mirror::of(&original)?;
    let test = |candidate: &str| symptom.look_in(beside.program(&program, candidate)?);
    ensure!(test(&source)? == Finding::Fails, "the failure does not repeat on a copy of {}", path.display());
    let debug = &project.manifest().debug;
    let shown_lines = std::cell::Cell::new(source.lines().count());
    let on_progress = |text: &str| {
        if text.lines().count() * 2 <= shown_lines.get() {
            shown_lines.set(text.lines().count());
            say(&format!("  down to {}", text::count(shown_lines.get(), "line")));
        }
    };
    let jobs = project.engine().jobs();
    let shrunk = Shrinker { test: &test, fillers: &debug.fillers, jobs, deadline, on_progress: &on_progress }
        .shrink(&source)?;

    let path = match &options.output {
        Some(output) => output.clone(),
        None => default_destination(&original, &program, |mirror| {
            Ok(symptom.look_in(mirror.program(&program, &shrunk.text)?)? == Finding::Fails)
        })?,
    };
    let case = CaseFiles::describe(&beside.program(&program, &shrunk.text)?, &symptom)?;
    Ok(Reduction {
        text: case.write(&path, debug.comment.as_deref().unwrap_or("#"), &shrunk.text)?,
        path,
        original_lines: source.lines().count(),
        tests: shrunk.tests,
        ran_out_of_time: shrunk.ran_out_of_time,
        has_expectation: case.has_expectation,
    })
}

/// The original's expected output and input must be left alone too.
fn ensure_apart(original: &Path, output: &Path) -> Result<()> {
    let folder = std::path::absolute(output)?.parent().and_then(|folder| folder.canonicalize().ok());
    let shares_files = folder.as_deref() == original.parent() && output.file_stem() == original.file_stem();
    let is_original = output.canonicalize().is_ok_and(|real| real == original);
    ensure!(
        !shares_files && !is_original,
        "{} would overwrite the original or its files: choose another name",
        output.display()
    );
    Ok(())
}

fn default_destination(
    original: &Path,
    program: &Program,
    fails_in: impl Fn(&Mirror) -> Result<bool>,
) -> Result<PathBuf> {
    let project = program.project;
    let mut model = original.to_owned();
    if let Some(folder) = project.manifest().debug.reduced_cases.as_ref().filter(|_| !project.is_unpacked()) {
        // A program that imports by a relative path may not survive the move.
        let moved = project.root().join(folder).join(original.file_name().unwrap_or_default());
        if fails_in(&Mirror::of(&moved)?)? {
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

/// A scratch copy of the way down to a file, in which all else is a link to the real
/// thing. A candidate there finds the original's imports, and no real folder is written to.
struct Mirror {
    file: PathBuf,
    _root: TempDir,
}

impl Mirror {
    fn of(file: &Path) -> Result<Self> {
        let root = files::scratch_folder()?;
        let (mut real, mut copy) = (PathBuf::from("/"), root.path().to_owned());
        for step in file.iter().skip(1) {
            fs::create_dir_all(&copy)?;
            for entry in
                fs::read_dir(&real).into_iter().flatten().flatten().filter(|entry| entry.file_name() != step)
            {
                symlink(entry.path(), copy.join(entry.file_name()))?;
            }
            real.push(step);
            copy.push(step);
        }
        Ok(Self { file: copy, _root: root })
    }

    /// `original`, with `text` as its source.
    fn program<'a>(&self, original: &Program<'a>, text: &str) -> Result<Program<'a>> {
        let name = format!("candidate_{}", Digest::of(text).short());
        let path = self.file.with_file_name(name).with_extension(self.file.extension().unwrap_or_default());
        files::write(&path, text.as_bytes())?;
        Ok(Program { job: original.project.program_job(&path)?, ..original.clone() })
    }
}

/// What a corpus case needs besides its program.
#[derive(Default)]
struct CaseFiles {
    directives: Vec<(&'static str, String)>,
    stdout: Option<Vec<u8>>,
    stdin: Vec<u8>,
    has_expectation: bool,
}

impl CaseFiles {
    /// What is expected is what the good builder makes of the program.
    fn describe(program: &Program, symptom: &Symptom) -> Result<Self> {
        let given = &program.case.directives;
        let words =
            |words: &[String]| words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ");
        let mut case = Self { stdin: program.case.stdin.clone(), ..Self::default() };
        case.direct("build-args", words(&given.build_args));
        case.direct("run-args", words(&given.run_args));
        case.direct("run-stack", given.run_stack.map(|size| size.to_string()).unwrap_or_default());
        case.direct("skip-variant", words(&given.skipped_variants));
        let build = program.build(&symptom.good)?;
        if let Ok(module) = build.module() {
            let outcome = program.run(module, |_| ())?;
            if let Ending::Exited(status) = outcome.ending {
                case.direct("expect-exit", if status == 0 { String::new() } else { status.to_string() });
                case.stdout = Some(outcome.stdout);
            }
            if Builder::stage(program.project, 0)?.is_some_and(|stage0| is_beyond(program, &stage0)) {
                case.direct("first-stage", "1".to_owned());
            }
        } else if build.was_refused() {
            let diagnostics = String::from_utf8_lossy(&build.outcome.stderr);
            let parts = diagnostics.lines().next().unwrap_or_default().split(": ");
            let kind = parts.into_iter().find(|part| !part.contains("candidate_"));
            case.direct("expect-error", text::printable(kind.unwrap_or_default()));
        }
        case.has_expectation = case.stdout.is_some() || build.was_refused();
        Ok(case)
    }

    fn direct(&mut self, key: &'static str, value: String) {
        if !value.is_empty() {
            self.directives.push((key, value));
        }
    }

    /// Writes the files, and gives the program's text.
    fn write(&self, path: &Path, comment: &str, source: &str) -> Result<String> {
        let header = self.directives.iter().map(|(key, value)| format!("{comment} {key}: {value}\n"));
        let text = header.collect::<String>() + source;
        files::write(path, text.as_bytes())?;
        if let Some(stdout) = &self.stdout {
            files::write(&path.with_extension("out"), stdout)?;
        }
        if !self.stdin.is_empty() {
            files::write(&path.with_extension("in"), &self.stdin)?;
        }
        Ok(text)
    }
}

/// Whether stage0 turns down a program that is not meant for it.
fn is_beyond(program: &Program, stage0: &Builder) -> bool {
    let is_meant_for_it = program.case.stdout.is_some() && program.case.directives.first_stage == 0;
    !is_meant_for_it && program.build(stage0).is_ok_and(|build| build.was_refused())
}
