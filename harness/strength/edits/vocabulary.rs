//! The tokens of sources in one language in; out, which words and operators they use, and for each
//! name the others that a slip could put in its place.

use std::collections::{BTreeMap, HashMap};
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

    /// For each name that has any, the nearest that differ from it in one part. A later part counts as nearer.
    pub(super) fn neighbours(&self) -> HashMap<&'a str, Vec<&'a str>> {
        let mut found: HashMap<&str, Vec<_>> = HashMap::new();
        for ((before, after), names) in &self.alike {
            let part = |name: &'a str| &name[before.len()..name.len() - after.len()];
            for (&name, &other) in names.iter().flat_map(|name| names.iter().map(move |other| (name, other)))
            {
                if let Some(distance) = self.distance(part(name), part(other), part(name) == name) {
                    found.entry(name).or_default().push((distance, after.len(), other));
                }
            }
        }
        let nearest = |(name, mut others): (&'a str, Vec<(usize, usize, &'a str)>)| {
            others.sort();
            (name, others.iter().take(MOST_NEIGHBOURS).map(|other| other.2).collect())
        };
        found.into_iter().map(nearest).collect()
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
