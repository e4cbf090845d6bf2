//! A text and a test that it passes in; a smaller text that still passes out.
//!
//! No language is assumed beyond indentation, brackets and quotes. The search
//! always tries the coarsest edit that it has not tried yet. An edit is known by
//! what it changes, not where, so a failed one is not repeated after each gain.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Instant;

use anyhow::Result;

use super::outline::Outline;
use crate::support::parallel;

/// What the test makes of a text.
#[derive(Clone, Copy, PartialEq)]
pub enum Finding {
    /// It shows the failure.
    Fails,
    /// It does not.
    Differs,
    /// It is not a program at all.
    Malformed,
}

/// How to shrink.
pub struct Shrinker<'a> {
    pub test: &'a (dyn Fn(&str) -> Result<Finding> + Sync),
    /// Short expressions to try in place of long ones. Where the first does not fit, none is tried.
    pub fillers: &'a [String],
    /// How many texts to test at once.
    pub jobs: usize,
    /// When to settle for what there is.
    pub deadline: Option<Instant>,
    /// Is shown each smaller text.
    pub on_progress: &'a dyn Fn(&str),
}

/// What shrinking came to.
pub struct Shrunk {
    /// The smallest text found.
    pub text: String,
    /// How many texts were tested.
    pub tests: usize,
    /// Whether the deadline cut the search short.
    pub ran_out_of_time: bool,
}

/// Replaces a range of tokens with some text.
struct Edit<'a> {
    tokens: Range<usize>,
    replacement: &'a str,
    /// The same for this edit of a later text, until there is reason to try it again.
    key: u64,
    /// The key of an edit that must not have given a malformed text.
    pilot: Option<u64>,
}

/// The edits that were tried in vain, by key.
type Failures = HashMap<u64, Finding>;

fn key_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Shrinker<'_> {
    /// Shrinks `text`, which must show the failure.
    pub fn shrink(&self, text: &str) -> Result<Shrunk> {
        let mut best = Shrunk { text: text.to_owned(), tests: 0, ran_out_of_time: false };
        let written_lines = text.split_inclusive('\n').filter(|line| !line.trim().is_empty());
        let dense: String = written_lines.collect();
        if (self.test)(&dense)? == Finding::Fails {
            best.text = dense;
        }
        // A gain in one place can let a failed edit succeed in another, so all are tried afresh.
        loop {
            let (size, mut failures) = (best.text.len(), Failures::new());
            while let Some(text) = self.improve(&mut best, &mut failures)? {
                (self.on_progress)(&text);
                best.text = text;
            }
            if best.text.len() == size || best.ran_out_of_time {
                return Ok(best);
            }
        }
    }

    /// The text after the first edit that keeps the failure.
    fn improve(&self, best: &mut Shrunk, failures: &mut Failures) -> Result<Option<String>> {
        let outline = Outline::of(&best.text);
        let mut edits = self.edits(&outline);
        let mut texts = HashSet::new();
        loop {
            best.ran_out_of_time = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
            let is_malformed = |pilot| failures.get(&pilot) == Some(&Finding::Malformed);
            let batch: Vec<(u64, String)> = (edits.by_ref())
                .filter(|edit| !failures.contains_key(&edit.key) && !edit.pilot.is_some_and(is_malformed))
                .map(|edit| (edit.key, outline.replaced(edit.tokens, edit.replacement)))
                .filter(|(_, text)| text.len() < best.text.len() && texts.insert(key_of(text)))
                .take(self.jobs.max(1))
                .collect();
            if batch.is_empty() || best.ran_out_of_time {
                return Ok(None);
            }
            let test = self.test;
            let findings = parallel::map(batch.len(), &batch, |(_, text)| test(text));
            best.tests += batch.len();
            for ((key, text), finding) in batch.into_iter().zip(findings) {
                match finding? {
                    Finding::Fails => return Ok(Some(text)),
                    finding => failures.insert(key, finding),
                };
            }
        }
    }

    /// Every edit of the text, coarse ones first. The fine ones are made only if they are reached.
    fn edits<'a>(&'a self, outline: &'a Outline) -> impl Iterator<Item = Edit<'a>> {
        let deletion = |tokens, key| Edit { tokens, replacement: "", key, pilot: None };
        let halves = outline.halves().into_iter().enumerate();
        let halves = halves.map(move |(number, tokens)| deletion(tokens, key_of(number)));
        // A definition is worth another try when the names on its first line have lost a use.
        let blocks = outline.blocks().into_iter();
        let blocks =
            blocks.map(move |tokens| deletion(tokens.clone(), key_of(outline.first_line_with_uses(tokens))));
        let substitutions = move |tokens| self.substitutions(outline, tokens);
        let phrases = std::iter::once_with(|| outline.phrases()).flatten();
        let runs = std::iter::once_with(|| outline.short_runs()).flatten();
        (halves.chain(blocks))
            .chain(phrases.flat_map(substitutions))
            .chain(runs.map(|tokens| substitution(outline, tokens, "")))
            .chain(outline.groups().map(|(tokens, inside)| substitution(outline, tokens, inside)))
            .chain(outline.atoms().flat_map(substitutions))
    }

    /// In place of `tokens`: the first filler, nothing, the other fillers, and the names nearby.
    fn substitutions<'a>(&'a self, outline: &'a Outline, tokens: Range<usize>) -> Vec<Edit<'a>> {
        let edit = |replacement| substitution(outline, tokens.clone(), replacement);
        let mut fillers = self.fillers.iter().map(String::as_str);
        let first = fillers.next().map(edit);
        let pilot = first.as_ref().map(|first| first.key);
        let others = fillers.chain(outline.names_before(tokens.clone()));
        let others = others.map(|replacement| Edit { pilot, ..edit(replacement) });
        first.into_iter().chain([edit("")]).chain(others).collect()
    }
}

fn substitution<'a>(outline: &Outline, tokens: Range<usize>, replacement: &'a str) -> Edit<'a> {
    let key = key_of((outline.with_context(tokens.clone()), replacement));
    Edit { tokens, replacement, key, pilot: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shrink(text: &str, jobs: usize, test: fn(&str) -> bool) -> String {
        let (test, fillers) =
            (|text: &str| Ok(if test(text) { Finding::Fails } else { Finding::Differs }), ["0".to_owned()]);
        let shrinker =
            Shrinker { test: &test, fillers: &fillers, jobs, deadline: None, on_progress: &|_| () };
        shrinker.shrink(text).unwrap().text
    }

    #[test]
    fn only_what_the_test_needs_is_left() {
        let filler: String =
            (0..200).map(|number| format!("int f{number}() {{\n  return {number};\n}}\n")).collect();
        let text = format!("{filler}int g() {{\n  call(\"é ( \\\"\", 1 + bad(x, y));\n}}\n{filler}");
        let is_failing =
            |text: &str| text.contains("call(") && text.contains("bad(") && text.matches(')').count() >= 2;
        assert_eq!(shrink(&text, 1, is_failing), shrink(&text, 3, is_failing));
        assert_eq!(shrink(&text, 1, is_failing).replace(' ', ""), "call(bad())\n");
    }

    #[test]
    fn unbalanced_text_is_shrunk_too() {
        assert_eq!(shrink(") ] \" ( {\n\tkeep \\", 2, |text| text.contains("keep")).trim(), "keep");
    }
}
