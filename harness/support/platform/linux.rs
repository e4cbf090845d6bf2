//! What Linux offers beyond any other Unix.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Whether [`confine_to_one_core`] does anything.
pub(crate) const CAN_CHOOSE_CORES: bool = true;

pub(crate) fn confine_to_one_core(command: &mut Command) {
    // SAFETY: between `fork` and `exec` it makes only system calls, and zeros are an empty set of cores.
    unsafe {
        command.pre_exec(|| {
            let mut cores: libc::cpu_set_t = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu().max(0) as usize, &mut cores);
            match libc::sched_setaffinity(0, size_of_val(&cores), &cores) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            }
        });
    }
}

/// Asks for huge pages in a range of this process's memory. If that is refused, nothing is lost.
pub(crate) fn prefer_huge_pages(start: *mut u8, length: usize) {
    // SAFETY: this advice changes no content or protection, whatever the range.
    unsafe { libc::madvise(start.cast(), length, libc::MADV_HUGEPAGE) };
}

/// Whether the file system of `place` is known to have room for so many `bytes`, and to run programs.
pub(crate) fn can_hold_programs(place: &Path, bytes: u64) -> bool {
    // SAFETY: the descriptor is open, zeros are a valid `statvfs`, and the call only fills it in.
    File::open(place).is_ok_and(|place| unsafe {
        let mut system: libc::statvfs = std::mem::zeroed();
        libc::fstatvfs(place.as_raw_fd(), &mut system) == 0
            && system.f_flag & libc::ST_NOEXEC == 0
            && u128::from(system.f_bavail) * u128::from(system.f_frsize) >= u128::from(bytes)
    })
}
