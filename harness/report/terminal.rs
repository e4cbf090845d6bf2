//! A report's parts in, lines for a terminal or a log out.
//!
//! The lines hold ANSI styles; print them through `anstream`, which drops those where they are not wanted.

use std::fmt;

use anstyle::{AnsiColor, Style};

use super::gate::{Check, Report, StageRecord, Status, Table};
use crate::support::text::{self, indent, printable};

pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const QUIET: Style = AnsiColor::Yellow.on_default();
const MOST_FAILURES_SHOWN: usize = 8;

/// One stage: its size, hash, builder and time.
pub fn stage(stage: &StageRecord) -> String {
    let time = if stage.cached { "cached".to_owned() } else { format!("{:.2} s", stage.seconds) };
    format!("{}  {:>8} bytes  {}  by {}  {time}", stage.name, stage.size, stage.sha256, stage.built_by)
}

/// One check, with its failures; its table is shown if it failed or if `with_table`.
pub fn check(check: &Check, with_table: bool) -> String {
    detailed(heading(check), check, with_table)
}

/// A check of the old seed, whose failures are only the reasons for blessing a new one.
pub(crate) fn check_of_old_seed(check: &Check) -> String {
    detailed(heading_with(QUIET, "old", check), check, false)
}

fn detailed(heading: String, check: &Check, with_table: bool) -> String {
    let mut details: Vec<String> = check.notes.iter().map(|note| format!("note: {note}")).collect();
    if with_table || check.status == Status::Failed {
        details.extend(check.table.as_ref().map(table));
    }
    for failure in check.failures.iter().take(MOST_FAILURES_SHOWN) {
        details.push(format!("{}: {}", failure.subject, failure.message.replace('\n', "\n  ")));
    }
    if let Some(more @ 1..) = check.failures.len().checked_sub(MOST_FAILURES_SHOWN) {
        let more = text::count(more, "more failure");
        details.push(format!("... and {more}, which `verify --json FILE` lists"));
    }
    let details = details.iter().map(|detail| indent(&printable(detail), 6));
    std::iter::once(heading).chain(details).collect::<Vec<_>>().join("\n")
}

/// One check with only its first failure, for when a failed bootstrap is the news.
pub(crate) fn check_in_brief(check: &Check) -> String {
    let Some((first, others)) = check.failures.split_first() else {
        return heading(check);
    };
    let more = if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
    format!("{}\n      {}{more}", heading(check), printable(&text::clip(&first.headline())))
}

fn heading(check: &Check) -> String {
    let (style, word) = match check.status {
        Status::Passed => (GOOD, "ok"),
        Status::Failed => (BAD, "FAIL"),
        Status::Skipped | Status::NotConfigured => (QUIET, "skip"),
    };
    heading_with(style, word, check)
}

fn heading_with(style: Style, word: &str, check: &Check) -> String {
    format!("{style}{word:<4}{style:#}  {:<11}  {}", check.name, printable(&check.summary))
}

/// Columns that line up, the first to the left and the others to the right.
pub fn table(table: &Table) -> String {
    let rows: Vec<&Vec<String>> = std::iter::once(&table.columns).chain(&table.rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let cell = |(column, text): (usize, &String)| match column {
        0 => format!("{text:<0$}", width(0)),
        _ => format!("  {text:>0$}", width(column)),
    };
    let lines = rows.iter().map(|row| row.iter().enumerate().map(cell).collect::<String>());
    lines.collect::<Vec<_>>().join("\n")
}

/// What a filter or a shard limited the run to, if anything did.
pub fn partiality(report: &Report) -> Option<String> {
    let what = printable(report.limited_to.as_ref()?);
    Some(format!("{QUIET}partial run:{QUIET:#} only {what}"))
}

/// The end of a run: what was left out, the verdict, and the next command.
pub fn conclusion(report: &Report) -> String {
    let style = if report.holds() { GOOD } else { BAD };
    let mut lines: Vec<String> =
        report.uncontrolled.iter().map(|what| format!("not controlled: {what}")).collect();
    lines.extend(report.kept.iter().map(|folder| format!("the stages are kept in {}", folder.display())));
    lines.extend(partiality(report));
    lines.push(format!(
        "verdict: {style}{}{style:#} ({}) in {:.2} s",
        report.verdict,
        printable(&report.cause),
        report.seconds
    ));
    lines.push(format!("next: {}", printable(&report.next)));
    lines.join("\n")
}

/// The whole report, without styles: what a failed `assert!` should show.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let stages = self.stages.iter().map(stage);
        let checks = self.checks.iter().map(|each| check(each, true));
        let lines: Vec<String> = stages.chain(checks).chain([conclusion(self)]).collect();
        anstream::adapter::strip_str(&lines.join("\n")).fmt(out)
    }
}
