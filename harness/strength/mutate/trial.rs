//! A project with one edit in; out, what `verify` makes of it.
//!
//! Most mutants fail on some program as soon as there is a stage, so that is looked for first.
//! Whatever is left goes to the gate itself, which finds most of its work done.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;

use super::replay::Replay;
use crate::build::compiler::Build;
use crate::project::Project;
use crate::report::Check;
use crate::report::mutation::{Fate, Outcome};
use crate::suite::{Builder, Case, Program, Runs, Transcript};
use crate::support::digest::Digest;
use crate::support::files::slash_separated;
use crate::verify::{Observer, Options, verify};

/// A corpus program.
pub(super) struct Listed {
    pub path: String,
    pub case: Case,
    pub transcript: Transcript,
    pub size: u64,
}

pub(super) struct Trial<'a> {
    /// The edited copy, behind `replay`.
    pub project: &'a Project,
    pub replay: &'a Replay,
    pub corpus: &'a [Listed],
    /// The name of the edited file.
    pub edited: &'a str,
    /// Where the baseline was taken.
    pub baseline_root: &'a Path,
}

impl Trial<'_> {
    pub(super) fn fate(&self) -> Result<Fate> {
        let Ok(first) = self.project.next_stage(self.project.stage0(), 1)? else {
            return Ok(Fate::of(Outcome::Unviable));
        };
        let catch = match self.early_catch(Builder::of(&first))? {
            Some(catch) => Some(catch),
            None => self.ask_the_gate()?,
        };
        let stopped = self.replay.has_stopped_one.load(Relaxed);
        Ok(match catch {
            Some(_) => Fate { caught_by: catch, stopped, ..Fate::of(Outcome::Caught) },
            None => self.survival(self.replay.take_rebuilt()),
        })
    }

    /// A stage that cannot be built, or a program that a stage gets wrong. Either fails the gate.
    fn early_catch(&self, mut stage: Builder) -> Result<Option<String>> {
        loop {
            let is_settled = stage.number == self.project.settle_by();
            if let Some(program) = self.failing_program(&stage, is_settled)? {
                return Ok(Some(program));
            }
            match self.project.next_stage(&stage.compiler, stage.number + 1)? {
                Err(broken) => return Ok(Some(format!("stage{}", broken.number))),
                Ok(_) if is_settled => return Ok(None),
                Ok(next) => stage = Builder::of(&next),
            }
        }
    }

    /// Programs that are named after the edited file come first. The rest are mixed, since neighbours are alike.
    fn failing_program(&self, stage: &Builder, with_variants: bool) -> Result<Option<String>> {
        let Some(suite) = &self.project.config().corpus else {
            return Ok(None);
        };
        let stem = Path::new(self.edited).file_stem().unwrap_or_default().to_string_lossy();
        let mut programs = Vec::from_iter(self.corpus);
        programs
            .sort_by_cached_key(|it| (!it.path.contains(stem.trim_end_matches('s')), Digest::of(&it.path)));
        let variants = if with_variants { stage.variants(suite) } else { Vec::new() };
        let builders = Vec::from_iter(variants.iter().chain([stage]));
        for Listed { path, case, transcript, .. } in programs {
            let program = Program::listed(self.project, suite, path, case.clone())?;
            for builder in builders.iter().filter(|builder| !builder.skips(case)) {
                if program.fault(builder)?.is_some() {
                    return Ok(Some(path.clone()));
                }
            }
            if with_variants && transcript.fault(&program, stage, &mut Runs::new())?.is_some() {
                return Ok(Some(path.clone()));
            }
        }
        Ok(None)
    }

    /// The first check that fails makes the replay refuse all further work, which ends the gate.
    fn ask_the_gate(&self) -> Result<Option<String>> {
        let verified = verify(self.project, &Options::default(), self);
        match self.replay.catch.get() {
            Some(catch) => Ok(Some(catch.clone())),
            None => Ok(Some(verified?.report).filter(|report| !report.holds()).map(|report| report.cause)),
        }
    }

    fn survival(&self, rebuilt: BTreeMap<String, Vec<[Build; 2]>>) -> Fate {
        let code = |build: &Build| build.product().map(|module| self.project.identity(module));
        // A host process may name the folder that it is in.
        let said = |build: &Build, root: &Path| {
            String::from_utf8_lossy(&build.diagnostics()).replace(&slash_separated(root), "")
        };
        let change = |program: &Listed| {
            let builds = rebuilt.get(&program.path)?;
            let is_same_code = builds.iter().all(|[old, new]| code(old) == code(new));
            let says_the_same =
                |[old, new]: &[Build; 2]| said(old, self.baseline_root) == said(new, self.project.root());
            let is_same = is_same_code && builds.iter().all(says_the_same);
            (!is_same).then(|| (is_same_code, program.size, program.path.clone()))
        };
        let changed = Vec::from_iter(self.corpus.iter().filter_map(change));
        match changed.iter().min() {
            None => Fate { unreached: rebuilt.is_empty(), ..Fate::of(Outcome::Silent) },
            Some((.., smallest)) => Fate {
                program: Some(smallest.clone()),
                programs_changed: changed.len(),
                ..Fate::of(Outcome::Missed)
            },
        }
    }
}

impl Observer for Trial<'_> {
    fn check(&self, check: &Check) {
        if let Some(failure) = check.failures.first() {
            self.replay.catch.get_or_init(|| failure.subject.clone());
        }
    }
}
