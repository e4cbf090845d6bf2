//! What a file system knows of owners, modes and inodes on Unix, and what stands in for that elsewhere.

use std::fs::{DirBuilder, File, Metadata};
use std::io;

pub(crate) use system::{changed_at, identity, is_executable, owner, private_folders, stdin, user};

#[cfg(unix)]
mod system {
    use std::os::fd::AsFd;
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
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs::MetadataExt;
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
}
