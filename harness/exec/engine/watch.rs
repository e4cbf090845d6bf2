//! A run's limits on time in; out, its module stopped once one has passed.
//!
//! Wasmtime's own way is an epoch, which the code tests in every function and loop. That slows it by a
//! quarter, and Cranelift as much. Where the platform can, the module's thread is diverted to a trap instead.
//! Either way, a call to the host is refused once the module is overdue.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use wasmtime::Module;

use super::profiler;
use super::stop::Stop;
use crate::exec::conditions::Conditions;
use crate::exec::invocation::{Ending, Invocation};
use crate::support::platform;
use crate::support::quantity::Time;

/// How long a module that is past its time may stay in a host call, or in `_flush`.
const GRACE: Duration = Duration::from_secs(1);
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
    /// When the run is over, the time until which it may flush its output.
    reprieve: OnceLock<Instant>,
    /// Whether the module's thread has found a limit passed.
    is_overdue: AtomicBool,
    /// Whether that thread is in a call of the module. What it does before and after is the host's own work.
    is_in_module: AtomicBool,
    /// There is none until the first nudge, which most runs never get.
    diversion: OnceLock<Diversion>,
}

/// From where, and to where, a module's thread may be diverted.
struct Diversion {
    /// Each module, and where its own functions lie in its text, without the trampolines that lead in and out.
    parts: Vec<(Module, Vec<Range<usize>>)>,
    trap: usize,
}

impl Diversion {
    fn of(modules: &[Module]) -> Result<Diversion> {
        let functions =
            |module: &Module| module.functions().map(|it| it.offset..it.offset + it.len).collect();
        Ok(Diversion { parts: modules.iter().map(|it| (it.clone(), functions(it))).collect(), trap: trap()? })
    }

