//! The edits of a compiler that a bisection holds against it, as data and in words.

use std::fmt;

use serde::Serialize;

use super::trace::Suspect;
use crate::diff::{Account, DataChange};
use crate::project::git::Commit;
use crate::support::text::{clip, counted, one_line};

/// How many edits are named.
pub(crate) const MOST_EDITS: usize = 6;

/// How many lines of each side of an edit are shown.
const MOST_LINES: usize = 4;

/// The edits of the sources with which a commit that passes comes to fail.
#[derive(Serialize)]
pub(crate) struct GuiltyEdits {
    pub since: Commit,
    /// How many edits there have been.
    pub among: usize,
    pub edits: Vec<SourceEdit>,
}

/// One run of changed lines.
#[derive(Serialize)]
pub(crate) struct SourceEdit {
    /// From the root.
    pub file: String,
    /// In today's file, from 1.
    pub line: usize,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

/// How a compiler's code has changed since it was blessed.
pub(crate) struct EditedCode {
    pub functions: Vec<Edited>,
    pub account: Account,
}

/// A function of the source that has changed.
#[derive(Clone, Serialize)]
pub(crate) struct Edited {
    #[serde(flatten)]
    pub function: Suspect,
    /// The copy of another function that was made for it, if the change shows there.
    pub through: Option<Suspect>,
    /// The function that is inlined where the change starts.
    pub inlined: Option<Suspect>,
}

impl SourceEdit {
    pub(crate) fn place(&self) -> String {
        format!("{}:{}", one_line(&self.file), self.line)
    }
}

impl EditedCode {
    /// How many functions and texts have changed.
    pub(crate) fn count(&self) -> usize {
        self.functions.len() + self.account.changed_texts().len()
    }
}

impl fmt::Display for GuiltyEdits {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let GuiltyEdits { since, among, edits } = self;
        let with = match (edits.len(), among) {
            (1, 1) => "the one edit".to_owned(),
            (needed, among) if needed == *among => format!("the {among} edits"),
            (needed, among) => format!("only {needed} of the {among} edits"),
        };
        write!(out, "it passes at {since}, and fails with {with} since:")?;
        for edit in edits.iter().take(MOST_EDITS) {
            write!(out, "\n  {}", edit.place())?;
            for (mark, lines) in [('-', &edit.removed), ('+', &edit.added)] {
                for line in lines.iter().take(MOST_LINES) {
                    write!(out, "\n    {mark}{}", one_line(&clip(&line.replace('\t', "  "))))?;
                }
                write_more(out, "    ", lines.len().saturating_sub(MOST_LINES), "more line")?;
            }
        }
        write_more(out, "  ", edits.len().saturating_sub(MOST_EDITS), "more edit")
    }
}

impl fmt::Display for EditedCode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("changed in the compiler since it was blessed:")?;
        for Edited { function, through, inlined } in self.functions.iter().take(MOST_EDITS) {
            write!(out, "\n  {function}")?;
            through.iter().try_for_each(|copy| write!(out, ", which has its own copy {copy}"))?;
            inlined.iter().try_for_each(|inlined| write!(out, ", at or beside the inlined {inlined}"))?;
        }
        write_more(out, "  ", self.functions.len().saturating_sub(MOST_EDITS), "more function")?;
        for DataChange { old, new } in self.account.changed_texts().iter().take(MOST_EDITS) {
            let (before, after) = (&new.before, &new.after);
            write!(out, "\n  text that it holds: {before}[{} => {}]{after}", old.changed, new.changed)?;
        }
        if self.count() == 0 {
            write!(out, "\n  its data, in {}", counted(self.account.report.data.places, "place"))?;
        }
        Ok(())
    }
}

fn write_more(out: &mut fmt::Formatter, indent: &str, more: usize, noun: &str) -> fmt::Result {
    if more == 0 { Ok(()) } else { write!(out, "\n{indent}... and {}", counted(more, noun)) }
}
