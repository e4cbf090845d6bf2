//! Two sequences in; out, the runs that they have in common, in order.
//!
//! Long stretches are split at windows that occur once on each side, as in a
//! patience diff, and short ones get a minimal diff. The work is bounded by a
//! multiple of the input, not by a clock, so the result is the same every time.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffOp};

/// About how many windows of one stretch are tried as anchors.
const MOST_ANCHORS: usize = 1 << 16;
const WORK_PER_ELEMENT: usize = 12;
const WORK_ALLOWANCE: usize = 1 << 23;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// How finely to align.
#[derive(Clone, Copy)]
pub struct Grain {
    /// The shortest run that is worth finding in a long stretch.
    window: usize,
    /// Stretches up to this long, both sides together, get a minimal diff.
    minimal_up_to: usize,
}

pub const LINES: Grain = Grain { window: 4, minimal_up_to: 1500 };

/// A minimal diff of bytes would match stray letters of unrelated words.
pub const BYTES: Grain = Grain { window: 8, minimal_up_to: 0 };

/// `length` elements that are equal from `old` on one side and from `new` on the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    pub old: usize,
    pub new: usize,
    pub length: usize,
}

/// A stretch of each side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn common_runs<T: Copy + Ord + Hash + Into<u64>>(old: &[T], new: &[T], grain: Grain) -> Vec<Run> {
    let mut aligner = Aligner {
        old,
        new,
        grain,
        work_left: (old.len() + new.len()) * WORK_PER_ELEMENT + WORK_ALLOWANCE,
        runs: Vec::new(),
        pending: vec![Gap { old: 0..old.len(), new: 0..new.len() }],
    };
    while let Some(gap) = aligner.pending.pop() {
        aligner.align(gap);
    }
    aligner.runs.sort_unstable();
    joined(aligner.runs)
}

/// What lies between the runs.
pub fn gaps(runs: &[Run], old_length: usize, new_length: usize) -> Vec<Gap> {
    let end = Run { old: old_length, new: new_length, length: 0 };
    let (mut old, mut new) = (0, 0);
    let mut gaps = Vec::new();
    for run in runs.iter().chain([&end]) {
        if old < run.old || new < run.new {
            gaps.push(Gap { old: old..run.old, new: new..run.new });
        }
        (old, new) = (run.old + run.length, run.new + run.length);
    }
    gaps
}

/// Joins the runs that touch, and drops the empty ones.
pub fn joined(runs: impl IntoIterator<Item = Run>) -> Vec<Run> {
    let mut joined: Vec<Run> = Vec::new();
    for run in runs.into_iter().filter(|run| run.length > 0) {
        match joined.last_mut() {
            Some(last) if (last.old + last.length, last.new + last.length) == (run.old, run.new) => {
                last.length += run.length;
            }
            _ => joined.push(run),
        }
    }
    joined
}

struct Aligner<'a, T> {
    old: &'a [T],
    new: &'a [T],
    grain: Grain,
    work_left: usize,
    runs: Vec<Run>,
    pending: Vec<Gap>,
}

