//! A generator and a range of seeds in; out, a [`Fuzzing`]: on which programs a stage or a variant
//! departs from the reference, with a reduced case for each kind of departure.
//!
//! The `panel` judges one builder on one text, a `trial` is every builder on one program, and
//! `case` reduces and writes what differed.

mod case;
mod generator;
mod marks;
mod panel;
mod trial;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub(crate) use generator::Generator;
pub(crate) use marks::twin;
use panel::{Panel, renamed};
use trial::{Difference, Trial};

use crate::hunt::Mirror;
use crate::project::Project;
use crate::report::advice::Command;
use crate::report::fuzzing::{Agreement, Discovery, Fuzzing, Skip};
use crate::suite::Builder;
use crate::support::digest::Digest;
use crate::support::{files, parallel, text};

/// After so many programs that differ, or so many that time out, more would teach little.
const MOST_DIFFERENCES: usize = 20;
const MOST_TIMEOUTS: usize = 3;

/// So many kinds of difference are reduced. The others are written as they are.
const MOST_REDUCTIONS: usize = 5;

pub(crate) struct Options {
    pub first_seed: u64,
    pub count: Option<u64>,
    /// After this no program is started.
    pub time: Option<Duration>,
    /// How long each reduction may take.
    pub reduce_time: Duration,
    /// Where cases go, if not where the manifest has them. It is absolute.
    pub folder: Option<PathBuf>,
}

/// A run in progress.
struct Tally {
    report: Fuzzing,
    /// How many seeds have been handed out.
    started: u64,
    seen: HashSet<Digest>,
    differences: Vec<Difference>,
}

/// `progress` is told, often, how far the work is.
pub(crate) fn fuzz(
    project: &Project,
    generator: &Generator,
    options: &Options,
    progress: &(dyn Fn(&str) + Sync),
) -> Result<Fuzzing> {
    let (config, model) = (project.config(), model_of_cases(project, options)?);
    let oracle = config.fuzz.oracle.as_deref();
    ensure!(
        oracle.is_some() || project.stage0().builds_programs(),
        "stage0 builds no programs, so nothing says what one should do: \
        give [fuzz] an `oracle`, or [stage0] a `program_command`"
    );
    let reference = if oracle.is_some() { "the oracle" } else { "stage0" };
    let mut report = Fuzzing { reference, first_seed: options.first_seed, ..Fuzzing::default() };
    progress("building the stages");
    let mut builders = Vec::from_iter(oracle.map(|_| Builder::stage0(project)));
    builders.retain(|stage0| stage0.compiler.builds_programs());
    for number in 1..=project.settle_by() {
        match project.stage(number)? {
            Ok(compiler) => builders.push(Builder::plain(compiler, number)),
            Err(broken) => {
                report.broken = Some(broken.to_string());
                break;
            }
        }
    }
    let Some(last) = builders.last().filter(|last| last.number > 0).cloned() else {
        return Ok(report);
    };
    builders.extend(last.variants(config.suite_for_programs()?));
    report.agreements =
        builders.iter().map(|builder| Agreement { builder: builder.label(), programs: 0 }).collect();

    let panel = Panel { project, builders, oracle, mirror: Mirror::of(&model, project.root())? };
    let Tally { mut report, differences, .. } = search(&panel, generator, options, report, progress);
    for (rank, group) in ranked(differences).into_iter().enumerate() {
        let time_limit = if rank < MOST_REDUCTIONS { options.reduce_time } else { Duration::ZERO };
        report.findings.push(discovery(&panel, group, &model, time_limit, progress)?);
    }
    Ok(report)
}

/// A file in the folder for cases, with the extension of a program. It need not exist.
fn model_of_cases(project: &Project, options: &Options) -> Result<PathBuf> {
    let config = project.config();
    let programs = config.suite_for_programs()?.select(project.root())?.files;
    let sample = project.root().join(programs.first().unwrap_or(&config.compiler.sources[0]));
    let beside = sample.parent().filter(|_| !programs.is_empty()).unwrap_or(project.root()).to_owned();
    let listed = config.debug.reduced_cases.as_ref().map(|folder| project.root().join(folder));
    let folder = options.folder.clone().or(listed).unwrap_or(beside);
    if options.folder.is_some() {
        files::ensure_writable(&folder.join("fuzz"))?;
    }
    let folder = dunce::canonicalize(&folder).unwrap_or(folder);
    Ok(folder.join("fuzz").with_extension(sample.extension().unwrap_or_default()))
}

