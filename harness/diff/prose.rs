//! A report in; out, the sentences that the text and the page both say.

use super::account::Notes;
use super::component::NOT_CORE;
use super::report::{Changes, DataChanges, Entry, Kind, Report, SectionChange, Side};
use crate::support::text::{counted, grouped};

/// Longer names are cut.
const LONGEST_NAME: usize = 160;
/// So many sections are always listed, which is all that an ordinary module has.
const SECTIONS_IN_FULL: usize = 16;

pub fn headline(report: &Report) -> String {
    let pair = format!("{} and {}", report.old.label, report.new.label);
    let word = |kind: &Kind| match kind {
        Kind::Identical => "nothing",
        Kind::Unreadable => "unreadable bytes",
        Kind::Code => "code",
        Kind::Data => "data",
        Kind::Order => "order",
        Kind::Names => "names",
        Kind::Custom => "custom sections",
        Kind::Encoding => "encoding",
    };
    match report.kinds.as_slice() {
        [Kind::Identical] => format!("{pair} are identical"),
        [kind @ (Kind::Code | Kind::Unreadable)] => format!("{pair} differ: {}", word(kind)),
        [kind] => format!("{pair} differ: {} only", word(kind)),
        kinds => format!("{pair} differ: {}", kinds.iter().map(word).collect::<Vec<_>>().join(", ")),
    }
}

/// The summary as (topic, sentence) rows. Each list gives at most `most_names` names.
pub fn rows(report: &Report, notes: &Notes, most_names: usize) -> Vec<(&'static str, String)> {
    let mut rows: Vec<_> = [&report.old, &report.new].into_iter().filter_map(problem).collect();
    rows.extend(notes.component.clone().map(|remark| ("component", remark)));
    let Some(offset) = report.first_difference else {
        return rows;
    };
    let sections = listed(report.sections.iter().map(section), most_names.max(SECTIONS_IN_FULL));
    rows.push(("sections", sections));
    rows.push(("functions", counts(&report.functions)));
    let both = [&report.functions, &report.declarations];
    let entries = |list: fn(&Changes) -> &Vec<Entry>| {
        listed(both.into_iter().flat_map(list).map(|entry| shortened(&entry.name)), most_names)
    };
    let own = notes.ungrouped(&report.functions.changed).into_iter().chain(&report.declarations.changed);
    rows.push(("changed", listed(own.map(|entry| shortened(&entry.name)), most_names)));
    let (shown, others) = notes.groups.split_at(notes.groups.len().min(most_names / 2));
    rows.extend(
        shown
            .iter()
            .map(|it| ("alike", format!("{}: {}", counted(it.functions.len(), "function"), it.change))),
    );
    if !others.is_empty() {
        let functions = counted(others.iter().map(|group| group.functions.len()).sum(), "function");
        rows.push(("alike", format!("{functions} in {}", counted(others.len(), "smaller group"))));
    }
    rows.push(("added", entries(|changes| &changes.added)));
    rows.push(("removed", entries(|changes| &changes.removed)));
    let renamed = both.into_iter().flat_map(|changes| &changes.renamed);
    let renamed = renamed.map(|it| format!("{} -> {}", shortened(&it.old), shortened(&it.new)));
    rows.push(("renamed", listed(renamed, most_names)));
    rows.push(("data", data(&report.data)));
    if matches!(report.kind, Kind::Encoding | Kind::Custom | Kind::Unreadable) {
        rows.push(("bytes", format!("first differ at offset {offset} ({offset:#x})")));
    }
    rows.retain(|(_, sentence)| !sentence.is_empty());
    rows
}

fn problem(side: &Side) -> Option<(&'static str, String)> {
    let problem = side.problem.as_ref()?;
    if problem.message == NOT_CORE {
        return Some(("component", format!("{}: {NOT_CORE}", side.label)));
    }
    let mut sentence = format!("{} at offset {1} ({1:#x})", side.label, problem.offset);
    sentence.extend(problem.function.iter().map(|name| format!(", in {}", shortened(name))));
    sentence += &format!(": {}", shortened(&problem.message));
    sentence.extend(problem.read_up_to.map(|end| format!("; compared up to offset {end}")));
    Some(("invalid", sentence))
}

fn section(change: &SectionChange) -> String {
    let name = shortened(&change.name);
    match (change.old_size, change.new_size) {
        (None, _) => format!("{name} (added)"),
        (_, None) => format!("{name} (removed)"),
        (Some(old), Some(new)) if old == new => name,
        (Some(old), Some(new)) => {
            let sign = if new > old { '+' } else { '-' };
            format!("{name} ({sign}{})", counted(old.abs_diff(new), "byte"))
        }
    }
}

fn counts(changes: &Changes) -> String {
    let counts = [
        (changes.changed.len(), "changed"),
        (changes.added.len(), "added"),
        (changes.removed.len(), "removed"),
        (changes.shifted.len(), "with shifted addresses only"),
        (changes.moved.len(), "only moved"),
        (changes.reencoded.len(), "only encoded differently"),
        (changes.same, "the same"),
        (changes.not_compared, "not compared"),
    ];
    let present = counts.into_iter().filter(|(count, _)| *count > 0);
    listed(present.map(|(count, what)| format!("{} {what}", grouped(count as u64))), usize::MAX)
}

fn data(data: &DataChanges) -> String {
    let mut parts = Vec::new();
    if data.places > 0 {
        let [removed, added] = [data.removed_bytes, data.added_bytes].map(|it| grouped(it as u64));
        parts.push(format!("changed in {} (-{removed} +{added} bytes)", counted(data.places, "place")));
    } else if data.layout_differs {
        parts.push("the same bytes, at other addresses or in other segments".to_owned());
    }
    if data.shifted_bytes > 0 {
        parts.push(format!("{} of shifted addresses", counted(data.shifted_bytes, "byte")));
    }
    parts.join(", ")
}

pub fn listed(mut names: impl Iterator<Item = String>, most: usize) -> String {
    let shown = names.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {} more", grouped(more as u64)),
    }
}

pub fn shortened(name: &str) -> String {
    cut_to(name, LONGEST_NAME)
}

/// `text`, or its first `most_bytes` and three dots.
pub fn cut_to(text: &str, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    format!("{}...", &text[..text.floor_char_boundary(most_bytes)])
}

/// How many changed functions and declarations have no diff, and are in no group that has one.
pub fn diffs_left_out(report: &Report, notes: &Notes) -> usize {
    let changed = report.functions.changed.len() + report.declarations.changed.len();
    let mut groups: Vec<usize> = notes.details.iter().filter_map(|detail| detail.group).collect();
    let alone = report.diffs.len() - groups.len();
    groups.dedup();
    changed.saturating_sub(
        alone + groups.iter().map(|&group| notes.groups[group].functions.len()).sum::<usize>(),
    )
}

/// Where a hunk's change is in the source: on the new side, or failing that, on the old.
pub fn hunk_place([old, new]: &[Option<String>; 2]) -> Option<String> {
    new.as_deref().or(old.as_deref()).map(shortened)
}
