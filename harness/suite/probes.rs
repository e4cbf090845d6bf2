//! Tail-call probes: a batch and the module built from it in, each probe's fault, if any, out.
//!
//! A batch is one program that runs the probe named by its argument. NAME.probes
//! beside it lists them, one a line: `POSITION/KIND EXPECTED [loop]`.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::case::Case;
use super::fault::{Fault, Overflow};
use crate::exec::artifact::Artifact;
use crate::exec::host::Host;
use crate::exec::invocation::{Effort, Ending, Invocation, Limits, Outcome, ROOT_STACK_OVERFLOW};
use crate::manifest::Suite;
use crate::project::Project;
use crate::support::digest::Digest;
use crate::support::quantity::Size;
use crate::support::text;
use crate::wasm::calls;

/// What a probe may use up: a stack of 64 KiB, unless the manifest says otherwise.
pub(crate) fn limits(suite: &Suite) -> Limits {
    suite.limits.with_default_stack(Size::kib(64))
}

/// One deep recursion.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Probe {
    /// `POSITION/KIND`, which is also the batch's argument.
    pub name: String,
    /// The line that it prints; `None` for a control, which must overflow.
    pub expected: Option<String>,
    /// Whether it can pass as a loop, with no `return_call`.
    pub is_loop: bool,
}

/// A program and its probes.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The program's directives.
    pub case: Case,
    /// Its probes, as listed.
    pub probes: Vec<Probe>,
}

impl Batch {
    /// Reads the program at `path` and the list beside it.
    pub fn load(path: &Path) -> Result<Batch> {
        let list = path.with_extension("probes");
        let mut probes = Vec::new();
        let mut names = HashSet::new();
        for (number, line) in (1..).zip(text::read(&list)?.lines()) {
            let line = line.split('#').next().unwrap_or_default().trim();
            if line.is_empty() {
                continue;
            }
            let place = format!("{}:{number}", list.display());
            let Some(probe) = Probe::parse(line) else {
                bail!("{place}: a probe is `POSITION/KIND EXPECTED`, not `{line}`");
            };
            ensure!(names.insert(probe.name.clone()), "{place}: {} is listed twice", probe.name);
            probes.push(probe);
        }
        ensure!(!probes.is_empty(), "{} lists no probe", list.display());
        Ok(Batch { case: Case::read(path)?, probes })
    }

    /// Runs each probe of `module` on `host`, and gives its fault if it has one.
    pub(crate) fn faults(
        &self,
        project: &Project,
        suite: &Suite,
        host: &Host,
        module: &Artifact,
    ) -> Result<Vec<Option<Fault>>> {
        Ok(self.run_or_recall(project, suite, host, module)?.0)
    }

    /// [`Batch::faults`], and whether they came from the cache, which keeps that all passed on wasmtime.
    pub(crate) fn run_or_recall(
        &self,
        project: &Project,
        suite: &Suite,
        host: &Host,
        module: &Artifact,
    ) -> Result<(Vec<Option<Fault>>, bool)> {
        let engine = project.engine();
        let invocations: Vec<_> = self.probes.iter().map(|probe| probe.invocation_in(suite)).collect();
        let limits = limits(suite);
        let key = Digest::of_value(&(
            "probes pass",
            engine.fingerprint()?,
            module.digest(),
            &self.probes,
            limits,
            &suite.launch,
        ));
        let is_cached =
            matches!(host, Host::Wasmtime) && engine.cache().is_lasting() && !project.is_interposed();
        if is_cached && engine.cache().get(key).is_some() {
            return Ok((vec![None; self.probes.len()], true));
        }
        let outcomes = match host {
            Host::Node(node) => node.run_each_under(module, &invocations, &suite.launch)?,
            _ => run_until_timeout(invocations, |each| run_one(project, suite, host, module, each))?,
        };
        let judge = |(probe, outcome): (&Probe, &Outcome)| probe.fault(outcome, module);
        let faults: Vec<_> = self.probes.iter().zip(&outcomes).map(judge).collect();
        if is_cached && faults.iter().all(Option::is_none) {
            engine.cache().put(key, b"");
        }
        Ok((faults, false))
    }
}

/// A native program that overflows its stack dies as it does of any wild access. So it has overflowed
/// if it dies of that on the small stack, and ends well on an ample one.
fn run_one(
    project: &Project,
    suite: &Suite,
    host: &Host,
    module: &Artifact,
    invocation: Invocation,
) -> Result<Outcome> {
    let run =
        |invocation| anyhow::Ok(project.run_under(host, module, invocation, &suite.conditions())?.outcome);
    let (outcome, limits) = (run(invocation.clone())?, invocation.limits);
    let is_wild = |reason: &str| ["SIGSEGV", "SIGBUS"].iter().any(|signal| reason.contains(signal));
    if host.is_system() && matches!(&outcome.ending, Ending::Trapped(reason) if is_wild(reason)) {
        let ample = Limits { stack: Limits::default().stack, ..limits };
        if run(Invocation { limits: ample, ..invocation })?.ending.is_success() {
            return Ok(Outcome { ending: Ending::StackOverflow(limits.stack), ..outcome });
        }
    }
    Ok(if matches!(host, Host::Runner(_)) { as_overflow(outcome, limits) } else { outcome })
}

