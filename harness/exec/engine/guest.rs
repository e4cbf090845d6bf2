//! The host's side of one running module: its WASI context, its limits, and what is noted about it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use wasmtime::{Caller, Extern, ResourceLimiter};
use wasmtime_wasi::p1::WasiP1Ctx;
use wasmtime_wasi::p1::types::Errno;
use wasmtime_wasi::p1::wasi_snapshot_preview1::WasiSnapshotPreview1;
use wasmtime_wasi::p2::pipe::{MemoryInputPipe, MemoryOutputPipe};
use wasmtime_wasi::{FsPerms, WasiCtxBuilder};
use wiggle::GuestMemory;

use super::pinned::Pinned;
use super::profiler::Profiler;
use super::stop::Stop;
use super::watch::Watch;
use crate::exec::conditions::Conditions;
use crate::exec::invocation::{Ending, Invocation, Limits, Streams, World};
use crate::exec::mounts::{Mount, Place};
use crate::exec::reads::{Look, Reads};
use crate::support::platform;
use crate::support::quantity::Size;

pub(super) use crate::exec::assembly::WASI;

pub(super) const SUCCESS: i32 = Errno::Success as i32;

/// WASI numbers the mounts from here on, after the three standard streams.
const FIRST_MOUNT_DESCRIPTOR: i32 = 3;

const LARGEST_TABLE: usize = 10_000_000;

/// A host that refuses a memory of up to this size has failed. To ask for more is the module's doing.
const PLAUSIBLE_MEMORY: Size = Size::mib(64 << 10);

pub(super) struct Guest {
    pub(super) wasi: WasiP1Ctx,
    /// There is none in the real world.
    pub(super) pinned: Option<Pinned>,
    /// Whether it has been told the host's own time, random bytes, or details of a file or a folder.
    pub(super) has_seen_host: bool,
    pub(super) limits: Limits,
    pub(super) mounts: Vec<Mount>,
    pub(super) watch: Arc<Watch>,
    /// Where each descriptor that came from a mount leads.
    pub(super) places: HashMap<i32, Place>,
    pub(super) reads: Reads,
    bytes_written: u64,
    /// What it has taken up without writing it: holes in files, and names.
    bytes_claimed: u64,
    pub(super) stderr_times: Vec<(usize, Duration)>,
    /// What the latest attempt to grow memory ran into.
    pub(super) memory_refused: Option<Shortage>,
    /// The size that a memory was last allowed to take.
    memory_wanted: Size,
    /// The size of all its linear memories.
    pub(super) memory_bytes: u64,
    pub(super) profiler: Option<Profiler>,
    /// What the stand-ins for a later part's functions call.
    pub(super) awaited: Vec<wasmtime::Func>,
}

/// What kept a memory from growing.
#[derive(Clone, Copy)]
pub(super) enum Shortage {
    Limit(Size),
    OwnMaximum(Size),
    Host,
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
    pub(super) fn new(invocation: &Invocation, conditions: &Conditions, capture: &Capture) -> Result<Guest> {
        let places = (FIRST_MOUNT_DESCRIPTOR..).zip((0..invocation.mounts.len()).map(Place::top_of));
        Ok(Guest {
            wasi: wasi_context(invocation, capture)?,
            pinned: match &invocation.world {
                World::Real => None,
                World::Controlled(factors) => Some(Pinned::new(conditions.varied.with(factors))),
            },
            has_seen_host: false,
            limits: invocation.limits,
            mounts: invocation.mounts.clone(),
            watch: Arc::new(Watch::new(invocation, conditions)),
            places: places.collect(),
            reads: Reads::default(),
            bytes_written: 0,
            bytes_claimed: 0,
            stderr_times: Vec::new(),
            memory_refused: None,
            memory_wanted: Size(0),
            memory_bytes: 0,
            profiler: None,
            awaited: Vec::new(),
        })
    }

    pub(super) fn is_controlled(&self) -> bool {
        self.pinned.is_some()
    }

    /// What stands in for the host's clock, randomness and details of files. With none, the guest is about to see those.
    pub(super) fn stand_in(&mut self) -> Option<&mut Pinned> {
        self.has_seen_host |= self.pinned.is_none();
        self.pinned.as_mut()
    }

    /// Whether a verdict may rest on this run, as none does on a user's own program.
    pub(super) fn is_judged(&self) -> bool {
        self.is_controlled() || self.limits.output.is_some()
    }

