//! Pairs of modules in; out, the changes of instruction that recur in them, and some code to show.
//!
//! The lines come from `diff`, so an index or an address that only shifted is no change.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::diff::{self, Line, Mark, Options};
use crate::exec::artifact::{Artifact, Kind};
use crate::report::comparison::{Both, Rewrite};

const EVERY_CHANGE: Options = Options { function: None, most_diffs: usize::MAX, most_lines: 100_000 };
const FOR_THE_PAGE: Options = Options { function: None, most_diffs: 4, most_lines: 60 };

/// A longer stretch is a rewritten function, and no pattern.
const LONGEST_PATTERN: usize = 12;
const MOST_KEPT: usize = 20;

/// The opcodes before and after.
type Pattern = (Vec<String>, Vec<String>);

/// The changes of one input, each with its first example.
pub(super) type Rewrites = BTreeMap<Pattern, Rewrite>;

fn difference(modules: Both<&Artifact>, options: &Options) -> Option<diff::Report> {
    let are_modules = modules.base.kind() == Kind::Wasm && modules.head.kind() == Kind::Wasm;
    are_modules
        .then(|| diff::compare(("base", modules.base.bytes()), ("head", modules.head.bytes()), options))
}

/// A few of the functions that changed, if any did.
pub(super) fn sample(modules: Both<&Artifact>) -> Option<diff::Report> {
    difference(modules, &FOR_THE_PAGE).filter(|report| !report.diffs.is_empty())
}

pub(super) fn rewrites(program: &str, modules: Both<&Artifact>) -> Rewrites {
    let mut found = Rewrites::new();
    for item in difference(modules, &EVERY_CHANGE).iter().flat_map(|report| &report.diffs) {
        let is_context = |line: &Line| line.mark == Mark::Context;
        let stretches = item.listing.hunks.iter().flat_map(|hunk| hunk.lines.split(is_context));
        for stretch in stretches {
            let example =
                Both { base: Mark::Removed, head: Mark::Added }.map(|mark| instructions(stretch, *mark));
            let opcodes = example.map(|lines| Vec::from_iter(lines.iter().map(|line| opcode(line))));
            if (1..=LONGEST_PATTERN).contains(&opcodes.base.len().max(opcodes.head.len())) {
                let (program, function) = (program.to_owned(), item.entry.name.clone());
                let entry = found.entry((opcodes.base.clone(), opcodes.head.clone()));
                entry.or_insert(Rewrite { opcodes, places: 0, program, function, example }).places += 1;
            }
        }
    }
    found
}

/// The lines of one side, without those that declare something.
fn instructions(stretch: &[Line], mark: Mark) -> Vec<String> {
    let lines = stretch.iter().filter(|line| line.mark == mark).map(|line| line.text.trim());
    lines.filter(|line| !line.starts_with(['(', ')'])).map(str::to_owned).collect()
}

fn opcode(line: &str) -> String {
    line.split(' ').next().unwrap_or_default().to_owned()
}

/// The commonest of all. A change of operands alone comes last: one new local renumbers hundreds.
pub(super) fn commonest(inputs: impl IntoIterator<Item = Rewrites>) -> Vec<Rewrite> {
    let mut all = Rewrites::new();
    for (pattern, rewrite) in inputs.into_iter().flatten() {
        all.entry(pattern).and_modify(|known| known.places += rewrite.places).or_insert(rewrite);
    }
    let mut all = Vec::from_iter(all.into_values());
    all.sort_by_key(|rewrite| (rewrite.opcodes.base == rewrite.opcodes.head, Reverse(rewrite.places)));
    all.truncate(MOST_KEPT);
    all
}
