//! A report in; text for a terminal or a log out.

use super::account::{Account, Notes};
use super::prose;
use super::report::{DataChange, Excerpt, Hunk, ItemDiff, Listing, Mark, Report};
use crate::support::text::{counted, one_line};

const NAMES_IN_SUMMARY: usize = 8;
const NAMES_IN_GROUP: usize = 3;
const HASH_DIGITS: usize = 16;

const BOLD: &str = "1";
const RED: &str = "31";
const GREEN: &str = "32";
const CYAN: &str = "36";
const REVERSED: &str = "7";

/// Builds the text of a report, part by part. All that comes from a module is escaped.
pub struct TextReport {
    colour: bool,
    text: String,
}

impl TextReport {
    /// Starts an empty text, which may use ANSI colours.
    pub fn new(colour: bool) -> Self {
        Self { colour, text: String::new() }
    }

    /// Gives the text.
    pub fn finish(self) -> String {
        self.text
    }

    /// Adds the kind of difference, the sections, and the functions that changed, came or went.
    pub fn summary(self, report: &Report) -> Self {
        self.add_summary(report, &Notes::default())
    }

    /// Adds the WAT diffs, then the changed data, and says what is left out.
    pub fn details(self, report: &Report) -> Self {
        self.add_details(report, &Notes::default())
    }

    /// Adds the WAT diffs alone.
    pub fn diffs(self, report: &Report) -> Self {
        self.add_diffs(report, &Notes::default())
    }

    /// Adds one unified diff.
    pub fn listing(self, old_label: &str, new_label: &str, listing: &Listing) -> Self {
        self.add_listing(old_label, new_label, listing, &[])
    }

    /// [`TextReport::summary`], with like changes counted.
    pub(crate) fn grouped_summary(self, account: &Account) -> Self {
        self.add_summary(&account.report, &account.notes)
    }

    /// [`TextReport::details`], with the place of each hunk.
    pub(crate) fn placed_details(self, account: &Account) -> Self {
        self.add_details(&account.report, &account.notes)
    }

    /// [`TextReport::diffs`], with the place of each hunk.
    pub(crate) fn placed_diffs(self, account: &Account) -> Self {
        self.add_diffs(&account.report, &account.notes)
    }

    fn add_summary(mut self, report: &Report, notes: &Notes) -> Self {
        self.line(BOLD, &prose::headline(report));
        for side in [&report.old, &report.new] {
            let (size, hash) = (counted(side.size, "byte"), &side.sha256[..HASH_DIGITS]);
            self.line("", &format!("  {:<10} {size}, sha256 {hash}", side.label));
        }
        for (topic, sentence) in prose::rows(report, notes, NAMES_IN_SUMMARY) {
            self.line("", &format!("  {topic:<10} {sentence}"));
        }
        self
    }

    fn add_details(mut self, report: &Report, notes: &Notes) -> Self {
        self = self.add_diffs(report, notes);
        let left_out = prose::diffs_left_out(report, notes);
        if left_out > 0 {
            let more = counted(left_out, "larger change");
            self.text += &format!("\n{more} not shown: --function NAME shows one, --json names all\n");
        }
        for change in &report.data.changes {
            self.data_change(change);
        }
        let left_out = report.data.places - report.data.changes.len();
        if left_out > 0 {
            self.text += &format!("\n{} in the data not shown\n", counted(left_out, "more change"));
        }
        self
    }

    fn add_diffs(mut self, report: &Report, notes: &Notes) -> Self {
        for (position, ItemDiff { entry, listing }) in report.diffs.iter().enumerate() {
            let detail = notes.details.get(position);
            let place = entry.place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
            let name = prose::shortened(&entry.name) + &prose::shortened(&place);
            self.text.push('\n');
            if listing.hunks.is_empty() {
                self.line(BOLD, &format!("{name} has the same instructions in both"));
            } else {
                let labels = [&report.old, &report.new].map(|side| format!("{}: {name}", side.label));
                self = self.add_listing(&labels[0], &labels[1], listing, detail.map_or(&[], |it| &it.places));
            }
            if let Some(group) = detail.and_then(|detail| notes.groups.get(detail.group?)) {
                let others = &group.functions[1..];
                let names = prose::listed(others.iter().map(|name| prose::shortened(name)), NAMES_IN_GROUP);
                self.line(
                    CYAN,
                    &format!(
                        "a change of this shape is in {} too: {names}",
                        counted(others.len(), "other function")
                    ),
                );
            }
        }
        self
    }

    fn add_listing(
        mut self,
        old_label: &str,
        new_label: &str,
        listing: &Listing,
        places: &[[Option<String>; 2]],
    ) -> Self {
        self.line(BOLD, &format!("--- {old_label}"));
        self.line(BOLD, &format!("+++ {new_label}"));
        for (position, hunk) in listing.hunks.iter().enumerate() {
            self.hunk(hunk, places.get(position).and_then(prose::hunk_place));
        }
        if listing.omitted_lines > 0 {
            self.line(CYAN, &format!("... and {}", counted(listing.omitted_lines, "more changed line")));
        }
        self
    }

    fn hunk(&mut self, hunk: &Hunk, place: Option<String>) {
        let without = |mark| hunk.lines.iter().filter(|line| line.mark != mark).count();
        let (old, new) = (without(Mark::Added), without(Mark::Removed));
        let place = place.map(|place| format!(" {place}")).unwrap_or_default();
        self.line(CYAN, &format!("@@ -{},{old} +{},{new} @@{place}", hunk.old_start, hunk.new_start));
        for line in &hunk.lines {
            let (style, sign) = match line.mark {
                Mark::Context => ("", ' '),
                Mark::Removed => (RED, '-'),
                Mark::Added => (GREEN, '+'),
            };
            self.line(style, &format!("{sign}{}", line.text));
        }
    }

    fn data_change(&mut self, DataChange { old, new }: &DataChange) {
        let range = |it: &Excerpt| format!("{},{}", it.location, it.length);
        self.text.push('\n');
        self.line(CYAN, &format!("@@ data -{} +{} @@", range(old), range(new)));
        for (style, sign, excerpt) in [(RED, '-', old), (GREEN, '+', new)] {
            self.write(style, &format!("{sign}\"{}\" \"", excerpt.before));
            self.write(&format!("{style};{REVERSED}"), &excerpt.changed);
            let end = match excerpt.omitted_bytes {
                0 => format!("\" \"{}\"", excerpt.after),
                omitted => format!("\" and {}", counted(omitted, "more byte")),
            };
            self.line(style, &end);
        }
    }

    fn line(&mut self, style: &str, text: &str) {
        self.write(style, text);
        self.text.push('\n');
    }

    fn write(&mut self, style: &str, text: &str) {
        if self.colour && !style.is_empty() {
            self.text += &format!("\x1b[{style}m{}\x1b[0m", one_line(text));
        } else {
            self.text += &one_line(text);
        }
    }
}
