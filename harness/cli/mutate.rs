//! `fixpoint mutate`: small edits of the compiler's sources, and whether the gate notices each.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::output::{self, say};
use super::progress::Progress;
use super::{Global, status};
use crate::manifest::Place;
use crate::project::Project;
use crate::report::mutation::{Mutant, Outcome, Tally};
use crate::report::terminal;
use crate::strength::mutate::{self, Choice, Sample, Watcher};
use crate::support::text::counted;
use crate::verify::{Observer, Shard};

/// Edit a copy of the compiler's sources, one place at a time, and see whether the gate notices
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fixpoint mutate --sample 4 --seed 7 --json mutants.json
  fixpoint mutate src/library.tiny:41 --list

A run that is interrupted goes on where it stopped, unless it has --no-cache.")]
pub struct Arguments {
    /// Edit only these sources and folders; `FILE:12` and `FILE:12-30` name lines
    #[arg(value_name = "PATH")]
    paths: Vec<Place>,
    /// Try only this many edits, drawn at random
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// Draw edits at random until this many build
    #[arg(long, value_name = "N", conflicts_with_all = ["sample", "shard", "list"])]
    viable: Option<NonZeroUsize>,
    /// What to draw them by
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Edit only the lines that have changed since the checkout parted from this git revision
    #[arg(long, value_name = "REV")]
    in_diff: Option<String>,
    /// Try only the Ith of N shares of the edits
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Let a slow mutant run up to the manifest's own time limits
    #[arg(long)]
    patient: bool,
    /// End with status 1 if any mutant is missed
    #[arg(long)]
    expect_caught: bool,
    /// Show the edits, and try none
    #[arg(long, conflicts_with_all = ["json", "expect_caught"])]
    list: bool,
    /// Write every mutant and its outcome as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

pub fn run(global: &Global, arguments: Arguments) -> Result<ExitCode> {
    output::prepare_reports(&[&arguments.json])?;
    let project = global.project()?;
    let viable = arguments.viable.map(|size| Sample::Viable(size.get()));
    let choice = Choice {
        places: arguments.paths.into_iter().map(|place| found(&project, place)).collect(),
        since: arguments.in_diff,
        sample: arguments.sample.map(|size| Sample::Any(size.get())).or(viable),
        seed: arguments.seed,
        shard: arguments.shard,
    };
    if arguments.list {
        mutate::list(&project, &choice)?.iter().for_each(say);
        return Ok(ExitCode::SUCCESS);
    }
    let mutation = match Progress::watch(|progress| {
        mutate::mutate(&project, &choice, arguments.patient, progress)
    })? {
        Ok(mutation) => mutation,
        Err(report) => {
            report
                .checks
                .iter()
                .filter(|check| !check.failures.is_empty())
                .for_each(|it| say(terminal::check(it, false)));
            say(
                "the gate fails on a copy of the sources with no edit, so no mutant was tried\nnext: fixpoint verify",
            );
            return Ok(status(false));
        }
    };
    if let Some(path) = &arguments.json {
        output::report(path, &output::json(&mutation)?)?;
    }
    say(&mutation);
    Ok(status(!arguments.expect_caught || mutation.tally.missed == 0))
}

/// A path is from the current folder or, as reports write it, from the manifest's.
fn found(project: &Project, place: Place) -> Place {
    let from_root = project.root().join(&place.file);
    match !PathBuf::from(&place.file).exists() && from_root.exists() {
        true => Place { file: from_root.to_string_lossy().into_owned(), ..place },
        false => place,
    }
}

impl Observer for Progress {
    fn activity(&self, what: &str) {
        self.say(&format!("with no edit: {what}"));
    }
}

/// With so many mutants to try, each that gets through is shown as soon as it is found.
const LONG_RUN: usize = 100;

impl Watcher for Progress {
    fn start(&self, wanted: usize) {
        self.announce(&format!("the gate passes with no edit; trying {}", counted(wanted, "mutant")));
    }

    fn progress(&self, latest: &Mutant, done: usize, wanted: usize, tally: Tally) {
        if wanted >= LONG_RUN && latest.fate.outcome < Outcome::Caught {
            self.announce(&latest.to_string());
        }
        self.count(done, wanted, &format!("mutants: {tally}"));
    }
}
