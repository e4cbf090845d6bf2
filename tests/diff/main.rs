//! The module comparison and the hunts, on modules written here.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod code;
mod command;
mod data;
mod groups;
mod hunts;
mod malformed;
mod places;
mod rendering;
mod tracing;

use fixpoint::diff::{Entry, Mark, Options, Report, TextReport, compare};

fn assemble(text: &str) -> Vec<u8> {
    wat::parse_str(text).expect("the test's module assembles")
}

fn compare_bytes(old: &[u8], new: &[u8]) -> Report {
    compare(("old", old), ("new", new), &Options::default())
}

fn compare_wat(old: &str, new: &str) -> Report {
    compare_bytes(&assemble(old), &assemble(new))
}

fn names(entries: &[Entry]) -> Vec<&str> {
    entries.iter().map(|entry| entry.name.as_str()).collect()
}

/// The changed lines of every diff, as `-text` and `+text`.
fn changed_lines(report: &Report) -> Vec<String> {
    let hunks = report.diffs.iter().flat_map(|diff| &diff.listing.hunks);
    let lines = hunks.flat_map(|hunk| &hunk.lines);
    let signed = lines.filter_map(|line| match line.mark {
        Mark::Context => None,
        Mark::Removed => Some(format!("-{}", line.text.trim())),
        Mark::Added => Some(format!("+{}", line.text.trim())),
    });
    signed.collect()
}

fn plain_text(report: &Report) -> String {
    TextReport::new(false).summary(report).details(report).finish()
}

fn with_custom_section(mut module: Vec<u8>, name: &str, data: &[u8]) -> Vec<u8> {
    use wasm_encoder::Section;
    let (name, data) = (name.into(), data.into());
    wasm_encoder::CustomSection { name, data }.append_to(&mut module);
    module
}
