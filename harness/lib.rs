//! A bootstrap harness for self-hosting compilers on WebAssembly.
//!
//! A [`Project`] is a compiler described by a `fixpoint.toml`. [`verify()`] builds
//! its stages, runs every check, and gives a [`Report`] with one [`Verdict`], so
//! a compiler's own `cargo test` can be its gate:
//!
//! ```
//! use fixpoint::{Cache, Engine, Options, Project};
//!
//! let engine = Engine::new(Cache::temporary()?);
//! let project = Project::open("examples/tiny/fixpoint.toml", engine)?;
//! let report = fixpoint::verify(&project, &Options::default(), &())?.report;
//! assert!(report.holds(), "{report}");
//! # anyhow::Ok(())
//! ```
//!
//! | To | Call | And get |
//! |---|---|---|
//! | Open a project | [`Project::open`], with an [`Engine`] and its [`Cache`] | A [`Project`] |
//! | Run the gate | [`verify()`], with [`Options`] and an [`Observer`] | A [`Report`] of [`Check`]s and their [`Failure`]s |
//! | Make the fixpoint the seed | [`bless`] | The same, and whether it was written |
//! | Compare two modules | [`diff()`] | A [`Difference`] |
//! | Find the pass and function at fault | [`bisect`] | A [`Bisection`] |
//! | Shrink a failing program | [`reduce`] | A [`Reduction`] |
//!
//! Each of these results serialises, and the command's `--json` output deserialises as one.
//! An `Err` means bad input or a failing host, never a fault of the compiler.

#[doc(hidden)]
#[path = "../stage0/mod.rs"]
pub mod stage0;

// The layers, from the bottom up: each uses only those before it. Those that are `pub`
// hold paths that have been released.

mod support;

mod wasm;

#[doc(hidden)]
pub mod diff;

mod exec;

mod build;

#[doc(hidden)]
pub mod manifest;

#[doc(hidden)]
pub mod project;

mod suite;

#[doc(hidden)]
pub mod report;

#[doc(hidden)]
pub mod verify;

#[doc(hidden)]
pub mod hunt;

mod strength;

mod history;

#[doc(hidden)]
pub mod mere;

#[doc(hidden)]
pub mod cli;

mod released;

#[doc(hidden)]
pub use released::paths::*;

#[doc(inline)]
pub use {
    diff::{Options as DiffOptions, Report as Difference, compare as diff},
    exec::{cache::Cache, engine::Engine, host::node::Node},
    hunt::{Bisection, ReduceOptions, Reduction, bisect, reduce},
    project::Project,
    report::{Check, Failure, Report, StageRecord, Status, Table, Verdict},
    support::{digest::Digest, quantity::Size},
    verify::{Observer, Options, Scope, Selection, Verified, bless, verify},
};
