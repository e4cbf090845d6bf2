//! The changed functions in; out, groups of those that changed in one way.
//!
//! A function's diff is taken apart into edits. Two edits have one shape if they move the numbers of
//! like instructions by as much, or put like instructions in place of like ones. A function that has
//! an edit which few others share is in no group, so that it stands out. Any other is in the group
//! of its rarest edit.

use std::collections::HashMap;

use rayon::prelude::*;

use super::align::Gap;
use super::code::{Judge, Likeness, Text};
use super::fate::Fate;
use super::hunks::Lines;
use super::items::{Item, ItemKind, Operand};
use super::matching::hash_of;
use super::prose::cut_to;

/// How many functions must share an edit.
const LEAST_MEMBERS: usize = 3;

/// About how much of each side of an edit is quoted.
const QUOTED_BYTES: usize = 48;

pub struct Grouping {
    pub change: String,
    /// Positions among the fates, in order.
    pub members: Vec<usize>,
}

struct Edit {
    shape: u64,
    lines: Gap,
}

/// The groups, largest first.
pub fn find(judge: &Judge, fates: &[Fate]) -> Vec<Grouping> {
    let changed = fates
        .iter()
        .enumerate()
        .filter(|(_, it)| it.is_changed_pair() && it.latest.kind == ItemKind::Function);
    let changed: Vec<_> = changed.filter_map(|(position, it)| Some((position, it.old?, it.new?))).collect();
    if changed.len() < LEAST_MEMBERS {
        return Vec::new();
    }
    let edits: Vec<Vec<Edit>> = changed.par_iter().map(|&(_, old, new)| edits(judge, old, new)).collect();
    let mut counts: HashMap<u64, usize> = HashMap::new();
    edits.iter().flatten().for_each(|edit| *counts.entry(edit.shape).or_default() += 1);

    let mut groups: HashMap<u64, Grouping> = HashMap::new();
    for (&(position, old, new), edits) in changed.iter().zip(&edits) {
        if let Some(rarest) = edits.iter().min_by_key(|edit| (counts[&edit.shape], edit.shape)) {
            let first = || Grouping { change: words(judge, old, new, &rarest.lines), members: Vec::new() };
            groups.entry(rarest.shape).or_insert_with(first).members.push(position);
        }
    }
    let mut groups: Vec<_> = groups.into_values().filter(|it| it.members.len() >= LEAST_MEMBERS).collect();
    groups.sort_by_key(|group| (std::cmp::Reverse(group.members.len()), group.members[0]));
    groups
}

/// One edit of each shape.
fn edits(judge: &Judge, old: &Item, new: &Item) -> Vec<Edit> {
    let (old_text, new_text, gaps) = judge.align(Some(old), Some(new), Likeness::Shifted);
    let mut edits = Vec::new();
    for gap in gaps {
        let (removed, added) = (&old_text.lines[gap.old.clone()], &new_text.lines[gap.new.clone()]);
        if !removed.iter().map(|line| line.0).eq(added.iter().map(|line| line.0)) {
            let removed: Vec<_> =
                removed.iter().map(|line| outline(line, |it| judge.old_identity(it))).collect();
            let added: Vec<_> = added.iter().map(|line| outline(line, |it| judge.new_identity(it))).collect();
            edits.push(Edit { shape: hash_of((removed, added)), lines: gap });
            continue;
        }
        for (old, new) in gap.old.zip(gap.new) {
            let ((text, before), (_, after)) = (old_text.lines[old], new_text.lines[new]);
            let step = |(&before, &after)| match (before, after) {
                (Operand::Number(before), Operand::Number(after)) => (0, after.wrapping_sub(before) as u64),
                _ => (judge.old_identity(before), judge.new_identity(after)),
            };
            let steps: Vec<_> = before.iter().zip(after).map(step).collect();
            edits.push(Edit {
                shape: hash_of((text, steps)),
                lines: Gap { old: old..old + 1, new: new..new + 1 },
            });
        }
    }
    edits.sort_by_key(|edit| edit.shape);
    edits.dedup_by_key(|edit| edit.shape);
    edits
}

/// A hash of an instruction and of what it refers to, without its numbers and which local it uses.
fn outline((text, operands): &(&str, &[Operand]), identity: impl Fn(Operand) -> u64) -> u64 {
    let pieces = text.split('$').map(|piece| piece.trim_start_matches(|it: char| it.is_ascii_digit()));
    let targets = operands.iter().filter(|it| matches!(it, Operand::Index(..))).map(|&it| identity(it));
    hash_of((pieces.collect::<Vec<_>>(), targets.collect::<Vec<_>>()))
}

fn words(judge: &Judge, old: &Item, new: &Item, lines: &Gap) -> String {
    let quote = |text: Text, range: &std::ops::Range<usize>| {
        let lines = range.clone().take(QUOTED_BYTES).map(|line| text.text(line).trim().to_owned());
        if range.is_empty() {
            "nothing".to_owned()
        } else {
            cut_to(&lines.collect::<Vec<_>>().join("; "), QUOTED_BYTES)
        }
    };
    let (old, new) = (Text::of(judge.old, Some(old)), Text::of(judge.new, Some(new)));
    format!("{} -> {}", quote(old, &lines.old), quote(new, &lines.new))
}
