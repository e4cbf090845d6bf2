//! Which corpus programs and probes a run takes: all of them, or those that a filter and a shard leave.

use std::fmt;
use std::str::FromStr;

use anyhow::{Result, ensure};

use super::Scope;
use crate::corpus::probes::Batch;
use crate::files;
use crate::manifest::SuiteTable;
use crate::project::Project;
use crate::report::{Failure, Verdict};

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

    pub(super) fn share<T>(&self, items: Vec<T>) -> Vec<T> {
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        items.into_iter().skip(index - 1).step_by(count).collect()
    }

    /// A misspelt filter must not pass by running nothing.
    pub(super) fn reject_idle_filter(&self, project: &Project, scope: Scope) -> Result<()> {
        if self.filters.is_empty() {
            return Ok(());
        }
        let mut names = Vec::new();
        if let (Some(corpus), Scope::Everything) = (&project.manifest().corpus, scope) {
            names.extend(programs(project, "corpus", corpus.get_ref())?.0);
        }
        if let Some(probes) = &project.manifest().probes {
            for path in programs(project, "probes", probes.get_ref())?.0 {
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

/// Every program of a suite, and a failure for each way in which the suite is emptier than it claims.
pub(super) fn programs(
    project: &Project,
    table: &str,
    suite: &SuiteTable,
) -> Result<(Vec<String>, Vec<Failure>)> {
    let found = files::select(project.root(), suite.programs.iter().map(String::as_str))?;
    let unmatched = found.unmatched.iter().map(|&position| &suite.programs[position]);
    let mut messages: Vec<String> =
        unmatched.map(|glob| format!("`{glob}` matches no file, and an empty set proves nothing")).collect();
    if found.files.is_empty() && messages.is_empty() {
        messages.push("`programs` leaves no file, and an empty set proves nothing".to_owned());
    }
    let next = format!("mend `programs` under [{table}] in the manifest");
    let fail = |message| Failure::new(Verdict::Misbehaves, format!("[{table}]"), message, &next);
    Ok((found.files, messages.into_iter().map(fail).collect()))
}
