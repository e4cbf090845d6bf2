//! A process that has been told to end: work that must be finished first, and work that must not go on.
//!
//! Its commands are killed and its scratch folders removed while other threads still run.
//! What those would make of that must never be printed or saved.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, RwLock};

/// Set by a signal's handler, before any thread can see what else the signal did.
pub(crate) static IS_ENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

static TURN: RwLock<()> = RwLock::new(());

/// Never returns if the process is ending.
pub(crate) fn stop_here_if_ending() {
    while IS_ENDING.load(Ordering::SeqCst) {
        std::thread::park();
    }
}

/// Does all of `work`, which is brief and calls nothing of this file, or none of it.
pub(crate) fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    stop_here_if_ending();
    let _turn = TURN.read();
    work()
}

/// Waits for all uninterrupted work, and lets no more start.
pub(crate) fn begin() {
    IS_ENDING.store(true, Ordering::SeqCst);
    std::mem::forget(TURN.write());
}
