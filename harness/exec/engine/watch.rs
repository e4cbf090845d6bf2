//! A run's limits on time in; out, its module stopped once one has passed.
//!
//! Wasmtime's own way is an epoch, which the code tests in every function and loop. That slows it by a
//! quarter, and Cranelift as much. Where the platform can, the module's thread is diverted to a trap instead.
//! Either way, a call to the host is refused once the module is overdue.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use wasmtime::Module;

use super::detour::Detour;
use super::profiler;
use super::stop::Stop;
use crate::exec::conditions::{Conditions, Run};
use crate::exec::invocation::{Ending, Invocation, Outcome};
use crate::support::platform;
use crate::support::quantity::Time;

/// How long a module that is past its time may resist being stopped, as it does in a host call.
const GRACE: Duration = Duration::from_secs(1);
/// The grace runs so many times more slowly while the module's thread gets no core, and so answers no nudge.
const PATIENCE: u32 = 30;
/// How long `_flush` may compute or sleep. Only the run's own limit binds its wait for a slow reader.
const REPRIEVE: Duration = Duration::from_millis(500);
/// A reprieve may begin at any time, so the waiting thread looks this often.
const LONGEST_WAIT: Duration = Duration::from_millis(100);
const LOOKS_AT_PROCESSOR_TIME: u32 = 8;
const IDLE_INTERVAL: Duration = Duration::from_millis(10);
const PURSUIT_INTERVAL: Duration = Duration::from_millis(1);
/// A thread can be diverted only in the module's own code, where it may seldom be.
const OVERDUE_INTERVAL: Duration = Duration::from_micros(100);

/// Shared by the module's thread and the one that waits for it. No reader locks or allocates.
pub(super) struct Watch {
    pub started: Instant,
    timeout: Option<Time>,
    processor_time: Option<Time>,
    is_withdrawn: Option<Arc<AtomicBool>>,
    is_profiled: bool,
    reprieve: OnceLock<Reprieve>,
    /// Whether the module's thread has found a limit passed.
    is_overdue: AtomicBool,
    /// Whether that thread is in a call of the module that nothing has stopped. All else is the host's own work.
    is_in_module: AtomicBool,
    /// Whether that thread has taken a nudge since the other last asked.
    has_answered: AtomicBool,
    /// There is none until the first nudge, which most runs never get.
    detour: OnceLock<Detour>,
}

/// The time in which a run that is over may flush its output.
struct Reprieve {
    run: Run,
    until: Instant,
    processor_time: Duration,
}

impl Watch {
    pub(super) fn new(invocation: &Invocation, conditions: &Conditions) -> Watch {
        Watch {
            started: Instant::now(),
            timeout: invocation.limits.timeout,
            processor_time: conditions.processor_time,
            is_withdrawn: conditions.is_withdrawn.clone(),
            is_profiled: invocation.profile,
            reprieve: OnceLock::new(),
            is_overdue: AtomicBool::new(false),
            is_in_module: AtomicBool::new(false),
            has_answered: AtomicBool::new(false),
            detour: OnceLock::new(),
        }
    }

    /// Whether the native code for `invocation` must test the epoch.
    pub(super) fn needs_epoch(invocation: &Invocation) -> bool {
        invocation.profile || invocation.limits.timeout.is_some() && !platform::CAN_DIVERT
    }

    fn own_deadline(&self) -> Option<Instant> {
        self.started.checked_add(self.timeout?.0)
    }

    /// If a sleep would outlast the limit, waits for that instead, and stops the module.
    pub(super) fn allow_sleep(&self, sleep: Duration) -> wasmtime::Result<()> {
        let deadline = self.reprieve.get().map(|it| it.until).or(self.own_deadline());
        let left = deadline.map(|it| it.saturating_duration_since(Instant::now()));
        left.filter(|left| *left < sleep).map_or(Ok(()), |left| {
            thread::sleep(left);
            Err(self.stop(self.wall_limit()))
        })
    }

    /// What the module's thread, which must be this one, has used. Where that is not known, the time since the start.
    pub(super) fn processor_time(&self) -> Duration {
        platform::thread_time().unwrap_or_else(|| self.started.elapsed())
    }

    /// Sets the limits aside for a moment, in which nothing can change how `run` has ended.
    pub(super) fn reprieve(&self, run: &Run) {
        self.reprieve.get_or_init(|| Reprieve {
            run: Run { is_repeatable: false, ..run.clone() },
            until: Instant::now() + REPRIEVE,
            processor_time: self.processor_time() + REPRIEVE,
        });
        self.is_overdue.store(false, Relaxed);
    }

    /// Whether the wall clock's limit has passed, and any reprieve too. A withdrawn run ends as that would end it.
    fn is_late(&self) -> bool {
        let has_come = |moment: Instant| Instant::now() >= moment;
        let is_withdrawn = self.is_withdrawn.as_ref().is_some_and(|it| it.load(Relaxed));
        (is_withdrawn || self.own_deadline().is_some_and(has_come))
            && self.reprieve.get().is_none_or(|it| has_come(it.until))
    }

    fn wall_limit(&self) -> Time {
        self.timeout.unwrap_or(Time(GRACE))
    }

