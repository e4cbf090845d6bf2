//! A [`Report`], and what that cannot gain a field for: groups of like changes, places and sizes.

use serde::Serialize;

use super::report::{DataChange, Entry, Report};

/// One side of a comparison.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub label: &'a str,
    pub bytes: &'a [u8],
    /// The content of a source map that is not inside the module.
    pub source_map: Option<&'a [u8]>,
}

impl<'a> Input<'a> {
    pub(crate) fn of(label: &'a str, bytes: &'a [u8]) -> Input<'a> {
        Input { label, bytes, source_map: None }
    }
}

/// All that a comparison finds. It serialises to the `--json` form.
#[derive(Serialize)]
pub(crate) struct Account {
    #[serde(flatten)]
    pub report: Report,
    #[serde(flatten)]
    pub notes: Notes,
}

#[derive(Default, Serialize)]
pub(crate) struct Notes {
    /// The changes that many functions share, the most widespread first.
    pub groups: Vec<Group>,
    /// One for each of the report's diffs.
    pub details: Vec<Detail>,
    /// If both sides are components: which of their core modules the report is about.
    pub component: Option<String>,
}

/// Functions that have a change of one shape, and no change that is theirs alone.
#[derive(Serialize)]
pub(crate) struct Group {
    /// The change, as the first of them has it.
    pub change: String,
    pub functions: Vec<String>,
}

#[derive(Default, Serialize)]
pub(crate) struct Detail {
    /// The bytes of the function on each side that has it.
    pub sizes: [Option<usize>; 2],
    /// For each hunk, the place in the source of its first change on each side.
    pub places: Vec<[Option<String>; 2]>,
    /// The place of the first instruction that changed on the new side, and the function that was inlined there.
    #[serde(skip)]
    pub first_change: Option<(String, Option<String>)>,
    /// The position of its group.
    pub group: Option<usize>,
}

impl Notes {
    /// Those of `changed` that are in no group.
    pub(super) fn ungrouped<'a>(&self, changed: &'a [Entry]) -> Vec<&'a Entry> {
        let grouped: std::collections::HashSet<&String> =
            self.groups.iter().flat_map(|it| &it.functions).collect();
        changed.iter().filter(|entry| !grouped.contains(&entry.name)).collect()
    }
}

impl Account {
    /// The changes in the data that lie inside text, such as the source of a runtime that a compiler carries.
    pub(crate) fn changed_texts(&self) -> Vec<&DataChange> {
        let is_in_text =
            |it: &&DataChange| [&it.new.before, &it.new.after].iter().all(|text| !text.contains("\\00"));
        self.report.data.changes.iter().filter(is_in_text).collect()
    }

    /// The functions that have a change of their own, or came or went: each with the place of its
    /// first change if that is known, and else with its own. If the change is in inlined code, that is given apart.
    pub(crate) fn changed_places(&self) -> Vec<(Entry, Option<Entry>)> {
        let functions = &self.report.functions;
        let placed = |entry: &Entry| {
            let mut diffs = self.report.diffs.iter().zip(&self.notes.details);
            let detail = diffs.find(|(diff, _)| diff.entry.name == entry.name).map(|(_, detail)| detail);
            match detail.and_then(|detail| detail.first_change.clone()) {
                Some((place, Some(name))) => (entry.clone(), Some(Entry { name, place: Some(place) })),
                Some((place, None)) => (Entry { name: entry.name.clone(), place: Some(place) }, None),
                None => (entry.clone(), None),
            }
        };
        let own = self.notes.ungrouped(&functions.changed).into_iter();
        let grouped = self
            .notes
            .groups
            .iter()
            .filter_map(|group| functions.changed.iter().find(|it| it.name == group.functions[0]));
        own.chain(&functions.added).chain(&functions.removed).chain(grouped).map(placed).collect()
    }
}
