//! A stage and a job in; out, which of the stage's blocks the job reaches.

use anyhow::{Context, Result};

use crate::build::built::Built;
use crate::build::compiler::{Build, Compiler, Job};
use crate::wasm::blocks::Block;
use crate::wasm::counting::Counting;

/// A bit for each block of a stage.
#[derive(Clone, Default)]
pub(super) struct Reached(pub Vec<u8>);

impl Reached {
    fn of(counts: &[u64]) -> Reached {
        let byte =
            |counts: &[u64]| counts.iter().rev().fold(0, |byte, count| byte << 1 | u8::from(*count > 0));
        Reached(counts.chunks(8).map(byte).collect())
    }

    pub(super) fn has(&self, block: usize) -> bool {
        self.0.get(block / 8).is_some_and(|byte| byte >> (block % 8) & 1 == 1)
    }
}

/// A stage that counts its blocks.
pub(super) struct Counted {
    compiler: Compiler,
    counting: Counting,
}

impl Counted {
    pub(super) fn of(stage: &Compiler) -> Result<Counted> {
        let module = stage.module().with_context(|| format!("{} is not a wasm module", stage.name))?;
        let mut counting =
            Counting::of(module.bytes()).with_context(|| format!("cannot instrument {}", stage.name))?;
        let compiler = Compiler::from_wasm(&stage.name, module.altered(std::mem::take(&mut counting.module)));
        Ok(Counted { compiler, counting })
    }

    pub(super) fn identity(&self) -> String {
        self.compiler.identity()
    }

    pub(super) fn blocks(&self) -> &[Block] {
        &self.counting.blocks
    }

    /// Does `job` through `compile`. Nothing is known to be reached if the stage left no counts.
    pub(super) fn build(
        &self,
        job: &Job,
        compile: impl FnOnce(&Compiler, &Job) -> Result<Built>,
    ) -> Result<(Build, Option<Reached>)> {
        let mut build = compile(&self.compiler, &Job { exchange: Counting::request(), ..job.clone() })?.build;
        let reached =
            build.outcome.exchange.take().map(|exchange| Reached::of(&self.counting.counts(&exchange)));
        Ok((build, reached))
    }
}
