//! What became of each mutant, as data and in words. Its JSON form is this file's structure.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::support::text::{clip, count, counted, grouped, one_line};

const MOST_MISSED_SHOWN: usize = 20;
const MOST_SILENT_SHOWN: usize = 10;

/// What sort of slip an edit stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum EditKind {
    Comparison,
    Arithmetic,
    Logic,
    Constant,
    Condition,
    Name,
    /// One of the manifest's own.
    Swap,
}

/// One change to one source. Edits are ordered by their place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Edit {
    /// From the manifest's folder.
    pub file: String,
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub old: String,
    pub new: String,
    pub kind: EditKind,
    /// The line before the edit, without its indentation.
    pub text: String,
}

/// What `verify` makes of a mutant, the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    /// It would pass, though a corpus program's bytes or diagnostics changed.
    Missed,
    /// It would pass, and nothing that the corpus shows changed.
    Silent,
    /// It would fail.
    Caught,
    /// Stage0 does not build the edited sources.
    Unviable,
}

/// An outcome, and what is known about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fate {
    pub outcome: Outcome,
    /// If it was caught: the program, probe or stage that failed.
    pub caught_by: Option<String>,
    /// Whether something was stopped for taking far longer than it does without the edit.
    pub stopped: bool,
    /// If it was missed: the smallest program whose code changed, or else whose diagnostics did.
    pub program: Option<String>,
    /// How many corpus programs changed, if it was missed.
    pub programs_changed: usize,
    /// Whether it is silent because no program or probe leads the compiler to the edit.
    pub unreached: bool,
}

impl Fate {
    pub(crate) fn of(outcome: Outcome) -> Fate {
        Fate {
            outcome,
            caught_by: None,
            stopped: false,
            program: None,
            programs_changed: 0,
            unreached: false,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mutant {
    #[serde(flatten)]
    pub edit: Edit,
    #[serde(flatten)]
    pub fate: Fate,
}

/// How many mutants have each outcome.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub caught: usize,
    pub missed: usize,
    pub silent: usize,
    pub unviable: usize,
}

impl Tally {
    pub(crate) fn add(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Caught => &mut self.caught,
            Outcome::Missed => &mut self.missed,
            Outcome::Silent => &mut self.silent,
            Outcome::Unviable => &mut self.unviable,
        } += 1;
    }

    pub(crate) fn viable(&self) -> usize {
        self.caught + self.missed + self.silent
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Tally { caught, missed, silent, unviable } = self;
        write!(out, "{caught} caught, {missed} missed, {silent} silent, {unviable} unviable")
    }
}

/// The result of `fixpoint mutate`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mutation {
    /// The version of this structure.
    pub format: u32,
    /// How many edits there are in the chosen places, before any sample or shard.
    pub possible: usize,
    /// What a sample or a shard limited the run to.
    pub limited_to: Option<String>,
    #[serde(flatten)]
    pub tally: Tally,
    /// How many outcomes an earlier run had found.
    pub resumed: usize,
    pub seconds: f64,
    /// By outcome, and then by place.
    pub mutants: Vec<Mutant>,
}

impl Mutation {
    fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Mutant> {
        self.mutants.iter().filter(move |mutant| mutant.fate.outcome == outcome)
    }

    /// At most `most` of the mutants that have `outcome`. Those that change the most come first.
    fn list(&self, out: &mut fmt::Formatter, outcome: Outcome, most: usize) -> fmt::Result {
        let mut mutants = Vec::from_iter(self.with(outcome));
        mutants
            .sort_by_key(|mutant| (std::cmp::Reverse(mutant.fate.programs_changed), !mutant.fate.unreached));
        mutants.iter().take(most).try_for_each(|mutant| writeln!(out, "{mutant}"))?;
        match mutants.len().saturating_sub(most) {
            0 => Ok(()),
            more => writeln!(out, "... and {more} more {}, which `--json FILE` lists", word(outcome)),
        }
    }
}

fn word(outcome: Outcome) -> String {
    format!("{outcome:?}").to_lowercase()
}

impl fmt::Display for Edit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Edit { file, line, column, old, new, .. } = self;
        let edit = match new.as_str() {
            "" => format!("without `{}`", clip(old.trim())),
            _ => format!("`{}` becomes `{new}`", clip(old)),
        };
        out.write_str(&one_line(&format!("{file}:{line}:{column}  {edit}")))
    }
}

impl fmt::Display for Mutant {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Mutant { edit, fate } = self;
        write!(out, "{}  {edit}\n        | {}", word(fate.outcome), one_line(&edit.text))?;
        match (fate.program.as_deref().map(one_line), fate.programs_changed) {
            (Some(program), ..=1) => write!(out, "\n        it changes {program}"),
            (Some(program), all) => {
                write!(out, "\n        it changes {program}, and {}", count(all - 1, "other"))
            }
            (None, _) if fate.unreached => write!(out, "\n        no program reaches it"),
            (None, _) => Ok(()),
        }
    }
}

impl fmt::Display for Mutation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.list(out, Outcome::Missed, MOST_MISSED_SHOWN)?;
        self.list(out, Outcome::Silent, MOST_SILENT_SHOWN)?;
        if let Some(limit) = &self.limited_to {
            writeln!(out, "partial run: of {}, only {limit}", counted(self.possible, "possible edit"))?;
        }
        if self.resumed > 0 {
            writeln!(out, "resumed: an earlier run had judged {}", counted(self.resumed, "mutant"))?;
        }
        if let stopped @ 1.. = self.with(Outcome::Caught).filter(|mutant| mutant.fate.stopped).count() {
            writeln!(
                out,
                "note: {stopped} of those caught were stopped for running too long; `--patient` waits"
            )?;
        }
        write!(out, "{}: {} in {:.1} s", counted(self.mutants.len(), "mutant"), self.tally, self.seconds)?;
        match self.tally.viable() {
            0 => Ok(()),
            viable => {
                let share = 100 * self.tally.caught / viable;
                write!(out, "\nthe gate catches {share}% of the {} that build", grouped(viable as u64))
            }
        }
    }
}
