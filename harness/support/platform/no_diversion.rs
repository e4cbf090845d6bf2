//! What stands in elsewhere for each name of `diversion.rs`, which says what they mean.

use std::thread::JoinHandle;

pub(crate) const CAN_DIVERT: bool = false;

pub(crate) const TRAP_INSTRUCTION: &[u8] = &[];

pub(crate) fn has_own_frame(_function: &[u8], _offset: usize) -> bool {
    false
}

/// # Safety
///
/// As in `diversion.rs`.
pub(crate) unsafe fn divertible<T>(_guide: &dyn Fn(usize) -> Option<usize>, work: impl FnOnce() -> T) -> T {
    work()
}

pub(crate) fn nudge<T>(_: &JoinHandle<T>) {}
