//! The `fixpoint` command: arguments in, an exit status out.
//!
//! 0 means that all holds; 1 that a check, a build or a program failed; 2 bad
//! usage, a bad manifest or a failing host.

mod commands;

use std::process::ExitCode;

use commands::output;

/// Cranelift and stage0 spend much of their time allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    set_signals();
    commands::run().unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        ExitCode::from(output::TROUBLE)
    })
}

/// A closed pipe ends the command quietly, as it does any filter. A write past
/// the limit on file size fails like one to a full disk, and does not kill it.
fn set_signals() {
    #[cfg(unix)]
    // SAFETY: no other thread exists yet, and neither disposition runs a handler.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}
