//! Two modules' matched items in; out, what became of each.

use rayon::prelude::*;

use super::code::{Judge, Likeness};
use super::items::Item;
use super::module::title;
use super::report::Renaming;
use crate::wasm::names::source_name;

/// What became of one item.
pub struct Fate<'a> {
    pub old: Option<&'a Item>,
    pub new: Option<&'a Item>,
    /// The new side's item, or else the old side's.
    pub latest: &'a Item,
    pub likeness: Likeness,
    /// About how many lines changed.
    pub size: usize,
}

impl Fate<'_> {
    pub fn is_changed_pair(&self) -> bool {
        self.likeness == Likeness::Changed && self.old.is_some() && self.new.is_some()
    }

    /// Whether `wanted` is the item's title on either side, or the source name in that.
    pub fn is_called(&self, wanted: &str) -> bool {
        let mut titles = self.old.into_iter().chain(self.new).map(title);
        titles.any(|title| title == wanted || source_name(&title) == wanted)
    }

    /// A copy of a function that only has another suffix is not renamed.
    pub fn renaming(&self) -> Option<Renaming> {
        let (old, new) = (self.old?, self.new?);
        let differs = source_name(old.name.as_ref()?) != source_name(new.name.as_ref()?);
        differs.then(|| Renaming { old: title(old), new: title(new) })
    }
}

/// Every item's fate, smallest change first.
pub fn fates<'a>(judge: &Judge<'a>) -> Vec<Fate<'a>> {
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
    // Segments at fixed addresses are compared as the memory that they make, not one by one.
    fates.retain(|fate| !fate.old.iter().chain(&fate.new).all(|item| item.is_placed_data()));
    fates.sort_by_key(|fate| fate.size);
    fates
}
