//! One compiler does one job. Nothing here knows of manifests, or of what is expected of the result.

pub mod built;
pub mod built_in;
mod cached;
pub mod compiler;
pub(crate) mod filters;
pub(crate) mod isolation;
pub mod output;
pub mod replica;
pub mod sandbox;
pub(crate) mod session;
pub mod steps;
pub(crate) mod surroundings;
