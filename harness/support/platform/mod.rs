//! All that differs between operating systems. No other folder asks which one it is built for.
//!
//! `unix` and `windows` offer the same names, and so do `linux` and `not_linux`, and `diversion` and `no_diversion`.

#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), path = "no_diversion.rs")]
mod diversion;
pub(crate) mod family;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod not_linux;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use diversion::*;
#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use not_linux::*;
#[cfg(unix)]
pub(crate) use unix::*;
#[cfg(windows)]
pub(crate) use windows::*;

/// What the processes that this one has waited for have used.
pub(crate) struct Cost {
    pub processor_seconds: f64,
    /// The most resident memory that any one of them had.
    pub peak_bytes: Option<u64>,
}
