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
    pace: Pace,
}

/// When to sample, so that however deep the stack is, most of the time is the module's.
struct Pace {
    last_sample: Instant,
    pause: Duration,
}

impl Pace {
    /// How long the module has run since the last sample, if another is due `now`.
    fn due(&self, now: Instant) -> Option<Duration> {
        Some(now - self.last_sample).filter(|passed| *passed >= self.pause)
    }

    fn after_sample(started: Instant, ended: Instant) -> Pace {
        Pace { last_sample: ended, pause: (ended - started) * RUN_PER_SAMPLE }
    }
}

impl Profiler {
    pub(super) fn new(name: &str, module: &Module) -> Result<Profiler> {
        let modules = [(name.to_owned(), module.clone())];
        Ok(Profiler {
            stacks: GuestProfiler::new(module.engine(), name, INTERVAL, modules)?,
            own_time: BTreeMap::new(),
            pace: Pace { last_sample: Instant::now(), pause: Duration::ZERO },
        })
    }

    pub(super) fn sample(&mut self, store: impl AsContext) {
        let started = Instant::now();
        let Some(passed) = self.pace.due(started) else {
            return;
        };
        self.stacks.sample(&store, passed);
        if let Some(innermost) = WasmBacktrace::capture(&store).frames().first() {
            *self.own_time.entry(function_name(innermost)).or_default() += passed;
        }
        self.pace = Pace::after_sample(started, Instant::now());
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

#[cfg(test)]
mod tests {
    use super::*;

    /// How many samples are taken of a module that runs for 1,000 intervals, if each takes `cost`.
    fn samples_that_cost(cost: Duration) -> u32 {
        let (mut now, mut samples) = (Instant::now(), 0);
        let mut pace = Pace::after_sample(now, now);
        for _ in 0..1000 {
            now += INTERVAL;
            if pace.due(now).is_some() {
                pace = Pace::after_sample(now, now + cost);
                (now, samples) = (now + cost, samples + 1);
            }
        }
        samples
    }

    #[test]
    fn a_deep_stack_is_sampled_less_often_and_a_shallow_one_at_every_interval() {
        assert_eq!(samples_that_cost(INTERVAL / 100), 1000);
        assert_eq!(samples_that_cost(INTERVAL * 50), 10);
    }
}
