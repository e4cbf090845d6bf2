//! Plumbing that knows nothing of compilers or of WebAssembly.

pub(crate) mod bundle;
pub mod digest;
pub mod files;
pub mod parallel;
pub mod platform;
pub mod quantity;
pub mod shutdown;
pub mod text;
pub mod tsv;
pub(crate) mod workplace;
