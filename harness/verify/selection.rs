//! Which corpus programs and probes a run takes: all of them, or those that a filter and a shard leave.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, ensure};

use crate::manifest::Suite;
use crate::project::Project;
use crate::report::advice::Advice;
use crate::report::finding::{Finding, Problem};
use crate::suite::Transcript;
use crate::suite::probes::Batch;
use crate::support::files;

/// A part of the corpus and the probes. The default is all of them.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only those whose path, or a probe's name, holds one of these texts.
    pub filters: Vec<String>,
    /// Only this share of the programs.
    pub shard: Option<Shard>,
}

/// `I/N`: every Nth program, starting with the Ith.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Shard { index, count }),
            _ => Err("a shard is I/N with I from 1 to N, such as 2/4".to_owned()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl Selection {
    /// What a partial run is limited to; `None` for a whole one.
    pub(super) fn describe(&self) -> Option<String> {
        let filters =
            (!self.filters.is_empty()).then(|| format!("names that hold `{}`", self.filters.join("` or `")));
        let shard = self.shard.map(|shard| format!("shard {shard}"));
        let parts: Vec<String> = filters.into_iter().chain(shard).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    pub(super) fn admits(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter.as_str()))
    }

    pub(crate) fn share<T>(&self, items: Vec<T>) -> Vec<T> {
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        items.into_iter().skip(index - 1).step_by(count).collect()
    }

    /// A misspelt filter must not pass by running nothing.
    pub(super) fn reject_idle_filter(&self, project: &Project, with_corpus: bool) -> Result<()> {
        if self.filters.is_empty() {
            return Ok(());
        }
        let mut names = Vec::new();
        if let Some(corpus) = project.config().corpus.as_ref().filter(|_| with_corpus) {
            names.extend(corpus.select(project.root())?.files);
        }
        if let Some(probes) = &project.config().probes {
            for path in probes.select(project.root())?.files {
                let listed = Batch::load(&project.root().join(&path)).map(|batch| batch.probes);
                names.extend(listed.unwrap_or_default().iter().map(|probe| format!("{path}:{}", probe.name)));
                names.push(path);
            }
        }
        for filter in &self.filters {
            let matches = names.iter().any(|name| name.contains(filter.as_str()));
            ensure!(matches, "the filter `{filter}` matches no corpus program or probe");
        }
        Ok(())
    }
}

/// Every program of a suite, and a finding for each way in which the suite is emptier than it claims.
pub(super) fn programs(
    project: &Project,
    table: &'static str,
    suite: &Suite,
) -> Result<(Vec<String>, Vec<Finding>)> {
    let found = suite.select(project.root())?;
    let mut idle: Vec<_> =
        found.unmatched.iter().map(|&position| Some(suite.programs[position].clone())).collect();
    if found.files.is_empty() && idle.is_empty() {
        idle.push(None);
    }
    let finding =
        |glob| Finding::new(format!("[{table}]"), Problem::EmptySuite { glob }, Advice::MendPrograms(table));
    let orphans = orphans(project, &found.files)?;
    Ok((found.files, idle.into_iter().map(finding).chain(orphans).collect()))
}

/// A finding for each transcript among `programs` that nothing would check. One may stay beside a
/// program that the corpus leaves out with `!`.
fn orphans(project: &Project, programs: &[String]) -> Result<Vec<Finding>> {
    let globs = project.config().corpus.iter().flat_map(|corpus| &corpus.programs).map(String::as_str);
    let owners = files::select(project.root(), globs.filter(|glob| !glob.starts_with('!')))?.files;
    let orphans = Transcript::orphans(project.root(), programs, &owners);
    Ok(orphans.iter().map(|path| Finding::of_file(path, Problem::OrphanTranscript)).collect())
}
