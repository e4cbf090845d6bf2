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
//! From the bottom up: [`engine`] runs one module, and is the only user of
//! wasmtime; [`sandbox`] has one compiler do one job, through the [`cache`];
//! [`chain`] builds stage after stage; [`mod@verify`] holds the checks; [`report`]
//! holds their results. None of these knows any language: [`mere`] and
//! [`stage0`] are reached only through a manifest's `builtin` key.

#[path = "../stage0/mod.rs"]
pub mod stage0;

pub mod artifact;
pub mod bench;
mod builtin;
pub mod cache;
pub mod calls;
pub mod chain;
pub mod compiler;
pub mod corpus;
pub mod diff;
pub mod digest;
pub mod engine;
pub mod files;
pub mod host;
pub mod hunt;
pub mod invocation;
pub mod lock;
pub mod manifest;
pub mod mere;
pub mod mounts;
pub mod parallel;
pub mod project;
pub mod quantity;
pub mod report;
pub mod sandbox;
pub mod steps;
pub mod text;
pub mod verify;

pub use cache::Cache;
pub use engine::Engine;
pub use project::Project;
pub use report::{Report, Verdict};
pub use verify::{Options, bless, verify};
