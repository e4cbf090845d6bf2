//! The `fixpoint` command, tested from outside: on toy compilers, on examples/tiny, and on Mere.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod adapters;
mod bench;
mod blame;
mod cache;
mod corpus;
mod coverage;
mod determinism;
mod docs;
mod fuzzing;
mod host_stages;
mod limits;
mod manifest;
mod mere;
mod mutate;
mod ordinary_files;
mod other_compilers;
mod processes;
mod recording;
mod reference;
mod reports;
mod run;
mod sources;
mod stage_keys;
mod stopping;
mod toy;
mod trust;
mod verdicts;
