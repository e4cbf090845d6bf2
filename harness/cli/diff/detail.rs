//! The options of `fixpoint diff` in; out, how much a report is to hold, and its text.

use super::Arguments;
use crate::cli::output;
use crate::diff::{Account, Options, TextReport};

pub const PAGE: Options = Options { function: None, most_diffs: 200, most_lines: 300 };
const ONE_FUNCTION: Options = Options { function: None, most_diffs: 100, most_lines: 100_000 };

pub fn options(arguments: &Arguments) -> Options {
    match &arguments.function {
        Some(name) => Options { function: Some(name.clone()), ..ONE_FUNCTION },
        None if arguments.stat => Options { most_diffs: 0, ..Options::default() },
        None => Options::default(),
    }
}

pub fn summary(report: &Account) -> TextReport {
    TextReport::new(output::wants_colour()).grouped_summary(report)
}

pub fn render(report: &Account, arguments: &Arguments) -> String {
    match arguments.function {
        Some(_) => summary(report).placed_diffs(report).finish(),
        None if arguments.stat => summary(report).finish(),
        None => summary(report).placed_details(report).finish(),
    }
}
