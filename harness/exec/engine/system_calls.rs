//! The WASI calls for time, randomness and exit. wasmtime-wasi checks the arguments of
//! each, and a controlled world then puts its own answer in place of the host's.

use std::time::Duration;

use wasmtime::{Caller, Linker, Result};
use wasmtime_wasi::p1::wasi_snapshot_preview1 as wasi;
use wasmtime_wasi::runtime::in_tokio;

use super::guest::{Guest, SUCCESS, WASI, load, span, split, view};
use super::stop::Stop;
use crate::exec::invocation::Ending;

/// The size of a `subscription`, and where its tag, and a clock's number, time and flags, lie.
const SUBSCRIPTION_SIZE: usize = 48;
const TAG: usize = 8;
const CLOCK: std::ops::Range<usize> = 16..20;
const TIME: std::ops::Range<usize> = 24..32;
const FLAGS: usize = 40;

const EVENT_SIZE: i32 = 32;
const CLOCK_TAG: u8 = 0;
const ABSOLUTE: u8 = 1;

pub(super) fn add_to(linker: &mut Linker<Guest>) -> Result<()> {
    linker
        .func_wrap(WASI, "proc_exit", proc_exit)?
        .func_wrap(WASI, "clock_time_get", clock_time_get)?
        .func_wrap(WASI, "clock_res_get", clock_res_get)?
        .func_wrap(WASI, "random_get", random_get)?
        .func_wrap(WASI, "poll_oneoff", poll_oneoff)?;
    Ok(())
}

/// WASI leaves the meaning of a status to the host, and wasmtime-wasi alone traps above 125.
fn proc_exit(status: i32) -> Result<()> {
    Err(Stop::Ended(Ending::Exited(status)).into())
}

fn clock_time_get(mut caller: Caller<Guest>, clock: i32, precision: i64, result: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let errno = wasi::clock_time_get(&mut guest.wasi, &mut view(memory), clock, precision, result)?;
    if let Some(pinned) = guest.stand_in().filter(|_| errno == SUCCESS) {
        span(memory, result, 8)?.copy_from_slice(&pinned.read_clock().to_le_bytes());
    }
    Ok(errno)
}

fn clock_res_get(mut caller: Caller<Guest>, clock: i32, result: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let errno = wasi::clock_res_get(&mut guest.wasi, &mut view(memory), clock, result)?;
    if let Some(pinned) = guest.stand_in().filter(|_| errno == SUCCESS) {
        span(memory, result, 8)?.copy_from_slice(&pinned.clock_resolution().to_le_bytes());
    }
    Ok(errno)
}

fn random_get(mut caller: Caller<Guest>, address: i32, length: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    match guest.stand_in() {
        Some(pinned) => pinned.fill_randomly(span(memory, address, length)?),
        None => return wasi::random_get(&mut guest.wasi, &mut view(memory), address, length),
    }
    Ok(SUCCESS)
}

/// A controlled clock is not the host's, so a wait until some time is restated as a wait for so long,
/// and the clock is moved on by it. No sleep outlasts the time limit.
fn poll_oneoff(mut caller: Caller<Guest>, wanted: i32, events: i32, count: i32, result: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let now = guest.stand_in().map(|pinned| pinned.now);
    let length =
        count.checked_mul(SUBSCRIPTION_SIZE as i32).filter(|_| (wanted | events) % 8 == 0 && result % 4 == 0);
    let Some(mut copy) = length.and_then(|length| Some(span(memory, wanted, length).ok()?.to_vec())) else {
        return in_tokio(wasi::poll_oneoff(
            &mut guest.wasi,
            &mut view(memory),
            wanted,
            events,
            count,
            result,
        ));
    };
    let waits = copy.as_chunks_mut().0.iter_mut().map(|subscription| relative_wait(subscription, now));
    // `None` is the least: a stream, or a time on the host's clock, may end the wait at once.
    let sleep = waits.min().flatten().unwrap_or(0);
    guest.watch.allow_sleep(Duration::from_nanos(sleep))?;
    let (copied_events, copied_result) = (copy.len() as i32, copy.len() as i32 + count * EVENT_SIZE);
    copy.resize(copied_result as usize + 4, 0);
    let host = &mut guest.wasi;
    let errno =
        in_tokio(wasi::poll_oneoff(host, &mut view(&mut copy), 0, copied_events, count, copied_result))?;
    if errno == SUCCESS {
        let length = load(&mut copy, copied_result)? * EVENT_SIZE;
        span(memory, events, length)?.copy_from_slice(span(&mut copy, copied_events, length)?);
        span(memory, result, 4)?.copy_from_slice(span(&mut copy, copied_result, 4)?);
        if let Some(pinned) = &mut guest.pinned {
            pinned.now = pinned.now.saturating_add(sleep);
        }
    }
    Ok(errno)
}

/// The nanoseconds that `subscription` waits for, if that is known. With a clock at `now`, it is made relative.
fn relative_wait(subscription: &mut [u8; SUBSCRIPTION_SIZE], now: Option<u64>) -> Option<u64> {
    let is_clock = subscription[TAG] == CLOCK_TAG && matches!(subscription[CLOCK], [0 | 1, 0, 0, 0]);
    let time = subscription[TIME].try_into().ok().filter(|_| is_clock);
    let time = u64::from_le_bytes(time?);
    let wait = if subscription[FLAGS] & ABSOLUTE == 0 { time } else { time.saturating_sub(now?) };
    subscription[FLAGS] &= !ABSOLUTE;
    subscription[TIME].copy_from_slice(&wait.to_le_bytes());
    Some(wait)
}
