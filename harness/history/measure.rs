//! An input in; out, its two builds and their runs, and how they differ.

use anyhow::Result;

use super::input::{Input, Running};
use crate::build::built::Built;
use crate::build::compiler::{Build, Job};
use crate::exec::artifact::Artifact;
use crate::exec::conditions::{Run, Usage};
use crate::exec::invocation::Ending;
use crate::report::comparison::remarks::{Departure, not_built};
use crate::report::comparison::{Both, BuiltBy, Measured};
use crate::suite::UnequalLine;

pub(super) struct Measurement<'a> {
    pub input: Input<'a>,
    pub built: Both<Built>,
    pub runs: Both<Option<Run>>,
}

impl<'a> Measurement<'a> {
    pub(super) fn of(mut input: Input<'a>) -> Result<Measurement<'a>> {
        let built = input.build()?;
        let mut made = Measurement { input, built, runs: Both::default() };
        let run = |built: &Built| {
            let runnable = built.build.product().filter(|_| !made.input.must_be_refused());
            runnable.map(|artifact| made.input.run(artifact, Running::metered())).transpose()
        };
        let head = run(&made.built.head)?;
        let base = if made.code_changed() { run(&made.built.base)? } else { head.clone() };
        made.runs = Both { base, head };
        Ok(made)
    }

    fn products(&self) -> Both<Option<&Artifact>> {
        self.built.map(|built| built.build.product())
    }

    /// An invalid module is emitted too.
    pub(super) fn code_changed(&self) -> bool {
        let identities = self.built.map(|Built { build, .. }| {
            let emitted = build.output.as_ref().filter(|_| build.outcome.ending.is_success());
            emitted.map(|it| self.input.project.identity(it))
        });
        identities.base != identities.head
    }

    /// The two builds, if there are two and they differ.
    pub(super) fn changed_modules(&self) -> Option<Both<&Artifact>> {
        self.products().whole().filter(|_| self.code_changed())
    }

    pub(super) fn has_timed_out(&self) -> bool {
        let runs = [&self.runs.base, &self.runs.head].into_iter().flatten().map(|run| &run.outcome);
        let mut outcomes = runs.chain([&self.built.base, &self.built.head].map(|built| &built.build.outcome));
        outcomes.any(|outcome| matches!(outcome.ending, Ending::TimedOut(_)))
    }

    fn built_by(&self) -> BuiltBy {
        match self.products().map(Option::is_some) {
            Both { base: true, head: true } => BuiltBy::Both,
            Both { base: true, .. } => BuiltBy::Base,
            Both { head: true, .. } => BuiltBy::Head,
            _ if self.input.must_be_refused() => BuiltBy::Refused,
            _ => BuiltBy::Neither,
        }
    }

    fn whole_runs(&self) -> Option<Both<&Run>> {
        self.runs.map(Option::as_ref).whole()
    }

    fn is_unfinished(&self) -> bool {
        let is_cut_off =
            |run: &Run| matches!(run.outcome.ending, Ending::TimedOut(_) | Ending::NotRunnable(_));
        self.code_changed()
            && self.whole_runs().is_some_and(|runs| is_cut_off(runs.base) && is_cut_off(runs.head))
    }

    /// What the head newly builds or refuses, as the program expects, is no departure.
    fn departure(&self) -> Option<Departure> {
        let faults = self.built.map(|built| self.input.fault(&built.build));
        if let Both { base: None, head: Some(fault) } = faults {
            return Some(Departure::Fails(fault));
        }
        let runs = self.whole_runs().filter(|_| self.code_changed())?;
        let Both { base, head } = runs.map(|run| &run.outcome);
        if base.ending != head.ending && !self.is_unfinished() {
            return Some(Departure::Ending(runs.map(|run| run.outcome.ending.clone())));
        }
        // How far a program gets before its stack is full depends on the size of its frames.
        if !repeats(&head.ending) {
            let shared = base.stdout.len().min(head.stdout.len());
            let line = UnequalLine::between(&base.stdout[..shared], &head.stdout[..shared])?;
            return Some(Departure::Output("stdout", line));
        }
        if self.input.program.is_none() {
            return (base.stdout != head.stdout).then_some(Departure::Product);
        }
        let stdout = UnequalLine::between(&base.stdout, &head.stdout).map(|line| ("stdout", line));
        // A runner may add words of its own to stderr, such as a process's number.
        let stderr =
            || UnequalLine::between(&base.stderr, &head.stderr).filter(|_| runs.head.usage.is_some());
        let (stream, line) = stdout.or_else(|| Some(("stderr", stderr()?)))?;
        Some(Departure::Output(stream, line))
    }

    pub(super) fn record(&self) -> Measured {
        let builds = self.built.map(|built| &built.build);
        let said = builds.zip(&self.input.jobs).map(|(build, job)| (&build.outcome.ending, said(build, job)));
        let compiling = self.built.map(|built| exact(built.usage, &built.build.outcome.ending));
        let running = self.runs.map(|run| run.as_ref().and_then(|run| exact(run.usage, &run.outcome.ending)));
        let built_by = self.built_by();
        let failed = match built_by {
            BuiltBy::Both | BuiltBy::Refused => None,
            BuiltBy::Head => Some(("base", builds.base)),
            BuiltBy::Base | BuiltBy::Neither => Some(("head", builds.head)),
        };
        Measured {
            name: self.input.name.clone(),
            built_by,
            code_changed: self.code_changed(),
            diagnostics_changed: said.base != said.head,
            behaviour: self.departure().as_ref().map(Departure::to_string),
            not_built: failed.map(|(side, build)| not_built(side, build)),
            unfinished: self.is_unfinished(),
            size: self.products().map(|product| product.map(Artifact::whole_size)),
            compile_fuel: compiling.map(|usage| usage.map(|it| it.fuel)),
            compile_memory: compiling.map(|usage| usage.map(|it| it.memory)),
            run_fuel: running.map(|usage| usage.map(|it| it.fuel)),
        }
    }
}

/// A compiler's diagnostics. Where its output goes to stdout, what a refusal leaves there is half a module.
fn said(build: &Build, job: &Job) -> Vec<u8> {
    let prints_output = job.steps.iter().any(|step| !step.mentions("{output}"));
    let stderr = &build.outcome.stderr;
    if prints_output && !stderr.is_empty() { stderr.clone() } else { build.diagnostics() }
}

/// Whether a run that ends so gets just as far on any machine.
fn repeats(ending: &Ending) -> bool {
    matches!(ending, Ending::Exited(_) | Ending::Trapped(_))
}

/// `usage`, if the run that ended so would have it again.
pub(super) fn exact(usage: Option<Usage>, ending: &Ending) -> Option<Usage> {
    usage.filter(|_| repeats(ending))
}
