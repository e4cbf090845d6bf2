//! What every pass shares.

pub mod core;
pub mod diagnostic;
pub mod limits;
pub mod source;
