//! A project in; out, its chain of stages, the last of which another core may have built ahead of time.
//!
//! Stage1 is slow, and the stages follow one another. But most edits do not change how the compiler
//! compiles itself, so the last fixpoint builds the very stage2 that stage1 is going to. That guess can
//! build stage3 in the meantime. Its work counts only if the chain arrives at a stage with the same hash.
//! If the cache has no last fixpoint, the guess starts from the blessed seed.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread;

use anyhow::Result;

use super::Project;
use super::chain::{Chain, Stage};
use crate::build::compiler::{Build, Compiler};
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::Conditions;
use crate::support::digest::Digest;

/// Filled by whichever thread comes first, with nothing if the host failed.
type Slot = Arc<OnceLock<Option<Build>>>;

struct Forerunner<'a> {
    project: &'a Project,
    /// By the stage that does the building.
    builds: Mutex<HashMap<Digest, Slot>>,
    is_withdrawn: Arc<AtomicBool>,
}

impl Project {
    /// [`Project::chain`] from stage0.
    pub(crate) fn chain_with_forerunner(&self, last: usize, on_stage: impl FnMut(&Stage)) -> Result<Chain> {
        if last <= self.settle_by() || !self.can_have_forerunner() {
            return self.chain(self.stage0(), last, on_stage);
        }
        let key = Digest::of_value(&("last fixpoint", self.manifest_path().to_string_lossy()));
        let remembered = self.engine().cache().get(key).map(Artifact::new);
        // Whatever is wrong with the seed is for the check of trust to tell.
        let seed = || self.blessed().ok()??.module().cloned();
        let is_not_stage0 =
            |guess: &Artifact| self.stage0().module().map(Artifact::digest) != Some(guess.digest());
        let forerunner =
            &Forerunner { project: self, builds: Mutex::default(), is_withdrawn: Arc::default() };
        let chain = thread::scope(|scope| {
            if let Some(guess) = remembered.clone().or_else(seed).filter(is_not_stage0) {
                scope.spawn(move || forerunner.run_ahead(guess));
            }
            let chain = self
                .chain_by(self.stage0(), last, on_stage, |builder, number| forerunner.take(builder, number));
            forerunner.is_withdrawn.store(true, Ordering::Relaxed);
            chain
        })?;
        let is_news =
            |stage: &&Stage| remembered.as_ref().map(Artifact::digest) != Some(stage.module.digest());
        if let Some(fixpoint) = chain.fixpoint().filter(is_news) {
            self.engine().cache().put(key, fixpoint.module.bytes());
        }
        Ok(chain)
    }

    /// Whether there is a core for a build that is made before its turn, and no other build could notice it.
    pub(crate) fn can_work_ahead(&self) -> bool {
        let is_harmless =
            self.config().is_sealed() && self.config().compiler.mounts.iter().all(|mount| !mount.writable);
        is_harmless && self.engine().jobs() > 1 && !self.is_interposed()
    }

    /// A stage must be one module, to be remembered, and have a time limit, to be stopped.
    fn can_have_forerunner(&self) -> bool {
        let stages = &self.config().compiler;
        let is_one_module = stages.form.kind() == Kind::Wasm && stages.habits.artifacts.is_empty();
        is_one_module
            && stages.limits.timeout.is_some()
            && self.engine().cache().is_lasting()
            && self.can_work_ahead()
    }
}

impl Forerunner<'_> {
    /// Has the last fixpoint build the sources, and then has what it built do the same.
    fn run_ahead(&self, last_fixpoint: Artifact) {
        let conditions =
            Conditions { is_withdrawn: Some(self.is_withdrawn.clone()), ..Conditions::default() };
        let successor = |stage: Artifact| {
            let builder = Compiler::from_wasm(format!("stage{}", self.project.settle_by()), stage.clone());
            let build = self.build_once(&builder, &stage, &conditions)?;
            let is_wanted = !self.is_withdrawn.load(Ordering::Relaxed);
            build.product().filter(|next| is_wanted && next.digest() != stage.digest()).cloned()
        };
        successor(last_fixpoint).and_then(successor);
    }

    /// Stage `number` as `builder` builds it. No build serves for two stages.
    fn take(&self, builder: &Compiler, number: usize) -> Result<Build> {
        let plain = Conditions::default();
        let shared = builder.module().filter(|_| number > 1).and_then(|stage| {
            self.build_once(builder, stage, &plain).inspect(|_| drop(self.builds().remove(&stage.digest())))
        });
        shared.map_or_else(|| self.project.build_stage(builder, &plain), Ok)
    }

    fn build_once(&self, builder: &Compiler, stage: &Artifact, conditions: &Conditions) -> Option<Build> {
        let slot = self.builds().entry(stage.digest()).or_default().clone();
        slot.get_or_init(|| self.project.build_stage(builder, conditions).ok()).clone()
    }

    fn builds(&self) -> MutexGuard<'_, HashMap<Digest, Slot>> {
        self.builds.lock().expect("no holder panics")
    }
}
