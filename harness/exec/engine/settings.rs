//! An invocation and its conditions in; out, the configuration of wasmtime that they call for.

use std::num::NonZeroUsize;

use wasmtime::{Config, OptLevel};

use super::run;
use super::watch::Watch;
use crate::exec::artifact::Artifact;
use crate::exec::conditions::Conditions;
use crate::exec::invocation::{Effort, Invocation};
use crate::support::quantity::Size;

const BACKTRACE_FRAMES: Option<NonZeroUsize> = NonZeroUsize::new(64);
/// Brief runs of such modules come many at once, so the cores are busy without handing functions about.
const SMALL_MODULE: Size = Size::kib(128);

/// What wasmtime fixes for a whole engine.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Settings {
    pub stack: Size,
    tests_epoch: bool,
    fuelled: bool,
    portable: bool,
    pub effort: Effort,
    /// Whether a frame is to know its instruction. That takes a table beside the code, and no time in it.
    mapped: bool,
    /// Whether Cranelift shares the module's functions among threads.
    parallel: bool,
}

impl Settings {
    pub(super) fn of(invocation: &Invocation, conditions: &Conditions) -> Settings {
        Settings {
            stack: invocation.limits.stack,
            tests_epoch: Watch::needs_epoch(invocation),
            fuelled: invocation.limits.fuel.is_some() || conditions.metered,
            portable: conditions.portable,
            effort: invocation.effort,
            mapped: false,
            parallel: true,
        }
    }

    /// An instrumented module has no places of its own, but the original may.
    pub(super) fn for_module(
        module: &Artifact,
        invocation: &Invocation,
        conditions: &Conditions,
    ) -> Settings {
        let mapped = module.places_instructions() || invocation.exchange.is_some();
        let parallel = invocation.effort == Effort::Full || module.bytes().len() > SMALL_MODULE.bytes();
        Settings { mapped, parallel, ..Settings::of(invocation, conditions) }
    }

    pub(super) fn config(self) -> Config {
        let mut config = Config::new();
        config
            .wasm_tail_call(true)
            .wasm_exceptions(true)
            .wasm_branch_hinting(true)
            .wasm_threads(true)
            .shared_memory(true)
            .wasm_wide_arithmetic(true)
            .wasm_custom_page_sizes(true)
            .cranelift_nan_canonicalization(self.portable)
            .relaxed_simd_deterministic(true)
            .wasm_backtrace_max_frames(BACKTRACE_FRAMES)
            .generate_address_map(self.mapped)
            .parallel_compilation(self.parallel)
            // Wasmtime walks its own frames.
            .native_unwind_info(!crate::support::platform::IS_UNIX)
            // Filling a table at the start spares every indirect call a test.
            .table_lazy_init(false)
            // A copy-on-write image pays off only for many instances, and needs a file.
            .memory_init_cow(false)
            .max_wasm_stack(self.stack.bytes())
            .async_stack_size(self.stack.bytes() + run::HOST_STACK)
            .epoch_interruption(self.tests_epoch)
            .consume_fuel(self.fuelled);
        if self.effort == Effort::Quick {
            config.cranelift_opt_level(OptLevel::None);
        }
        config
    }
}
