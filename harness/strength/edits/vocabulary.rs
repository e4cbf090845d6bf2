//! The tokens of sources in one language in; out, which words and operators they use, and for each
//! name the others that a slip could put in its place.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::tokens::{Kind, Token};

/// Parts of names that are as near as can be, however they are spelt.
const OPPOSITES: [[&str; 2]; 16] = [
    ["s", "u"],
    ["signed", "unsigned"],
    ["true", "false"],
    ["and", "or"],
    ["add", "sub"],
    ["mul", "div"],
    ["div", "rem"],
    ["eq", "ne"],
    ["min", "max"],
    ["left", "right"],
    ["lhs", "rhs"],
    ["first", "last"],
    ["fst", "snd"],
    ["start", "end"],
    ["low", "high"],
    ["all", "any"],
];

const MOST_NEIGHBOURS: usize = 2;
const FARTHEST: usize = 2;

/// A name of one part has a neighbour by spelling only if it is this long, and not as common as a keyword.
const SHORTEST_LONE_PART: usize = 4;
const KEYWORD_USES: usize = 100;

/// A part as short as this, such as `U`, `Lt` or `64`, tells the members of a family apart.
const LONGEST_TAG: usize = 2;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Neighbour<'a> {
    distance: usize,
    from_end: usize,
    name: &'a str,
    /// Whether it is of the same family, and does not only look alike.
    is_kin: bool,
}

pub(super) struct Neighbours<'a>(HashMap<&'a str, Vec<Neighbour<'a>>>);

impl<'a> Neighbours<'a> {
    /// The nearest to `name`. One that only looks alike is unlikely to fit, unless the same file has it.
    pub(super) fn of(&self, name: &str, in_file: &HashSet<&str>) -> Vec<&'a str> {
        let likely =
            self.0.get(name).into_iter().flatten().filter(|it| it.is_kin || in_file.contains(it.name));
        likely.take(MOST_NEIGHBOURS).map(|neighbour| neighbour.name).collect()
    }
}

pub(super) struct Vocabulary<'a> {
    uses: BTreeMap<&'a str, usize>,
    /// The names that have this text before one of their parts, and this after it.
    alike: HashMap<(&'a str, &'a str), Vec<&'a str>>,
}

impl<'a> Vocabulary<'a> {
    pub(super) fn of<'t>(tokens: impl Iterator<Item = &'t Token<'a>>) -> Vocabulary<'a>
    where
        'a: 't,
    {
        let mut vocabulary = Vocabulary { uses: BTreeMap::new(), alike: HashMap::new() };
        for token in tokens.filter(|token| matches!(token.kind, Kind::Word | Kind::Operator)) {
            let uses = vocabulary.uses.entry(token.text).or_default();
            *uses += 1;
            if *uses == 1 && token.kind == Kind::Word {
                for part in parts(token.text) {
                    let around = (&token.text[..part.start], &token.text[part.end..]);
                    vocabulary.alike.entry(around).or_default().push(token.text);
                }
            }
        }
        vocabulary
    }

    pub(super) fn has(&self, text: &str) -> bool {
        self.uses.contains_key(text)
    }

    /// For each name that has any, those that differ from it in one part, the nearest first.
    /// A later part counts as nearer.
    pub(super) fn neighbours(&self) -> Neighbours<'a> {
        let mut found: HashMap<&str, Vec<Neighbour>> = HashMap::new();
        for ((before, after), names) in &self.alike {
            let part = |name: &'a str| &name[before.len()..name.len() - after.len()];
            for (&name, &other) in names.iter().flat_map(|name| names.iter().map(move |other| (name, other)))
            {
                let is_lone = part(name) == name;
                if let Some(distance) = self.distance(part(name), part(other), is_lone) {
                    let is_tag = part(name).len().max(part(other).len()) <= LONGEST_TAG;
                    let is_kin = matches!(other, "true" | "false") || (!is_lone && (distance == 0 || is_tag));
                    let neighbour = Neighbour { distance, from_end: after.len(), name: other, is_kin };
                    found.entry(name).or_default().push(neighbour);
                }
            }
        }
        found.values_mut().for_each(|neighbours| neighbours.sort());
        Neighbours(found)
    }

    /// How far apart two parts are, if they are near.
    fn distance(&self, one: &str, other: &str, is_lone: bool) -> Option<usize> {
        let case = |part: &str| part.starts_with(char::is_uppercase);
        let are = |a: &str, b: &str| one.eq_ignore_ascii_case(a) && other.eq_ignore_ascii_case(b);
        if one == other || case(one) != case(other) || one.len().abs_diff(other.len()) > FARTHEST {
            return None;
        }
        if OPPOSITES.iter().any(|[a, b]| are(a, b) || are(b, a)) {
            return Some(0);
        }
        if !is_lone {
            return Some(strsim::levenshtein(one, other)).filter(|distance| *distance <= FARTHEST);
        }
        let is_name = |part: &str| part.len() >= SHORTEST_LONE_PART && self.uses[part] < KEYWORD_USES;
        (strsim::hamming(one, other) == Ok(1) && is_name(one) && is_name(other)).then_some(1)
    }
}

/// `I64GeU` is `I`, `64`, `Ge` and `U`; `div_s` is `div` and `s`.
fn parts(name: &str) -> Vec<Range<usize>> {
    let mut parts: Vec<Range<usize>> = Vec::new();
    let mut previous = '_';
    for (at, letter) in name.char_indices() {
        let goes_on = previous.is_alphanumeric()
            && previous.is_numeric() == letter.is_numeric()
            && !(previous.is_lowercase() && letter.is_uppercase());
        match parts.last_mut().filter(|_| goes_on) {
            _ if !letter.is_alphanumeric() => {}
            Some(part) => part.end = at + letter.len_utf8(),
            None => parts.push(at..at + letter.len_utf8()),
        }
        previous = letter;
    }
    parts
}
