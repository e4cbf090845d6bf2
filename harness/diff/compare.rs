//! Two modules in, a [`Report`] out: match the items, judge each pair, and say
//! what kind of difference it all comes to.

use std::collections::{HashMap, HashSet};

use wasm_encoder::SectionId;

use super::Options;
use super::account::{Account, Group, Input, Notes};
use super::code::{Judge, Likeness};
use super::component::{self, CorePair};
use super::data::{self, DataLimits};
use super::details::{Choice, Chooser};
use super::fate::{Fate, fates};
use super::groups::{self, Grouping};
use super::items::{Item, ItemKind};
use super::matching::Matching;
use super::module::{Module, title};
use super::report::{Changes, Entry, ItemDiff, Kind, Renaming, Report, SectionChange, Side};
use super::shifts::Shifts;
use crate::wasm::names::module_name;
use crate::wasm::sections::Section;

const NAME_SECTION: &str = "custom \"name\"";
/// How many bytes of changed data are shown for each line that a diff may have.
const BYTES_PER_LINE: usize = 2;

/// Compares two modules, each given with a label. Any bytes at all are accepted.
pub fn compare(old: (&str, &[u8]), new: (&str, &[u8]), options: &Options) -> Report {
    compare_core(Input::of(old.0, old.1), Input::of(new.0, new.1), options, Choice::Smallest).report
}

/// [`compare`], with like changes grouped, and for components too.
pub(crate) fn examine(old: Input, new: Input, options: &Options) -> Account {
    compare_any(old, new, options, Choice::OneOfEachGroup)
}

/// [`examine`], with a diff of every function that changed, came or went.
pub(crate) fn examine_fully(old: Input, new: Input, options: &Options) -> Account {
    compare_any(old, new, options, Choice::Everything)
}

fn compare_any(old: Input, new: Input, options: &Options, choice: Choice) -> Account {
    let Some(CorePair { modules, remark }) = component::first_differing(old.bytes, new.bytes) else {
        return compare_core(old, new, options, choice);
    };
    let mut account =
        compare_core(Input::of(old.label, modules[0]), Input::of(new.label, modules[1]), options, choice);
    account.notes.component = Some(remark);
    account
}

fn compare_core(old: Input, new: Input, options: &Options, choice: Choice) -> Account {
    let ((old, old_side), (new, new_side)) = rayon::join(|| read(old), || read(new));
    let same_sections = core_sections(&old).eq(core_sections(&new));
    let matching = match old.items.list.len() {
        count if same_sections && count == new.items.list.len() => Matching::by_position(count),
        _ => Matching::find(&old.items, &new.items),
    };
    let shifts = Shifts::find(&old, &new, &matching);
    let judge = Judge { old: &old.items, new: &new.items, matching: &matching, shifts: &shifts };
    let comparison = Comparison { old: &old, new: &new, fates: fates(&judge), judge };
    let data_limits = DataLimits {
        changes: options.most_diffs,
        bytes_each: options.most_lines.saturating_mul(BYTES_PER_LINE),
        ignore_tail: comparison.is_partial(),
    };
    let (diffs, notes) = comparison.diffs(options, choice);
    let mut report = Report {
        kind: Kind::Identical,
        kinds: Vec::new(),
        old: old_side,
        new: new_side,
        first_difference: first_difference(old.bytes, new.bytes),
        sections: section_changes(&old, &new),
        functions: comparison.changes(|kind| kind == ItemKind::Function),
        declarations: comparison.changes(|kind| kind != ItemKind::Function),
        data: data::compare(&shifts, &data_limits),
        diffs,
    };
    report.declarations.renamed.extend(renaming_of_module(&old, &new));
    report.kinds = comparison.kinds(&report, same_sections);
    report.kind = report.kinds[0];
    Account { report, notes }
}

fn read(Input { label, bytes, source_map }: Input<'_>) -> (Module<'_>, Side) {
    let module = Module::read(bytes, source_map);
    let side = Side { problem: module.problem(), ..Side::of(label, bytes) };
    (module, side)
}

fn renaming_of_module(old: &Module, new: &Module) -> Option<Renaming> {
    let [old, new] = [old, new].map(|module| module_name(&module.sections).map(|it| format!("module {it}")));
    old.zip(new).filter(|(old, new)| old != new).map(|(old, new)| Renaming { old, new })
}

fn core_sections<'a>(module: &'a Module) -> impl Iterator<Item = &'a [u8]> {
    let core = module.sections.iter().filter(|section| !section.is_custom());
    core.map(|section| &module.bytes[section.range.clone()])
}

fn first_difference(old: &[u8], new: &[u8]) -> Option<usize> {
    (old != new).then(|| old.iter().zip(new).take_while(|(old, new)| old == new).count())
}

fn section_changes(old: &Module, new: &Module) -> Vec<SectionChange> {
    let by_title = |module: &Module| {
        let mut bytes: HashMap<String, Vec<u8>> = HashMap::new();
        for section in &module.sections {
            bytes.entry(section.title()).or_default().extend(&module.bytes[section.range.clone()]);
        }
        bytes
    };
    let (old_bytes, new_bytes) = (by_title(old), by_title(new));
    let mut seen = HashSet::new();
    let titles = old.sections.iter().chain(&new.sections).map(Section::title);
    titles
        .filter(|title| seen.insert(title.clone()) && old_bytes.get(title) != new_bytes.get(title))
        .map(|name| SectionChange {
            old_size: old_bytes.get(&name).map(Vec::len),
            new_size: new_bytes.get(&name).map(Vec::len),
            name,
        })
        .collect()
}

struct Comparison<'a> {
    old: &'a Module<'a>,
    new: &'a Module<'a>,
    judge: Judge<'a>,
    fates: Vec<Fate<'a>>,
}

