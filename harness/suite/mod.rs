//! Programs with expected results, and the one place that builds, runs and judges one.
//!
//! A [`Program`] and a [`Builder`] in, an [`Attempt`] out. What went wrong is a [`Fault`], which is
//! data: nothing here words it, or knows which verdict it calls for.

mod builder;
mod case;
mod directives;
mod fault;
mod ir_check;
mod metered;
mod passes;
pub mod probes;
mod program;
mod record;
mod recorded;
mod transcript;

pub(crate) use builder::Builder;
pub use case::Case;
pub use directives::Directives;
pub(crate) use fault::{Fault, Overflow, UnequalLine};
pub(crate) use ir_check::IrComplaint;
pub(crate) use program::{Attempt, Program, Runs, run_in_fresh_folder};
pub(crate) use recorded::Recorded;
pub(crate) use transcript::Transcript;
