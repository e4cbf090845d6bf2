//! From "two stages disagree" to the place at fault.
//!
//! [`first_differing_dump`] names a pass, [`trace()`] a function, [`bisect()`] the pass and
//! then the decision or function behind a failure, and [`reduce()`] the smallest input
//! that shows it. All that they know of a compiler is its `[debug]` table.

mod bisect;
mod case_files;
mod culprit;
mod decisions;
mod dumps;
mod edits;
mod failing;
mod failure;
mod guilty_edits;
mod instrument;
mod mirror;
mod outline;
mod pass_search;
mod passes;
mod patches;
mod patience;
mod reduce;
mod search;
mod shrink;
mod splice;
mod subject;
mod symptom;
mod trace;
mod traced;

pub(crate) use bisect::bisect_in_full;
pub(crate) use dumps::compare_passes;
pub(crate) use reduce::reduce_and_advise;
pub(crate) use traced::placed_trace_of_compilers;

pub use bisect::bisect;
pub use dumps::first_differing_dump;
pub(crate) use mirror::{CANDIDATE, Mirror};
pub use reduce::{ReduceOptions, Reduction, reduce};
pub(crate) use shrink::{Finding, Shrinker};
pub use subject::same_result;
pub use trace::{Run, trace};
pub use traced::{stage_for_tracing, trace_compilers};

pub use crate::manifest::DebugTable;
pub use crate::report::bisection::Bisection;
pub use crate::report::dumps::{DumpDifference, Dumps};
pub use crate::report::trace::{NamedCall, Next, Suspect, Trace};
