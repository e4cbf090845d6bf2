//! What stands in elsewhere for each name of `linux.rs`, which says what they mean.

use std::path::Path;
use std::process::Command;

pub(crate) const CAN_CHOOSE_CORES: bool = false;

pub(crate) fn confine_to_one_core(_: &mut Command) {}

pub(crate) fn prefer_huge_pages(_start: *mut u8, _length: usize) {}

pub(crate) fn can_hold_programs(_: &Path, _bytes: u64) -> bool {
    false
}
