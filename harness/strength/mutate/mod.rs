//! A project in; out, what the gate makes of one small edit of its sources after another.
//!
//! `baseline` records the gate on the sources as they are. For each edit, `trial` then runs the gate
//! on a `copy`, behind a `replay` that answers from the record whatever the edit cannot change.

mod baseline;
mod campaign;
mod choice;
mod copy;
mod replay;
mod trial;

pub(crate) use choice::{Choice, Sample};

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Context, Result};

use super::edits::{self, Site, Source};
use crate::project::Project;
use crate::report::Report;
use crate::report::mutation::{Edit, Mutant, Mutation, Tally};
use crate::support::{files, parallel, text};
use crate::verify::Observer;
use campaign::Campaign;
use copy::Copy;

/// Told of the gate on the unedited sources, and then of the mutants.
pub(crate) trait Watcher: Observer {
    /// The gate has passed.
    fn start(&self, wanted: usize);

    /// With `latest`, `done` of `wanted` are judged, with these outcomes.
    fn progress(&self, latest: &Mutant, done: usize, wanted: usize, tally: Tally);
}

/// The edits that `choice` leaves, in the order in which they would be tried.
pub(crate) fn list(project: &Project, choice: &Choice) -> Result<Vec<Edit>> {
    let sources = read(project)?;
    Ok(choice.draw(possible(project, &sources, choice)?).into_iter().map(|site| site.edit).collect())
}

/// Judges the chosen mutants; or gives the gate's report, if it fails with no edit at all.
/// If `is_patient`, only the manifest's limits stop a mutant that loops.
pub(crate) fn mutate(
    project: &Project,
    choice: &Choice,
    is_patient: bool,
    watcher: &impl Watcher,
) -> Result<Result<Mutation, Report>> {
    let started = Instant::now();
    let sources = read(project)?;
    let sites = possible(project, &sources, choice)?;
    let mut mutation = Mutation {
        format: 1,
        possible: sites.len(),
        limited_to: choice.describe(),
        tally: Tally::default(),
        resumed: 0,
        seconds: 0.0,
        mutants: Vec::new(),
    };
    let sites = choice.draw(sites);
    if !sites.is_empty() {
        let (scratch, jobs) = (files::scratch_folder()?, project.engine().jobs().min(sites.len()));
        watcher.activity("copying the project");
        let campaign = match Campaign::start(
            project,
            Copy::make(project, scratch.path(), jobs)?,
            is_patient,
            watcher,
        )? {
            Ok(campaign) => campaign,
            Err(report) => return Ok(Err(report)),
        };
        mutation = judge(&campaign, &sites, choice, jobs, mutation, watcher)?;
    }
    mutation
        .mutants
        .sort_by(|one, other| (one.fate.outcome, &one.edit).cmp(&(other.fate.outcome, &other.edit)));
    Ok(Ok(Mutation { seconds: started.elapsed().as_secs_f64(), ..mutation }))
}

fn read(project: &Project) -> Result<Vec<Source>> {
    let read = |name: &String| {
        Ok(Source { name: name.clone(), bytes: text::read_bytes(&project.root().join(name))? })
    };
    project.sources().iter().map(read).collect()
}

fn possible<'a>(project: &Project, sources: &'a [Source], choice: &Choice) -> Result<Vec<Site<'a>>> {
    let config = project.config();
    let mut sites = edits::sites(sources, &config.mutate, config.debug.comment.as_ref());
    choice.narrow(project, sources, &mut sites)?;
    Ok(sites)
}

/// Adds the mutants of `sites` to `mutation`. For a number of viable ones it takes as many as are
/// still lacking, again and again, so that which are taken does not depend on who finishes first.
fn judge(
    campaign: &Campaign,
    mut sites: &[Site],
    choice: &Choice,
    jobs: usize,
    mutation: Mutation,
    watcher: &impl Watcher,
) -> Result<Mutation> {
    let (wanted, done): (usize, fn(&Mutation) -> usize) = match choice.sample {
        Some(Sample::Viable(wanted)) => (wanted, |so_far| so_far.tally.viable()),
        _ => (sites.len(), |so_far| so_far.mutants.len()),
    };
    watcher.start(wanted);
    let (mutation, has_failed) = (Mutex::new(mutation), AtomicBool::new(false));
    let add = |site: &Site| {
        if has_failed.load(Relaxed) {
            return Ok(());
        }
        let Edit { file, line, column, .. } = &site.edit;
        let found = campaign.fate(site).inspect_err(|_| has_failed.store(true, Relaxed));
        let (fate, is_resumed) =
            found.with_context(|| format!("cannot judge the mutant at {file}:{line}:{column}"))?;
        let mut so_far = mutation.lock().expect("no holder panics");
        so_far.tally.add(fate.outcome);
        so_far.resumed += usize::from(is_resumed);
        let mutant = Mutant { edit: site.edit.clone(), fate };
        so_far.mutants.push(mutant.clone());
        watcher.progress(&mutant, done(&so_far), wanted, so_far.tally);
        Ok(())
    };
    loop {
        let lacking = wanted - done(&mutation.lock().expect("no holder panics"));
        let Some(round) = sites.split_off(..lacking.min(sites.len())).filter(|round| !round.is_empty())
        else {
            return Ok(mutation.into_inner().expect("no holder panics"));
        };
        parallel::map(jobs, round, add).into_iter().collect::<Result<()>>()?;
    }
}
