//! How much a green run of the gate is worth, and ways to make it worth more.

pub(crate) mod fuzz;