    /// Notes for the cache that the guest is about to look at `place`.
    pub(super) fn record(&mut self, place: &Place, look: Look) {
        if self.is_controlled() {
            self.reads.record(place, look, &self.mounts);
        }
    }

    pub(super) fn count_written(&mut self, bytes: u64) -> wasmtime::Result<()> {
        self.bytes_written += bytes;
        self.hold_to_limit(self.bytes_written)
    }

    /// These are counted apart, so that a file whose holes are filled in later does not count twice.
    pub(super) fn count_claimed(&mut self, bytes: u64) -> wasmtime::Result<()> {
        self.bytes_claimed = self.bytes_claimed.saturating_add(bytes);
        self.hold_to_limit(self.bytes_claimed)
    }

    fn hold_to_limit(&self, bytes: u64) -> wasmtime::Result<()> {
        let passed = self.limits.output.filter(|limit| bytes > limit.0);
        passed.map_or(Ok(()), |limit| Err(Stop::Ended(Ending::TooMuchOutput(limit)).into()))
    }

    /// Passes `errno` on, unless it is the host's trouble and would change what a judged run does.
    pub(super) fn unless_host_failed(&self, errno: i32) -> wasmtime::Result<i32> {
        let is_among =
            |errors: &[Errno]| self.is_judged() && errors.iter().any(|error| *error as i32 == errno);
        if is_among(&[Errno::Nospc, Errno::Dquot, Errno::Fbig]) {
            return Err(Stop::HostFailed("no space is left for the scratch folder").into());
        }
        if is_among(&[Errno::Io, Errno::Nomem, Errno::Mfile, Errno::Nfile]) {
            return Err(Stop::HostFailed(
                "the host cannot open or use a file: see `ulimit -n`, and the disk",
            )
            .into());
        }
        Ok(errno)
    }

    /// Whether `error`, in making or growing a memory, is the host's lack of one.
    pub(super) fn lacks_resources(&self, error: &wasmtime::Error) -> bool {
        is_from_system(error) && self.memory_wanted.0 <= PLAUSIBLE_MEMORY.0
    }
}

/// Whether wasmtime failed because the operating system refused it something. It has no one type for that.
pub(super) fn is_from_system(error: &wasmtime::Error) -> bool {
    error.is::<std::io::Error>()
        || error.is::<wasmtime::OutOfMemory>()
        || error.root_cause().to_string().contains("(os error ")
}

/// A plain file is always ready, but wasmtime's own stdin is so only once a thread has read from it.
fn stdin_as_plain_file() -> Option<std::fs::File> {
    let file = platform::stdin().ok()?;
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
        let own = most.map(|most| Size(most as u64)).filter(|most| wanted > most.bytes());
        let limit = self.limits.memory.filter(|limit| wanted > limit.bytes());
        let limit = limit.filter(|limit| own.is_none_or(|own| limit.0 <= own.0));
        self.memory_refused = limit.map(Shortage::Limit).or(own.map(Shortage::OwnMaximum));
        if self.memory_refused.is_none() {
            self.memory_bytes += (wanted - now) as u64;
            self.memory_wanted = Size(wanted as u64);
        }
        Ok(self.memory_refused.is_none())
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        if self.lacks_resources(&error) {
            self.memory_refused = Some(Shortage::Host);
        }
        Ok(())
    }

    fn table_growing(&mut self, _: usize, wanted: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(wanted <= LARGEST_TABLE)
    }
}

/// The caller's linear memory and its host state, ready for one WASI call.
pub(super) fn split<'a>(caller: &'a mut Caller<Guest>) -> wasmtime::Result<(&'a mut [u8], &'a mut Guest)> {
    let (bytes, guest) = match caller.get_export("memory") {
        Some(Extern::Memory(memory)) => memory.data_and_store_mut(caller),
        Some(Extern::SharedMemory(memory)) => {
            let cells = memory.data();
            // SAFETY: the caller's instance keeps the memory, which never moves. Nothing that is
            // supplied starts a thread, so no other code uses it while the call lasts.
            let bytes = unsafe { std::slice::from_raw_parts_mut(cells.as_ptr() as *mut u8, cells.len()) };
            (bytes, caller.data_mut())
        }
        _ => wasmtime::bail!("the module calls WASI but does not export `memory`"),
    };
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
