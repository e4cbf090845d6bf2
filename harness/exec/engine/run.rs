//! Native code and an [`Invocation`] in, an [`Outcome`] out.
//!
//! The module runs on a thread of its own, whose stack is as large as it asks
//! for. The calling thread keeps the [`Watch`](super::watch::Watch).

use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, bail};
use wasmtime::{
    CallHook, Instance, Linker, Memory, Module, Store, StoreContextMut, Trap, UpdateDeadline, WasmBacktrace,
};

use super::guest::{Capture, Guest, Shortage};
use super::linking::{self, Linked};
use super::profiler::{Profiler, function_name};
use super::stop::Stop;
use crate::exec::conditions::{Conditions, Run, Usage};
use crate::exec::invocation::{Ending, Invocation, Outcome};
use crate::exec::stack::Position;
use crate::support::platform;

/// Room for the host's own frames above and below the module's.
pub(super) const HOST_STACK: usize = 2 << 20;

const FLUSH_FUEL: u64 = 100_000_000;
const NO_MEMORY: &str = "the host cannot give a module its memory: see `ulimit -v` and `ulimit -d`";
const EXCHANGE: &str = "fixpoint.exchange";

pub(super) fn supervise(
    linker: Arc<Linker<Guest>>,
    linked: Linked,
    invocation: Invocation,
    conditions: Conditions,
) -> Result<Run> {
    let capture = Capture::new();
    let guest = Guest::new(&invocation, &conditions, &capture)?;
    let (limits, watch, modules) = (invocation.limits, guest.watch.clone(), linked.modules.clone());
    let started = watch.started;
    let (sender, receiver) = mpsc::channel();
    let thread = thread::Builder::new()
        .stack_size(limits.stack.bytes() + HOST_STACK)
        .spawn(move || drop(sender.send(execute(&linker, &linked, guest, &invocation, &conditions))))
        .with_context(|| format!("cannot reserve a stack of {}", limits.stack))?;
    let mut run = watch.wait(modules, thread, &receiver)?;
    run.outcome.stdout = capture.stdout.contents().into();
    run.outcome.stderr = capture.stderr.contents().into();
    if run.outcome.elapsed.is_zero() {
        run.outcome.elapsed = started.elapsed();
    }
    Ok(run)
}

fn execute(
    linker: &Linker<Guest>,
    linked: &Linked,
    guest: Guest,
    invocation: &Invocation,
    conditions: &Conditions,
) -> Result<Run> {
    let module = linked.guest();
    let fuel = invocation.limits.fuel.or(conditions.metered.then_some(u64::MAX));
    let watch = guest.watch.clone();
    let mut store = new_store(module, guest, invocation, fuel)?;
    let instances = match watch.over(|| linked.instantiate(linker, &mut store)) {
        Ok(instances) => instances,
        Err(error) if store.data().lacks_resources(&error) => {
            return Err(anyhow::Error::from(error).context(NO_MEMORY));
        }
        Err(error) => return outcome_of(&error, module, store.data(), Ending::NotRunnable).map(Run::from),
    };
    let (instance, assembly) = (instances.guest(), &linked.assembly);
    let entries =
        assembly.starts.iter().chain([&assembly.entry]).map(|each| instances.entry(&mut store, each));
    let entries = match entries.collect::<Result<Vec<_>, _>>() {
        Ok(entries) => entries,
        Err(reason) => return Ok(Outcome::of(Ending::NotRunnable(reason)).into()),
    };
    if let Some(memory) = instance.get_memory(&mut store, "memory") {
        prefer_huge_pages(memory, &store);
    }
    let exchange = instance.get_memory(&mut store, EXCHANGE);
    if let Some(bytes) = &invocation.exchange {
        let memory = exchange.with_context(|| format!("the module exports no `{EXCHANGE}`"))?;
        memory.write(&mut store, 0, bytes)?;
    }
    let call_all = || entries.into_iter().try_fold(0, |_, entry| linking::call(&mut store, entry));
    let mut outcome = match watch.over(call_all) {
        Ok(0) => Outcome::default(),
        Ok(status) => {
            outcome_of(&Stop::Ended(Ending::Exited(status)).into(), module, store.data(), Ending::Trapped)?
        }
        Err(error) => outcome_of(&error, module, store.data(), Ending::Trapped)?,
    };
    // A wait or a long copy is not interrupted, and may end after the limit.
    if let Some(limit) = watch.passed().filter(|_| !matches!(outcome.ending, Ending::TimedOut(_))) {
        outcome.ending = Ending::TimedOut(limit);
    }
    if conditions.processor_time.is_some() {
        outcome.elapsed = watch.processor_time();
    }
    let spent = fuel.zip(store.get_fuel().ok()).map(|(given, left)| given - left);
    let usage =
        spent.filter(|_| conditions.metered).map(|fuel| Usage { fuel, memory: store.data().memory_bytes });
    outcome.exchange = exchange.map(|memory| memory.data(&store).to_vec());
    outcome.profile = store.data_mut().profiler.take().map(Profiler::finish).transpose()?;
    let mut run = Run { usage, ..Run::from(outcome) };
    take_observations(store.data_mut(), &mut run);
    if !matches!(run.outcome.ending, Ending::Exited(_)) {
        recover_buffered_output(instance, &mut store, &run);
        take_observations(store.data_mut(), &mut run);
    }
    Ok(run)
}

