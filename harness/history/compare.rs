//! Two sides in; out, a [`Comparison`] of what their compilers make of the head's corpus and compiler.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail};

use super::input::Input;
use super::measure::Measurement;
use super::side::Side;
use super::summary::Summary;
use super::{Progress, times, totals};
use crate::project::Project;
use crate::report::comparison::remarks::{Note, Verdict};
use crate::report::comparison::{Both, Change, Comparison, Measured};
use crate::support::parallel;
use crate::support::text::count;

/// After this many programs that newly time out, waiting for more would teach nothing.
const MOST_TIMEOUTS: usize = 3;

/// What is asked of a comparison.
pub(crate) struct Wishes {
    pub expects_same: bool,
    /// How often to repeat what can only be timed.
    pub rounds: usize,
    /// Whether to keep some code for the page.
    pub with_code: bool,
    /// Programs besides the corpus, from the head's root.
    pub programs: Vec<String>,
}

impl Default for Wishes {
    fn default() -> Wishes {
        Wishes { expects_same: false, rounds: 5, with_code: false, programs: Vec::new() }
    }
}

pub(crate) fn compare(
    base: &Side,
    head: &Side,
    wishes: &Wishes,
    progress: &dyn Progress,
) -> Result<Comparison> {
    let sides = Both { base, head };
    let paths = programs(head, wishes)?;
    progress.milestone(&format!("building and running the compiler and {}", count(paths.len(), "program")));
    let caller = head.project.called_as(&base.project)?;
    let measured = measure(sides, Both { base: &caller, head: &head.project }, &paths, progress)?;
    let records = Vec::from_iter(measured.iter().map(Measurement::record));
    let summary = Summary { sides, measured: &measured, records: &records, progress };
    let mut notes = [&base.notes[..], &head.notes].concat();
    let shared = summary.shared_sources()?;
    notes.extend((!shared.is_empty()).then(|| Note::SharedSources(&shared).to_string()));
    let rankings = summary.rankings(&mut notes)?;
    let instructions = summary.instructions();
    let times = times::timings(&measured, wishes.rounds, progress)?;
    head.project.ensure_sources_unchanged()?;

    let (compiler, programs) = (&records[0], &records[1..]);
    let totals = totals::totals(sides.map(|side| side.record().size), compiler, programs);
    let budgets = totals::budgets(&head.project.config().budgets, &totals);
    let change = match records.iter().any(Measured::has_changed) {
        _ if records.iter().any(|record| record.behaviour.is_some()) => Change::Behaviour,
        true => Change::Output,
        false => Change::Nothing,
    };
    let is_allowed = change == Change::Nothing || change == Change::Output && !wishes.expects_same;
    let (given_up, expects_same) = (paths.len() - programs.len(), wishes.expects_same);
    Ok(Comparison {
        format: 1,
        change,
        verdict: Verdict {
            compiler,
            programs,
            budgets: &budgets,
            given_up,
            expects_same,
            shared: shared.len(),
        }
        .to_string(),
        holds: is_allowed && budgets.iter().all(|budget| budget.passed_by.is_empty()),
        sides: sides.map(|side| side.record()),
        compiler: compiler.clone(),
        programs: programs.to_vec(),
        next: summary.next().filter(|_| !is_allowed),
        code: if wishes.with_code { summary.code() } else { Vec::new() },
        totals,
        budgets,
        rankings,
        instructions,
        times,
        notes,
    })
}

/// A corpus that is emptier than it claims must not pass for one in which nothing changed.
fn programs(head: &Side, wishes: &Wishes) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    if let Some(corpus) = &head.project.config().corpus {
        let found = corpus.select(head.project.root())?;
        if let Some(&position) = found.unmatched.first() {
            let glob = &corpus.programs[position];
            bail!(head.project.explain(format!("`{glob}` under [corpus] matches no file in {}", head.name)));
        }
        paths = found.files;
    }
    paths.retain(|path| !wishes.programs.contains(path));
    Ok([&wishes.programs[..], &paths].concat())
}

/// The compiler first, and then each program that was got to.
fn measure<'a>(
    sides: Both<&'a Side>,
    callers: Both<&'a Project>,
    paths: &[String],
    progress: &dyn Progress,
) -> Result<Vec<Measurement<'a>>> {
    let timeouts = AtomicUsize::new(0);
    let inputs = Vec::from_iter(std::iter::once(None).chain(paths.iter().enumerate().map(Some)));
    let measured = parallel::map(sides.head.project.engine().jobs(), &inputs, |input| {
        let input = match *input {
            None => Input::compiler(sides, callers),
            Some(_) if timeouts.load(Ordering::Relaxed) >= MOST_TIMEOUTS => return Ok(None),
            Some((position, path)) => {
                progress.activity(&format!("{} of {}: {path}", position + 1, paths.len()));
                Input::program(sides, callers, path)?
            }
        };
        let measured = Measurement::of(input)?;
        if measured.has_timed_out() && measured.record().behaviour.is_some() {
            timeouts.fetch_add(1, Ordering::Relaxed);
        }
        Ok(Some(measured))
    });
    measured.into_iter().filter_map(Result::transpose).collect()
}
