//! What became of each item in; out, the diffs that a report shows, with their places and sizes.

use rayon::prelude::*;

use super::Options;
use super::account::Detail;
use super::code::{Judge, Likeness};
use super::fate::Fate;
use super::groups::Grouping;
use super::items::{Item, ItemKind};
use super::module::Module;
use super::report::{Hunk, Listing, Mark};
use crate::wasm::lines::Lines;

/// Which changes get a diff, unless one function is asked for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Choice {
    /// As many as the options allow. Nothing is grouped.
    Smallest,
    /// As many again, of those that are in no group, and then one of each group.
    OneOfEachGroup,
    /// Every item that changed, and every function that came or went.
    Everything,
}

pub struct Shown<'a> {
    pub fate: &'a Fate<'a>,
    pub listing: Listing,
    pub detail: Detail,
}

pub struct Chooser<'a> {
    pub modules: [&'a Module<'a>; 2],
    pub judge: &'a Judge<'a>,
    pub fates: &'a [Fate<'a>],
    pub groups: &'a [Grouping],
}

impl<'a> Chooser<'a> {
    /// Those in no group come first, smallest first. `is_sure` says whether a fate is to be believed.
    pub fn diffs(
        &self,
        choice: Choice,
        options: &Options,
        is_sure: impl Fn(&Fate) -> bool,
    ) -> Vec<Shown<'a>> {
        let mut group_of = vec![None; self.fates.len()];
        for (number, group) in self.groups.iter().enumerate() {
            group.members.iter().for_each(|&member| group_of[member] = Some(number));
        }
        let all = 0..self.fates.len();
        let is_changed = |&at: &usize| {
            let fate = &self.fates[at];
            let is_function = fate.likeness == Likeness::Changed && fate.latest.kind == ItemKind::Function;
            is_sure(fate) && (fate.is_changed_pair() || is_function && choice == Choice::Everything)
        };
        let chosen: Vec<usize> = match (&options.function, choice) {
            (Some(name), _) => {
                all.filter(|&at| self.fates[at].is_called(name)).take(options.most_diffs).collect()
            }
            (None, Choice::Everything) => all.filter(is_changed).collect(),
            (None, _) => {
                let alone =
                    all.filter(is_changed).filter(|&at| group_of[at].is_none()).take(options.most_diffs);
                alone
                    .chain(self.groups.iter().map(|group| group.members[0]).take(options.most_diffs / 2))
                    .collect()
            }
        };
        let listings: Vec<Listing> =
            chosen.par_iter().map(|&at| self.listing(&self.fates[at], options)).collect();
        let lines = self.modules.map(Module::lines);
        let show = |(at, listing): (usize, Listing)| {
            let fate = &self.fates[at];
            let sides = [fate.old, fate.new];
            let places = listing
                .hunks
                .iter()
                .map(|hunk| [0, 1].map(|side| Some(place(&lines[side], sides[side]?, hunk, side)?.1)));
            let first_change = fate.new.and_then(|new| first_change(&lines[1], new, &listing));
            let sizes = [0, 1].map(|side| Some(self.modules[side].body(sides[side]?)?.len()));
            Shown {
                fate,
                detail: Detail { sizes, places: places.collect(), first_change, group: group_of[at] },
                listing,
            }
        };
        let mut shown: Vec<Shown> = chosen.into_iter().zip(listings).map(show).collect();
        shown.sort_by_key(|it| (it.detail.group, !it.fate.is_changed_pair(), it.listing.changed_lines));
        shown
    }

    fn listing(&self, fate: &Fate, options: &Options) -> Listing {
        // One who asks for a function that only shifted is shown the shifts.
        let tolerated = if fate.likeness == Likeness::Changed { Likeness::Shifted } else { Likeness::Same };
        self.judge.listing(fate.old, fate.new, tolerated, options.most_lines)
    }
}

/// The first instruction of `item` with a place in the source, from where `hunk` changes it: its offset and that place.
fn place(lines: &Lines, item: &Item, hunk: &Hunk, side: usize) -> Option<(usize, String)> {
    let context = hunk.lines.iter().take_while(|line| line.mark == Mark::Context).count();
    let first = [hunk.old_start, hunk.new_start][side] + context - 1;
    let mut offsets = item.offsets.iter().skip(first).take(hunk.lines.len() - context);
    offsets.find_map(|&offset| Some((offset, lines.at(offset)?.to_string())))
}

/// See [`Detail::first_change`]. Any edit may change the list of locals, so that counts only if nothing else does.
fn first_change(lines: &Lines, new: &Item, listing: &Listing) -> Option<(String, Option<String>)> {
    let changes_code = |hunk: &&Hunk| {
        hunk.lines
            .iter()
            .any(|line| line.mark != Mark::Context && !line.text.trim_start().starts_with("(local "))
    };
    let (offset, place) =
        place(lines, new, listing.hunks.iter().find(changes_code).or(listing.hunks.first())?, 1)?;
    Some((place, lines.frames(lines.function_at(offset)?, Some(offset)).remove(0).inlined))
}
