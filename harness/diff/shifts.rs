//! Two modules' data and tables in; out, whether two different numbers are the
//! same address, or the same table slot, after a shift.

use std::collections::{HashMap, HashSet};

use super::align::{self, Run};
use super::image::Image;
use super::items::{ItemKind, Items, Operand};
use super::matching::Matching;
use super::module::Module;

/// How far an insertion may have been placed from where it was really made,
/// because the bytes next to it repeat.
const LONGEST_SLIDE: usize = 256;

/// How many bytes an alignment may go astray for, and be brought back.
const LONGEST_DETOUR: usize = 1 << 14;

/// What follows the data is aligned to a power of two up to this one.
const PAGE_BITS: u32 = 16;

pub struct Shifts<'a> {
    pub old: &'a Image,
    pub new: &'a Image,
    /// What the two images have in common.
    pub runs: Vec<Run>,
    /// The function in each slot of the table, as an item of the new module.
    old_slots: HashMap<u64, usize>,
    new_slots: HashMap<u64, usize>,
}

impl<'a> Shifts<'a> {
    pub fn find(old: &'a Module, new: &'a Module, matching: &Matching) -> Self {
        let as_new = |(slot, item): (u64, usize)| Some((slot, matching.new_of_old[item]?));
        Self {
            old: &old.image,
            new: &new.image,
            runs: without_detours(
                &old.image,
                &new.image,
                align::common_runs(&old.image.bytes, &new.image.bytes, align::BYTES),
            ),
            old_slots: slots(&old.items).filter_map(as_new).collect(),
            new_slots: slots(&new.items).collect(),
        }
    }

    /// The halves are judged apart, since a 64-bit constant may hold an address and more.
    pub fn explain(&self, old: i64, new: i64) -> bool {
        [0, 32].into_iter().all(|half| self.explain_word((old >> half) as u32, (new >> half) as u32))
    }

    /// Zero is far more often a number than an address, even where data starts there.
    pub fn explain_word(&self, old: u32, new: u32) -> bool {
        let (old, new) = (u64::from(old), u64::from(new));
        old == new
            || old.min(new) != 0 && self.is_same_data(old, new)
            || self.is_same_above_data(old, new)
            || self.is_same_slot(old, new)
    }

    fn is_same_slot(&self, old: u64, new: u64) -> bool {
        let function = self.old_slots.get(&old);
        function.is_some() && function == self.new_slots.get(&new) && function != self.new_slots.get(&old)
    }

    fn is_same_data(&self, old: u64, new: u64) -> bool {
        let (Some(old), Some(new)) = (self.old.position(old), self.new.position(new)) else {
            return false;
        };
        let next = self.runs.partition_point(|run| run.old + run.length <= old);
        let holder = self.runs.get(next).filter(|run| run.old <= old);
        if holder.is_some_and(|run| old + run.new == new + run.old) {
            return true;
        }
        // Otherwise the place must keep its distance from the run before it or the run after it.
        let end_of = |run: &Run| (run.old + run.length, run.new + run.length);
        let before = next.checked_sub(1).map_or((0, 0), |run| end_of(&self.runs[run]));
        let after = self.runs.get(next + usize::from(holder.is_some()));
        let after = after.map_or((self.old.bytes.len(), self.new.bytes.len()), |run| (run.old, run.new));
        [before, after].into_iter().any(|(old_edge, new_edge)| {
            old + new_edge == new + old_edge
                && (holder.is_none() || self.slides(old, new, old_edge, new_edge))
        })
    }

    /// Whether the bytes from a place to an edge are the same on both sides.
    fn slides(&self, old: usize, new: usize, old_edge: usize, new_edge: usize) -> bool {
        let span = |place: usize, edge: usize| place.min(edge)..(place + 1).max(edge);
        old.abs_diff(old_edge) <= LONGEST_SLIDE
            && self.old.bytes.get(span(old, old_edge)) == self.new.bytes.get(span(new, new_edge))
    }

    /// Zeroed variables, the stack and the heap follow the data, and move as its end does.
    fn is_same_above_data(&self, old: u64, new: u64) -> bool {
        let (Some(old_end), Some(new_end)) = (self.old.end_address(), self.new.end_address()) else {
            return false;
        };
        (0..=PAGE_BITS).any(|bits| {
            let above =
                |address: u64, end: u64| address.checked_sub(end.checked_next_multiple_of(1 << bits)?);
            above(old, old_end).is_some() && above(old, old_end) == above(new, new_end)
        })
    }
}

/// A table of addresses that has moved looks like its own neighbouring entries, and the alignment
/// follows that. This drops the runs between two that lie in step, if between those every word is the
/// same or has moved as far as some run has.
fn without_detours(old: &Image, new: &Image, runs: Vec<Run>) -> Vec<Run> {
    let step = |run: &Run| run.new.wrapping_sub(run.old) as u32;
    let steps: HashSet<u32> = runs.iter().map(step).chain([0]).collect();
    let is_in_step = |from: &Run, to: &Run| {
        let end = from.old + from.length;
        let back = (old.address(end).unwrap_or(0) % 4) as usize;
        let words = |image: &'_ Image, start: usize| {
            let words = image.bytes.get(start.wrapping_sub(back)..).unwrap_or_default().as_chunks::<4>().0;
            words
                .iter()
                .take((to.old - end + back).div_ceil(4))
                .map(|word| u32::from_le_bytes(*word))
                .collect::<Vec<_>>()
        };
        let (old, new) = (words(old, end), words(new, from.new + from.length));
        !old.is_empty()
            && old.len() == new.len()
            && old.iter().zip(new).all(|(old, new)| steps.contains(&new.wrapping_sub(*old)))
    };
    let mut kept: Vec<Run> = Vec::new();
    for run in runs {
        let near = kept
            .iter()
            .rev()
            .take_while(|earlier| run.old - (earlier.old + earlier.length) <= LONGEST_DETOUR);
        let detour = near.take(LONGEST_DETOUR / 16).position(|earlier| step(earlier) == step(&run));
        if let Some(length @ 1..) = detour
            && is_in_step(&kept[kept.len() - 1 - length], &run)
        {
            kept.truncate(kept.len() - length);
        }
        kept.push(run);
    }
    kept
}

/// The slots that element segments fill at constant offsets, and the item in each.
fn slots(items: &Items) -> impl Iterator<Item = (u64, usize)> {
    let segments = items.list.iter().filter(|item| item.kind == ItemKind::Element);
    let dense = segments.filter(|item| !item.shape.contains("ref.null"));
    dense.flat_map(move |segment| {
        let is_table = |operand: &&Operand| matches!(operand, Operand::Index(ItemKind::Table, _));
        let mut operands = segment.operands.iter().skip_while(is_table);
        let slots = match operands.next() {
            Some(&Operand::Number(first)) => u64::from(first as u32)..u64::MAX,
            _ => 0..0,
        };
        slots.zip(operands).filter_map(|(slot, &operand)| Some((slot, items.target(operand)?)))
    })
}
