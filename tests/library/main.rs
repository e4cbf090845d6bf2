//! The library as other Rust code meets it, and the order of its layers.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod front_door;
mod layers;
mod released;
