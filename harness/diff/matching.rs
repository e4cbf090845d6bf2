//! The items of two modules in; out, which old item is which new one.
//!
//! The evidence is used from strongest to weakest: a name that only one item
//! has, a structure that only one has, being referred to from the same place,
//! and at last mere position.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::items::{Item, ItemKind, Items, Operand};
use crate::wasm::names::source_name;

/// How many unmatched items after a neighbour's partner are considered for a nameless item.
const NEIGHBOURS: usize = 8;

pub struct Matching {
    pub new_of_old: Vec<Option<usize>>,
    pub old_of_new: Vec<Option<usize>>,
}

impl Matching {
    /// For modules that differ in custom sections alone.
    pub fn by_position(count: usize) -> Self {
        let partners: Vec<_> = (0..count).map(Some).collect();
        Self { new_of_old: partners.clone(), old_of_new: partners }
    }

    pub fn find(old: &Items, new: &Items) -> Self {
        let both_named = |kind| {
            let has_names =
                |items: &Items| items.list.iter().any(|item| item.kind == kind && item.name.is_some());
            has_names(old) && has_names(new)
        };
        let named = ItemKind::ALL.map(both_named);
        let (old_traits, new_traits) = rayon::join(|| traits(old, &named), || traits(new, &named));
        let mut matcher = Matcher {
            old,
            new,
            old_traits: &old_traits,
            new_traits: &new_traits,
            pairs: Vec::new(),
            matching: Self { new_of_old: vec![None; old.list.len()], old_of_new: vec![None; new.list.len()] },
        };
        matcher.pair_all();
        matcher.matching
    }

    /// The (old, new) pairs, in the old module's order.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let partners = self.new_of_old.iter().enumerate();
        partners.filter_map(|(old, new)| Some((old, (*new)?)))
    }
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What an item can be recognised by. Each hash covers the one before it.
struct Traits<'a> {
    kind: ItemKind,
    name: Option<&'a str>,
    source_name: Option<&'a str>,
    shape: u64,
    with_numbers: u64,
    with_targets: u64,
}

fn traits<'a>(items: &'a Items, named: &[bool]) -> Vec<Traits<'a>> {
    let own_traits = |item: &'a Item| {
        let name = item.name.as_deref().filter(|_| named[item.kind as usize]);
        let shape = hash_of(&item.shape);
        let numbers = item.operands.iter().filter_map(|operand| match operand {
            Operand::Number(number) => Some(*number),
            Operand::Index(..) => None,
        });
        let with_numbers = hash_of((shape, numbers.collect::<Vec<_>>()));
        let source_name = name.map(source_name);
        Traits { kind: item.kind, name, source_name, shape, with_numbers, with_targets: 0 }
    };
    let mut all: Vec<Traits> = items.list.iter().map(own_traits).collect();
    let as_targets: Vec<u64> = all.iter().map(|it| hash_of((it.source_name, it.shape))).collect();
    for (item, traits) in items.list.iter().zip(&mut all) {
        let targets = item.operands.iter().filter_map(|&operand| items.target(operand));
        let targets: Vec<u64> = targets.map(|target| as_targets[target]).collect();
        traits.with_targets = hash_of((traits.with_numbers, targets));
    }
    all
}

struct Matcher<'a> {
    old: &'a Items,
    new: &'a Items,
    old_traits: &'a [Traits<'a>],
    new_traits: &'a [Traits<'a>],
    /// The pairs in the order found.
    pairs: Vec<(usize, usize)>,
    matching: Matching,
}

impl<'a> Matcher<'a> {
    fn pair_all(&mut self) {
        let alike = |old: &Traits, new: &Traits| (old.source_name, old.shape) == (new.source_name, new.shape);
        self.pair_unique(|it| it.source_name);
        self.pair_unique(|it| Some((it.source_name, it.with_targets)));
        self.pair_targets(alike);
        self.pair_unique(|it| Some((it.source_name, it.with_numbers)));
        self.pair_unique(|it| Some((it.source_name, it.shape)));
        self.pair_targets(alike);
        self.pair_in_order(|it| Some((it.source_name, it.with_targets)));
        self.pair_targets(|old, new| old.source_name == new.source_name);
        self.pair_in_order(|it| Some((it.source_name, it.shape)));
        self.pair_in_order(|it| it.name);
        self.pair_in_order(|it| it.source_name);
        // What is left with a name has been renamed, if it is there at all.
        self.pair_unique(|it| Some(it.with_numbers));
        self.pair_targets(|old, new| old.shape == new.shape);
        self.pair_nameless_neighbours();
    }

