//! One run of one artifact: what it is given, what runs it, and what came of it.
//! Nothing here knows that the artifact may be a compiler.

pub(crate) mod allowance;
pub mod artifact;
pub(crate) mod assembly;
pub mod cache;
pub mod conditions;
pub mod engine;
pub mod host;
pub mod invocation;
pub mod mounts;
pub mod reads;
pub mod stack;
pub mod variation;
