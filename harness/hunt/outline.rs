//! A text in any language in; out, ranges of its tokens that might be removed
//! together, guessed from indentation, brackets and punctuation.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

/// The longest run of neighbours that is tried without any other evidence.
const LONGEST_RUN: usize = 6;

/// How many tokens before a range tell it from the same text elsewhere.
const CONTEXT: usize = 4;

/// A block's first line is read this far for the names that it may define.
const LONGEST_HEADING: usize = 16;

/// Uses of a name are counted up to this many.
const FEW_USES: usize = 3;

/// A name that was first seen this many tokens back is taken to belong to another definition.
const DISTANT: usize = 80;

/// How many names in scope are tried in place of a phrase.
const NEARBY_NAMES: usize = 6;

struct Token<'a> {
    /// The white space before it.
    space: &'a str,
    text: &'a str,
    offset: usize,
    /// The indentation of its line.
    indent: usize,
    starts_line: bool,
    /// The next token, or for an opening bracket the one after its partner.
    next: usize,
    /// Whether it is a closing bracket that has a partner.
    is_closer: bool,
}

impl Token<'_> {
    fn is_separator(&self) -> bool {
        matches!(self.text, ";" | ",")
    }

    fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| is_word_character(first) || first == '"')
    }
}

/// Where a token's text first occurs, and how often it does.
struct Occurrences {
    first: usize,
    count: usize,
}

pub struct Outline<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    occurrences: HashMap<&'a str, Occurrences>,
}

impl<'a> Outline<'a> {
    pub fn of(source: &'a str) -> Self {
        let tokens = tokens_of(source.trim_end());
        let mut occurrences = HashMap::new();
        for (first, token) in tokens.iter().enumerate() {
            occurrences.entry(token.text).or_insert(Occurrences { first, count: 0 }).count += 1;
        }
        Self { source, tokens, occurrences }
    }

    /// The text with `replacement` in place of `tokens`.
    pub fn replaced(&self, tokens: Range<usize>, replacement: &str) -> String {
        let first = &self.tokens[tokens.start];
        let mut text = self.source[..first.offset - first.space.len()].to_owned();
        if !replacement.is_empty() {
            text.extend([first.space, replacement]);
        }
        if let Some(next) = self.tokens.get(tokens.end) {
            // After a deletion, what follows moves up, unless it starts a line of its own.
            let moves_up =
                replacement.is_empty() && !next.starts_line && (first.starts_line || next.is_word());
            let space = if moves_up && !first.space.is_empty() { first.space } else { next.space };
            text.extend([space, self.source[next.offset..].trim_end()]);
        }
        text.trim_start_matches('\n').to_owned() + "\n"
    }

