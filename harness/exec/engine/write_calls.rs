//! The WASI calls that make a stream or a file longer, held to the limit on output.

use wasmtime::{Caller, Linker, Result};
use wasmtime_wasi::p1::types::Errno;
use wasmtime_wasi::p1::wasi_snapshot_preview1::{self as wasi, WasiSnapshotPreview1};
use wasmtime_wasi::runtime::in_tokio;

use super::guest::{Guest, SUCCESS, WASI, load, split, view};
use crate::support::shutdown;

const STDERR: i32 = 2;

pub(super) fn add_to(linker: &mut Linker<Guest>) -> Result<()> {
    linker.func_wrap(WASI, "fd_write", fd_write)?.func_wrap(WASI, "fd_pwrite", fd_pwrite)?.func_wrap(
        WASI,
        "fd_filestat_set_size",
        fd_filestat_set_size,
    )?;
    Ok(())
}

fn fd_write(mut caller: Caller<Guest>, file: i32, parts: i32, count: i32, result: i32) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let hole = hole_before(guest, file, None);
    let errno = in_tokio(wasi::fd_write(&mut guest.wasi, &mut view(memory), file, parts, count, result))?;
    // A closed pipe ends the command, before the guest can complain of it.
    shutdown::stop_here_if_ending();
    let written = if errno == SUCCESS { load(memory, result)?.cast_unsigned() } else { 0 };
    if file == STDERR && written > 0 && guest.is_judged() {
        let before = guest.stderr_times.last().map_or(0, |(length, _)| *length);
        let mark = (before + written as usize, guest.watch.started.elapsed());
        guest.stderr_times.push(mark);
    }
    account(guest, errno, written, hole)
}

fn fd_pwrite(
    mut caller: Caller<Guest>,
    file: i32,
    parts: i32,
    count: i32,
    at: i64,
    result: i32,
) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    let hole = hole_before(guest, file, Some(at.cast_unsigned()));
    let errno =
        in_tokio(wasi::fd_pwrite(&mut guest.wasi, &mut view(memory), file, parts, count, at, result))?;
    let written = if errno == SUCCESS { load(memory, result)?.cast_unsigned() } else { 0 };
    account(guest, errno, written, hole)
}

fn fd_filestat_set_size(mut caller: Caller<Guest>, file: i32, size: i64) -> Result<i32> {
    let guest = caller.data_mut();
    let hole = hole_before(guest, file, Some(size.cast_unsigned()));
    let errno = in_tokio(wasi::fd_filestat_set_size(&mut guest.wasi, &mut view(&mut []), file, size))?;
    if errno == SUCCESS {
        guest.count_claimed(hole)?;
    }
    account(guest, errno, 0, hole)
}

/// How far `offset`, or else the cursor, lies beyond the end of `file`, if there is a limit to care.
fn hole_before(guest: &mut Guest, file: i32, offset: Option<u64>) -> u64 {
    if guest.limits.output.is_none() || !guest.places.contains_key(&file) {
        return 0;
    }
    let (host, memory) = (&mut guest.wasi, &mut view(&mut []));
    let offset = offset.or_else(|| host.fd_tell(memory, file.into()).ok()).unwrap_or(0);
    in_tokio(host.fd_filestat_get(memory, file.into())).map_or(0, |stat| offset.saturating_sub(stat.size))
}

/// A hole that is too large for the disk is the guest's doing if it is too large for the limit.
fn account(guest: &mut Guest, errno: i32, written: u32, hole: u64) -> Result<i32> {
    if written > 0 || errno == Errno::Fbig as i32 {
        guest.count_claimed(hole)?;
    }
    guest.count_written(written.into())?;
    guest.unless_host_failed(errno)
}
