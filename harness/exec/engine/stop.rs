//! The error by which the host ends a run. Wasmtime carries it out of the module like a trap.

use std::fmt;

use crate::exec::invocation::Ending;

/// Why the host ends a run from inside a call.
#[derive(Debug)]
pub(super) enum Stop {
    Ended(Ending),
    /// The host's fault, which must not be blamed on the module.
    HostFailed(&'static str),
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Ended(ending) => ending.fmt(out),
            Stop::HostFailed(how) => out.write_str(how),
        }
    }
}

impl std::error::Error for Stop {}
