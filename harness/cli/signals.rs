//! A signal in; out, an end that leaves no process and no scratch folder behind.

use crate::exec::host::family;
use crate::support::{files, shutdown};

/// Stops all work, and removes what it had started. The caller then ends the process.
pub(super) fn clean_up() {
    shutdown::begin();
    family::end_all();
    files::remove_scratch_folders();
}

/// The command still dies of the signal, so a closed pipe ends it quietly, as it does any filter.
/// A write past the limit on file size fails like one to a full disk, and does not kill it.
#[cfg(unix)]
pub(super) fn watch() -> anyhow::Result<()> {
    use anyhow::Context;
    use libc::{SIG_IGN, SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ};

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
    family::adopt_orphans();
    Ok(())
}

#[cfg(not(unix))]
pub(super) fn watch() -> anyhow::Result<()> {
    Ok(())
}
