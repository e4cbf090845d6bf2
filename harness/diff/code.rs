//! A pair of matched items in; out, whether they really differ, and a WAT diff
//! in which shifted indices and addresses are no difference.

use super::align::{self, Gap, Run};
use super::hunks::{self, Lines};
use super::items::{self, HOLE, Item, ItemKind, Items, Operand};
use super::matching::Matching;
use super::report::Listing;
use super::shifts::Shifts;

/// Code that is nested deeper is not indented further.
const DEEPEST_INDENT: usize = 24;
const HASH_MULTIPLIER: u64 = 0x517c_c1b7_2722_0a95;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    /// The same but for addresses or table slots that shifted.
    Shifted,
    /// An element segment with the same functions in another order.
    Permuted,
    Changed,
}

pub struct Judge<'a> {
    pub old: &'a Items,
    pub new: &'a Items,
    pub matching: &'a Matching,
    pub shifts: &'a Shifts<'a>,
}

impl<'a> Judge<'a> {
    pub fn likeness(&self, old: &Item, new: &Item) -> Likeness {
        if old.shape != new.shape {
            return Likeness::Changed;
        }
        match self.operands_likeness(&old.operands, &new.operands) {
            Likeness::Changed if old.kind == ItemKind::Element && self.is_permutation(old, new) => {
                Likeness::Permuted
            }
            likeness => likeness,
        }
    }

    fn operands_likeness(&self, old: &[Operand], new: &[Operand]) -> Likeness {
        let each = old.iter().zip(new).map(|(&old, &new)| match (old, new) {
            (Operand::Number(old), Operand::Number(new)) if old == new => Likeness::Same,
            (Operand::Number(old), Operand::Number(new)) if self.shifts.explain(old, new) => {
                Likeness::Shifted
            }
            (Operand::Index(..), Operand::Index(..)) if self.is_same_target(old, new) => Likeness::Same,
            _ => Likeness::Changed,
        });
        each.max().unwrap_or(Likeness::Same)
    }

    /// Where a module was cut off before the target, only the index is left to go by.
    fn is_same_target(&self, old: Operand, new: Operand) -> bool {
        match (self.old.target(old), self.new.target(new)) {
            (Some(_), Some(_)) => self.old_identity(old) == self.new_identity(new),
            _ => old == new,
        }
    }

    fn is_permutation(&self, old: &Item, new: &Item) -> bool {
        let sorted = |item: &Item, identity: &dyn Fn(Operand) -> u64| {
            let mut all: Vec<u64> = item.operands.iter().map(|&operand| identity(operand)).collect();
            all.sort_unstable();
            all
        };
        sorted(old, &|it| self.old_identity(it)) == sorted(new, &|it| self.new_identity(it))
    }

    /// A number that is equal for an old and a new operand when they mean the same.
    pub fn old_identity(&self, operand: Operand) -> u64 {
        let unmatched = |item| self.new.list.len() + item;
        identity(self.old, operand, |item| self.matching.new_of_old[item].unwrap_or(unmatched(item)))
    }

    pub fn new_identity(&self, operand: Operand) -> u64 {
        identity(self.new, operand, |item| item)
    }

    /// About how many lines changed, found without aligning them.
    pub fn estimate(&self, old: &Item, new: &Item) -> usize {
        if old.shape == new.shape {
            let lines = old.lines().zip(new.lines());
            return 2 * lines.filter(|(old, new)| self.differ(old.1, new.1, Likeness::Shifted)).count();
        }
        let (mut old_keys, mut new_keys) = self.line_keys(old, new);
        old_keys.sort_unstable();
        new_keys.sort_unstable();
        let mut unseen = new_keys.iter().peekable();
        let shared = old_keys.iter().filter(|key| {
            while unseen.next_if(|other| other < key).is_some() {}
            unseen.next_if_eq(key).is_some()
        });
        (old_keys.len() + new_keys.len() - 2 * shared.count()).max(1)
    }

    fn differ(&self, old: &[Operand], new: &[Operand], tolerated: Likeness) -> bool {
        self.operands_likeness(old, new) > tolerated
    }

    fn line_keys(&self, old: &Item, new: &Item) -> (Vec<u64>, Vec<u64>) {
        let old_keys = split_lines(old).map(|line| line_key(line, |it| self.old_identity(it)));
        let new_keys = split_lines(new).map(|line| line_key(line, |it| self.new_identity(it)));
        (old_keys.collect(), new_keys.collect())
    }

    /// The diff of two items, either of which may be missing. Lines that differ by no more
    /// than `tolerated` are context.
    pub fn listing(
        &self,
        old: Option<&Item>,
        new: Option<&Item>,
        tolerated: Likeness,
        most_lines: usize,
    ) -> Listing {
        let (old_text, new_text, gaps) = self.align(old, new, tolerated);
        hunks::listing(&old_text, &new_text, &gaps, most_lines)
    }

