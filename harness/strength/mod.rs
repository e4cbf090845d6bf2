//! How much a green run of the gate is worth, and ways to make it worth more.

pub(crate) mod coverage;
mod edits;
pub(crate) mod fuzz;
pub(crate) mod mutate;
mod reach;
