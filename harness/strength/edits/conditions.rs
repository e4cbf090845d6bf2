//! Tokens and a position in; out, the ways to drop the condition that is there: an `if` that always
//! goes one way, one side of `&&` or `||`, or a negation. Each edit stays within a line.

use super::replacements::Change;
use super::tokens::{Kind, Token};
use super::vocabulary::Vocabulary;
use crate::report::mutation::EditKind::{Condition, Logic};

/// What ends an operand of `&&` or `||`, on either side.
const BOUNDARIES: [&str; 21] = [
    "&&", "||", "and", "or", ";", ",", "?", ":", "=", "->", "=>", "|", "if", "elif", "while", "when", "then",
    "else", "do", "in", "return",
];

pub(super) fn at(tokens: &[Token], position: usize, vocabulary: &Vocabulary) -> Vec<Change> {
    let token = &tokens[position];
    let next = tokens.get(position + 1).filter(|next| next.line == token.line);
    match token.text {
        "if" | "elif" => {
            let [yes, no] = if vocabulary.has("true") { ["true", "false"] } else { ["1", "0"] };
            let span = condition(tokens, position, vocabulary).and_then(span);
            span.iter()
                .flat_map(|span| [yes, no].map(|new| (span.clone(), new.to_owned(), Condition)))
                .collect()
        }
        "&&" | "||" => operands(tokens, position),
        "and" | "or" if !vocabulary.has("&&") => operands(tokens, position),
        "!" if next.is_some_and(|next| next.range.start == token.range.end) => {
            let follows_name = tokens[..position]
                .last()
                .is_some_and(|last| last.kind == Kind::Word && last.range.end == token.range.start);
            Vec::from_iter((!follows_name).then(|| (token.range.clone(), String::new(), Logic)))
        }
        "not" => Vec::from_iter(next.map(|next| (token.range.start..next.range.start, String::new(), Logic))),
        _ => Vec::new(),
    }
}

/// The condition of the `if` at `position`: `if C then`, `if C {`, `if (C)` or `(if C`.
fn condition<'t, 'a>(
    tokens: &'t [Token<'a>],
    position: usize,
    vocabulary: &Vocabulary,
) -> Option<&'t [Token<'a>]> {
    let rest = &tokens[position + 1..];
    let ends = |token: &Token| matches!(token.text, "then" | "{");
    let before_body = &rest[..extent(rest.iter(), Kind::Open, &ends)];
    let has_body = rest.get(before_body.len()).is_some_and(ends);
    if has_body && rest[before_body.len()].text == "then" {
        return Some(before_body);
    }
    let is_grouped = rest.first()?.text == "(";
    let inside = &rest[1..][..extent(rest[1..].iter(), Kind::Open, &|_| false)];
    match tokens[..position].last().map(|last| last.text) {
        Some("(") if !vocabulary.has("then") => rest.get(..if is_grouped { inside.len() + 2 } else { 1 }),
        _ if is_grouped && rest.get(inside.len() + 2)?.kind != Kind::Operator => Some(inside),
        _ => has_body.then_some(before_body),
    }
}

/// The operator at `position` goes, with what is on its left or with what is on its right.
fn operands(tokens: &[Token], position: usize) -> Vec<Change> {
    let line = tokens[position].line;
    let ends = |token: &Token| token.line != line || BOUNDARIES.contains(&token.text);
    let left = extent(tokens[..position].iter().rev(), Kind::Close, &ends);
    let right = extent(tokens[position + 1..].iter(), Kind::Open, &|token| ends(token) || token.text == "{");
    let sides = [&tokens[position - left..=position], &tokens[position..=position + right]];
    let spans = sides.into_iter().filter(|side| side.len() > 1).filter_map(span);
    spans.map(|span| (span, String::new(), Condition)).collect()
}

/// How many of `tokens` come before one that `ends` them outside any bracket, or that closes an outer bracket.
fn extent<'t, 'a: 't>(
    tokens: impl Iterator<Item = &'t Token<'a>>,
    opener: Kind,
    ends: &dyn Fn(&Token) -> bool,
) -> usize {
    let mut depth = 0;
    let is_inside = |token: &&Token| {
        if depth == 0 && ends(token) {
            return false;
        }
        if matches!(token.kind, Kind::Open | Kind::Close) {
            depth += if token.kind == opener { 1 } else { -1 };
        }
        depth >= 0
    };
    tokens.take_while(is_inside).count()
}

/// Where `tokens` lie, if that is in one line.
fn span(tokens: &[Token]) -> Option<std::ops::Range<usize>> {
    let (first, last) = (tokens.first()?, tokens.last()?);
    (first.line == last.line).then_some(first.range.start..last.range.end)
}
