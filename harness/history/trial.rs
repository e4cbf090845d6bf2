//! One commit and a question in; out, what that commit's compiler gives for an answer.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};

use super::Progress;
use super::reading::{Obstacle, Reading, Value, broke, code, figure, gate, unbuilt};
use crate::manifest::{Figure, amount};
use crate::project::Project;
use crate::project::git::Commit;
use crate::project::revisions::Revisions;
use crate::report::culprit::Seen;
use crate::suite::{Builder, Fault, Program, Runs};
use crate::support::files::{self, slash_separated};

/// What makes a commit bad.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Until {
    /// The gate fails, or the file does.
    #[default]
    Fails,
    /// The code is not the first commit's.
    Code,
    Above(Figure, u64),
    Below(Figure, u64),
}

impl FromStr for Until {
    type Err = String;

    fn from_str(text: &str) -> Result<Until, String> {
        let form = || "it takes `code`, or a bound such as \"compiler_size>330000\"".to_owned();
        let Some((name, bound)) = text.split_once(['<', '>']) else {
            return if text == "code" { Ok(Until::Code) } else { Err(form()) };
        };
        let figure = Figure::deserialize(StrDeserializer::<value::Error>::new(name.trim()));
        let figure = figure.map_err(|error| error.to_string().replace("variant", "figure"))?;
        let bound = amount(bound).ok_or_else(form)?;
        Ok(if text.contains('>') { Until::Above(figure, bound) } else { Until::Below(figure, bound) })
    }
}

pub(super) struct Question<'a> {
    revisions: &'a Revisions,
    until: Until,
    /// The working tree's programs that it is about, as real paths. With none it is about the compiler.
    programs: Vec<PathBuf>,
    /// The working tree's files that go with those, each with whether it replaces a commit's own.
    companions: Vec<(PathBuf, bool)>,
    /// What the first program printed at the good commit, if it expects nothing itself.
    printed: Option<Vec<u8>>,
}

