//! The promises of the self-hosted compiler's back end, held against the modules that stage2 emits.

mod code;
mod collector;
mod explain;
mod inlining;
mod ir_check;
mod limits;
mod numeric;
mod recursion;
mod runtime;
mod stage2;
mod tail_calls;
mod unroll;