    fn is_possible_at(&self, address: usize) -> bool {
        self.parts.iter().any(|(module, functions)| {
            let offset = address.wrapping_sub(module.text().as_ptr() as usize);
            let function = functions.iter().find(|function| function.contains(&offset));
            function.is_some_and(|it| platform::has_own_frame(&module.text()[it.clone()], offset - it.start))
        })
    }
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
            diversion: OnceLock::new(),
        }
    }

    /// Whether the native code for `invocation` must test the epoch.
    pub(super) fn needs_epoch(invocation: &Invocation) -> bool {
        invocation.profile || invocation.limits.timeout.is_some() && !platform::CAN_DIVERT
    }

    pub(super) fn deadline(&self) -> Option<Instant> {
        self.reprieve.get().copied().or_else(|| self.started.checked_add(self.timeout?.0))
    }

    /// What the module's thread, which must be this one, has used. Where that is not known, the time since the start.
    pub(super) fn processor_time(&self) -> Duration {
        platform::thread_time().unwrap_or_else(|| self.started.elapsed())
    }

    /// Sets the limits aside for a moment.
    pub(super) fn reprieve(&self) {
        self.reprieve.get_or_init(|| Instant::now() + GRACE / 2);
    }

    /// Whether the wall clock's limit has passed. A withdrawn run ends as that would end it.
    fn is_late(&self) -> bool {
        let is_withdrawn = self.is_withdrawn.as_ref().is_some_and(|it| it.load(Relaxed));
        is_withdrawn && self.reprieve.get().is_none()
            || self.deadline().is_some_and(|it| Instant::now() >= it)
    }

    fn wall_limit(&self) -> Time {
        self.timeout.unwrap_or(Time(GRACE))
    }

    /// The limit that has passed. Only the module's thread may ask.
    pub(super) fn passed(&self) -> Option<Time> {
        let spent =
            self.processor_time.filter(|it| self.reprieve.get().is_none() && self.processor_time() > it.0);
        let passed = spent.or(self.is_late().then(|| self.wall_limit()));
        passed.inspect(|_| self.is_overdue.store(true, Relaxed))
    }

    /// Fails if a limit has passed.
    pub(super) fn check(&self) -> wasmtime::Result<()> {
        self.passed().map_or(Ok(()), |limit| Err(Stop::Ended(Ending::TimedOut(limit)).into()))
    }

    /// [`Watch::check`], once a limit is known to have passed. It is quick enough for every host call.
    pub(super) fn check_if_overdue(&self) -> wasmtime::Result<()> {
        if self.is_overdue.load(Relaxed) { self.check() } else { Ok(()) }
    }

    /// Makes `call`, into the module, so that it can be stopped.
    pub(super) fn over<T>(&self, call: impl FnOnce() -> wasmtime::Result<T>) -> wasmtime::Result<T> {
        let stopped_at = std::cell::Cell::new(None);
        let guide = |address: usize| {
            let (limit, diversion) = (self.passed()?, self.diversion.get()?);
            diversion
                .is_possible_at(address)
                .then_some(diversion.trap)
                .inspect(|_| stopped_at.set(Some(limit)))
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

    /// Waits for what `thread` sends, and wakes it to look at its limits. One that is stuck in a host
    /// call, such as a sleep or a read, is left behind, to be stopped if it returns. Then this gives the limit.
    pub(super) fn wait<T>(
        self: Arc<Watch>,
        modules: Vec<Module>,
        thread: JoinHandle<()>,
        receiver: &Receiver<T>,
    ) -> Result<Result<T, Time>> {
        let limit = self.timeout.map_or(Duration::MAX, |time| time.0);
        let looks = self.processor_time.map(|limit| limit.0 / LOOKS_AT_PROCESSOR_TIME);
        let interval = self.is_profiled.then_some(profiler::INTERVAL).or(looks);
        let interval = interval.or(self.is_withdrawn.as_ref().map(|_| IDLE_INTERVAL));
        let mut overdue_for = Duration::ZERO;
        while overdue_for < GRACE {
            let (left, since) = (limit.saturating_sub(self.started.elapsed()), Instant::now());
            let is_overdue = left.is_zero() || self.is_overdue.load(Relaxed);
            let wait = if is_overdue { OVERDUE_INTERVAL } else { left.min(interval.unwrap_or(left)) };
            match receiver.recv_timeout(wait) {
                Ok(sent) => return Ok(Ok(sent)),
                Err(RecvTimeoutError::Timeout) => self.wake(&modules, &thread)?,
                Err(RecvTimeoutError::Disconnected) => bail!("the engine's thread failed"),
            }
            if (is_overdue || self.is_late()) && self.is_in_module.load(Relaxed) {
                // A host that stalls does not use the grace up.
                overdue_for += since.elapsed().min(IDLE_INTERVAL);
            }
        }
        let passed =
            self.processor_time.filter(|_| self.started.elapsed() < limit).unwrap_or(self.wall_limit());
        let pursue = move || {
            while !thread.is_finished() && self.wake(&modules, &thread).is_ok() {
                thread::sleep(PURSUIT_INTERVAL);
            }
        };
        thread::Builder::new().spawn(pursue).context("cannot start a thread")?;
        Ok(Err(passed))
    }

    fn wake(&self, modules: &[Module], thread: &JoinHandle<()>) -> Result<()> {
        let engine = modules[0].engine();
        if engine.get_epoch_interruption() {
            engine.increment_epoch();
        } else if platform::CAN_DIVERT {
            if self.diversion.get().is_none() {
                let diversion = Diversion::of(modules)?;
                self.diversion.get_or_init(|| diversion);
            }
            platform::nudge(thread);
        }
        Ok(())
    }
}

/// The address of an instruction that wasmtime takes for a trap, in whatever store it is reached.
fn trap() -> Result<usize> {
    static TRAPPING: OnceLock<Module> = OnceLock::new();
    if TRAPPING.get().is_none() {
        let engine = wasmtime::Engine::new(wasmtime::Config::new().parallel_compilation(false))?;
        let module = Module::from_binary(&engine, &wat::parse_str("(module (func unreachable))")?)?;
        TRAPPING.get_or_init(|| module);
    }
    let found = TRAPPING.get().and_then(|module| {
        let function = module.functions().next()?;
        let code = &module.text()[function.offset..][..function.len];
        let trap =
            code.windows(platform::TRAP_INSTRUCTION.len()).find(|it| *it == platform::TRAP_INSTRUCTION);
        trap.map(|trap| trap.as_ptr() as usize)
    });
    found.context("wasmtime compiles `unreachable` to no known trap")
}