    /// The lines of each item, and the stretches in which they differ by more than `tolerated`.
    pub fn align<'i>(
        &self,
        old: Option<&'i Item>,
        new: Option<&'i Item>,
        tolerated: Likeness,
    ) -> (Text<'i>, Text<'i>, Vec<Gap>)
    where
        'a: 'i,
    {
        let (old_text, new_text) = (Text::of(self.old, old), Text::of(self.new, new));
        let mut runs = Vec::new();
        if let (Some(old), Some(new)) = (old, new) {
            // Numbers take no part in the alignment, so they are compared afterwards.
            let (old_keys, new_keys) = self.line_keys(old, new);
            let aligned = align::common_runs(&old_keys, &new_keys, align::LINES);
            let pairs = aligned.iter().flat_map(|run| (run.old..).zip(run.new..).take(run.length));
            let equal = pairs
                .filter(|&(old, new)| !self.differ(old_text.lines[old].1, new_text.lines[new].1, tolerated));
            runs = align::joined(equal.map(|(old, new)| Run { old, new, length: 1 }));
        }
        let gaps: Vec<Gap> = align::gaps(&runs, old_text.count(), new_text.count());
        (old_text, new_text, gaps)
    }
}

fn identity(items: &Items, operand: Operand, number_item: impl Fn(usize) -> usize) -> u64 {
    match operand {
        Operand::Number(number) => number as u64,
        Operand::Index(space, index) => match items.definition(space, index) {
            Some(item) => number_item(item) as u64,
            None => !u64::from(index),
        },
    }
}

type ShapeLine<'a> = (&'a str, &'a [Operand]);

/// An item's lines. An element segment, printed as one long line, gets one for each entry.
fn split_lines(item: &Item) -> Box<dyn Iterator<Item = ShapeLine<'_>> + '_> {
    if item.kind != ItemKind::Element {
        return Box::new(item.lines());
    }
    let operands = item.operands.chunks(1).chain([&[][..]]);
    Box::new(item.shape.split_inclusive(HOLE).map(str::trim).zip(operands))
}

/// A hash of a line's text and of what it refers to, but not of its numbers.
fn line_key((text, operands): ShapeLine, identity: impl Fn(Operand) -> u64) -> u64 {
    let indices = operands.iter().filter(|operand| matches!(operand, Operand::Index(..)));
    let parts = text.bytes().map(u64::from).chain(indices.map(|&operand| identity(operand)));
    parts.fold(0, |hash: u64, part| (hash.rotate_left(5) ^ part).wrapping_mul(HASH_MULTIPLIER))
}

/// An item as WAT with names, written out a line at a time.
pub struct Text<'a> {
    items: &'a Items,
    pub lines: Vec<ShapeLine<'a>>,
    depths: Vec<usize>,
}

impl<'a> Text<'a> {
    pub fn of(items: &'a Items, item: Option<&'a Item>) -> Self {
        let lines: Vec<ShapeLine> = item.into_iter().flat_map(split_lines).collect();
        let mut depth: usize = 0;
        let depth_of = |(number, (line, _)): (usize, &ShapeLine)| {
            let closes = items::closes_block(line) || *line == ")";
            let divides = matches!(items::first_word(line), "else" | "catch" | "catch_all");
            let own = depth.saturating_sub(usize::from(closes || divides));
            depth = own + usize::from(number == 0 || divides || items::opens_block(line));
            own.min(DEEPEST_INDENT)
        };
        let depths = lines.iter().enumerate().map(depth_of).collect();
        Self { items, lines, depths }
    }

    fn operand(&self, operand: Operand) -> String {
        let name = self.items.target(operand).and_then(|item| self.items.list[item].name.as_ref());
        match (operand, name) {
            (Operand::Number(number), _) => number.to_string(),
            (Operand::Index(_, index), None) => index.to_string(),
            (_, Some(name)) if name.bytes().all(is_identifier_byte) => format!("${name}"),
            (_, Some(name)) => format!("${name:?}"),
        }
    }
}

fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"(),;[]{}".contains(&byte)
}

impl Lines for Text<'_> {
    fn count(&self) -> usize {
        self.lines.len()
    }

    fn text(&self, line: usize) -> String {
        let (shape, operands) = self.lines[line];
        let mut operands = operands.iter();
        let mut text = "  ".repeat(self.depths[line]);
        for piece in shape.split(HOLE) {
            text.push_str(piece);
            text.extend(operands.next().map(|&operand| self.operand(operand)));
        }
        text
    }
}