impl<'a> Question<'a> {
    pub(super) fn new(revisions: &'a Revisions, file: Option<&Path>, until: Until) -> Result<Question<'a>> {
        let mut question =
            Question { revisions, until, programs: Vec::new(), companions: Vec::new(), printed: None };
        let figure = match until {
            Until::Above(figure, _) | Until::Below(figure, _) => Some(figure),
            Until::Fails | Until::Code => None,
        };
        if let Some(file) = file {
            ensure!(figure != Some(Figure::CompilerSize), "compiler_size does not depend on a FILE");
            question.programs.push(files::real_path(file)?);
            ensure!(file.is_file(), "cannot read {}: it is not a file", file.display());
        } else if matches!(figure, Some(Figure::ProgramSize | Figure::RunFuel)) {
            let today = revisions.today()?;
            let corpus = today.config().corpus.as_ref().context("that figure needs a FILE, or a [corpus]")?;
            let paths = corpus.select(today.root())?.files;
            question.programs =
                paths.iter().map(|path| files::real_path(&today.root().join(path))).collect::<Result<_>>()?;
        }
        question.companions = companions(revisions, &question.programs)?;
        Ok(question)
    }

    /// The project at `commit`, with the working tree's programs put in.
    pub(super) fn project(&self, commit: &Commit) -> Result<Result<Project>> {
        let opened = self.revisions.at(commit)?;
        if let Some(revision) = opened.as_ref().ok().and_then(Project::revision) {
            for (file, replaces) in &self.companions {
                if *replaces || !revision.tree.place_of(file).exists() {
                    revision.tree.take(file)?;
                }
            }
        }
        Ok(opened)
    }

    /// The programs, as paths from the root of any commit. One from elsewhere is read where it is.
    pub(super) fn programs(&self) -> Vec<String> {
        let name = |path: &PathBuf| slash_separated(path.strip_prefix(self.revisions.root()).unwrap_or(path));
        self.programs.iter().map(name).collect()
    }

    pub(super) fn ask(&mut self, commit: &Commit, progress: &dyn Progress) -> Result<Reading> {
        progress.activity(&format!("building {commit}"));
        let project = match self.project(commit)? {
            Ok(project) => project,
            Err(error) => return Ok(unbuilt(Obstacle::Manifest, format!("{error:#}"))),
        };
        let untested = |error| Reading { value: Value::Untested, words: project.explain(error) };
        Ok(self.read(&project, progress).unwrap_or_else(untested))
    }

    fn read(&mut self, project: &Project, progress: &dyn Progress) -> Result<Reading> {
        if self.until == Until::Fails && self.programs.is_empty() {
            return gate(project, progress);
        }
        let settled = match project.settled()? {
            Ok(settled) => Builder::plain(settled.compiler, settled.number),
            Err(broken) => return Ok(broke(project, &broken)),
        };
        let read = |path: &String| Program::read(project, &project.root().join(path));
        let programs = self.programs().iter().map(read).collect::<Result<Vec<_>>>()?;
        match self.until {
            Until::Fails => self.behaviour(programs[0].clone(), &settled),
            Until::Code => code(project, programs.first(), &settled),
            Until::Above(wanted, _) | Until::Below(wanted, _) => figure(project, &programs, &settled, wanted),
        }
    }

    /// Tries every builder that the gate would, but for stage0, which has no history.
    fn behaviour(&mut self, mut program: Program, settled: &Builder) -> Result<Reading> {
        let learns = !program.case.has_expectation();
        if learns {
            program.case.stdout.clone_from(&self.printed);
        }
        let earlier =
            (1..settled.number).filter_map(|number| Builder::stage(program.project, number).transpose());
        let earlier = earlier.collect::<Result<Vec<_>>>()?;
        let others = [program.variants(settled), earlier].concat();
        let mut runs = Runs::new();
        for builder in std::iter::once(settled).chain(others.iter().filter(|it| !it.skips(&program.case))) {
            let attempt = program.attempt(builder, &mut runs)?;
            if let Some(fault) = &attempt.fault {
                let is_unbuilt = matches!(fault, Fault::NotBuilt(_));
                let value = if is_unbuilt { Value::Unbuilt(Obstacle::Program) } else { Value::Holds(false) };
                return Ok(Reading { value, words: Seen::Fault(&builder.label(), fault).to_string() });
            }
            if learns && self.printed.is_none() {
                self.printed = attempt.run.map(|run| run.stdout);
            }
        }
        Ok(Reading { value: Value::Holds(true), words: Seen::Behaves.to_string() })
    }
}

/// The files named like each program, which hold what it expects, and the rest of its folder, which it
/// may import. Today's sources of the compiler are never among them.
fn companions(revisions: &Revisions, programs: &[PathBuf]) -> Result<Vec<(PathBuf, bool)>> {
    let inside = Vec::from_iter(programs.iter().filter(|program| program.starts_with(revisions.root())));
    let mut folders = Vec::from_iter(inside.iter().filter_map(|program| program.parent()));
    folders.sort();
    folders.dedup();
    let sources = revisions.today().map(|today| today.sources().to_vec()).unwrap_or_default();
    let is_source = |file: &PathBuf| sources.iter().any(|source| revisions.root().join(source) == *file);
    let stems = Vec::from_iter(inside.iter().map(|program| program.with_extension("")));
    let mut found = Vec::new();
    for folder in folders {
        let listed =
            std::fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
        let mut near = Vec::from_iter(listed.flatten().map(|entry| entry.path()));
        if folder != revisions.root() {
            near.extend(revisions.repository()?.files_under(folder)?);
        }
        for file in near.into_iter().filter(|file| file.is_file() && !is_source(file)) {
            let is_own = stems.contains(&file.with_extension("")) && file != revisions.manifest_path();
            found.push((file, is_own));
        }
    }
    found.extend(inside.into_iter().map(|program| (program.clone(), true)));
    found.sort();
    found.dedup();
    Ok(found)
}
