//! The promises of the self-hosted compiler and its runtime, held against the modules that stage2 emits.

#[path = "../support/mod.rs"]
mod support;

mod closures;
mod code;
mod collector;
mod compile;
mod engine_limits;
mod explain;
mod growth;
mod hoist;
mod imports;
mod inlining;
mod ir_check;
mod large_functions;
mod large_programs;
mod limits;
mod line_ends;
mod numeric;
mod places;
mod recursion;
mod runtime;
mod tail_calls;
mod unroll;
mod wasi_host;
mod wide_objects;
