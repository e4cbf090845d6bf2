//! One token in; out, what could stand in its place: another operator, or a constant that is one off.

use std::ops::Range;

use super::tokens::{Kind, Token};
use super::vocabulary::Vocabulary;
use crate::report::mutation::EditKind::{self, Arithmetic, Comparison, Constant, Logic, Name};

/// Operators that nearly every language has, if it has the first.
const USUAL: [(&str, &[&str], EditKind); 13] = [
    ("<", &["<=", ">"], Comparison),
    ("<=", &["<", ">"], Comparison),
    (">", &[">=", "<"], Comparison),
    (">=", &[">", "<"], Comparison),
    ("==", &["!="], Comparison),
    ("!=", &["=="], Comparison),
    ("+", &["-"], Arithmetic),
    ("-", &["+"], Arithmetic),
    ("*", &["+"], Arithmetic),
    ("/", &["*"], Arithmetic),
    ("%", &["/"], Arithmetic),
    ("&&", &["||"], Logic),
    ("||", &["&&"], Logic),
];

/// Operators that are swapped only if the sources use both.
const PAIRS: [(&str, &str, EditKind); 8] = [
    ("===", "!==", Comparison),
    ("==", "/=", Comparison),
    ("<<", ">>", Arithmetic),
    (">>", ">>>", Arithmetic),
    ("+=", "-=", Arithmetic),
    ("++", "--", Arithmetic),
    ("|=", "&=", Logic),
    ("&", "|", Logic),
];

/// Where there is no `==`, `=` compares.
const PAIRS_WITHOUT_DOUBLE_EQUALS: [(&str, &str, EditKind); 2] =
    [("=", "<>", Comparison), ("=", "<", Comparison)];

/// Part of a source, and what replaces it.
pub(super) type Change = (Range<usize>, String, EditKind);

pub(super) fn of(token: &Token, source: &[u8], vocabulary: &Vocabulary) -> Vec<Change> {
    let whole = |new: String, kind| (token.range.clone(), new, kind);
    match token.kind {
        Kind::Operator if is_binary(token, source) || matches!(token.text, "++" | "--") => {
            operators(token.text, vocabulary).map(|(new, kind)| whole(new.to_owned(), kind)).collect()
        }
        Kind::Number => numbers(token.text).into_iter().map(|new| whole(new, Constant)).collect(),
        Kind::Character => Vec::from_iter(next_character(token.text).map(|new| whole(new, Constant))),
        Kind::Word if token.text.split('-').all(|part| vocabulary.has(part)) => {
            let minuses = token.text.match_indices('-').map(|(at, _)| token.range.start + at);
            minuses.map(|at| (at..at + 1, "+".to_owned(), Arithmetic)).collect()
        }
        Kind::Text => signs(token),
        _ => Vec::new(),
    }
}

fn operators<'a>(
    old: &'a str,
    vocabulary: &'a Vocabulary,
) -> impl Iterator<Item = (&'static str, EditKind)> + 'a {
    let usual = USUAL.iter().filter(move |(operator, ..)| *operator == old);
    let usual = usual.flat_map(|(_, others, kind)| others.iter().map(|new| (*new, *kind)));
    let pairs = PAIRS.iter().chain(PAIRS_WITHOUT_DOUBLE_EQUALS.iter().filter(|_| !vocabulary.has("==")));
    let pairs = pairs.flat_map(|&(one, other, kind)| [(one, other, kind), (other, one, kind)]);
    let pairs = pairs.filter(move |(operator, new, _)| *operator == old && vocabulary.has(new));
    usual.chain(pairs.map(|(_, new, kind)| (new, kind)))
}

/// An operator between operands has a space on both sides or on neither, unless it heads a list.
/// A sign or a pointer has one.
fn is_binary(token: &Token, source: &[u8]) -> bool {
    let before = source[..token.range.start].last().copied().unwrap_or(b' ');
    let is_spaced = source.get(token.range.end).is_none_or(u8::is_ascii_whitespace);
    let line = source[..token.range.start].rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    let starts_an_arm = token.text == "|" && line.trim_ascii().is_empty();
    !starts_an_arm && if before == b'(' { is_spaced } else { before.is_ascii_whitespace() == is_spaced }
}

/// One more, and for 1 also 0. The base, a fraction and a suffix stay.
fn numbers(old: &str) -> Vec<String> {
    let bases = [("0x", 16), ("0X", 16), ("0b", 2), ("0o", 8)];
    let (prefix, radix) = bases.into_iter().find(|(prefix, _)| old.starts_with(prefix)).unwrap_or(("", 10));
    let digits = &old[prefix.len()..];
    let end = digits.find(|it: char| !it.is_digit(radix) && it != '_').unwrap_or(digits.len());
    let (digits, suffix) = digits.split_at(end);
    let Ok(value) = u64::from_str_radix(&digits.replace('_', ""), radix) else {
        return Vec::new();
    };
    let written = |value: u64| match radix {
        16 => format!("{prefix}{value:x}{suffix}"),
        8 => format!("{prefix}{value:o}{suffix}"),
        2 => format!("{prefix}{value:b}{suffix}"),
        _ => format!("{value}{suffix}"),
    };
    let other = value.checked_add(1).unwrap_or_else(|| value - 1);
    (value == 1).then_some(0).into_iter().chain([other]).map(written).collect()
}

fn next_character(old: &str) -> Option<String> {
    match old.as_bytes() {
        [_, byte, _] if byte.is_ascii_alphanumeric() => Some(format!("'{}'", char::from(byte + 1))),
        _ => None,
    }
}

/// In a text, the sign of a wasm instruction: `i32.div_s` for `i32.div_u`.
fn signs(token: &Token) -> Vec<Change> {
    let ends_word = |at: usize| !token.text[at..].starts_with(|it: char| it.is_alphanumeric() || it == '_');
    let flip = |(old, new): (&'static str, &'static str)| {
        let found = token.text.match_indices(old).filter(move |(at, _)| ends_word(at + old.len()));
        found.map(move |(at, _)| {
            let start =
                token.text[..at].trim_end_matches(|it: char| it.is_ascii_alphanumeric() || it == '_').len();
            let range = token.range.start + start..token.range.start + at + old.len();
            (range, format!("{}{new}", &token.text[start..at]), Name)
        })
    };
    [("_s", "_u"), ("_u", "_s")].into_iter().flat_map(flip).collect()
}
