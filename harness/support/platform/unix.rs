//! What every Unix knows of files, processes and signals.

use std::ffi::CStr;
use std::fs::{self, DirBuilder, File, FileType, Metadata, Permissions};
use std::io;
use std::os::fd::AsFd;
pub(crate) use std::os::unix::fs::symlink;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use libc::{SIG_IGN, SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ};

use super::Cost;
use crate::support::shutdown;

pub(crate) fn user() -> u32 {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}

pub(crate) fn owner(file: &Metadata) -> u32 {
    file.uid()
}

/// The same for two paths just when they are one file.
pub(crate) fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// A time that moves with every change, and that no program can set back.
pub(crate) fn changed_at(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

/// Sets the time of a file or a folder.
pub(crate) fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

pub(crate) fn kind_of_device(file: FileType) -> Option<&'static str> {
    let block = file.is_block_device().then_some("block device");
    block.or(file.is_char_device().then_some("character device"))
}

pub(crate) fn is_executable(file: &Metadata) -> bool {
    file.is_file() && file.mode() & 0o111 != 0
}

/// Lets whoever may read the file at `path` run it.
pub(crate) fn make_executable(path: &Path) -> io::Result<()> {
    let mode = fs::metadata(path)?.mode();
    fs::set_permissions(path, Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

/// Whether anyone but this user and the administrator can write in `folder`.
pub(crate) fn is_open_to_others(folder: &Metadata) -> bool {
    folder.mode() & 0o022 != 0 || ![0, user()].contains(&folder.uid())
}

/// Whether anyone at all can put another entry in the place of one that `folder` holds.
pub(crate) fn lets_anyone_replace(folder: &Metadata) -> bool {
    const STICKY: u32 = 0o1000;
    folder.mode() & (STICKY | 0o002) == 0o002
}

/// Makes folders that only this user may enter.
pub(crate) fn private_folders() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

/// Makes temporary files or folders with `mode`, less the umask.
pub(crate) fn temporaries<'a>(mode: u32) -> tempfile::Builder<'a, 'a> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(mode));
    builder
}

/// Another handle on this process's standard input.
pub(crate) fn stdin() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

pub(crate) fn has_locale(name: &CStr) -> bool {
    // SAFETY: the name ends in a NUL, and a locale that was made is freed once.
    unsafe {
        let locale = libc::newlocale(libc::LC_ALL_MASK, name.as_ptr(), std::ptr::null_mut());
        (!locale.is_null()).then(|| libc::freelocale(locale)).is_some()
    }
}

/// The processor time that this thread has used.
pub(crate) fn thread_time() -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes only to `time`.
    let is_known = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) } == 0;
    is_known.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

pub(crate) fn cost_of_children() -> Option<Cost> {
    // SAFETY: zeros are a valid `rusage`, and `getrusage` writes only to the one that it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) == 0).then_some(usage)?
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    Some(Cost {
        processor_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_bytes: u64::try_from(usage.ru_maxrss).ok().map(|peak| peak * unit),
    })
}

/// Whether [`change_umask`] does anything, and a colon parts the folders of `PATH`.
pub(crate) const IS_UNIX: bool = true;

/// Has `command` start with another umask than this process's.
pub(crate) fn change_umask(command: &mut Command) {
    // SAFETY: between `fork` and `exec` it makes only system calls.
    unsafe {
        command.pre_exec(|| {
            libc::umask(libc::umask(0) ^ 0o055);
            Ok(())
        });
    }
}

/// Has `command` start with a stack of `bytes`, or the most that is allowed, and leave no core file.
pub(crate) fn limit_stack(command: &mut Command, bytes: u64) {
    // SAFETY: between `fork` and `exec` it makes only system calls, on values of its own.
    unsafe {
        command.pre_exec(move || {
            for (resource, wanted) in [(libc::RLIMIT_STACK, bytes), (libc::RLIMIT_CORE, 0)] {
                let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
                libc::getrlimit(resource, &mut limit);
                limit.rlim_cur = limit.rlim_max.min(wanted);
                if libc::setrlimit(resource, &limit) != 0 {
                    return Err(io::Error::last_os_error());
                }
            }
            Ok(())
        });
    }
}

/// Whether `error` is the system turning down a program's file that is there.
pub(crate) fn is_unfit_to_run(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOEXEC | libc::ENOENT))
}

/// Whether a process died of a signal that its own code does not bring about.
pub(crate) fn was_ended_from_outside(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(SIGKILL | SIGTERM | SIGINT | SIGHUP | SIGXCPU | SIGXFSZ))
}

/// Has a signal that ends this process call `clean_up` first.
///
/// The process still dies of the signal, so a closed pipe ends it quietly, as it does any filter.
/// A write past the limit on file size fails like one to a full disk, and does not kill it.
pub(crate) fn on_fatal_signal(clean_up: fn()) -> anyhow::Result<()> {
    // `nohup`, and a shell that starts a background job, ignore some on purpose.
    // SAFETY: zeros are a valid `sigaction`, and the call only fills it in.
    let is_heeded = |signal: &i32| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(*signal, std::ptr::null(), &mut action);
        action.sa_sigaction != SIG_IGN
    };
    // SAFETY: this disposition runs no handler.
    unsafe { libc::signal(SIGXFSZ, SIG_IGN) };
    let fatal: Vec<i32> = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(is_heeded).chain([SIGPIPE]).collect();
    let mut signals = signal_hook::iterator::Signals::new(&fatal)?;
    let wait = move || {
        if let Some(signal) = signals.forever().next() {
            clean_up();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(wait).context("cannot start a thread")?;
    for signal in fatal {
        signal_hook::flag::register(signal, shutdown::IS_ENDING.clone())?;
    }
    Ok(())
}