    /// The text of `tokens` and of the few before them.
    pub fn with_context(&self, tokens: Range<usize>) -> &'a str {
        let last = &self.tokens[tokens.end - 1];
        &self.source[self.tokens[tokens.start.saturating_sub(CONTEXT)].offset..last.offset + last.text.len()]
    }

    /// The tokens on the first line of a block, each with how often it occurs outside the block.
    pub fn first_line_with_uses(&self, block: Range<usize>) -> Vec<(&'a str, usize)> {
        let inside = &self.tokens[block];
        let length = 1 + inside[1..].iter().take_while(|token| !token.starts_line).count();
        let with_uses = |token: &Token<'a>| {
            let own = inside.iter().filter(|other| other.text == token.text).count();
            (token.text, (self.occurrences[token.text].count - own).min(FEW_USES))
        };
        inside[..length].iter().take(LONGEST_HEADING).map(with_uses).collect()
    }

    /// The tokens from `start` on that are in the same brackets, ending with the closer or the end.
    fn neighbours(&self, start: usize) -> impl Iterator<Item = usize> {
        let step = |&at: &usize| self.tokens.get(at).filter(|it| !it.is_closer).map(|it| it.next);
        std::iter::successors(Some(start), step)
    }

    /// The end of the line that holds `start`, with the deeper lines under it and its brackets.
    fn block_end(&self, start: usize) -> usize {
        let indent = self.tokens[start].indent;
        let ends = |&at: &usize| {
            self.tokens.get(at).is_none_or(|it| it.is_closer || it.starts_line && it.indent <= indent)
        };
        self.neighbours(start).skip(1).find(ends).unwrap_or(start + 1)
    }

    /// Each line with what is under it, from the last to the first, so that a
    /// definition comes after what uses it.
    pub fn blocks(&self) -> Vec<Range<usize>> {
        let starts_block = |at: &usize| self.tokens[*at].starts_line && !self.tokens[*at].is_closer;
        let starts = (0..self.tokens.len()).filter(starts_block);
        last_first(starts.map(|start| start..self.block_end(start)).collect())
    }

    /// The outermost blocks in halves, then in quarters, and so on.
    pub fn halves(&self) -> Vec<Range<usize>> {
        let mut outer = self.blocks();
        outer.retain(|block| self.tokens[block.start].indent == 0);
        outer.sort_unstable_by_key(|block| block.start);
        let sizes = (1..outer.len().max(1).ilog2()).map(|halvings| outer.len() >> halvings);
        let runs = sizes.flat_map(|size| outer.rchunks(size));
        runs.map(|run| run[0].start..run[run.len() - 1].end).collect()
    }

    /// Ranges that start a line or follow punctuation and end at a separator or with their block.
    pub fn phrases(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        for (start, token) in self.tokens.iter().enumerate() {
            let follows_punctuation = || {
                let before = &self.tokens[start - 1];
                !before.is_word() && !before.is_closer && before.text != "."
            };
            if token.is_closer || !(token.starts_line || follows_punctuation()) {
                continue;
            }
            let end = self.block_end(start);
            let within = || self.neighbours(start).skip(1).take_while(|&at| at < end);
            let separator = within().find(|&at| self.tokens[at].is_separator());
            let ends = [Some(end), within().last(), separator, separator.map(|at| at + 1)];
            ranges.extend(ends.into_iter().flatten().map(|end| start..end));
        }
        // Cutting the use of a distant definition lets all of that go, so those come first.
        let (distant, others): (Vec<_>, Vec<_>) =
            last_first(ranges).into_iter().partition(|range| self.uses_distant_name(range));
        [distant, others].concat()
    }

    fn uses_distant_name(&self, range: &Range<usize>) -> bool {
        self.tokens[range.clone()].iter().filter(|token| token.is_word()).any(|token| {
            let seen = &self.occurrences[token.text];
            seen.count <= FEW_USES && seen.first + DISTANT < range.start
        })
    }

    /// The nearest words before `tokens` that look as if they were being bound.
    pub fn names_before(&self, tokens: Range<usize>) -> impl Iterator<Item = &'a str> {
        let nearby = self.tokens[tokens.start.saturating_sub(DISTANT)..tokens.start].windows(2).rev();
        let bound =
            nearby.filter(|pair| pair[0].is_word() && matches!(pair[1].text, "=" | ":" | "->" | "=>"));
        bound.map(|pair| pair[0].text).take(NEARBY_NAMES)
    }

    /// Every short run of neighbours, a bracketed group counting as one.
    pub fn short_runs(&self) -> Vec<Range<usize>> {
        let runs = |start| self.neighbours(start).skip(1).take(LONGEST_RUN).map(move |end| start..end);
        last_first((0..self.tokens.len()).flat_map(runs).collect())
    }

    /// Each word, string and bracketed group.
    pub fn atoms(&self) -> impl Iterator<Item = Range<usize>> {
        let is_atom = |(start, token): &(usize, &Token)| token.is_word() || token.next > start + 1;
        self.tokens.iter().enumerate().filter(is_atom).map(|(start, token)| start..token.next)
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

/// The tokens of `source`, which does not end in white space, with their brackets paired.
fn tokens_of(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut open): (Vec<Token>, Vec<usize>) = Default::default();
    let (mut rest, mut indent) = (source, 0);
    while !rest.is_empty() {
        let (space, from_token) = rest.split_at(rest.len() - rest.trim_start().len());
        let (text, after) = from_token.split_at(token_length(from_token));
        let starts_line = tokens.is_empty() || space.contains('\n');
        if starts_line {
            indent = space.rsplit('\n').next().map_or(0, str::len);
        }
        let (offset, next) = (source.len() - from_token.len(), tokens.len() + 1);
        let opener = open.pop_if(|_| matches!(text, ")" | "]" | "}"));
        if let Some(opener) = opener {
            tokens[opener].next = next;
        } else if matches!(text, "(" | "[" | "{") {
            open.push(tokens.len());
        }
        let is_closer = opener.is_some();
        tokens.push(Token { space, text, offset, indent, starts_line, next, is_closer });
        rest = after;
    }
    tokens
}

/// From the end of the text backwards, each range before those inside it.
fn last_first(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| Reverse((range.end, range.len())));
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
