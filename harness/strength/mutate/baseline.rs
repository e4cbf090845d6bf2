//! The gate on the sources as they are, in; out, a record of every build and run that it made, with
//! what each cost and which of the compiler's blocks each program reached.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::Result;

use crate::build::built::Built;
use crate::build::compiler::{Build, Compiler, Job};
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::{Conditions, Run};
use crate::exec::engine::Engine;
use crate::exec::host::Host;
use crate::exec::invocation::Streams;
use crate::project::interposer::{Compile, Interposer, Perform, Request};
use crate::strength::reach::{Counted, Reached};
use crate::support::digest::Digest;
use crate::wasm::blocks::Block;

/// One build without the edit.
pub(super) struct Precedent {
    pub compiler: Compiler,
    pub input: Option<String>,
    pub content: Digest,
    pub built: Built,
    /// There is none unless the compiler could be instrumented.
    pub reached: Option<Reached>,
}

#[derive(Default)]
pub(super) struct Baseline {
    /// By [`job_key`]: one for each compiler that did the job.
    builds: HashMap<Digest, Vec<Precedent>>,
    /// By [`run_key`].
    runs: HashMap<Digest, Run>,
    /// The longest run of each program's module.
    run_times: HashMap<Digest, Duration>,
    /// The blocks of each stage that was instrumented.
    blocks: HashMap<Digest, Vec<Block>>,
}

impl Baseline {
    pub(super) fn builds_of(&self, job: Digest) -> &[Precedent] {
        self.builds.get(&job).map_or(&[], Vec::as_slice)
    }

    pub(super) fn run(&self, key: Digest) -> Option<&Run> {
        self.runs.get(&key)
    }

    /// The longest that any build of `job` ran for.
    pub(super) fn run_time(&self, job: Digest) -> Option<Duration> {
        let modules = self.builds_of(job).iter().filter_map(|known| known.built.build.product());
        modules.filter_map(|module| self.run_times.get(&module.digest())).max().copied()
    }

    pub(super) fn blocks(&self, stage: &Artifact) -> Option<&[Block]> {
        self.blocks.get(&stage.digest()).map(Vec::as_slice)
    }

    /// The modules of the compilers that it met.
    pub(super) fn compilers(&self) -> impl Iterator<Item = Digest> {
        self.builds.values().flatten().filter_map(|known| known.compiler.module()).map(Artifact::digest)
    }

    /// Changes with any compiler, any job, any run, and any file that one was seen to read.
    pub(super) fn stamp(&self) -> Digest {
        let stamp = |job, known: &Precedent| {
            Digest::of_value(&(
                job,
                known.compiler.identity(),
                known.content,
                known.built.build.outcome.reads.stamp(),
            ))
        };
        let all = self.builds.iter().flat_map(|(job, all)| all.iter().map(move |known| stamp(job, known)));
        Digest::of_value(&BTreeSet::from_iter(all.chain(self.runs.keys().copied())))
    }
}

/// All that a job is, short of its compiler and of what is in its files.
pub(super) fn job_key(job: &Job, conditions: &Conditions) -> Digest {
    let Job { steps, input, sources, flags, mounts, limits, host, varied, exchange, content: _, cached: _ } =
        job;
    let rest = format!("{steps:?} {mounts:?} {host:?}");
    Digest::of_value(&(rest, input, sources, flags, limits, varied, exchange, conditions))
}

/// All that a program's run depends on, if the harness sees all of it. Its only folder is fresh.
pub(super) fn run_key(Request { host, module, invocation, conditions }: &Request) -> Option<Digest> {
    let (Host::Wasmtime, Streams::Captured { stdin }) = (host, &invocation.streams) else {
        return None;
    };
    let given = (&invocation.args, &invocation.env, Digest::of(stdin), invocation.limits, &invocation.world);
    Some(Digest::of_value(&(module.digest(), given, invocation.mounts.len(), conditions)))
}

/// Makes a [`Baseline`] while the gate runs.
pub(super) struct Recorder {
    engine: Arc<Engine>,
    /// Stands for all in the manifest that bears on a build.
    manifest: Digest,
    baseline: Mutex<Baseline>,
    counted: Mutex<HashMap<Digest, Arc<OnceLock<Option<Counted>>>>>,
}

impl Recorder {
    pub(super) fn new(engine: Arc<Engine>, manifest: Digest) -> Recorder {
        Recorder { engine, manifest, baseline: Mutex::default(), counted: Mutex::default() }
    }

    pub(super) fn finish(&self) -> Baseline {
        let mut baseline = std::mem::take(&mut *self.baseline.lock().expect("no holder panics"));
        for (stage, counted) in self.counted.lock().expect("no holder panics").drain() {
            let blocks = counted.get().and_then(Option::as_ref).map(|counted| counted.blocks().to_vec());
            baseline.blocks.extend(blocks.map(|blocks| (stage, blocks)));
        }
        baseline
    }

    /// What the stage reaches in `job`, which gave `built`. An edit cannot change stage0, and any
    /// stage that builds the compiler reads the edit, so those are not asked.
    fn reached(
        &self,
        known: &Precedent,
        job: &Job,
        conditions: &Conditions,
        compile: Compile,
    ) -> Result<Option<Reached>> {
        let is_asked =
            job.input.is_some() && known.compiler.name != "stage0" && matches!(job.host, Host::Wasmtime);
        let Some(stage) = known.compiler.module().filter(|stage| is_asked && stage.kind() == Kind::Wasm)
        else {
            return Ok(None);
        };
        let slot = self.counted.lock().expect("no holder panics").entry(stage.digest()).or_default().clone();
        let Some(counted) = slot.get_or_init(|| Counted::of(&known.compiler).ok()) else {
            return Ok(None);
        };
        let plain = &known.built.build;
        let inputs = (self.manifest, job_key(job, conditions), job.content, plain.outcome.reads.stamp());
        let key = Digest::of_value(&("reached", counted.identity(), inputs));
        if let Some(bytes) = self.engine.cache().get(key) {
            return Ok(Some(Reached(bytes)));
        }
        let (build, reached) = counted.build(job, |compiler, job| compile(compiler, job, conditions))?;
        let product = |build: &Build| build.product().map(Artifact::digest);
        let is_faithful = build.outcome.ending == plain.outcome.ending && product(&build) == product(plain);
        Ok(reached.filter(|_| is_faithful).inspect(|reached| self.engine.cache().put(key, &reached.0)))
    }
}

impl Interposer for Recorder {
    fn build(
        &self,
        compiler: &Compiler,
        job: &Job,
        conditions: &Conditions,
        compile: Compile,
    ) -> Result<Built> {
        let built = compile(compiler, job, conditions)?;
        let mut known = Precedent {
            compiler: compiler.clone(),
            input: job.input.clone(),
            content: job.content,
            built: built.clone(),
            reached: None,
        };
        known.reached = self.reached(&known, job, conditions, compile)?;
        let mut baseline = self.baseline.lock().expect("no holder panics");
        baseline.builds.entry(job_key(job, conditions)).or_default().push(known);
        Ok(built)
    }

    fn run(&self, request: Request, perform: Perform) -> Result<Run> {
        let (key, module) = (run_key(&request), request.module.digest());
        let run = perform(request.invocation, request.conditions)?;
        let mut baseline = self.baseline.lock().expect("no holder panics");
        baseline.runs.extend(key.map(|key| (key, run.clone())));
        let longest = baseline.run_times.entry(module).or_default();
        *longest = run.outcome.elapsed.max(*longest);
        Ok(run)
    }
}
