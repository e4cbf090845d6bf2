//! A text and a test that it passes in; a smaller text that still passes out.
//!
//! No language is assumed beyond indentation, brackets and quotes. Each round
//! proposes edits, coarse ones first, and keeps those that the test accepts.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Instant;

use anyhow::Result;

use super::outline::Outline;
use crate::digest::Digest;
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
}

/// The kinds of edit, from coarse to fine.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    Blocks,
    Phrases,
    Tokens,
}

struct Search<'a> {
    shrinker: &'a Shrinker<'a>,
    text: String,
    rejected: HashSet<Digest>,
    tests: usize,
}

impl Shrinker<'_> {
    /// Shrinks `text`, which must pass the test.
    pub fn shrink(&self, text: &str) -> Result<Shrunk> {
        let mut search = Search {
            shrinker: self,
            text: text.to_owned(),
            rejected: HashSet::new(),
            tests: 0,
        };
        // Any gain may have left a definition unused, so it leads back to the coarsest round.
        while search.round(Round::Blocks)?
            || search.round(Round::Phrases)?
            || search.round(Round::Tokens)?
        {}
        Ok(Shrunk {
            ran_out_of_time: self.is_out_of_time(),
            text: search.text,
            tests: search.tests,
        })
    }

    fn is_out_of_time(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() > deadline)
    }

    fn edits<'a>(&'a self, round: Round, outline: &Outline<'a>) -> Vec<Edit<'a>> {
        let deletion = |tokens| Edit {
            tokens,
            replacement: "",
        };
        let substitutions = |tokens: Range<usize>| {
            let replacements = [""]
                .into_iter()
                .chain(self.fillers.iter().map(String::as_str));
            replacements.map(move |replacement| Edit {
                tokens: tokens.clone(),
                replacement,
            })
        };
        match round {
            Round::Blocks => outline.blocks().into_iter().map(deletion).collect(),
            Round::Phrases => outline
                .phrases()
                .into_iter()
                .flat_map(substitutions)
                .collect(),
            Round::Tokens => {
                let unwrapped = outline.groups().map(|(tokens, replacement)| Edit {
                    tokens,
                    replacement,
                });
                let runs = outline.short_runs().into_iter().map(deletion);
                let simplified = outline.atoms().flat_map(substitutions);
                runs.chain(unwrapped).chain(simplified).collect()
            }
        }
    }
}

impl Search<'_> {
    /// Tries the edits of one round, and says whether any was kept.
    fn round(&mut self, round: Round) -> Result<bool> {
        let (shrinker, start) = (self.shrinker, self.text.clone());
        let outline = Outline::of(&start);
        let edits = shrinker.edits(round, &outline);
        let mut draft = Draft::of(&outline);
        let mut next = 0;
        while next < edits.len() && !shrinker.is_out_of_time() {
            let untried = (next..edits.len())
                .filter_map(|at| Some((at, self.candidate(&draft, &edits[at])?)));
            let batch: Vec<(usize, String)> = untried.take(shrinker.jobs.max(1)).collect();
            next = batch.last().map_or(edits.len(), |(at, _)| at + 1);
            if let Some((at, text)) = self.first_accepted(batch)? {
                draft.apply(&edits[at]);
                (shrinker.on_progress)(&text);
                (self.text, next) = (text, at + 1);
                // After a large gain, the coarse round is the cheaper way on.
                if round != Round::Blocks && self.text.len() * 5 < start.len() * 4 {
                    break;
                }
            }
        }
        Ok(self.text.len() < start.len())
    }

    fn candidate(&self, draft: &Draft, edit: &Edit) -> Option<String> {
        let text = draft.with(edit)?;
        (text.len() < self.text.len() && !self.rejected.contains(&Digest::of(&text)))
            .then_some(text)
    }

    fn first_accepted(&mut self, batch: Vec<(usize, String)>) -> Result<Option<(usize, String)>> {
        let test = self.shrinker.test;
        let verdicts = parallel::map(batch.len(), &batch, |(_, text)| test(text));
        self.tests += batch.len();
        for (candidate, verdict) in batch.into_iter().zip(verdicts) {
            if verdict? {
                return Ok(Some(candidate));
            }
            self.rejected.insert(Digest::of(&candidate.1));
        }
        Ok(None)
    }
}

/// The tokens of a round's text, as the edits so far have left them.
#[derive(Clone)]
struct Draft<'a> {
    /// Each token's leading space and text. Both are empty once it is deleted.
    tokens: Vec<(&'a str, &'a str)>,
}

impl<'a> Draft<'a> {
    fn of(outline: &Outline<'a>) -> Self {
        Self {
            tokens: outline
                .tokens
                .iter()
                .map(|token| (token.space, token.text))
                .collect(),
        }
    }

    /// The text after `edit`, unless an earlier edit took away where it starts.
    fn with(&self, edit: &Edit<'a>) -> Option<String> {
        if self.tokens[edit.tokens.start].1.is_empty() && edit.tokens.len() == 1 {
            return None;
        }
        let mut edited = self.clone();
        edited.apply(edit);
        let text: String = edited
            .tokens
            .iter()
            .flat_map(|&(space, text)| [space, text])
            .collect();
        Some(text.trim_start_matches('\n').to_owned() + "\n")
    }

    fn apply(
        &mut self,
        Edit {
            tokens,
            replacement,
        }: &Edit<'a>,
    ) {
        let space = self.tokens[tokens.start].0;
        self.tokens[tokens.clone()].fill(("", ""));
        if !replacement.is_empty() {
            self.tokens[tokens.start] = (space, replacement);
        } else if let Some(next) = self.tokens[tokens.end..]
            .iter_mut()
            .find(|(_, text)| !text.is_empty())
        {
            // What follows takes the deleted text's place, unless it starts a line of its own.
            if !next.0.contains('\n')
                && (space.contains('\n') || next.0.is_empty() && starts_a_word(next.1))
            {
                next.0 = space;
            }
        }
    }
}

fn starts_a_word(text: &str) -> bool {
    text.starts_with(char::is_alphanumeric)
}
