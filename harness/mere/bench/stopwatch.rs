//! Commands in; their median time and peak memory out.
//!
//! A process starts with its parent's peak memory on record. So each one is started not by the
//! benchmark, which has held whole compilers, but by a fresh, small copy of the command.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};

use super::context::Bench;
use super::report::{Cell, Figure};
use crate::exec::host::process;
use crate::exec::invocation::{Invocation, Limits, Outcome};
use crate::support::quantity::Time;
use crate::support::quantity::median;
use crate::support::{files, platform, text};

/// `fixpoint bench --stopwatch FILE -- WORDS` must call [`stopwatch`].
pub const STOPWATCH_OPTION: &str = "stopwatch";

const TIME_LIMIT: Time = Time::seconds(300);

/// A command to time, or why there is none.
pub(super) type Entry = Result<Vec<String>, String>;

/// Runs `words`, writes their [`Figure`] to `file`, and returns their exit status.
pub fn stopwatch(file: &Path, words: &[String]) -> Result<u8> {
    let (program, args) = words.split_first().context("there is no command to time")?;
    let started = Instant::now();
    let status =
        Command::new(program).args(args).status().with_context(|| format!("cannot start `{program}`"))?;
    let figure = Figure {
        seconds: started.elapsed().as_secs_f64(),
        peak_bytes: platform::cost_of_children().and_then(|cost| cost.peak_bytes),
    };
    files::write(file, &serde_json::to_vec(&figure)?)?;
    let code = status.code().with_context(|| format!("`{program}` ended with {status}"))?;
    Ok(u8::try_from(code).unwrap_or(u8::MAX))
}

/// Runs `words` in `folder`, untimed.
pub(super) fn execute(words: &[String], folder: &Path) -> Result<Outcome> {
    let limits = Limits { timeout: Some(TIME_LIMIT), ..Limits::default() };
    process::run(words, &Invocation { limits, ..Invocation::default() }, folder)
}

impl Bench<'_> {
    /// One run in the scratch folder: its figure and what it printed, or how it failed.
    pub(super) fn time_once(&self, words: &[String]) -> Result<Result<(Figure, Vec<u8>), String>> {
        self.time_in(self.scratch.path(), words)
    }

    pub(super) fn time_in(
        &self,
        folder: &Path,
        words: &[String],
    ) -> Result<Result<(Figure, Vec<u8>), String>> {
        let file = self.scratch_file("figure.json");
        let mut timed =
            self.fixpoint(&["bench", &format!("--{STOPWATCH_OPTION}"), &file.to_string_lossy(), "--"]);
        timed.extend_from_slice(words);
        let outcome = execute(&timed, folder)?;
        if !outcome.ending.is_success() {
            return Ok(Err(outcome.describe()));
        }
        Ok(Ok((serde_json::from_slice(&text::read_bytes(&file)?)?, outcome.stdout)))
    }

    /// A cell for each entry. All must print `expected`, or else what the first one prints.
    /// The first round is not counted: it fills the cache of native code.
    pub(super) fn race(&self, entries: &[Entry], mut expected: Option<Vec<u8>>) -> Result<Vec<Cell>> {
        let mut results: Vec<Result<Vec<Figure>, String>> =
            entries.iter().map(|entry| entry.clone().map(|_| Vec::new())).collect();
        for _ in 0..=self.plan.runs {
            for (entry, result) in entries.iter().zip(&mut results) {
                let (Ok(words), Ok(figures)) = (entry, &mut *result) else {
                    continue;
                };
                match self.time_once(words)? {
                    Ok((figure, printed)) if printed == *expected.get_or_insert_with(|| printed.clone()) => {
                        figures.push(figure)
                    }
                    Ok((_, printed)) => {
                        *result = Err(format!("printed a wrong result: {}", text::excerpt(&printed, 3)))
                    }
                    Err(failure) => *result = Err(failure),
                }
            }
        }
        let cell = |result: Result<Vec<Figure>, String>| {
            result.map_or_else(Cell::Failed, |figures| Cell::Measured(summarise(&figures[1..])))
        };
        Ok(results.into_iter().map(cell).collect())
    }
}

/// The median time and the greatest peak.
pub(super) fn summarise(figures: &[Figure]) -> Figure {
    Figure {
        seconds: median(figures.iter().map(|figure| figure.seconds).collect()),
        peak_bytes: figures.iter().filter_map(|figure| figure.peak_bytes).max(),
    }
}
