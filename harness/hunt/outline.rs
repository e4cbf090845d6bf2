//! A text in any language in; out, ranges of its tokens that might be removed
//! together, guessed from indentation, brackets and punctuation.

use std::cmp::Reverse;
use std::ops::Range;

/// The longest run of neighbours that is tried without any other evidence.
const LONGEST_RUN: usize = 6;

pub struct Token<'a> {
    /// The white space before it.
    pub space: &'a str,
    pub text: &'a str,
    offset: usize,
    /// The indentation of its line.
    indent: usize,
    starts_line: bool,
    /// The next token, or for an opening bracket the one after its partner.
    next: usize,
}

impl Token<'_> {
    fn is_closer(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }

    fn is_separator(&self) -> bool {
        matches!(self.text, ";" | ",")
    }

    fn is_word(&self) -> bool {
        self.text
            .starts_with(|first: char| is_word_character(first) || first == '"')
    }
}

pub struct Outline<'a> {
    source: &'a str,
    pub tokens: Vec<Token<'a>>,
}

impl<'a> Outline<'a> {
    pub fn of(source: &'a str) -> Self {
        let (mut tokens, mut open): (Vec<Token>, Vec<usize>) = Default::default();
        let (mut rest, mut indent) = (source.trim_end(), 0);
        while !rest.is_empty() {
            let (space, after) = rest.split_at(rest.len() - rest.trim_start().len());
            let (text, after) = after.split_at(token_length(after));
            let starts_line = tokens.is_empty() || space.contains('\n');
            if starts_line {
                indent = space.rsplit('\n').next().map_or(0, str::len);
            }
            let (offset, next) = (
                source.trim_end().len() - after.len() - text.len(),
                tokens.len() + 1,
            );
            match text {
                "(" | "[" | "{" => open.push(tokens.len()),
                ")" | "]" | "}" => open
                    .pop()
                    .into_iter()
                    .for_each(|opener| tokens[opener].next = next),
                _ => {}
            }
            tokens.push(Token {
                space,
                text,
                offset,
                indent,
                starts_line,
                next,
            });
            rest = after;
        }
        Self { source, tokens }
    }

    /// The tokens from `start` on that are in the same brackets, ending with the closer or the end.
    fn neighbours(&self, start: usize) -> impl Iterator<Item = usize> {
        let step = |&at: &usize| {
            self.tokens
                .get(at)
                .filter(|it| !it.is_closer())
                .map(|it| it.next)
        };
        std::iter::successors(Some(start), step)
    }

    /// The end of the line that holds `start`, with the deeper lines under it and its brackets.
    fn block_end(&self, start: usize) -> usize {
        let indent = self.tokens[start].indent;
        let ends = |&at: &usize| {
            self.tokens
                .get(at)
                .is_none_or(|it| it.is_closer() || it.starts_line && it.indent <= indent)
        };
        self.neighbours(start)
            .skip(1)
            .find(ends)
            .unwrap_or(start + 1)
    }

    /// Runs of whole blocks, longest first, then each block from the last to the first,
    /// so that a definition is tried after what uses it.
    pub fn blocks(&self) -> Vec<Range<usize>> {
        let starts = (0..self.tokens.len())
            .filter(|&at| self.tokens[at].starts_line && !self.tokens[at].is_closer());
        let blocks: Vec<Range<usize>> = starts.map(|start| start..self.block_end(start)).collect();
        let (outer, inner): (Vec<_>, Vec<_>) = blocks
            .into_iter()
            .partition(|it| self.tokens[it.start].indent == 0);
        let mut ranges = Vec::new();
        let mut size = outer.len().next_power_of_two();
        while size > 1 {
            size /= 2;
            ranges.extend(
                outer
                    .rchunks(size)
                    .map(|run| run[0].start..run[run.len() - 1].end),
            );
        }
        ranges.extend(longest_first(inner));
        ranges
    }

    /// Ranges that start a line or follow punctuation and end at a separator or with their block.
    pub fn phrases(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        for (start, token) in self.tokens.iter().enumerate() {
            if token.is_closer() || !token.starts_line && self.tokens[start - 1].is_word() {
                continue;
            }
            let end = self.block_end(start);
            let within = || self.neighbours(start).skip(1).take_while(|&at| at < end);
            let separator = within().find(|&at| self.tokens[at].is_separator());
            let ends = [
                Some(end),
                within().last(),
                separator,
                separator.map(|at| at + 1),
            ];
            ranges.extend(ends.into_iter().flatten().map(|end| start..end));
        }
        longest_first(ranges)
    }

    /// Every short run of neighbours, a bracketed group counting as one.
    pub fn short_runs(&self) -> Vec<Range<usize>> {
        let runs = |start| {
            self.neighbours(start)
                .skip(1)
                .take(LONGEST_RUN)
                .map(move |end| start..end)
        };
        longest_first((0..self.tokens.len()).flat_map(runs).collect())
    }

    /// Each word, string and bracketed group.
    pub fn atoms(&self) -> impl Iterator<Item = Range<usize>> {
        let is_atom = |(start, token): &(usize, &Token)| token.is_word() || token.next > start + 1;
        self.tokens
            .iter()
            .enumerate()
            .filter(is_atom)
            .map(|(start, token)| start..token.next)
    }

    /// Each bracketed group, and the text inside it.
    pub fn groups(&self) -> impl Iterator<Item = (Range<usize>, &'a str)> {
        let groups = self.atoms().filter(|atom| atom.len() > 2);
        groups.map(|group| {
            let inside = self.tokens[group.start + 1].offset..self.tokens[group.end - 1].offset;
            (group, self.source[inside].trim_end())
        })
    }
}

fn longest_first(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| Reverse((range.len(), range.start)));
    ranges.dedup();
    ranges
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length of the word, string, operator or other character that starts `text`.
fn token_length(text: &str) -> usize {
    let is_operator =
        |character: char| character.is_ascii_punctuation() && !"()[]{};,\"_".contains(character);
    let run = |belongs: &dyn Fn(char) -> bool| text.find(|it| !belongs(it)).unwrap_or(text.len());
    match text.chars().next() {
        Some('"') => string_length(text).unwrap_or(1),
        Some(first) if is_word_character(first) => run(&is_word_character),
        Some(first) if is_operator(first) => run(&is_operator),
        first => first.map_or(0, char::len_utf8),
    }
}

/// The length of the string that starts `text`, if it closes on its line.
fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (at, b'"') => return Some(at + 1),
            (_, b'\n') => return None,
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}
