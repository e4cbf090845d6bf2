//! `compare`, `bisect --git`, `audit` and `REV:stage2`, on small git repositories made from examples/tiny.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod action;
mod audit;
mod clones;
mod compare;
mod hosts;
mod manual;
mod operands;
mod reports;
mod search;
mod tiny;
