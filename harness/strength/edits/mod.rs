//! Sources in; out, every small edit that could be a slip. Nothing here knows their language: files
//! with the same extension are taken to share one, and what it has is read off the files themselves.

mod comments;
mod conditions;
mod replacements;
mod tokens;
mod vocabulary;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use crate::manifest::Mutations;
use crate::report::mutation::{Edit, EditKind};
use crate::support::text;
use comments::Comments;
use replacements::Change;
use tokens::{Kind, Token, is_in_operator, is_in_word};
use vocabulary::{Neighbours, Vocabulary};

/// A file of the compiler, as it was when the work began.
pub(super) struct Source {
    /// From the root.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// An edit, and where to make it.
pub(super) struct Site<'a> {
    pub source: &'a Source,
    range: Range<usize>,
    line: Range<usize>,
    pub edit: Edit,
}

impl Site<'_> {
    /// Its whole line, before the edit.
    pub(super) fn line(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.source.bytes[self.line.clone()])
    }

    /// The whole file, edited.
    pub(super) fn edited(&self) -> Vec<u8> {
        let bytes = &self.source.bytes;
        [&bytes[..self.range.start], self.edit.new.as_bytes(), &bytes[self.range.end..]].concat()
    }
}

/// Every edit of `sources`, in the order of their places. `comment` is known to start one.
pub(super) fn sites<'a>(sources: &'a [Source], table: &Mutations, comment: Option<&String>) -> Vec<Site<'a>> {
    let mut languages: BTreeMap<_, Vec<&Source>> = BTreeMap::new();
    for source in sources.iter().filter(|source| !source.bytes.contains(&0)) {
        languages.entry(Path::new(&source.name).extension()).or_default().push(source);
    }
    let mut sites = Vec::new();
    for sources in languages.values() {
        let texts = Vec::from_iter(sources.iter().map(|source| &source.bytes[..]));
        let comments =
            table.comments.as_deref().map_or_else(|| Comments::seen_in(&texts, comment), Comments::given);
        let tokens = Vec::from_iter(texts.iter().map(|text| tokens::tokens(text, &comments)));
        let vocabulary = Vocabulary::of(tokens.iter().flatten());
        let language = Language { neighbours: vocabulary.neighbours(), vocabulary, swaps: &table.swaps };
        for (source, tokens) in sources.iter().zip(&tokens) {
            sites.extend(place(source, language.changes(&source.bytes, tokens)));
        }
    }
    sites.sort_by(|one, other| one.edit.cmp(&other.edit));
    sites
}

struct Language<'a> {
    vocabulary: Vocabulary<'a>,
    neighbours: Neighbours<'a>,
    swaps: &'a [[String; 2]],
}

impl Language<'_> {
    fn changes(&self, source: &[u8], tokens: &[Token]) -> Vec<Change> {
        let (mut changes, in_file) = (Vec::new(), HashSet::from_iter(tokens.iter().map(|token| token.text)));
        for (position, token) in tokens.iter().enumerate() {
            let inside = if matches!(token.kind, Kind::Text | Kind::Word) { token.range.len() } else { 1 };
            changes.extend(token.range.clone().take(inside).flat_map(|at| self.swaps_at(source, at)));
            changes.extend(replacements::of(token, source, &self.vocabulary));
            changes.extend(conditions::at(tokens, position, &self.vocabulary));
            let neighbours = self.neighbours.of(token.text, &in_file).into_iter();
            changes.extend(neighbours.map(|name| (token.range.clone(), name.to_string(), EditKind::Name)));
        }
        changes
    }

    /// The manifest's swaps go both ways, and never cut a word or an operator short.
    fn swaps_at<'s>(&'s self, source: &'s [u8], at: usize) -> impl Iterator<Item = Change> + 's {
        let cuts = move |at: usize| match at.checked_sub(1).and_then(|before| source.get(before..=at)) {
            Some(&[one, other]) if one != b'_' && other != b'_' => {
                (is_in_word(one) && is_in_word(other)) || (is_in_operator(one) && is_in_operator(other))
            }
            _ => false,
        };
        let both_ways = self.swaps.iter().flat_map(|[one, other]| [(one, other), (other, one)]);
        both_ways
            .filter(move |(old, _)| {
                source[at..].starts_with(old.as_bytes()) && !cuts(at) && !cuts(at + old.len())
            })
            .map(move |(old, new)| (at..at + old.len(), new.clone(), EditKind::Swap))
    }
}