    /// The limit that has passed. Only the module's thread may ask.
    pub(super) fn passed(&self) -> Option<Time> {
        let passed = match self.reprieve.get() {
            Some(reprieve) => (self.processor_time() > reprieve.processor_time).then_some(Time(REPRIEVE)),
            None => {
                let spent = self.processor_time.filter(|it| self.processor_time() > it.0);
                spent.or(self.is_late().then(|| self.wall_limit()))
            }
        };
        passed.inspect(|_| self.is_overdue.store(true, Relaxed))
    }

    /// The error with which a host call ends the module. No wasm can catch it, so the rest is the host's work.
    fn stop(&self, limit: Time) -> wasmtime::Error {
        self.is_in_module.store(false, Relaxed);
        Stop::Ended(Ending::TimedOut(limit)).into()
    }

    /// Stops the module if a limit has passed.
    pub(super) fn check(&self) -> wasmtime::Result<()> {
        self.passed().map_or(Ok(()), |limit| Err(self.stop(limit)))
    }

    /// [`Watch::check`], once a limit is known to have passed. It is quick enough for every host call.
    pub(super) fn check_if_overdue(&self) -> wasmtime::Result<()> {
        if self.is_overdue.load(Relaxed) { self.check() } else { Ok(()) }
    }

    /// Makes `call`, into the module, so that it can be stopped.
    pub(super) fn over<T>(&self, call: impl FnOnce() -> wasmtime::Result<T>) -> wasmtime::Result<T> {
        let stopped_at = std::cell::Cell::new(None);
        let guide = |address: usize| {
            self.has_answered.store(true, Relaxed);
            let (limit, trap) = (self.passed()?, self.detour.get()?.trap_for(address)?);
            stopped_at.set(Some(limit));
            self.is_in_module.store(false, Relaxed);
            Some(trap)
        };
        self.is_in_module.store(true, Relaxed);
        // SAFETY: the guide reads only clocks, atomics and code. Cranelift's code has no red zone, and
        // wasmtime unwinds from a trap by the frame pointer alone.
        let result = unsafe { platform::divertible(&guide, call) };
        self.is_in_module.store(false, Relaxed);
        result.map_err(|error| match stopped_at.get() {
            Some(limit) => error.context(Stop::Ended(Ending::TimedOut(limit))),
            None => error,
        })
    }

    /// Waits for the run that `thread` sends, and wakes it to look at its limits. One that is stuck in a host
    /// call, such as a read, is left behind, to be stopped if it returns. Then this gives what is known of the run.
    pub(super) fn wait(
        self: Arc<Watch>,
        modules: Vec<Module>,
        thread: JoinHandle<()>,
        receiver: &Receiver<Result<Run>>,
    ) -> Result<Run> {
        let looks = self.processor_time.map(|limit| limit.0 / LOOKS_AT_PROCESSOR_TIME);
        let interval = self.is_profiled.then_some(profiler::INTERVAL).or(looks);
        let interval = interval.or(self.is_withdrawn.as_ref().map(|_| IDLE_INTERVAL));
        let is_nudged = platform::CAN_DIVERT && !modules[0].engine().get_epoch_interruption();
        let mut resisted = Duration::ZERO;
        while resisted < GRACE {
            let (since, was_overdue) = (Instant::now(), self.is_late() || self.is_overdue.load(Relaxed));
            let left = self.own_deadline().and_then(|it| it.checked_duration_since(since));
            let wait = [left, interval].into_iter().flatten().fold(LONGEST_WAIT, Duration::min);
            match receiver.recv_timeout(if was_overdue { OVERDUE_INTERVAL } else { wait }) {
                Ok(run) => return run,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => bail!("the engine's thread failed"),
            }
            // A host that stalls does not use the grace up.
            let waited = since.elapsed().min(IDLE_INTERVAL);
            let is_starved = is_nudged && !self.has_answered.swap(false, Relaxed);
            resisted = match was_overdue && self.is_in_module.load(Relaxed) {
                true => resisted + if is_starved { waited / PATIENCE } else { waited },
                false => Duration::ZERO,
            };
            if interval.is_some() || self.is_late() || self.reprieve.get().is_some() {
                self.wake(&modules, &thread)?;
            }
        }
        let spent = self.processor_time.filter(|_| !self.is_late());
        let run = match self.reprieve.get() {
            Some(reprieve) => reprieve.run.clone(),
            None => Outcome::of(Ending::TimedOut(spent.unwrap_or(self.wall_limit()))).into(),
        };
        let pursue = move || {
            while !thread.is_finished() && self.wake(&modules, &thread).is_ok() {
                thread::sleep(PURSUIT_INTERVAL);
            }
        };
        thread::Builder::new().spawn(pursue).context("cannot start a thread")?;
        Ok(run)
    }

    fn wake(&self, modules: &[Module], thread: &JoinHandle<()>) -> Result<()> {
        let engine = modules[0].engine();
        if engine.get_epoch_interruption() {
            engine.increment_epoch();
        } else if platform::CAN_DIVERT {
            if self.detour.get().is_none() {
                let detour = Detour::of(modules)?;
                self.detour.get_or_init(|| detour);
            }
            platform::nudge(thread);
        }
        Ok(())
    }
}