impl Comparison<'_> {
    fn is_partial(&self) -> bool {
        self.old.read_up_to.or(self.new.read_up_to).is_some()
    }

    /// Whether the item may only seem to be gone or changed, since reading stopped early.
    fn is_beyond_reading(&self, fate: &Fate) -> bool {
        let is_cut = |module: &Module, item: Option<&Item>| {
            module.read_up_to.is_some() && item.is_none_or(Item::is_unfinished)
        };
        is_cut(self.old, fate.old) || is_cut(self.new, fate.new)
    }

    fn entry(&self, fate: &Fate) -> Entry {
        let new_place = fate.new.and_then(|new| self.new.place(new));
        let named = fate.old.filter(|_| fate.latest.name.is_none());
        Entry {
            name: title(named.filter(|old| old.name.is_some()).unwrap_or(fate.latest)),
            place: new_place.or_else(|| self.old.place(fate.old?)),
        }
    }

    fn changes(&self, wanted: impl Fn(ItemKind) -> bool) -> Changes {
        let mut changes = Changes::default();
        for fate in self.fates.iter().filter(|fate| wanted(fate.latest.kind)) {
            let name = || self.entry(fate).name;
            match (fate.old, fate.new, fate.likeness) {
                _ if self.is_beyond_reading(fate) => changes.not_compared += 1,
                (None, _, _) => changes.added.push(self.entry(fate)),
                (_, None, _) => changes.removed.push(self.entry(fate)),
                (_, _, Likeness::Changed) => changes.changed.push(self.entry(fate)),
                (_, _, Likeness::Shifted) => changes.shifted.push(name()),
                (_, _, Likeness::Permuted) => changes.moved.push(name()),
                (Some(old), Some(new), _) if old.index != new.index => changes.moved.push(name()),
                (Some(old), Some(new), _) if self.is_reencoded(old, new) => changes.reencoded.push(name()),
                _ => changes.same += 1,
            }
            changes.renamed.extend(fate.renaming());
        }
        changes
    }

    fn is_reencoded(&self, old: &Item, new: &Item) -> bool {
        old.operands == new.operands
            && self.old.body(old) != self.new.body(new)
            && self.old.contents(SectionId::Type) == self.new.contents(SectionId::Type)
    }

    fn diffs(&self, options: &Options, choice: Choice) -> (Vec<ItemDiff>, Notes) {
        let is_grouped = choice != Choice::Smallest && options.function.is_none() && !self.is_partial();
        let groups = if is_grouped { groups::find(&self.judge, &self.fates) } else { Vec::new() };
        let chooser = Chooser {
            modules: [self.old, self.new],
            judge: &self.judge,
            fates: &self.fates,
            groups: &groups,
        };
        let shown = chooser.diffs(choice, options, |fate| !self.is_beyond_reading(fate)).into_iter();
        let (diffs, details) =
            shown.map(|it| (ItemDiff { entry: self.entry(it.fate), listing: it.listing }, it.detail)).unzip();
        let named = |group: &Grouping| Group {
            change: group.change.clone(),
            functions: group.members.iter().map(|&member| self.entry(&self.fates[member]).name).collect(),
        };
        (diffs, Notes { groups: groups.iter().map(named).collect(), details, component: None })
    }

    fn kinds(&self, report: &Report, same_sections: bool) -> Vec<Kind> {
        if report.first_difference.is_none() {
            return vec![Kind::Identical];
        }
        let holds_data = |kind| matches!(kind, ItemKind::Memory | ItemKind::Data);
        let (partial, code) = (self.is_partial(), self.has_changed(|kind| !holds_data(kind)));
        let bytes = &report.data;
        let data =
            self.has_changed(holds_data) || bytes.places + bytes.shifted_bytes > 0 || bytes.layout_differs;
        // With the data in place, what shifted can only be table slots.
        let shifted = self.fates.iter().any(|fate| fate.likeness == Likeness::Shifted);
        let moved_segments = !data && !partial && !self.old.image.indices().eq(self.new.image.indices());
        let order = self.is_reordered() || moved_segments || shifted && !data && !code;
        // Custom sections describe the rest, so they count only when that is unchanged.
        let explained = partial || code || data || order;
        let differs = |is_it: fn(&str) -> bool| report.sections.iter().any(|it| is_it(&it.name));
        let renamed = !report.functions.renamed.is_empty();
        let names = renamed || !explained && differs(|name| name == NAME_SECTION);
        let custom = !explained && differs(|name| name.starts_with("custom") && name != NAME_SECTION);
        let encoding =
            !report.functions.reencoded.is_empty() || !(explained || same_sections && (names || custom));
        let all = [
            (partial, Kind::Unreadable),
            (code, Kind::Code),
            (data, Kind::Data),
            (order, Kind::Order),
            (names, Kind::Names),
            (custom, Kind::Custom),
            (encoding, Kind::Encoding),
        ];
        all.into_iter().filter_map(|(applies, kind)| applies.then_some(kind)).collect()
    }

    /// Whether an item of a `wanted` kind changed, came or went.
    fn has_changed(&self, wanted: impl Fn(ItemKind) -> bool) -> bool {
        let mut changed = self.fates.iter().filter(|fate| fate.likeness == Likeness::Changed);
        changed.any(|fate| wanted(fate.latest.kind) && !self.is_beyond_reading(fate))
    }

    /// Items that are only pushed along by an insertion keep their order.
    fn is_reordered(&self) -> bool {
        let pairs = self.judge.matching.pairs();
        let listed = pairs.filter(|&(old, _)| !self.old.items.list[old].is_placed_data());
        !listed.map(|(_, new)| new).is_sorted()
            || self.fates.iter().any(|fate| fate.likeness == Likeness::Permuted)
    }
}
