//! A report in, GitHub Actions' annotations and step summary out.

use std::path::Path;

use super::gate::{Failure, Report, Status};
use crate::support::files::slash_separated;
use crate::support::text::{count, indent, printable};

/// GitHub shows ten error annotations for a step, and drops the rest.
const MOST_ANNOTATIONS: usize = 10;
const MOST_FAILURES_IN_SUMMARY: usize = 30;

/// GitHub drops a step's summary that is larger.
const LARGEST_SUMMARY: usize = 1 << 20;
const LARGEST_FAILURE: usize = 8 << 10;
const CUT: &str = "\n\n(The rest is in the log.)\n";

/// Workflow commands for the failures, those behind the verdict first.
/// `folder` leads from the repository's root to the manifest.
pub fn annotations(report: &Report, folder: &Path) -> Vec<String> {
    let mut failures: Vec<&Failure> = report.failures().map(|(_, failure)| failure).collect();
    failures.sort_by_key(|failure| failure.verdict);
    let annotate = |failure: &&Failure| {
        let path = failure.file.as_ref().map(|file| slash_separated(&folder.join(file)));
        let file = path.map(|path| format!("file={},", property(&path)));
        let title = property(&format!("{}: {}", failure.verdict, failure.subject));
        let message = data(&format!("{}\nnext: {}", failure.message, failure.next));
        format!("::error {}title={title}::{message}", file.unwrap_or_default())
    };
    failures.iter().take(MOST_ANNOTATIONS).map(annotate).collect()
}

/// `text` for the log, changed so that the runner takes none of it for a workflow command.
pub fn inert(text: &str) -> String {
    let defuse = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ": :", 1),
        false => line.to_owned(),
    };
    text.split_inclusive('\n').map(defuse).collect::<String>().replace("##[", "## [")
}

/// A command's message. A carriage return, which would also end it, is not printable.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// Markdown for the step's summary page.
pub fn summary(report: &Report) -> String {
    fitted(whole_summary(report), 0)
}

/// `markdown`, cut to fit on a summary page that already has `taken` bytes.
pub(crate) fn fitted(markdown: String, taken: usize) -> String {
    cut(markdown, LARGEST_SUMMARY.saturating_sub(taken))
}

/// At most `room` bytes of `text`, and a remark if that is not all of it.
fn cut(text: String, room: usize) -> String {
    match room.checked_sub(CUT.len()) {
        _ if text.len() <= room => text,
        Some(room) => format!("{}{CUT}", &text[..text.floor_char_boundary(room)]),
        None => String::new(),
    }
}

fn whole_summary(report: &Report) -> String {
    let partial = report.limited_to.as_ref().map(|what| format!(" (partial: only {})", literal(what)));
    let mut lines = vec![
        format!("## Verdict: {}{}\n", report.verdict, partial.unwrap_or_default()),
        format!("{}\n", literal(&report.cause)),
        "| Stage | Built by | Bytes | SHA-256 |\n|---|---|--:|---|".to_owned(),
    ];
    for stage in &report.stages {
        lines.push(format!("| {} | {} | {} | `{}` |", stage.name, stage.built_by, stage.size, stage.sha256));
    }
    lines.push("\n| Check | Result | |\n|---|---|---|".to_owned());
    for check in &report.checks {
        let result = match check.status {
            Status::Passed => "passed",
            Status::Failed => "**failed**",
            Status::Skipped | Status::NotConfigured => "skipped",
        };
        lines.push(format!("| {} | {result} | {} |", check.name, literal(&check.summary)));
    }
    let notes = report.checks.iter().flat_map(|check| &check.notes).map(|note| format!("Note: {note}"));
    let remarks = notes.chain(report.uncontrolled.iter().map(|what| format!("Not controlled: {what}")));
    lines.extend(remarks.map(|remark| cut(format!("\n{}", literal(&remark)), LARGEST_FAILURE)));
    for (_, failure) in report.failures().take(MOST_FAILURES_IN_SUMMARY) {
        let section = format!("\n### {}\n\n{}", literal(&failure.subject), code_block(&failure.message));
        lines.push(cut(section, LARGEST_FAILURE));
    }
    if let Some(more @ 1..) = report.failures().count().checked_sub(MOST_FAILURES_IN_SUMMARY) {
        lines.push(format!("\nAnd {}.", count(more, "more failure")));
    }
    lines.push(format!("\nNext:\n\n{}\n", code_block(&report.next)));
    lines.join("\n")
}

/// One line in which no character means anything to Markdown or HTML.
pub(super) fn literal(text: &str) -> String {
    let escape = |character: char| match character {
        '\n' => " ".to_owned(),
        _ if character.is_ascii_punctuation() => format!("\\{character}"),
        _ => character.to_string(),
    };
    printable(text).chars().map(escape).collect()
}

/// An indented block, which nothing inside it can close.
pub(super) fn code_block(text: &str) -> String {
    indent(&printable(text), 4)
}
