//! The bytes of a source in any language in; out, its tokens, as far as the habits that most
//! languages share can tell. A wrong guess only makes a mutant that does not build, or loses one.

use std::ops::Range;

use super::comments::Comments;

const OPERATOR_BYTES: &[u8] = b"+-*/%<>=!&|^";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Word,
    Number,
    Operator,
    Open,
    Close,
    /// In double quotes.
    Text,
    /// One character in single quotes.
    Character,
    Other,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub range: Range<usize>,
    /// Empty, if it is not UTF-8.
    pub text: &'a str,
    pub line: usize,
}

pub(super) fn tokens<'a>(source: &'a [u8], comments: &Comments) -> Vec<Token<'a>> {
    let mut at = if source.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(rest @ [first, ..]) = source.get(at..) {
        let (kind, length) = match comments.length_at(rest) {
            Some(length) => (None, length),
            None if first.is_ascii_whitespace() => (None, 1),
            None => {
                let (kind, length) = scan(rest, comments);
                (Some(kind), length)
            }
        };
        let text = str::from_utf8(&rest[..length]).unwrap_or_default();
        tokens.extend(kind.map(|kind| Token { kind, range: at..at + length, text, line }));
        line += rest[..length].iter().filter(|byte| **byte == b'\n').count();
        at += length;
    }
    tokens
}

fn scan(rest: &[u8], comments: &Comments) -> (Kind, usize) {
    let run =
        |goes_on: &dyn Fn(usize) -> bool| (1..rest.len()).find(|at| !goes_on(*at)).unwrap_or(rest.len());
    let is_next = |at: usize, test: fn(&u8) -> bool| rest.get(at + 1).is_some_and(test);
    match rest {
        [b'"', ..] => (Kind::Text, text_length(rest)),
        [b'\'', b'\\', _, b'\'', ..] => (Kind::Character, 4),
        [b'\'', _, b'\'', ..] => (Kind::Character, 3),
        [b'(' | b'[' | b'{', ..] => (Kind::Open, 1),
        [b')' | b']' | b'}', ..] => (Kind::Close, 1),
        [b'0'..=b'9', ..] => (
            Kind::Number,
            run(&|at| is_in_word(rest[at]) || (rest[at] == b'.' && is_next(at, u8::is_ascii_digit))),
        ),
        [first, ..] if is_in_word(*first) => {
            let is_hyphen = |at| rest[at] == b'-' && is_next(at, u8::is_ascii_alphabetic);
            (Kind::Word, run(&|at| is_in_word(rest[at]) || rest[at] == b'\'' || is_hyphen(at)))
        }
        [first, ..] if is_in_operator(*first) => {
            (Kind::Operator, run(&|at| is_in_operator(rest[at]) && comments.length_at(&rest[at..]).is_none()))
        }
        _ => (Kind::Other, 1),
    }
}

/// A text that is not closed ends with its line.
fn text_length(rest: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match &rest[at..] {
            [] | [b'\n', ..] => return at,
            [b'"', ..] => return at + 1,
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', _, ..] => at += 2,
            _ => at += 1,
        }
    }
}

pub(super) fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub(super) fn is_in_operator(byte: u8) -> bool {
    OPERATOR_BYTES.contains(&byte)
}
