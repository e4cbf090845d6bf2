//! A text and a test that it passes in; a smaller text that still passes out.
//!
//! No language is assumed beyond indentation, brackets and quotes. The search
//! always tries the coarsest edit that it has not tried yet. An edit is known by
//! what it changes, not where, so a failed one is not repeated after each gain.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Instant;

use anyhow::Result;

use super::outline::Outline;
use crate::parallel;

/// How to shrink.
pub struct Shrinker<'a> {
    /// Whether a text still shows the failure.
    pub test: &'a (dyn Fn(&str) -> Result<bool> + Sync),
    /// Short expressions to try in place of long ones.
    pub fillers: &'a [String],
    /// How many texts to test at once. The result does not depend on it.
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
}

fn key_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Shrinker<'_> {
    /// Shrinks `text`, which must pass the test.
    pub fn shrink(&self, text: &str) -> Result<Shrunk> {
        let mut best = Shrunk {
            text: text.to_owned(),
            tests: 0,
            ran_out_of_time: false,
        };
        let mut rejected_texts = HashSet::new();
        // A gain in one place can let a failed edit succeed in another, so all are tried afresh.
        loop {
            let (size, mut failed_edits) = (best.text.len(), HashSet::new());
            while let Some(text) =
                self.improve(&mut best, &mut failed_edits, &mut rejected_texts)?
            {
                (self.on_progress)(&text);
                best.text = text;
            }
            if best.text.len() == size || best.ran_out_of_time {
                return Ok(best);
            }
        }
    }

    /// The text after the first edit that passes the test.
    fn improve(
        &self,
        best: &mut Shrunk,
        failed_edits: &mut HashSet<u64>,
        rejected_texts: &mut HashSet<u64>,
    ) -> Result<Option<String>> {
        let outline = Outline::of(&best.text);
        let mut edits = self.edits(&outline);
        loop {
            best.ran_out_of_time = self
                .deadline
                .is_some_and(|deadline| Instant::now() > deadline);
            let batch: Vec<(u64, String)> = (edits.by_ref())
                .filter(|edit| !failed_edits.contains(&edit.key))
                .map(|edit| (edit.key, outline.replaced(edit.tokens, edit.replacement)))
                .filter(|(_, text)| {
                    text.len() < best.text.len() && !rejected_texts.contains(&key_of(text))
                })
                .take(self.jobs.max(1))
                .collect();
            if batch.is_empty() || best.ran_out_of_time {
                return Ok(None);
            }
            let test = self.test;
            let verdicts = parallel::map(batch.len(), &batch, |(_, text)| test(text));
            best.tests += batch.len();
            for ((key, text), verdict) in batch.into_iter().zip(verdicts) {
                if verdict? {
                    return Ok(Some(text));
                }
                failed_edits.insert(key);
                rejected_texts.insert(key_of(&text));
            }
        }
    }

    /// Every edit of the text, coarse ones first. The fine ones are made only if they are reached.
    fn edits<'a>(&'a self, outline: &'a Outline) -> impl Iterator<Item = Edit<'a>> {
        let halves = outline.halves().into_iter().enumerate();
        let halves = halves.map(|(number, tokens)| Edit {
            tokens,
            replacement: "",
            key: key_of(number),
        });
        // A definition is worth another try when the names on its first line have lost a use.
        let blocks = outline.blocks().into_iter().map(|tokens| Edit {
            key: key_of(outline.first_line_with_uses(tokens.clone())),
            tokens,
            replacement: "",
        });
        let edit = |tokens: Range<usize>, replacement: &'a str| Edit {
            key: key_of((outline.with_context(tokens.clone()), replacement)),
            tokens,
            replacement,
        };
        let substitutions = move |tokens: Range<usize>| {
            let replacements = [""]
                .into_iter()
                .chain(self.fillers.iter().map(String::as_str));
            let replacements = replacements.chain(outline.names_before(tokens.clone()));
            replacements.map(move |replacement| edit(tokens.clone(), replacement))
        };
        let phrases = std::iter::once_with(|| outline.phrases())
            .flatten()
            .flat_map(substitutions);
        let runs = std::iter::once_with(|| outline.short_runs())
            .flatten()
            .map(move |tokens| edit(tokens, ""));
        let unwrapped = outline
            .groups()
            .map(move |(tokens, inside)| edit(tokens, inside));
        halves
            .chain(blocks)
            .chain(phrases)
            .chain(runs)
            .chain(unwrapped)
            .chain(outline.atoms().flat_map(substitutions))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shrink(text: &str, jobs: usize, test: fn(&str) -> bool) -> String {
        let (test, fillers) = (|text: &str| Ok(test(text)), ["0".to_owned()]);
        let shrinker = Shrinker {
            test: &test,
            fillers: &fillers,
            jobs,
            deadline: None,
            on_progress: &|_| (),
        };
        shrinker.shrink(text).unwrap().text
    }

    #[test]
    fn only_what_the_test_needs_is_left() {
        let filler: String = (0..200)
            .map(|number| format!("int f{number}() {{\n  return {number};\n}}\n"))
            .collect();
        let text =
            format!("{filler}int g() {{\n  call(\"é ( \\\"\", 1 + bad(x, y));\n}}\n{filler}");
        let is_failing = |text: &str| {
            text.contains("call(") && text.contains("bad(") && text.matches(')').count() >= 2
        };
        assert_eq!(shrink(&text, 1, is_failing), shrink(&text, 3, is_failing));
        assert_eq!(
            shrink(&text, 1, is_failing).replace(' ', ""),
            "call(bad())\n"
        );
    }

    #[test]
    fn unbalanced_text_is_shrunk_too() {
        assert_eq!(
            shrink(") ] \" ( {\n\tkeep \\", 2, |text| text.contains("keep")).trim(),
            "keep"
        );
    }
}
