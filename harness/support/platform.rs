//! What Unix knows of files and of child processes, and what stands in for that elsewhere.

use std::fs::{DirBuilder, File, Metadata};
use std::io;

pub(crate) use system::{
    changed_at, cost_of_children, identity, is_executable, owner, private_folders, stdin, symlink, user,
};

/// What the processes that this one has waited for have used.
pub(crate) struct Cost {
    pub processor_seconds: f64,
    /// The most resident memory that any one of them had.
    pub peak_bytes: Option<u64>,
}

#[cfg(unix)]
mod system {
    use std::os::fd::AsFd;
    pub use std::os::unix::fs::symlink;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    use super::*;

    pub fn user() -> u32 {
        // SAFETY: `geteuid` takes nothing and cannot fail.
        unsafe { libc::geteuid() }
    }

    pub fn owner(file: &Metadata) -> u32 {
        file.uid()
    }

    /// The same for two paths just when they are one file.
    pub fn identity(file: &Metadata) -> (u64, u64) {
        (file.dev(), file.ino())
    }

    /// A time that moves with every change, and that no program can set back.
    pub fn changed_at(file: &Metadata) -> (i64, i64) {
        (file.ctime(), file.ctime_nsec())
    }

    pub fn is_executable(file: &Metadata) -> bool {
        file.is_file() && file.mode() & 0o111 != 0
    }

    /// Makes folders that only this user may enter.
    pub fn private_folders() -> DirBuilder {
        let mut builder = DirBuilder::new();
        builder.mode(0o700);
        builder
    }

    /// Another handle on this process's standard input.
    pub fn stdin() -> io::Result<File> {
        io::stdin().as_fd().try_clone_to_owned().map(File::from)
    }

    pub fn cost_of_children() -> Option<Cost> {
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
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::MetadataExt;
    pub use std::os::windows::fs::symlink_file as symlink;
    use std::os::windows::io::AsHandle;

    use super::*;

    pub fn user() -> u32 {
        0
    }

    pub fn owner(_: &Metadata) -> u32 {
        user()
    }

    pub fn identity(_: &Metadata) -> (u64, u64) {
        (0, 0)
    }

    pub fn changed_at(file: &Metadata) -> (i64, i64) {
        (file.last_write_time().cast_signed(), 0)
    }

    pub fn is_executable(file: &Metadata) -> bool {
        file.is_file()
    }

    pub fn private_folders() -> DirBuilder {
        DirBuilder::new()
    }

    pub fn stdin() -> io::Result<File> {
        io::stdin().as_handle().try_clone_to_owned().map(File::from)
    }

    pub fn cost_of_children() -> Option<Cost> {
        None
    }
}