/// Gives each change its line and column. One that repeats another, or changes nothing, goes.
fn place(source: &Source, mut changes: Vec<Change>) -> impl Iterator<Item = Site<'_>> {
    changes.sort_by_key(|(range, new, _)| (range.start, range.end, new.clone()));
    changes.dedup_by(|one, other| (&one.0, &one.1) == (&other.0, &other.1));
    let bytes = &source.bytes;
    let line_ends = (0..bytes.len()).filter(|at| bytes[*at] == b'\n');
    let starts = Vec::from_iter([0].into_iter().chain(line_ends.map(|at| at + 1)));
    changes.into_iter().filter_map(move |(range, new, kind)| {
        let old = str::from_utf8(&bytes[range.clone()]).ok().filter(|old| *old != new)?.to_owned();
        let line = starts.partition_point(|start| *start <= range.start);
        let before = String::from_utf8_lossy(&bytes[starts[line - 1]..range.start]);
        let column = before.trim_start_matches('\u{feff}').chars().count() + 1;
        let whole = starts[line - 1]..*starts.get(line).unwrap_or(&bytes.len());
        let text =
            text::clip(String::from_utf8_lossy(&bytes[whole.clone()]).trim_start_matches('\u{feff}').trim());
        Some(Site {
            source,
            range,
            line: whole,
            edit: Edit { file: source.name.clone(), line, column, old, new, kind, text },
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line that one edit of `kind` makes of `text`.
    fn edited(text: &str, kind: EditKind) -> Vec<String> {
        let sources = [Source { name: "a.x".to_owned(), bytes: text.into() }];
        let table =
            Mutations { swaps: vec![["grow".to_owned(), "shrink".to_owned()]], ..Mutations::default() };
        let line = |site: &Site| {
            String::from_utf8(site.edited()).unwrap().lines().nth(site.edit.line - 1).unwrap().to_owned()
        };
        sites(&sources, &table, None).iter().filter(|site| site.edit.kind == kind).map(line).collect()
    }

    #[test]
    fn operators_and_constants_are_edited_outside_comments_and_texts() {
        let text = "/* a < 1 */\n// b < 1\nf(-a, *p, \"1 + 1\", a-p, a<0x0fU)";
        assert_eq!(edited(text, EditKind::Arithmetic), ["f(-a, *p, \"1 + 1\", a+p, a<0x0fU)"]);
        assert_eq!(edited(text, EditKind::Comparison).len(), 2);
        assert_eq!(edited(text, EditKind::Constant), ["f(-a, *p, \"1 + 1\", a-p, a<0x10U)"]);
        let lisp = "; It is all prose: 1 + 1.\n(line-end ';' (- n 2))";
        assert_eq!(edited(lisp, EditKind::Arithmetic), ["(line-end ';' (+ n 2))"]);
    }

    #[test]
    fn a_condition_is_dropped_in_each_way_of_writing_one() {
        let dropped = |text| edited(text, EditKind::Condition);
        assert_eq!(dropped("if (f(a)) g();"), ["if (0) g();", "if (1) g();"]);
        assert_eq!(dropped("(if (f a) b c)"), ["(if 0 b c)", "(if 1 b c)"]);
        assert_eq!(
            dropped("(if f a then true else b)"),
            ["(if false then true else b)", "(if true then true else b)"]
        );
        assert_eq!(dropped("if a < b { c }"), ["if 0 { c }", "if 1 { c }"]);
        assert_eq!(dropped("let x = f (a, b) && c in x"), ["let x =  c in x", "let x = f (a, b)  in x"]);
        assert_eq!(edited("not a; !b; m!(c)", EditKind::Logic), ["a; !b; m!(c)", "not a; b; m!(c)"]);
    }

    #[test]
    fn a_name_is_swapped_for_its_nearest_neighbours() {
        let swapped = edited("I64GeU\nI32GeU I64GeS I64Popcnt\n\"i32.div_s\"", EditKind::Name);
        assert_eq!(swapped[..2], ["I32GeU", "I64GeS"]);
        assert_eq!(swapped.last().unwrap(), "\"i32.div_u\"");
        assert!(swapped.iter().all(|line| !line.contains(' ') || line.contains("I64Popcnt")));
        assert_eq!(edited("grown(\"shrink\")", EditKind::Swap), ["grown(\"grow\")"]);
    }

    #[test]
    fn a_column_counts_characters_and_not_a_byte_order_mark() {
        let sources = [Source { name: "a.x".to_owned(), bytes: "\u{feff}é + b\r\n  c * d\r\n".into() }];
        let places =
            sites(&sources, &Mutations::default(), None).into_iter().map(|it| (it.edit.line, it.edit.column));
        assert_eq!(Vec::from_iter(places), [(1, 3), (2, 5)]);
    }
}
