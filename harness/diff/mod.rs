//! Compares two wasm modules from any compiler: bytes in, a [`Report`] out, and
//! that as text or as a page. Nothing here does I/O, fails, or runs a module.
//!
//! Functions, types, globals and data are compared by what they are, so an
//! inserted function is one addition however many indices and addresses it shifts.
//!
//! ```
//! use fixpoint::diff::{Kind, Options, compare};
//!
//! let old = wat::parse_str("(module (func $answer (result i32) i32.const 41))")?;
//! let new = wat::parse_str("(module (func $answer (result i32) i32.const 42))")?;
//! let report = compare(("old", &old), ("new", &new), &Options::default());
//! assert_eq!(report.kind, Kind::Code);
//! assert_eq!(report.functions.changed[0].name, "answer");
//! # Ok::<(), wat::Error>(())
//! ```

mod account;
mod align;
mod code;
mod compare;
mod component;
mod data;
mod details;
pub(crate) mod elf;
mod fate;
pub(crate) mod files;
mod groups;
pub(crate) mod html;
mod hunks;
mod image;
mod items;
mod matching;
mod module;
mod prose;
mod reader;
mod report;
mod shifts;
mod text;

pub(crate) use account::{Account, Input};
pub(crate) use compare::{examine, examine_fully};
pub(crate) use html::page;

pub use compare::compare;
pub use html::html;
pub use hunks::compare_texts;
pub use report::*;
pub use text::TextReport;

pub use crate::support::text::one_line as printable;

/// How much detail a report holds. Its lists of names are always complete.
#[derive(Clone, Debug)]
pub struct Options {
    /// Diff only the functions with this name or source name, changed or not.
    pub function: Option<String>,
    /// The most WAT diffs, and the most changes in the data.
    pub most_diffs: usize,
    /// About the most lines in one diff.
    pub most_lines: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { function: None, most_diffs: 10, most_lines: 40 }
    }
}

/// A few plain lines that say how two modules differ.
pub fn summary(old_label: &str, old: &[u8], new_label: &str, new: &[u8]) -> String {
    let options = Options { most_diffs: 0, ..Options::default() };
    let account = examine(Input::of(old_label, old), Input::of(new_label, new), &options);
    TextReport::new(false).grouped_summary(&account).finish()
}
