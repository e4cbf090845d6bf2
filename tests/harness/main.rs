//! The `fixpoint` command, tested from outside: on toy compilers, on examples/tiny, and on Mere.

#![cfg(unix)]

mod cache;
mod corpus;
mod docs;
mod manifest;
mod mere;
mod other_compilers;
mod reports;
mod run;
mod support;
mod toy;
mod trust;
mod verdicts;
