//! Fuzzing: mutants of the corpus go to both compilers and the pragma reader, and mutated modules
//! to `diff`. Each target is a quick, seeded test; `campaign` says how to make it a long run.

#[path = "../support/mod.rs"]
mod support;

mod campaign;
mod corpus;
mod diff;
mod edits;
mod memory_cap;
mod pragmas;
mod stage0;
mod stage2;
