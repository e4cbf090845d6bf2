//! Two modules in, a [`Report`] out: match the items, judge each pair, and say
//! what kind of difference it all comes to.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use wasm_encoder::SectionId;

use super::Options;
use super::code::{Judge, Likeness};
use super::data::{self, DataLimits};
use super::items::{Item, ItemKind};
use super::matching::Matching;
use super::module::{Module, title};
use super::names::source_name;
use super::report::{Changes, Entry, ItemDiff, Kind, Renaming, Report, SectionChange, Side};
use super::sections::Section;
use super::shifts::Shifts;

const NAME_SECTION: &str = "custom \"name\"";
const BYTES_PER_LINE: usize = 2;

/// Compares two modules, each given with a label. Any bytes at all are accepted.
pub fn compare(old: (&str, &[u8]), new: (&str, &[u8]), options: &Options) -> Report {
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
        diffs: comparison.diffs(options),
    };
    report.kinds = comparison.kinds(&report, same_sections);
    report.kind = report.kinds[0];
    report
}

fn read<'a>((label, bytes): (&str, &'a [u8])) -> (Module<'a>, Side) {
    let module = Module::read(bytes);
    let side = Side { problem: module.problem(), ..Side::of(label, bytes) };
    (module, side)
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

/// What became of one item.
struct Fate<'a> {
    old: Option<&'a Item>,
    new: Option<&'a Item>,
    /// The new side's item, or else the old side's.
    latest: &'a Item,
    likeness: Likeness,
    /// About how many lines changed.
    size: usize,
}

impl Fate<'_> {
    fn is_changed_pair(&self) -> bool {
        self.likeness == Likeness::Changed && self.old.is_some() && self.new.is_some()
    }

    /// Whether `wanted` is the item's title on either side, or the source name in that.
    fn is_called(&self, wanted: &str) -> bool {
        let mut titles = self.old.into_iter().chain(self.new).map(title);
        titles.any(|title| title == wanted || source_name(&title) == wanted)
    }
}

/// Every item's fate, smallest change first.
fn fates<'a>(judge: &Judge<'a>) -> Vec<Fate<'a>> {
    let (old_items, new_items) = (&judge.old.list, &judge.new.list);
    let alone = |old, new, latest| Fate { old, new, latest, likeness: Likeness::Changed, size: 0 };
    let of_old = |(old, partner): (&'a Item, &Option<usize>)| {
        let Some(new) = partner.map(|new| &new_items[new]) else {
            return alone(Some(old), None, old);
        };
        let likeness = judge.likeness(old, new);
        let size = if likeness == Likeness::Changed { judge.estimate(old, new) } else { 0 };
        Fate { old: Some(old), new: Some(new), latest: new, likeness, size }
    };
    let mut fates: Vec<Fate> = old_items.par_iter().zip(&judge.matching.new_of_old).map(of_old).collect();
    let added = new_items.iter().zip(&judge.matching.old_of_new).filter(|(_, old)| old.is_none());
    fates.extend(added.map(|(new, _)| alone(None, Some(new), new)));
    fates.retain(|fate| !fate.old.iter().chain(&fate.new).all(|item| is_placed_data(item)));
    fates.sort_by_key(|fate| fate.size);
    fates
}

/// Segments at fixed addresses are compared as the memory that they make, not one by one.
fn is_placed_data(item: &Item) -> bool {
    item.shape.starts_with("(data (i32.const \u{1}) ") || item.shape.starts_with("(data (i64.const \u{1}) ")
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
            changes.renamed.extend(renaming(fate));
        }
        changes
    }

    fn is_reencoded(&self, old: &Item, new: &Item) -> bool {
        old.operands == new.operands
            && self.old.body(old) != self.new.body(new)
            && self.old.contents(SectionId::Type) == self.new.contents(SectionId::Type)
    }

    fn diffs(&self, options: &Options) -> Vec<ItemDiff> {
        let is_wanted = |fate: &&Fate| match &options.function {
            Some(name) => fate.is_called(name),
            None => fate.is_changed_pair() && !self.is_beyond_reading(fate),
        };
        let wanted: Vec<&Fate> = self.fates.iter().filter(is_wanted).take(options.most_diffs).collect();
        let diff = |fate: &Fate| {
            // One who asks for a function that only shifted is shown the shifts.
            let tolerated =
                if fate.likeness == Likeness::Changed { Likeness::Shifted } else { Likeness::Same };
            let listing = self.judge.listing(fate.old, fate.new, tolerated, options.most_lines);
            ItemDiff { entry: self.entry(fate), listing }
        };
        let mut diffs: Vec<ItemDiff> = wanted.into_par_iter().map(diff).collect();
        diffs.sort_by_key(|diff| diff.listing.changed_lines);
        diffs
    }

    fn kinds(&self, report: &Report, same_sections: bool) -> Vec<Kind> {
        if report.first_difference.is_none() {
            return vec![Kind::Identical];
        }
        let changed = |of_data: bool| {
            self.fates.iter().any(|fate| {
                fate.likeness == Likeness::Changed
                    && matches!(fate.latest.kind, ItemKind::Memory | ItemKind::Data) == of_data
                    && !self.is_beyond_reading(fate)
            })
        };
        let (partial, code) = (self.is_partial(), changed(false));
        let bytes = &report.data;
        let data = changed(true) || bytes.places + bytes.shifted_bytes > 0 || bytes.layout_differs;
        // With the data in place, what shifted can only be table slots.
        let shifted = self.fates.iter().any(|fate| fate.likeness == Likeness::Shifted);
        let order = self.is_reordered() || shifted && !data && !code;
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

    /// Items that are only pushed along by an insertion keep their order.
    fn is_reordered(&self) -> bool {
        let pairs = self.judge.matching.pairs();
        let listed = pairs.filter(|&(old, _)| !is_placed_data(&self.old.items.list[old]));
        !listed.map(|(_, new)| new).is_sorted()
            || self.fates.iter().any(|fate| fate.likeness == Likeness::Permuted)
    }
}

/// A copy of a function that only has another suffix is not renamed.
fn renaming(fate: &Fate) -> Option<Renaming> {
    let (old, new) = (fate.old?, fate.new?);
    let differs = source_name(old.name.as_ref()?) != source_name(new.name.as_ref()?);
    differs.then(|| Renaming { old: title(old), new: title(new) })
}
