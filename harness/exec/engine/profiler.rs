//! Samples of a running module's stack in, a [`Profile`] out.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use wasmtime::{AsContext, FrameInfo, GuestProfiler, Module, Result, WasmBacktrace};

use crate::exec::invocation::Profile;

pub(super) const INTERVAL: Duration = Duration::from_millis(1);

/// A sample walks the whole stack. After one, the module runs for so many times as long as that took.
const RUN_PER_SAMPLE: u32 = 2;

pub(super) struct Profiler {
    stacks: GuestProfiler,
    own_time: BTreeMap<String, Duration>,
    last_sample: Instant,
    pause: Duration,
}

impl Profiler {
    pub(super) fn new(name: &str, module: &Module) -> Result<Profiler> {
        let modules = [(name.to_owned(), module.clone())];
        Ok(Profiler {
            stacks: GuestProfiler::new(module.engine(), name, INTERVAL, modules)?,
            own_time: BTreeMap::new(),
            last_sample: Instant::now(),
            pause: Duration::ZERO,
        })
    }

    pub(super) fn sample(&mut self, store: impl AsContext) {
        let started = Instant::now();
        let passed = started - self.last_sample;
        if passed < self.pause {
            return;
        }
        self.stacks.sample(&store, passed);
        if let Some(innermost) = WasmBacktrace::capture(&store).frames().first() {
            *self.own_time.entry(function_name(innermost)).or_default() += passed;
        }
        self.last_sample = Instant::now();
        self.pause = (self.last_sample - started) * RUN_PER_SAMPLE;
    }

    pub(super) fn finish(self) -> Result<Profile> {
        let mut json = Vec::new();
        self.stacks.finish(&mut json)?;
        let mut functions: Vec<_> = self.own_time.into_iter().collect();
        functions.sort_by_key(|(_, time)| std::cmp::Reverse(*time));
        Ok(Profile { json, functions })
    }
}

/// The name of a frame's function, or its index if the module has no names.
pub(super) fn function_name(frame: &FrameInfo) -> String {
    let by_index = || format!("function {}", frame.func_index());
    frame.func_name().map_or_else(by_index, str::to_owned)
}
