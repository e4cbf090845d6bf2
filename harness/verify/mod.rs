//! The gate: a [`Project`] in, a [`Report`] with one verdict out. Each check is a file beside this one.

mod conclusion;
mod corpus;
mod determinism;
mod gate;
mod leftovers;
mod next;
mod options;
mod probes;
mod rebuilds;
mod second_engine;
mod selection;
mod stages;
mod tail_calls;
mod trust;

pub use options::{Observer, Options, Scope};
pub use selection::{Selection, Shard};

use std::cell::Cell;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::exec::artifact::Kind;
use crate::exec::host::Host;
use crate::exec::host::node::Node;
use crate::project::Project;
use crate::project::chain::{Chain, End};
use crate::report::{Check, Report, StageRecord, Verdict};
use crate::suite::Builder;
use crate::support::parallel;
use gate::Gate;
use leftovers::Snapshot;

/// A report, with the stages that it is about.
pub struct Verified {
    /// What was found.
    pub report: Report,
    /// The stages.
    #[doc(hidden)]
    pub chain: Chain,
}

/// Runs the gate. Whatever the compiler does is in the report; an error
/// means a bad manifest, bad options, or a host that failed.
pub fn verify(project: &Project, options: &Options, observer: &dyn Observer) -> Result<Verified> {
    let started = Instant::now();
    let gate = Gate { project, options, observer };
    gate.reject_pointless_options()?;
    let plan = probes::Plan::load(&gate)?;
    let checkout = (!gate.host_commands().is_empty()).then(|| Snapshot::of(project));
    let (chain, stages, probed) = gate.build_and_probe(&plan)?;
    let mut checks = Vec::new();
    let mut run = |name: &str, check: &dyn Fn() -> Result<Check>| {
        observer.activity(name);
        observer.check(checks.push_mut(timed(check)?));
        anyhow::Ok(())
    };
    let scrutiny = Cell::default();
    let is_whole = options.scope == Scope::Everything;
    let is_unsettled = !matches!(chain.end, End::Settled(stage) if stage <= project.settle_by());
    if options.scope != Scope::Probes || matches!(chain.end, End::Broken(_)) {
        run("comparing the stages", &|| stages::check(&gate, &chain, &stages))?;
    }
    // Nondeterminism can look like any other mismatch, so a bootstrap rules it out too.
    if is_whole || (options.scope == Scope::Bootstrap && is_unsettled) {
        run("rebuilding with everything varied", &|| {
            let (check, done) = determinism::check(&gate, &chain)?;
            scrutiny.set(done);
            Ok(check)
        })?;
    }
    run("running the probes", &|| probes::check(&gate, &plan, &chain, &probed))?;
    if is_whole {
        // These two are mostly one long build each, and would leave a core idle.
        let check_tail_calls = || tail_calls::check(&gate, &plan, &chain);
        let check_trust = || trust::check(&gate, &chain);
        let early = thread::scope(|scope| {
            let work = || [timed(&check_tail_calls), timed(&check_trust)].map(Some);
            let helper = project.can_work_ahead().then(|| scope.spawn(work));
            run("running the corpus", &|| corpus::check(&gate, &chain))?;
            anyhow::Ok(helper.map(parallel::join).unwrap_or_default())
        })?;
        let [tail_calls, trust] = early.map(Cell::new);
        run("checking the reported tail calls", &|| tail_calls.take().unwrap_or_else(check_tail_calls))?;
        run("bootstrapping from the blessed seed", &|| trust.take().unwrap_or_else(check_trust))?;
        run("running on V8", &|| second_engine::check(&gate, &plan, &chain))?;
    }
    // Stages that were built from different sources say nothing about each other.
    project.ensure_sources_unchanged()?;
    let touched = checkout.map(|before| before.touched_since(project)).unwrap_or_default();
    let uncontrolled = gate.uncontrolled(&scrutiny.take(), &touched);
    let report = Report { uncontrolled, ..gate.conclude(&chain, stages, checks, started) };
    Ok(Verified { report, chain })
}

fn timed(check: &dyn Fn() -> Result<Check>) -> Result<Check> {
    let started = Instant::now();
    let check = check()?;
    Ok(Check { seconds: check.seconds + started.elapsed().as_secs_f64(), ..check })
}

/// Runs the whole gate and, unless something worse than an untrusted seed is found,
/// makes the fixpoint the blessed compiler. Gives whether it did.
pub fn bless(project: &Project, node: Option<Node>, observer: &dyn Observer) -> Result<(Verified, bool)> {
    let options = Options { locked: true, node, ..Options::default() };
    let verified = verify(project, &options, observer)?;
    let is_sound = verified.report.verdict > Verdict::Misbehaves;
    let Some(fixpoint) = verified.chain.fixpoint().filter(|_| is_sound) else {
        return Ok((verified, false));
    };
    project.write_blessed(&fixpoint.module)?;
    Ok((verified, true))
}

impl Gate<'_> {
    fn reject_pointless_options(&self) -> Result<()> {
        let (project, options) = (self.project, self.options);
        if options.locked {
            project.lock_folder()?;
        }
        let has_probes = project.config().probes.is_some();
        ensure!(has_probes || options.scope != Scope::Probes, "the manifest has no [probes] table");
        let stages = &project.config().compiler;
        let has_runner = matches!(stages.host, Host::Runner(_)) && stages.form.kind() == Kind::Wasm;
        ensure!(
            !has_runner || options.node.is_none(),
            "the V8 check supplies only WASI and an `adapter`, and this compiler needs its `runner`"
        );
        options.selection.reject_idle_filter(project, options.scope == Scope::Everything)
    }

    /// Builds the chain. Each stage starts on the probes as soon as it exists, on another core if there is one.
    fn build_and_probe(&self, plan: &probes::Plan) -> Result<(Chain, Vec<StageRecord>, Vec<probes::Column>)> {
        let project = self.project;
        let last =
            if self.options.scope == Scope::Probes { project.settle_by() } else { project.last_stage() };
        thread::scope(|scope| {
            let (sender, receiver) = std::sync::mpsc::channel();
            let probe = move || {
                receiver.iter().map(|builder| plan.run(self, &builder, None)).collect::<Result<Vec<_>>>()
            };
            let (helper, afterwards) = match project.engine().jobs() {
                1 => (None, Some(probe)),
                _ => (Some(scope.spawn(probe)), None),
            };
            let mut records = Vec::new();
            let mut since = Instant::now();
            // A send fails only after the helper has met an error, which it reports below.
            if project.has_own_stage0() {
                let _ = sender.send(Builder::stage0(project));
            }
            self.observer.activity("building stage1");
            let chain = project.chain_with_forerunner(last, |stage| {
                self.observer.stage(records.push_mut(stages::record(project, stage, since.elapsed())));
                self.observer.activity(&format!("building stage{}", stage.number + 1));
                since = Instant::now();
                if stage.number <= project.settle_by() {
                    let _ = sender.send(Builder::of(stage));
                }
            })?;
            drop(sender);
            self.observer.activity("running the probes");
            let columns = helper.map(parallel::join).or_else(|| afterwards.map(|probe| probe()));
            Ok((chain, records, columns.transpose()?.unwrap_or_default()))
        })
    }
}
