//! The host's side of one running module: its WASI context, its limits, and what is noted about it.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use wasmtime::{Caller, Extern, ResourceLimiter};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p1::wasi_snapshot_preview1::WasiSnapshotPreview1;
use wasmtime_wasi::p2::pipe::{MemoryInputPipe, MemoryOutputPipe};
use wasmtime_wasi::{FsPerms, WasiCtxBuilder};
use wiggle::GuestMemory;

use super::profiler::Profiler;
use crate::exec::invocation::{Ending, Invocation, Limits, Streams, World};
use crate::exec::mounts::{Mount, Place, Reads};
use crate::support::quantity::Size;

pub(super) const WASI: &str = "wasi_snapshot_preview1";

/// WASI numbers the mounts from here on, after the three standard streams.
pub(super) const FIRST_MOUNT_DESCRIPTOR: i32 = 3;

const LARGEST_TABLE: usize = 10_000_000;

pub(super) struct Guest {
    pub(super) wasi: WasiP1Ctx,
    pub(super) world: World,
    pub(super) limits: Limits,
    pub(super) mounts: Vec<Mount>,
    pub(super) started: Instant,
    pub(super) deadline: Option<Instant>,
    /// Where each descriptor that came from a mount leads.
    pub(super) places: HashMap<i32, Place>,
    /// Stand-ins for the host's inode numbers, given out in the order of first sight.
    pub(super) inodes: HashMap<u64, u64>,
    pub(super) reads: Reads,
    pub(super) clock_readings: u64,
    pub(super) random_blocks: u64,
    pub(super) bytes_written: u64,
    pub(super) stderr_times: Vec<(usize, Duration)>,
    /// The limit that the latest attempt to grow memory ran into.
    pub(super) memory_refused_at: Option<Size>,
    /// The size of all its linear memories.
    pub(super) memory_bytes: u64,
    pub(super) profiler: Option<Profiler>,
}

/// Standard output and error as captured. They stay readable if the guest never returns.
#[derive(Clone)]
pub(super) struct Capture {
    pub(super) stdout: MemoryOutputPipe,
    pub(super) stderr: MemoryOutputPipe,
}

impl Capture {
    /// The pipes are unbounded because `fd_write` enforces the output limit.
    pub(super) fn new() -> Capture {
        Capture { stdout: MemoryOutputPipe::new(usize::MAX), stderr: MemoryOutputPipe::new(usize::MAX) }
    }
}

impl Guest {
    pub(super) fn new(invocation: &Invocation, capture: &Capture) -> Result<Guest> {
        let top_of = |mount| Place { mount, path: PathBuf::new() };
        let places = (FIRST_MOUNT_DESCRIPTOR..).zip((0..invocation.mounts.len()).map(top_of));
        let mut guest = Guest {
            wasi: wasi_context(invocation, capture)?,
            world: invocation.world.clone(),
            limits: invocation.limits,
            mounts: invocation.mounts.clone(),
            started: Instant::now(),
            deadline: None,
            places: places.collect(),
            inodes: HashMap::new(),
            reads: Reads::default(),
            clock_readings: 0,
            random_blocks: 0,
            bytes_written: 0,
            stderr_times: Vec::new(),
            memory_refused_at: None,
            memory_bytes: 0,
            profiler: None,
        };
        guest.deadline = guest.limits.timeout.and_then(|time| guest.started.checked_add(time.0));
        Ok(guest)
    }
}

/// A plain file is always ready, but wasmtime's own stdin is so only once a thread has read from it.
fn stdin_as_plain_file() -> Option<std::fs::File> {
    let file = std::fs::File::from(std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned().ok()?);
    file.metadata().ok()?.is_file().then_some(file)
}

fn wasi_context(invocation: &Invocation, capture: &Capture) -> Result<WasiP1Ctx> {
    let mut builder = WasiCtxBuilder::new();
    builder.allow_blocking_current_thread(true).args(&invocation.args).envs(&invocation.env);
    match &invocation.streams {
        Streams::Inherited => match stdin_as_plain_file() {
            Some(file) => builder.inherit_stdio().stdin(wasmtime_wasi::cli::InputFile::new(file)),
            None => builder.inherit_stdio(),
        },
        Streams::Captured { stdin } => builder
            .stdin(MemoryInputPipe::new(stdin.clone()))
            .stdout(capture.stdout.clone())
            .stderr(capture.stderr.clone()),
    };
    for mount in &invocation.mounts {
        let rights = if mount.writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
        let opened = builder.preopened_dir(mount.folder(), &mount.guest, rights);
        let opened = opened.map_err(anyhow::Error::from);
        opened.with_context(|| format!("cannot open {}", mount.host.display()))?;
    }
    Ok(builder.build_p1())
}

impl ResourceLimiter for Guest {
    fn memory_growing(&mut self, now: usize, wanted: usize, most: Option<usize>) -> wasmtime::Result<bool> {
        let limits = [most, self.limits.memory.map(Size::bytes)];
        let passed = limits.into_iter().flatten().filter(|limit| wanted > *limit).min();
        self.memory_refused_at = passed.map(|limit| Size(limit as u64));
        if passed.is_none() {
            self.memory_bytes += (wanted - now) as u64;
        }
        Ok(passed.is_none())
    }

    fn table_growing(&mut self, _: usize, wanted: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(wanted <= LARGEST_TABLE)
    }
}

/// The caller's linear memory and its host state, ready for one WASI call.
pub(super) fn split<'a>(caller: &'a mut Caller<Guest>) -> wasmtime::Result<(&'a mut [u8], &'a mut Guest)> {
    let Some(Extern::Memory(memory)) = caller.get_export("memory") else {
        wasmtime::bail!("the module calls WASI but does not export `memory`");
    };
    let (bytes, guest) = memory.data_and_store_mut(caller);
    guest.wasi.set_hostcall_fuel(usize::MAX);
    Ok((bytes, guest))
}

/// Linear memory as wasmtime-wasi's own calls take it.
pub(super) fn view(memory: &mut [u8]) -> GuestMemory<'_> {
    GuestMemory::Unshared(memory)
}

/// `length` bytes of linear memory at `address`; out of bounds is a trap, as WASI demands.
pub(super) fn span(memory: &mut [u8], address: i32, length: i32) -> wasmtime::Result<&mut [u8]> {
    let start = address.cast_unsigned() as usize;
    let found = memory.get_mut(start..start + length.cast_unsigned() as usize);
    found.ok_or_else(|| wasmtime::format_err!("a WASI call was given an address outside memory"))
}

/// The 32-bit number at `address`.
pub(super) fn load(memory: &mut [u8], address: i32) -> wasmtime::Result<i32> {
    Ok(i32::from_le_bytes((&*span(memory, address, 4)?).try_into()?))
}

/// Why the host ends a run from inside a call.
#[derive(Debug)]
pub(super) enum Stop {
    Ended(Ending),
    /// The host's fault, which must not be blamed on the module.
    DiskFull,
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Ended(ending) => ending.fmt(out),
            Stop::DiskFull => out.write_str("no space is left for the scratch folder"),
        }
    }
}

impl std::error::Error for Stop {}