/// Brings `run` up to date with what the host has seen of its module.
fn take_observations(guest: &mut Guest, run: &mut Run) {
    run.outcome.reads.extend(std::mem::take(&mut guest.reads));
    run.outcome.stderr_times.clone_from(&guest.stderr_times);
    run.drew_randomness = guest.pinned.as_ref().is_some_and(|pinned| pinned.random_blocks > 0);
    run.is_repeatable = !guest.has_seen_host;
}

/// A heap that grows by small pages spends much of its time in page faults. The start
/// of memory keeps them, so that a small program stays small.
fn prefer_huge_pages(memory: Memory, store: &Store<Guest>) {
    const SMALL_PAGES: usize = 2 << 20;
    let reserved = store.engine().get_memory_reservation() as usize;
    if reserved > SMALL_PAGES {
        platform::prefer_huge_pages(memory.data_ptr(store).wrapping_add(SMALL_PAGES), reserved - SMALL_PAGES);
    }
}

fn new_store(
    module: &Module,
    mut guest: Guest,
    invocation: &Invocation,
    fuel: Option<u64>,
) -> Result<Store<Guest>> {
    if invocation.profile {
        let name = invocation.args.first().map_or("module", String::as_str);
        guest.profiler = Some(Profiler::new(name, module)?);
    }
    let mut store = Store::new(module.engine(), guest);
    store.limiter(|guest| guest);
    store.set_hostcall_fuel(usize::MAX);
    store.call_hook(|store, moment| match moment {
        CallHook::CallingHost => store.data().watch.check_if_overdue(),
        _ => Ok(()),
    });
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(on_wake);
    if let Some(fuel) = fuel {
        store.set_fuel(fuel)?;
    }
    Ok(store)
}

/// Every module on one engine is woken together, so each looks at its own deadline.
fn on_wake(mut store: StoreContextMut<Guest>) -> wasmtime::Result<UpdateDeadline> {
    if let Some(mut profiler) = store.data_mut().profiler.take() {
        profiler.sample(&store);
        store.data_mut().profiler = Some(profiler);
    }
    store.data().watch.check().map(|()| UpdateDeadline::Continue(1))
}

/// Sorts the error that ended a call; `otherwise` takes one that no limit or exit explains.
fn outcome_of(
    error: &wasmtime::Error,
    module: &Module,
    guest: &Guest,
    otherwise: fn(String) -> Ending,
) -> Result<Outcome> {
    let limits = guest.limits;
    let ending = match (error.downcast_ref::<Stop>(), error.downcast_ref::<Trap>()) {
        (Some(Stop::HostFailed(how)), _) => bail!(*how),
        (Some(Stop::Ended(ending)), _) => ending.clone(),
        (_, Some(Trap::StackOverflow)) => Ending::StackOverflow(limits.stack),
        (_, Some(Trap::OutOfFuel)) => Ending::OutOfFuel(limits.fuel.unwrap_or_default()),
        (_, Some(trap)) => Ending::Trapped(trap.to_string().replace("wasm trap: ", "")),
        (None, None) => otherwise(error.root_cause().to_string()),
    };
    // A module may handle the end of its own memory, and then its status is its own.
    let ending = match (guest.memory_refused, ending) {
        (_, Ending::Exited(0)) => Ending::Exited(0),
        (Some(Shortage::Host), _) => bail!(NO_MEMORY),
        (Some(Shortage::Limit(size)), Ending::Exited(_) | Ending::Trapped(_) | Ending::NotRunnable(_))
        | (Some(Shortage::OwnMaximum(size)), Ending::Trapped(_)) => Ending::OutOfMemory(size),
        (_, ending) => ending,
    };
    let frames = error.downcast_ref::<WasmBacktrace>().map(WasmBacktrace::frames).unwrap_or_default();
    let mut outcome =
        Outcome { backtrace: frames.iter().map(function_name).collect(), ..Outcome::of(ending) };
    outcome.stack_mut().positions.extend(frames.iter().map(|frame| {
        let position = Position { function: frame.func_index(), offset: frame.module_offset() };
        Module::same(frame.module(), module).then_some(position)
    }));
    Ok(outcome.with_root_stack(limits.stack))
}

/// Calls the module's `_flush` export, if it has one, so that what it printed before a trap is seen.
fn recover_buffered_output(instance: Instance, store: &mut Store<Guest>, run: &Run) {
    let Ok(flush) = instance.get_typed_func::<(), ()>(&mut *store, "_flush") else {
        return;
    };
    let watch = store.data().watch.clone();
    watch.reprieve(run);
    // Neither failure matters: without fuel there is none to set, and the ending is already known.
    let _ = store.set_fuel(FLUSH_FUEL);
    let _ = watch.over(|| flush.call(store, ()));
}