    fn pair(&mut self, old: usize, new: usize) {
        self.matching.new_of_old[old] = Some(new);
        self.matching.old_of_new[new] = Some(old);
        self.pairs.push((old, new));
    }

    fn are_free(&self, old: usize, new: usize) -> bool {
        self.matching.new_of_old[old].is_none()
            && self.matching.old_of_new[new].is_none()
            && self.old_traits[old].kind == self.new_traits[new].kind
    }

    /// The unmatched items of each side that share a key, in order of first appearance.
    fn groups<K: Hash + Eq>(&self, key: impl Fn(&Traits<'a>) -> Option<K>) -> Vec<[Vec<usize>; 2]> {
        let mut groups: Vec<[Vec<usize>; 2]> = Vec::new();
        let mut positions = HashMap::new();
        let sides =
            [(self.old_traits, &self.matching.new_of_old), (self.new_traits, &self.matching.old_of_new)];
        for (side, (all, partners)) in sides.into_iter().enumerate() {
            for (item, traits) in all.iter().enumerate() {
                if partners[item].is_none()
                    && let Some(key) = key(traits)
                {
                    let position = *positions.entry((traits.kind, key)).or_insert(groups.len());
                    groups.resize_with(groups.len().max(position + 1), Default::default);
                    groups[position][side].push(item);
                }
            }
        }
        groups
    }

    fn pair_unique<K: Hash + Eq>(&mut self, key: impl Fn(&Traits<'a>) -> Option<K>) {
        for [old, new] in self.groups(key) {
            if let ([old], [new]) = (old.as_slice(), new.as_slice()) {
                self.pair(*old, *new);
            }
        }
    }

    fn pair_in_order<K: Hash + Eq>(&mut self, key: impl Fn(&Traits<'a>) -> Option<K>) {
        for [old, new] in self.groups(key) {
            for (old, new) in old.into_iter().zip(new) {
                self.pair(old, new);
            }
        }
    }

    /// Where two partners have one shape, pairs what they refer to from the same place.
    fn pair_targets(&mut self, accept: impl Fn(&Traits, &Traits) -> bool) {
        let (old_items, new_items) = (self.old, self.new);
        let mut queue: VecDeque<_> = self.pairs.iter().copied().collect();
        while let Some((old, new)) = queue.pop_front() {
            if self.old_traits[old].shape != self.new_traits[new].shape {
                continue;
            }
            let operands = old_items.list[old].operands.iter().zip(&new_items.list[new].operands);
            for (&old_operand, &new_operand) in operands {
                if let Some(old) = old_items.target(old_operand)
                    && let Some(new) = new_items.target(new_operand)
                    && self.are_free(old, new)
                    && accept(&self.old_traits[old], &self.new_traits[new])
                {
                    self.pair(old, new);
                    queue.push_back((old, new));
                }
            }
        }
    }

    /// Pairs a nameless item with the likeliest one that follows its predecessor's partner.
    fn pair_nameless_neighbours(&mut self) {
        let (old_items, new_items) = (self.old, self.new);
        let (mut kind, mut next) = (None, 0);
        for (old, item) in old_items.list.iter().enumerate() {
            if kind.replace(item.kind) != Some(item.kind) {
                next = new_items.list.iter().take_while(|new| new.kind != item.kind).count();
            }
            let candidates = (next..new_items.list.len()).take(NEIGHBOURS);
            let best = candidates
                .take_while(|&new| self.are_free(old, new))
                .filter(|&new| self.old_traits[old].name.or(self.new_traits[new].name).is_none())
                .filter(|&new| could_have_become(item, &new_items.list[new]))
                .min_by_key(|&new| item.shape.len().abs_diff(new_items.list[new].shape.len()));
            if let Some(new) = best {
                self.pair(old, new);
            }
            next = self.matching.new_of_old[old].map_or(next, |new| new + 1);
        }
    }
}

fn could_have_become(old: &Item, new: &Item) -> bool {
    match old.kind {
        ItemKind::Function => old.shape.lines().next() == new.shape.lines().next(),
        // Only a recursion group has no index.
        ItemKind::Type if old.index.is_none() || new.index.is_none() => old.index == new.index,
        // A signature is nothing but its text; a struct or array type may gain a field.
        ItemKind::Type => [old, new].iter().all(|it| !it.shape.starts_with("(type (func")),
        _ => true,
    }
}
