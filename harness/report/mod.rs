//! Results as data, and all the words for them. Nothing here builds or runs anything.
//!
//! | Files | Hold |
//! |---|---|
//! | `gate` | The [`Report`] of a run of the gate, which `terminal`, `junit` and `github` render |
//! | `finding`, `advice` | What a check finds, and what to do next, as data |
//! | `problems`, `faults`, `endings`, `backtrace` | The words for those, for a program's fault, and for how a run ended |
//! | `determinism` | What was varied and what was not, with its words |
//! | `bisection`, `dumps`, `symptom`, `trace` | What the hunts find, each with its words |
//! | `coverage`, `mutation` | How strong the gate is; `lcov` and `coverage_page` render the first |
//! | `comparison/`, `culprit`, `audit` | What the history shows: of a change, of a search, and of the seeds |
//! | `fuzzing` | What the fuzzer finds, with its words |

pub(crate) mod advice;
pub(crate) mod audit;
pub(crate) mod backtrace;
pub(crate) mod bisection;
pub(crate) mod comparison;
pub(crate) mod coverage;
pub(crate) mod coverage_page;
pub(crate) mod culprit;
pub(crate) mod determinism;
pub(crate) mod dumps;
pub(crate) mod edits;
pub(crate) mod endings;
mod faults;
pub(crate) mod finding;
pub(crate) mod fuzzing;
mod gate;
pub mod github;
pub mod junit;
pub(crate) mod lcov;
pub(crate) mod mutation;
mod problems;
pub(crate) mod symptom;
pub mod terminal;
pub(crate) mod trace;

pub use gate::{Check, Failure, Report, StageRecord, Status, Table, Verdict};

/// The note for a check that took some of its `things` from an earlier run, and did not make them again.
pub(crate) fn from_cache(taken: usize, all: usize, thing: &str) -> Option<String> {
    (taken > 0).then(|| format!("{taken} of {} came from the cache", crate::support::text::count(all, thing)))
}