/// A runner has no status for a stack overflow, and a probe's stderr is the runner's alone.
/// So a probe that fails with its engine's words for one has had one.
fn as_overflow(outcome: Outcome, limits: Limits) -> Outcome {
    // Those of a native process, wasmtime, V8 and JavaScriptCore, and SpiderMonkey.
    let messages =
        ["stack overflow", "call stack exhausted", "Maximum call stack size exceeded", "too much recursion"];
    let has_failed =
        matches!(outcome.ending, Ending::Exited(_) | Ending::Trapped(_)) && !outcome.ending.is_success();
    let stderr = String::from_utf8_lossy(&outcome.stderr);
    match has_failed && messages.iter().chain([&ROOT_STACK_OVERFLOW]).any(|message| stderr.contains(message))
    {
        true => Outcome { ending: Ending::StackOverflow(limits.stack), ..outcome },
        false => outcome,
    }
}

/// After one probe has used up its time, the rest of its batch fail without the wait.
fn run_until_timeout(
    invocations: Vec<Invocation>,
    run: impl Fn(Invocation) -> Result<Outcome>,
) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    let mut has_timed_out = false;
    for invocation in invocations {
        let outcome = match has_timed_out {
            true => Outcome::of(Ending::NotRunnable("an earlier probe of its batch timed out".to_owned())),
            false => run(invocation)?,
        };
        has_timed_out |= matches!(outcome.ending, Ending::TimedOut(_));
        outcomes.push(outcome);
    }
    Ok(outcomes)
}

impl Probe {
    fn parse(line: &str) -> Option<Probe> {
        let (name, rest) = line.split_once(char::is_whitespace)?;
        let (expected, is_loop) = match rest.trim().rsplit_once(char::is_whitespace) {
            Some((expected, "loop")) => (expected.trim(), true),
            _ => (rest.trim(), false),
        };
        let expected = (expected != "overflow").then(|| expected.to_owned());
        Some(Probe { name: name.to_owned(), expected, is_loop })
    }

    /// The part of its name before the `/`: its row in the table.
    pub fn position(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }

    /// Whether it is there to show that the stack is small enough.
    pub fn is_control(&self) -> bool {
        self.expected.is_none()
    }

    /// How it is run: on a small stack, with no files.
    pub(crate) fn invocation_in(&self, suite: &Suite) -> Invocation {
        Invocation {
            args: vec!["probe".to_owned(), self.name.clone()],
            limits: limits(suite),
            effort: Effort::Quick,
            ..Invocation::default()
        }
    }

    pub(crate) fn fault(&self, outcome: &Outcome, module: &Artifact) -> Option<Fault> {
        let printed = String::from_utf8_lossy(&outcome.stdout);
        let printed = printed.strip_suffix('\n').unwrap_or(&printed);
        match (&self.expected, &outcome.ending) {
            (None, Ending::StackOverflow(_)) => None,
            (None, _) => Some(Fault::ControlHeld(Box::new(outcome.clone()))),
            (Some(expected), Ending::Exited(0)) if printed == expected => None,
            (Some(expected), Ending::Exited(0)) => Some(Fault::WrongAnswer {
                printed: printed.to_owned(),
                expected: expected.clone(),
                run: Box::new(outcome.clone()),
            }),
            (Some(_), Ending::StackOverflow(_)) => Some(Fault::Overflowed(examine_overflow(outcome, module))),
            (Some(_), _) => Some(Fault::Stopped(Box::new(outcome.clone()))),
        }
    }
}

/// The functions that fill a backtrace. The members of a cycle may be one frame apart.
fn recursing(backtrace: &[String]) -> Vec<&str> {
    let mut frames: BTreeMap<&str, usize> = BTreeMap::new();
    for name in backtrace {
        *frames.entry(name).or_default() += 1;
    }
    let most = frames.values().copied().max().unwrap_or_default();
    frames.retain(|_, count| *count + 1 >= most && (*count > 1 || most == 1));
    frames.into_keys().collect()
}

/// Names the functions that recursed, and looks for the tail call that was left a plain call.
fn examine_overflow(outcome: &Outcome, module: &Artifact) -> Overflow {
    let functions = calls::by_function(module.bytes()).unwrap_or_default();
    let suspects = functions.into_iter().filter(|(_, calls)| calls.plain_before_return > 0);
    Overflow {
        run: Box::new(outcome.clone()),
        recursing: recursing(&outcome.backtrace).into_iter().map(str::to_owned).collect(),
        with_plain_calls: suspects.map(|(name, _)| name).collect(),
    }
}
