//! A mutant's builds and runs in; out, their results: from the baseline wherever they cannot differ
//! from it, and else really made, once and within a bound.
//!
//! A build cannot differ if it read neither the edited file nor one that stage0's command made otherwise,
//! and its compiler is the same but for code that the build did not reach. A run cannot if the module is the same.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use anyhow::{Result, ensure};

use super::baseline::{Baseline, Precedent, job_key, run_key};
use crate::build::built::Built;
use crate::build::compiler::{Build, Code, Compiler, Job};
use crate::build::sandbox::Sandbox;
use crate::exec::allowance::Allowance;
use crate::exec::artifact::Artifact;
use crate::exec::conditions::{Conditions, Run};
use crate::exec::host::Host;
use crate::exec::invocation::Invocation;
use crate::project::interposer::{Compile, Interposer, Perform, Request};
use crate::support::digest::Digest;
use crate::wasm::{blocks, changes};

/// How many times as long as without the edit a build or a run may take.
const PATIENCE: u32 = 20;

pub(super) struct Replay {
    baseline: Arc<Baseline>,
    /// The digest of the edited file, before the edit.
    edited: Digest,
    is_patient: bool,
    /// What caught the mutant. Once that is known, nothing more is built or run.
    pub catch: OnceLock<String>,
    pub has_stopped_one: AtomicBool,
    /// The mutant's sandbox, if stage0 is a command, which may make any file from the edited one.
    pub remade: OnceLock<Sandbox>,
    made: Mutex<Made>,
}

#[derive(Default)]
struct Made {
    /// By the job, and the compiler's identity.
    builds: HashMap<(Digest, String), Built>,
    runs: HashMap<Digest, Run>,
    /// The job that each module came of.
    origins: HashMap<Digest, Digest>,
    /// For a stage and its mutant, the blocks of the first that lead to a difference.
    gateways: HashMap<(Digest, Digest), Option<Vec<usize>>>,
    /// For each program that was built anew: each build without the edit, and with it.
    rebuilt: BTreeMap<String, Vec<[Build; 2]>>,
}

impl Replay {
    pub(super) fn new(baseline: Arc<Baseline>, edited: Digest, is_patient: bool) -> Replay {
        let (catch, has_stopped_one, remade, made) = Default::default();
        Replay { baseline, edited, is_patient, catch, has_stopped_one, remade, made }
    }

    /// The programs and batches of probes that could not be answered from the baseline.
    pub(super) fn take_rebuilt(&self) -> BTreeMap<String, Vec<[Build; 2]>> {
        std::mem::take(&mut self.made().rebuilt)
    }

    fn made(&self) -> MutexGuard<'_, Made> {
        self.made.lock().expect("no holder panics")
    }

    fn go_on(&self) -> Result<()> {
        ensure!(self.catch.get().is_none(), "the mutant is caught already");
        Ok(())
    }

    fn cannot_differ(&self, known: &Precedent, compiler: &Compiler, job: &Job) -> bool {
        let has_same_input =
            known.content == job.content && !known.built.build.outcome.reads.saw(self.edited);
        let takes_same_way = || {
            let (old, new, reached) = (known.compiler.module()?, compiler.module()?, known.reached.as_ref()?);
            if !old.unequal_companions(new).is_empty() {
                return None;
            }
            let mut made = self.made();
            let gateways =
                made.gateways.entry((old.digest(), new.digest())).or_insert_with(|| self.gateways(old, new));
            Some(!gateways.as_ref()?.iter().any(|block| reached.has(*block)))
        };
        has_same_input && (known.compiler.identity() == compiler.identity() || takes_same_way() == Some(true))
    }

    /// A place that is in no block is one that nothing leads to.
    fn gateways(&self, old: &Artifact, new: &Artifact) -> Option<Vec<usize>> {
        let (all, offsets) = (self.baseline.blocks(old)?, changes::gateways(old.bytes(), new.bytes()).ok()??);
        Some(offsets.into_iter().filter_map(|offset| blocks::holding(all, offset)).collect())
    }

    fn spent<T>(&self, (result, was_stopped): (T, bool)) -> T {
        self.has_stopped_one.fetch_or(was_stopped, Relaxed);
        result
    }
}

impl Interposer for Replay {
    fn build(
        &self,
        compiler: &Compiler,
        job: &Job,
        conditions: &Conditions,
        compile: Compile,
    ) -> Result<Built> {
        self.go_on()?;
        let key = job_key(job, conditions);
        let precedents = self.baseline.builds_of(key);
        let precedent = precedents.iter().find(|known| known.compiler.name == compiler.name);
        let is_in_engine = !compiler.runs_outside(&job.host);
        if let Some(known) =
            precedent.filter(|known| is_in_engine && self.cannot_differ(known, compiler, job))
            && self
                .remade
                .get()
                .is_none_or(|it| it.shows_the_same(compiler, job, conditions, &known.built.build))
        {
            return Ok(known.built.clone());
        }
        let slot = (key, compiler.identity());
        // What a host process built is kept only where the cache would be asked.
        let again = self
            .made()
            .builds
            .get(&slot)
            .filter(|_| is_in_engine || job.input.is_some() && job.cached)
            .cloned();
        let built = match again {
            Some(built) => built,
            None => {
                let cost = precedents.iter().map(|known| known.built.build.outcome.elapsed).max();
                // A command for stage0 is no mutant, and if it is a `make`, it had next to nothing to do.
                let cost =
                    cost.filter(|_| !self.is_patient && !matches!(compiler.code, Code::Command { .. }));
                let attempt = |limits, conditions: &Conditions| {
                    compile(compiler, &Job { limits, cached: false, ..job.clone() }, conditions)
                };
                let allowance =
                    Allowance { cost, factor: PATIENCE, is_in_engine, limits: job.limits, conditions };
                self.spent(allowance.spend(attempt, |built| &built.build.outcome.ending)?)
            }
        };
        let mut made = self.made();
        made.builds.insert(slot, built.clone());
        made.origins.extend(built.build.product().map(|module| (module.digest(), key)));
        if let Some(Precedent { input: Some(program), built: before, .. }) = precedent {
            made.rebuilt
                .entry(program.clone())
                .or_default()
                .push([before.build.clone(), built.build.clone()]);
        }
        Ok(built)
    }

    fn run(&self, request: Request, perform: Perform) -> Result<Run> {
        self.go_on()?;
        let key = run_key(&request);
        let known = |key| self.baseline.run(key).cloned().or_else(|| self.made().runs.get(&key).cloned());
        if let Some(run) = key.and_then(known) {
            return Ok(run);
        }
        let Request { host, module, invocation, conditions } = request;
        let origin = self.made().origins.get(&module.digest()).copied();
        let allowance = Allowance {
            factor: PATIENCE,
            cost: origin.and_then(|job| self.baseline.run_time(job)).filter(|_| !self.is_patient),
            is_in_engine: matches!(host, Host::Wasmtime),
            limits: invocation.limits,
            conditions,
        };
        let attempt = |limits, conditions: &Conditions| {
            perform(Invocation { limits, ..invocation.clone() }, conditions)
        };
        let run = self.spent(allowance.spend(attempt, |run| &run.outcome.ending)?);
        self.made().runs.extend(key.map(|key| (key, run.clone())));
        Ok(run)
    }
}