impl<T: Copy + Ord + Hash + Into<u64>> Aligner<'_, T> {
    fn align(&mut self, gap: Gap) {
        let gap = self.trim(gap);
        let size = gap.old.len() + gap.new.len();
        if gap.old.is_empty() || gap.new.is_empty() {
            return;
        }
        if size <= self.grain.minimal_up_to && self.spend(size * size) {
            self.align_minimally(gap);
        } else if !(self.spend(size) && self.split_at_anchors(&gap)) {
            self.align_in_step(gap);
        }
    }

    fn spend(&mut self, work: usize) -> bool {
        let left = self.work_left.checked_sub(work);
        self.work_left = left.unwrap_or(self.work_left);
        left.is_some()
    }

    fn found(&mut self, old: usize, new: usize, length: usize) {
        if length > 0 {
            self.runs.push(Run { old, new, length });
        }
    }

    /// Takes what is equal off both ends.
    fn trim(&mut self, Gap { old, new }: Gap) -> Gap {
        let (old_part, new_part) = (&self.old[old.clone()], &self.new[new.clone()]);
        let prefix = old_part.iter().zip(new_part).take_while(|(a, b)| a == b).count();
        let backwards = old_part[prefix..].iter().rev().zip(new_part[prefix..].iter().rev());
        let suffix = backwards.take_while(|(a, b)| a == b).count();
        self.found(old.start, new.start, prefix);
        self.found(old.end - suffix, new.end - suffix, suffix);
        Gap { old: old.start + prefix..old.end - suffix, new: new.start + prefix..new.end - suffix }
    }

    fn align_minimally(&mut self, gap: Gap) {
        for step in similar::capture_diff(Algorithm::Myers, self.old, gap.old, self.new, gap.new) {
            if let DiffOp::Equal { old_index, new_index, len } = step {
                self.found(old_index, new_index, len);
            }
        }
    }

    /// The last resort, for repetitive input: compare position by position.
    fn align_in_step(&mut self, Gap { old, new }: Gap) {
        if old.len() != new.len() {
            return;
        }
        let mut start = 0;
        for offset in 0..=old.len() {
            if offset == old.len() || self.old[old.start + offset] != self.new[new.start + offset] {
                if offset - start >= self.grain.window {
                    self.found(old.start + start, new.start + start, offset - start);
                }
                start = offset + 1;
            }
        }
    }

    /// Cuts `gap` before each anchor; trimming the pieces then finds the runs.
    fn split_at_anchors(&mut self, gap: &Gap) -> bool {
        let anchors = longest_rising(&self.anchors(gap));
        let (mut old, mut new) = (gap.old.end, gap.new.end);
        for &(old_anchor, new_anchor) in anchors.iter().rev() {
            self.pending.push(Gap { old: old_anchor..old, new: new_anchor..new });
            (old, new) = (old_anchor, new_anchor);
        }
        if !anchors.is_empty() {
            self.pending.push(Gap { old: gap.old.start..old, new: gap.new.start..new });
        }
        !anchors.is_empty()
    }

    /// The positions of windows that occur once on each side, in the old side's order.
    fn anchors(&self, gap: &Gap) -> Vec<(usize, usize)> {
        let window = self.grain.window;
        let stride = (gap.old.len().max(gap.new.len()) / MOST_ANCHORS + 1).next_power_of_two();
        let in_old = lone_windows(&self.old[gap.old.clone()], window, stride);
        let in_new = lone_windows(&self.new[gap.new.clone()], window, stride);
        let shared = in_old
            .iter()
            .filter_map(|(hash, &old)| Some((gap.old.start + old?, gap.new.start + (*in_new.get(hash)?)?)));
        let mut anchors: Vec<_> =
            shared.filter(|&(old, new)| self.old[old..old + window] == self.new[new..new + window]).collect();
        anchors.sort_unstable();
        anchors
    }
}

/// For about one window in `stride`, chosen by content: its position, or `None` if it repeats.
fn lone_windows<T: Copy + Into<u64>>(
    elements: &[T],
    window: usize,
    stride: usize,
) -> HashMap<u64, Option<usize>> {
    let leaving_weight = MULTIPLIER.wrapping_pow(window as u32 + 1);
    let mut positions = HashMap::new();
    let (mut hash, mut previous) = (0u64, None);
    for (end, &element) in elements.iter().enumerate() {
        hash = hash.wrapping_add(element.into()).wrapping_mul(MULTIPLIER);
        if let Some(left) = end.checked_sub(window) {
            hash = hash.wrapping_sub(elements[left].into().wrapping_mul(leaving_weight));
        }
        // A product's high bits are its best mixed.
        let is_chosen = (hash >> 40) as usize & (stride - 1) == 0;
        if is_chosen && let Some(start) = (end + 1).checked_sub(window) {
            let repeats_at_once = previous.replace(hash) == Some(hash);
            if !repeats_at_once {
                positions.entry(hash).and_modify(|seen| *seen = None).or_insert(Some(start));
            }
        }
    }
    positions
}

/// The longest subsequence in which the second members rise.
fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut tails: Vec<usize> = Vec::new();
    let mut predecessors = Vec::with_capacity(pairs.len());
    for (position, pair) in pairs.iter().enumerate() {
        let length = tails.partition_point(|&tail| pairs[tail].1 < pair.1);
        predecessors.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        match tails.get_mut(length) {
            Some(tail) => *tail = position,
            None => tails.push(position),
        }
    }
    let chain = std::iter::successors(tails.last().copied(), |&position| predecessors[position]);
    let mut rising: Vec<_> = chain.map(|position| pairs[position]).collect();
    rising.reverse();
    rising
}
