//! What a change does, as data. Its JSON form is this file's structure.
//!
//! `remarks` has the words for single findings, and `outline` lays the whole out in sections,
//! which `text`, `markdown` and `html` render.

pub(crate) mod html;
pub(crate) mod markdown;
mod outline;
pub(crate) mod remarks;
pub(crate) mod text;

use serde::{Deserialize, Serialize};

use crate::diff;
use crate::manifest::Figure;
use crate::support::digest::Digest;

/// One thing for each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Both<T> {
    pub base: T,
    pub head: T,
}

impl<T> Both<T> {
    pub(crate) fn map<'a, R>(&'a self, mut each: impl FnMut(&'a T) -> R) -> Both<R> {
        Both { base: each(&self.base), head: each(&self.head) }
    }

    pub(crate) fn zip<'a, U>(&'a self, other: &'a Both<U>) -> Both<(&'a T, &'a U)> {
        Both { base: (&self.base, &other.base), head: (&self.head, &other.head) }
    }
}

impl<T> Both<Option<T>> {
    /// The two, if each is there.
    pub(crate) fn whole(self) -> Option<Both<T>> {
        Some(Both { base: self.base?, head: self.head? })
    }
}

impl<T> Both<anyhow::Result<T>> {
    pub(crate) fn or_error(self) -> anyhow::Result<Both<T>> {
        Ok(Both { base: self.base?, head: self.head? })
    }
}

impl Both<u64> {
    pub(crate) fn growth(self) -> i128 {
        i128::from(self.head) - i128::from(self.base)
    }

    /// The growth as a share of the base, which is infinite for something new.
    pub(crate) fn share(self) -> f64 {
        if self.growth() == 0 { 0.0 } else { self.growth() as f64 / self.base as f64 }
    }
}

/// What two compilers make of the same inputs.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Comparison {
    /// The version of this structure.
    pub format: u32,
    pub change: Change,
    /// That in one line, with each budget that is passed and all that could not be compared.
    pub verdict: String,
    /// Whether the status is 0.
    pub holds: bool,
    #[serde(flatten)]
    pub sides: Both<Side>,
    /// The head's compiler, as one more program to build. To run it is to have it build itself.
    pub compiler: Measured,
    /// The head's corpus.
    pub programs: Vec<Measured>,
    pub totals: Vec<Total>,
    pub budgets: Vec<Budget>,
    pub rankings: Vec<Ranking>,
    /// The commonest first.
    pub instructions: Vec<Rewrite>,
    /// CPU times, only where fuel cannot be had.
    pub times: Vec<Timing>,
    pub notes: Vec<String>,
    /// The command that looks into the first change of behaviour.
    pub next: Option<String>,
    /// For the page: the programs that changed most.
    #[serde(skip)]
    pub code: Vec<(String, diff::Report)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Nothing,
    /// Some module or diagnostic, but no behaviour.
    Output,
    Behaviour,
}

/// One settled compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Side {
    /// What the user called it.
    pub name: String,
    /// There is none for the working tree, or its blessed compiler.
    pub commit: Option<String>,
    pub sha256: Digest,
    pub size: u64,
}

/// One input, as each side builds it. A figure that could not be had is absent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Measured {
    pub name: String,
    pub built_by: BuiltBy,
    pub code_changed: bool,
    pub diagnostics_changed: bool,
    /// How it behaves otherwise than it did, if it does.
    pub behaviour: Option<String>,
    /// What a compiler did in place of building it.
    pub not_built: Option<String>,
    /// Whether both runs timed out or could not start, so that their behaviour is not known.
    pub unfinished: bool,
    pub size: Both<Option<u64>>,
    pub compile_fuel: Both<Option<u64>>,
    pub compile_memory: Both<Option<u64>>,
    pub run_fuel: Both<Option<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BuiltBy {
    Both,
    Base,
    Head,
    /// Neither, and that is what it expects.
    Refused,
    Neither,
}

impl Measured {
    pub(crate) fn has_changed(&self) -> bool {
        self.code_changed || self.diagnostics_changed || self.behaviour.is_some()
    }

    /// The figure, if both sides have it for the same work.
    pub(crate) fn figure(&self, figure: Figure) -> Option<Both<u64>> {
        let values = match figure {
            Figure::CompilerSize | Figure::ProgramSize => self.size,
            Figure::CompileFuel => self.compile_fuel,
            Figure::CompileMemory => self.compile_memory,
            Figure::RunFuel if self.behaviour.is_some() => return None,
            Figure::RunFuel => self.run_fuel,
        };
        values.whole().filter(|_| matches!(self.built_by, BuiltBy::Both | BuiltBy::Refused))
    }
}

/// A figure summed over the inputs that have it on both sides. Of memory, it is the most.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Total {
    pub figure: Figure,
    pub of: Scope,
    #[serde(flatten)]
    pub values: Both<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scope {
    /// The settled compilers themselves.
    Compiler,
    Corpus,
    /// The head's compiler, as an input.
    SelfBuild,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Budget {
    pub figure: Figure,
    pub allowed: String,
    /// Whether any total of the figure could be had.
    pub checked: bool,
    /// The totals that grew by more.
    pub passed_by: Vec<Total>,
}

/// The largest changes of one figure, the largest first.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Ranking {
    pub figure: Figure,
    pub by: Unit,
    pub gains: Vec<Move>,
    pub losses: Vec<Move>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Unit {
    /// Ranked by the change as a share.
    Program,
    /// Ranked by the amount.
    Function,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Move {
    pub name: String,
    /// Of a function: in how many inputs it changed, and the one in which it changed most.
    pub within: Option<(usize, String)>,
    #[serde(flatten)]
    pub values: Both<u64>,
}

/// Instructions that give way to others, whatever their operands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rewrite {
    #[serde(flatten)]
    pub opcodes: Both<Vec<String>>,
    pub places: usize,
    /// Where the example is.
    pub program: String,
    pub function: String,
    pub example: Both<Vec<String>>,
}

/// The CPU time of one piece of work, over several rounds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Timing {
    /// The fuel that it stands in for.
    pub figure: Figure,
    /// An input's name; none for all of them together.
    pub name: Option<String>,
    #[serde(flatten)]
    pub seconds: Both<Spread>,
    /// Whether the two ranges overlap, so that the difference shows nothing.
    pub within_spread: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Spread {
    pub least: f64,
    pub median: f64,
    pub most: f64,
}
