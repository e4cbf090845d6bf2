//! A signal in; out, an end that leaves no process and no scratch folder behind.

use crate::support::platform::{self, family};
use crate::support::{files, shutdown};

/// Stops all work, and removes what it had started. The caller then ends the process.
pub(super) fn clean_up() {
    shutdown::begin();
    family::end_all();
    files::remove_scratch_folders();
}

pub(super) fn watch() -> anyhow::Result<()> {
    platform::on_fatal_signal(clean_up)?;
    family::adopt_orphans();
    Ok(())
}