/// Tries seed after seed, several at once, until a limit is reached.
fn search(
    panel: &Panel,
    generator: &Generator,
    options: &Options,
    report: Fuzzing,
    progress: &(dyn Fn(&str) + Sync),
) -> Tally {
    let deadline = options.time.and_then(|time| Instant::now().checked_add(time));
    let shared = Mutex::new(Tally { report, started: 0, seen: HashSet::new(), differences: Vec::new() });
    let tally = || shared.lock().expect("no holder panics");
    let next_seed = || tally().next_seed(options, deadline);
    let work = || -> Result<()> {
        while let Some(seed) = next_seed() {
            let text = generator.program(panel.project, seed)?;
            let is_new = tally().seen.insert(Digest::of(&text));
            let trial = is_new.then(|| panel.try_program(seed, &text)).transpose()?;
            let mut tally = tally();
            tally.add(seed, trial);
            progress(&tally.report.progress(options.count));
        }
        Ok(())
    };
    let jobs = panel.project.engine().jobs();
    parallel::map(jobs, &vec![(); jobs], |()| {
        if let Err(error) = work() {
            tally().report.trouble.get_or_insert(format!("{error:#}"));
        }
    });
    shared.into_inner().expect("no holder panics")
}

impl Tally {
    fn next_seed(&mut self, options: &Options, deadline: Option<Instant>) -> Option<u64> {
        let is_late = self.started > 0 && deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if self.report.trouble.is_some() || is_late || Some(self.started) == options.count {
            return None;
        }
        let timeouts = self.differences.iter().filter(|difference| difference.timed_out()).count();
        if self.differences.len() >= MOST_DIFFERENCES || timeouts >= MOST_TIMEOUTS {
            self.report.stopped_early = true;
            return None;
        }
        let seed = options.first_seed.checked_add(self.started)?;
        self.started += 1;
        Some(seed)
    }

    /// There is no trial of a program that an earlier seed gave.
    fn add(&mut self, seed: u64, trial: Option<Trial>) {
        let report = &mut self.report;
        report.programs += 1;
        report.last_seed = report.last_seed.max(seed);
        match trial {
            None => report.repeated += 1,
            Some(Trial::Agreed { builders, is_trivial }) => {
                builders.iter().for_each(|&position| report.agreements[position].programs += 1);
                report.agreed += 1;
                report.same_bytes += u64::from(is_trivial);
            }
            Some(Trial::Refused) => report.refused += 1,
            Some(Trial::Differed(difference)) => {
                report.differed += 1;
                self.differences.push(*difference);
            }
            Some(Trial::Skipped(why)) => {
                report.skipped += 1;
                if report.first_skipped.as_ref().is_none_or(|first| seed < first.seed) {
                    report.first_skipped = Some(Skip {
                        seed,
                        reason: renamed(&why.words(report.reference), &format!("fuzz_{seed}")),
                    });
                }
            }
        }
    }
}

/// The differences that look alike, together: the gravest kind first, and then the commonest.
fn ranked(differences: Vec<Difference>) -> Vec<Vec<Difference>> {
    let mut groups: BTreeMap<_, Vec<Difference>> = BTreeMap::new();
    for difference in differences {
        groups.entry((difference.sign(), difference.builders.clone())).or_default().push(difference);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by_key(|group| (group[0].sign().kind, usize::MAX - group.len()));
    groups
}

/// Reduces the shortest program of `group`, and writes it.
fn discovery(
    panel: &Panel,
    mut group: Vec<Difference>,
    model: &Path,
    time_limit: Duration,
    progress: &dyn Fn(&str),
) -> Result<Discovery> {
    group.sort_by_key(|difference| (difference.text.len(), difference.seed));
    let mut difference = group.remove(0);
    let mut other_seeds = Vec::from_iter(group.iter().map(|other| other.seed));
    other_seeds.sort_unstable();
    let (seed, original_lines) = (difference.seed, difference.text.lines().count());
    let tell = |text: &str| {
        progress(&format!("reducing seed {seed}: {}", text::count(text.lines().count(), "line")))
    };
    tell(&difference.text);
    let ran_out_of_time = time_limit.is_zero() || panel.reduce(&mut difference, time_limit, &tell)?;
    let written = panel.write_case(&difference, model);
    let (project, path) =
        (panel.project, written.with_context(|| format!("the program of seed {seed} differs"))?);
    let from_user = project.users_folder().and_then(|here| path.strip_prefix(here).ok());
    Ok(Discovery {
        kind: difference.sign().kind,
        builders: difference.builders.iter().map(|&position| panel.builders[position].label()).collect(),
        message: renamed(
            &difference.fault.to_string(),
            &path.file_stem().unwrap_or_default().to_string_lossy(),
        ),
        seed,
        other_seeds,
        case: files::slash_separated(from_user.unwrap_or(&path)),
        is_in_corpus: is_in_corpus(project, &path)?,
        original_lines,
        lines: difference.text.lines().count(),
        ran_out_of_time,
        replay: Command::Fuzz { seed }.line(project),
    })
}

fn is_in_corpus(project: &Project, case: &Path) -> Result<bool> {
    let Some(corpus) = &project.config().corpus else {
        return Ok(false);
    };
    let case = files::real_path(case)?;
    let is_case = |name: &String| files::real_path(&project.root().join(name)).is_ok_and(|path| path == case);
    Ok(corpus.select(project.root())?.files.iter().any(is_case))
}
