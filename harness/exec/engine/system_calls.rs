//! The WASI calls that the harness answers itself, apart from those on paths:
//! the clock and random source of a controlled world, the output limit, and exit.

use wasmtime::{Caller, Linker, Result};
use wasmtime_wasi::p1::types::Errno;
use wasmtime_wasi::p1::wasi_snapshot_preview1 as wasi;
use wasmtime_wasi::runtime::in_tokio;

use super::guest::{Guest, Stop, WASI, load, span, split, view};
use crate::exec::invocation::{Ending, Factor, World};
use crate::support::digest::Digest;

pub(super) const SUCCESS: i32 = Errno::Success as i32;
const STDERR: i32 = 2;

pub(super) fn add_to(linker: &mut Linker<Guest>) -> Result<()> {
    linker
        .func_wrap(WASI, "proc_exit", proc_exit)?
        .func_wrap(WASI, "clock_time_get", clock_time_get)?
        .func_wrap(WASI, "random_get", random_get)?
        .func_wrap(WASI, "fd_write", fd_write)?;
    Ok(())
}

/// WASI leaves the meaning of a status to the host, and wasmtime-wasi alone traps above 125.
fn proc_exit(status: i32) -> Result<()> {
    Err(Stop::Ended(Ending::Exited(status)).into())
}

/// The time, in nanoseconds, of a controlled world's clock after so many readings.
/// It moves, so that a wait for it ends. The varied clock differs in every unit, and in its pace.
pub(super) fn controlled_time(world: &World, readings: u64) -> u64 {
    let (start, step): (u64, u64) = match world.varies(Factor::Clock) {
        false => (1_700_000_000_000_000_000, 1_000_000),
        true => (1_987_654_321_123_457_789, 1_234_567_890),
    };
    start.saturating_add(readings.saturating_mul(step))
}

fn clock_time_get(mut caller: Caller<Guest>, clock: i32, precision: i64, result: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    if guest.world == World::Real {
        return wasi::clock_time_get(&mut guest.wasi, &mut view(memory), clock, precision, result);
    }
    let time = controlled_time(&guest.world, guest.clock_readings);
    guest.clock_readings += 1;
    span(memory, result, 8)?.copy_from_slice(&time.to_le_bytes());
    Ok(SUCCESS)
}

/// The varied source is the complement of the fixed one, so that any one bit shows a dependence.
fn random_get(mut caller: Caller<Guest>, address: i32, length: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    if guest.world == World::Real {
        return wasi::random_get(&mut guest.wasi, &mut view(memory), address, length);
    }
    let mask = if guest.world.varies(Factor::Randomness) { 0xff } else { 0 };
    for chunk in span(memory, address, length)?.chunks_mut(32) {
        let block = Digest::of(guest.random_blocks.to_le_bytes()).0.map(|byte| byte ^ mask);
        guest.random_blocks += 1;
        chunk.copy_from_slice(&block[..chunk.len()]);
    }
    Ok(SUCCESS)
}

fn fd_write(mut caller: Caller<Guest>, file: i32, parts: i32, count: i32, result: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let errno = in_tokio(wasi::fd_write(&mut guest.wasi, &mut view(memory), file, parts, count, result))?;
    if guest.world == World::Real && guest.limits.output.is_none() {
        return Ok(errno);
    }
    if errno != SUCCESS {
        return blame_full_disk(guest, errno);
    }
    let written = load(memory, result)?.cast_unsigned();
    if file == STDERR {
        let before = guest.stderr_times.last().map_or(0, |(length, _)| *length);
        let mark = (before + written as usize, guest.started.elapsed());
        guest.stderr_times.push(mark);
    }
    guest.bytes_written += u64::from(written);
    match guest.limits.output {
        Some(limit) if guest.bytes_written > limit.0 => Err(Stop::Ended(Ending::TooMuchOutput(limit)).into()),
        _ => Ok(SUCCESS),
    }
}

/// Passes `errno` on, unless a full disk would change what a controlled run does.
pub(super) fn blame_full_disk(guest: &Guest, errno: i32) -> Result<i32> {
    let is_full = [Errno::Nospc, Errno::Dquot, Errno::Fbig].map(|full| full as i32).contains(&errno);
    if is_full && guest.world != World::Real {
        return Err(Stop::DiskFull.into());
    }
    Ok(errno)
}
