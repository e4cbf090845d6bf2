//! What stands in on Windows for each name of `unix.rs`, which says what they mean.

use std::ffi::CStr;
use std::fs::{DirBuilder, File, FileType, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::AsHandle;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, SystemTime};

use super::Cost;

/// A link says for itself whether it leads to a folder.
pub(crate) fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    match link.as_ref().with_file_name(target.as_ref()).is_dir() {
        true => symlink_dir(target, link),
        false => symlink_file(target, link),
    }
}

pub(crate) fn user() -> u32 {
    0
}

pub(crate) fn owner(_: &Metadata) -> u32 {
    user()
}

pub(crate) fn identity(_: &Metadata) -> (u64, u64) {
    (0, 0)
}

pub(crate) fn changed_at(file: &Metadata) -> (i64, i64) {
    (file.last_write_time().cast_signed(), 0)
}

/// A handle for reading may not set a time, and a folder opens only with a flag of its own.
pub(crate) fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    let mut options = File::options();
    options.access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    options.open(path)?.set_modified(time)
}

pub(crate) fn kind_of_device(_: FileType) -> Option<&'static str> {
    None
}

pub(crate) fn is_executable(file: &Metadata) -> bool {
    file.is_file()
}

pub(crate) fn make_executable(_: &Path) -> io::Result<()> {
    Ok(())
}

pub(crate) fn is_open_to_others(_: &Metadata) -> bool {
    false
}

pub(crate) fn lets_anyone_replace(_: &Metadata) -> bool {
    false
}

pub(crate) fn private_folders() -> DirBuilder {
    DirBuilder::new()
}

pub(crate) fn temporaries<'a>(_mode: u32) -> tempfile::Builder<'a, 'a> {
    tempfile::Builder::new()
}

pub(crate) fn stdin() -> io::Result<File> {
    io::stdin().as_handle().try_clone_to_owned().map(File::from)
}

pub(crate) fn has_locale(_: &CStr) -> bool {
    false
}

pub(crate) fn thread_time() -> Option<Duration> {
    None
}

pub(crate) fn cost_of_children() -> Option<Cost> {
    None
}

pub(crate) const IS_UNIX: bool = false;

pub(crate) fn change_umask(_: &mut Command) {}

pub(crate) fn limit_stack(_: &mut Command, _bytes: u64) {}

pub(crate) fn is_unfit_to_run(error: &io::Error) -> bool {
    const ERROR_BAD_EXE_FORMAT: i32 = 193;
    const ERROR_EXE_MACHINE_TYPE_MISMATCH: i32 = 216;
    matches!(error.raw_os_error(), Some(ERROR_BAD_EXE_FORMAT | ERROR_EXE_MACHINE_TYPE_MISMATCH))
}

pub(crate) fn was_ended_from_outside(_: ExitStatus) -> bool {
    false
}

pub(crate) fn on_fatal_signal(_clean_up: fn()) -> anyhow::Result<()> {
    Ok(())
}
