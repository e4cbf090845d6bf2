//! A project, and perhaps another build of the command, in; out, how long each takes over the gate.
//!
//! Both work on one copy of the project, each with a cache of its own, and they take turns at every task.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::context::Bench;
use super::report::{Cell, Comparison, Figure, Row};
use super::stopwatch::{execute, summarise};
use super::workbench::{Edit, Workbench};
use crate::support::text::{self, count};

/// What a task finds when it starts.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    EmptyCache,
    /// An empty cache and no manifest, so that a command works on the sources that are built into it.
    OwnSources,
    /// The cache that the same command has left.
    Unchanged,
    /// That cache, and sources that have been edited since.
    After(Edit),
}

struct Task {
    name: &'static str,
    args: &'static [&'static str],
    start: Start,
}

impl Task {
    /// Whether it runs any of the project's corpus or probes.
    fn runs_programs(&self) -> bool {
        self.start != Start::OwnSources && self.args[0] != "build"
    }
}

const TASKS: [Task; 7] = [
    Task { name: "verify, cold", args: &["verify"], start: Start::EmptyCache },
    Task { name: "verify, unchanged", args: &["verify"], start: Start::Unchanged },
    Task { name: "verify, a comment edited", args: &["verify"], start: Start::After(Edit::Comment) },
    Task { name: "verify, a function edited", args: &["verify"], start: Start::After(Edit::Function) },
    Task { name: "bootstrap, a function edited", args: &["bootstrap"], start: Start::After(Edit::Function) },
    Task { name: "bootstrap, cold, own sources", args: &["bootstrap"], start: Start::OwnSources },
    Task {
        name: "build stage1/, blessed compiler",
        args: &["build", "stage1/main.mere", "-o", "built.wasm"],
        start: Start::Unchanged,
    },
];

/// One build of the command.
struct Contestant<'a> {
    heading: &'static str,
    command: &'a Path,
    cache: PathBuf,
    /// The arguments that it has been run with since its cache was empty.
    done: Vec<&'static [&'static str]>,
}

impl Contestant<'_> {
    fn words(&self, args: &[&str]) -> Vec<String> {
        let start = [self.command, Path::new("--cache-dir"), &self.cache];
        start
            .map(|word| word.to_string_lossy().into_owned())
            .into_iter()
            .chain(args.iter().map(|arg| arg.to_string()))
            .collect()
    }

    fn empty_cache(&mut self) -> Result<()> {
        self.done.clear();
        match self.cache.exists() {
            true => fs::remove_dir_all(&self.cache).context("cannot empty a scratch folder"),
            false => Ok(()),
        }
    }
}

impl Bench<'_> {
    /// The baseline is the first column, so a ratio below 1 is a gain.
    pub(super) fn gate(
        &self,
        baseline: Option<&Path>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Comparison>> {
        let tasks = Vec::from_iter(TASKS.iter().filter(|task| task.name.contains(&self.plan.filter)));
        if tasks.is_empty() {
            return Ok(None);
        }
        let commands = baseline
            .map(|command| ("baseline", command))
            .into_iter()
            .chain([("this build", &*self.plan.command)]);
        let enter = |(heading, command)| Contestant {
            heading,
            command,
            cache: self.scratch_file(heading),
            done: Vec::new(),
        };
        let mut contestants = Vec::from_iter(commands.map(enter));
        let mut copy = Workbench::of(self.project, self.scratch_file("project"))?;
        if baseline.is_some() && tasks.iter().any(|task| task.runs_programs()) {
            notes.extend(self.leave_out_what_fails(&contestants[0], &copy)?);
        }
        let mut results = vec![vec![Ok(Vec::new()); contestants.len()]; tasks.len()];
        for _ in 0..self.plan.runs {
            for (task, results) in tasks.iter().zip(&mut results) {
                (self.announce)(task.name);
                self.take_turns(task, &mut contestants, &mut copy, results)?;
            }
        }
        let cell =
            |result: Figures| result.map_or_else(Cell::Failed, |figures| Cell::Measured(summarise(&figures)));
        let row = |(task, results): (&&Task, Vec<Figures>)| Row {
            name: task.name.to_owned(),
            cells: results.into_iter().map(cell).collect(),
        };
        let headings = contestants.iter().map(|contestant| contestant.heading.to_owned()).collect();
        Ok(Some(Comparison::new("the gate", headings, tasks.iter().zip(results).map(row).collect())))
    }

    /// Adds a figure to each contestant's `results`. One that has failed at the task does not try again.
    fn take_turns(
        &self,
        task: &Task,
        contestants: &mut [Contestant],
        copy: &mut Workbench,
        results: &mut [Figures],
    ) -> Result<()> {
        for contestant in &mut *contestants {
            if matches!(task.start, Start::EmptyCache | Start::OwnSources) {
                contestant.empty_cache()?;
            } else if !contestant.done.contains(&task.args) {
                execute(&contestant.words(task.args), copy.folder())?;
            }
        }
        if let Start::After(edit) = task.start {
            copy.make(edit)?;
        }
        for (contestant, result) in contestants.iter_mut().zip(results) {
            let Ok(figures) = result else {
                continue;
            };
            let folder = if task.start == Start::OwnSources { self.scratch.path() } else { copy.folder() };
            match self.time_in(folder, &contestant.words(task.args))? {
                Ok((figure, _)) => figures.push(figure),
                Err(failure) => *result = Err(failure),
            }
            contestant.done.extend((task.start != Start::OwnSources).then_some(task.args));
        }
        Ok(())
    }

    /// Removes the corpus programs and batches of probes that are too new for the baseline, and gives a note on them.
    fn leave_out_what_fails(&self, baseline: &Contestant, copy: &Workbench) -> Result<Option<String>> {
        (self.announce)("nothing yet: the baseline tries the corpus");
        let path = self.scratch_file("baseline.json");
        let outcome =
            execute(&baseline.words(&["verify", "--json", &path.to_string_lossy()]), copy.folder())?;
        let report: Option<Value> =
            text::read_bytes(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let report =
            report.with_context(|| format!("the baseline gave no report: it {}", outcome.describe()))?;
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let is_of_programs = |check: &Value| check["name"] == "corpus" || check["name"] == "probes";
        let failures = items(&report["checks"])
            .into_iter()
            .filter(is_of_programs)
            .flat_map(|check| items(&check["failures"]));
        let names =
            Vec::from_iter(failures.filter_map(|failure| failure["file"].as_str().map(str::to_owned)));
        let removed = copy.remove(&names)?;
        Ok((removed > 0).then(|| {
            format!(
                "The corpus and probes are without {} that the baseline fails on.",
                count(removed, "file")
            )
        }))
    }
}

/// One contestant's runs of one task, or how one of them failed.
type Figures = Result<Vec<Figure>, String>;
