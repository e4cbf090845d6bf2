//! What a bisection finds, step by step and in all, as data and in words.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::dumps::{DumpDifference, PassComparison};
use super::edits::{Edited, EditedCode, GuiltyEdits};
use super::endings::Room;
use super::finding::Pair;
use super::trace::{PlacedTrace, Suspect};
use crate::build::compiler::Build;
use crate::diff::{Account, Listing, TextReport};
use crate::project::chain::Broken;
use crate::suite::{Fault, IrComplaint};
use crate::support::text::{grouped, one_line};

/// What a bisection found.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Bisection {
    /// What fails.
    pub failure: String,
    /// The pass at fault.
    pub pass: Option<String>,
    /// The optimiser's decision at fault, by the columns of its report.
    pub decision: Option<BTreeMap<String, String>>,
    /// The function that is miscompiled, or else the first that misbehaves.
    pub function: Option<Suspect>,
}

/// A [`Bisection`], and what that cannot gain a field for.
#[derive(Default, Serialize)]
pub(crate) struct Bisected {
    #[serde(flatten)]
    pub bisection: Bisection,
    /// What the compiler's own IR check says, if it complains.
    pub ir_check: Option<String>,
    /// What the decision at fault does to the code.
    pub change: Option<Listing>,
    /// The compiler's functions that have changed since it was blessed.
    pub edited: Vec<Edited>,
    /// The edits of the sources that bring the failure, if git has sources that pass.
    pub edits_at_fault: Option<GuiltyEdits>,
    /// A pass before the one that was named, after which the blessed compiler's dump already differs.
    pub earlier_pass: Option<String>,
    pub next: String,
}

/// What is known of the function that decides between a good and a bad build.
pub(crate) enum Blame {
    Miscompiled,
    /// The compilers may each have their own source for it.
    MiscompiledOrCarried,
}

/// What it takes to be rid of a failure, besides skipping the pass that is blamed.
#[derive(Clone, Copy)]
pub(crate) enum Cure {
    Alone,
    WithLaterPasses,
    /// The IR check led to the pass, and the failure stays without it.
    OnlyComplaint,
}

/// The failure that a bisection starts from.
pub(crate) enum Trouble {
    Broken(Broken),
    /// What the stage `builder` and its successor made of a program, or with none, of the compiler.
    Departs {
        builder: usize,
        input: Option<String>,
        builds: Box<[Build; 2]>,
    },
    Program {
        name: String,
        builder: String,
        fault: Fault,
    },
}

/// One thing that a bisection has learnt.
pub(crate) enum Step<'a> {
    IrCheck(&'a IrComplaint),
    /// The compiler ended well, and wrote nothing or only part of a module.
    Unwritten,
    NoOptionalPass,
    /// How it fails without the optional passes, which is not as it does with them.
    OtherwiseWithoutPasses(&'a str),
    /// A pass, decision or function that brings a different failure.
    Another {
        cause: String,
        failure: &'a str,
    },
    /// `after` is an earlier pass that does otherwise than the blessed compiler's.
    Pass {
        name: &'a str,
        cure: Cure,
        after: Option<&'a str>,
    },
    /// A pass that cannot be skipped.
    NamedByIrCheck(&'a str),
    /// An optional pass that the failure needs, and that does as the blessed compiler's does.
    OnlyBringsOut(&'a str),
    /// `row` is its (column, value) pairs, and `cure` the flags that stop short of it.
    /// `cures` is whether it then passes, rather than failing in another way; `is_checked`, whether only
    /// the IR check was asked. There is no `last` if the compiler fails before it lists its decisions.
    Decision {
        id: usize,
        last: Option<usize>,
        is_checked: bool,
        cure: &'a [String],
        cures: bool,
        row: &'a [(String, String)],
    },
    DecisionInDump(&'a DumpDifference),
    DecisionInModule(&'a Account),
    /// The name of a builder whose build works.
    Reference(&'a str),
    NoReference,
    Dumps(&'a PassComparison),
    /// One of so many functions that differ, and how it does.
    Function {
        function: &'a Suspect,
        differing: usize,
        change: &'a Account,
    },
    /// The one function in which the two builds differ, and how it does.
    OnlyDifference(&'a Suspect, &'a Account),
    Blame(&'a Suspect, Blame),
    /// How the compiler has changed since it was blessed.
    Edits(&'a EditedCode),
    GuiltyEdits(&'a GuiltyEdits),
    /// An attempt was taken to hang after so many times the cost of a good one.
    Stopped {
        factor: u32,
    },
    Trace(&'a PlacedTrace),
    NoTrace(&'a anyhow::Error),
    Contrast(Pair),
}

impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Trouble::Broken(broken) => broken.fmt(out),
            Trouble::Departs { builder, input, builds } => {
                let input = input.as_deref().unwrap_or("the compiler");
                write!(
                    out,
                    "stage{} does not compile {input} as stage{builder} does: it {}",
                    builder + 1,
                    departure(&builds[0], &builds[1])
                )
            }
            Trouble::Program { name, builder, fault } => write!(out, "{name} fails with {builder}: {fault}"),
        }
    }
}

fn departure(expected: &Build, found: &Build) -> String {
    match (expected.module(), found.module()) {
        (_, Err(_)) => found.shortfall_in(Room::TIGHT),
        (Err(_), Ok(_)) => "accepts it".to_owned(),
        (Ok(_), Ok(_)) if expected.outcome.stderr != found.outcome.stderr => {
            "gives other diagnostics".to_owned()
        }
        (Ok(_), Ok(_)) => "writes other bytes".to_owned(),
    }
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Step::IrCheck(complaint) => complaint.fmt(out),
            Step::Unwritten => out.write_str("it ends well without writing a whole module, so no pass is searched"),
            Step::NoOptionalPass => out.write_str("no optional pass is at fault"),
            Step::OtherwiseWithoutPasses(failure) => {
                write!(out, "without the optional passes it fails too, in another way: {failure}")
            }
            Step::Another { cause, failure } => {
                write!(out, "before that, {} brings another failure: {failure}", one_line(cause))
            }
            Step::Pass { name, cure, after } => {
                let (name, cure) = (one_line(name), match cure {
                    Cure::Alone => "skipping it cures the failure",
                    Cure::WithLaterPasses => "skipping it and the optional passes after it cures the failure",
                    Cure::OnlyComplaint => "the IR check leads to it, but skipping it does not cure the failure",
                });
                match after.map(one_line) {
                    None => write!(out, "pass at fault: {name} ({cure})"),
                    Some(after) => write!(
                        out,
                        "the failure needs the pass {name} ({cure})\n\
                         the blessed compiler's dump already differs after {after}, so the fault may be there"
                    ),
                }
            }
            Step::NamedByIrCheck(name) => write!(out, "pass at fault: {} (the IR check names it)", one_line(name)),
            Step::OnlyBringsOut(name) => write!(
                out,
                "the pass {} only brings the failure out: it leaves the same code as in the blessed compiler",
                one_line(name)
            ),
            Step::Decision { id, last, cure, cures, is_checked, row } => {
                let effect = match (cures, is_checked) {
                    (_, true) => "the IR check passes",
                    (true, _) => "it passes",
                    (false, _) => "it fails in another way",
                };
                let last = last.map(|last| format!(" of {}", grouped(last as u64))).unwrap_or_default();
                write!(out, "decision at fault: {id}{last} ({effect} with {})", cure.join(" "))?;
                let mut telling = row.iter().filter(|(column, value)| column != "id" && !matches!(&**value, "" | "-"));
                telling.try_for_each(|(column, value)| write!(out, "\n  {:<10} {}", one_line(column), one_line(value)))
            }
            Step::DecisionInDump(DumpDifference { pass, heading, listing, .. }) => {
                write!(out, "the code before and after it, as {} leaves it", one_line(pass))?;
                heading.iter().try_for_each(|line| write!(out, ", under: {}", one_line(line)))?;
                let text = listing.iter().fold(TextReport::new(false), |text, it| text.listing("before", "after", it));
                write!(out, "\n{}", text.finish().trim_end())
            }
            Step::DecisionInModule(change) => {
                let diffs = TextReport::new(false).placed_diffs(change).finish();
                write!(out, "the module before and after it:\n{}", diffs.trim())
            }
            Step::Reference(name) => write!(out, "it passes when built by {name}, so the two are compared"),
            Step::NoReference => out.write_str(
                "neither stage0 nor a blessed compiler makes it pass, so there is no good build to compare with",
            ),
            Step::Dumps(dumps) => out.write_str(dumps.render(false).trim_end()),
            Step::Function { function, differing, change } => {
                writeln!(out, "function at fault: {function}, of {} that differ", grouped(*differing as u64))?;
                out.write_str(TextReport::new(false).placed_diffs(change).finish().trim())
            }
            Step::OnlyDifference(function, change) => {
                writeln!(out, "function at fault: {function}, the only one that differs")?;
                out.write_str(TextReport::new(false).placed_diffs(change).finish().trim())
            }
            Step::Blame(function, blame) => {
                write!(out, "{} is only where the fault shows", one_line(&function.name))?;
                out.write_str(match blame {
                    Blame::Miscompiled => ": one source gave both builds of it",
                    Blame::MiscompiledOrCarried => ", unless each compiler brings its own source for it, as for a runtime",
                })
            }
            Step::Edits(edits) => edits.fmt(out),
            Step::GuiltyEdits(edits) => edits.fmt(out),
            Step::Stopped { factor } => {
                write!(out, "an attempt counted as hanging once it took {factor} times as long as a good one")
            }
            Step::Trace(trace) => trace.fmt(out),
            Step::NoTrace(error) => write!(out, "no function is named: {error:#}"),
            Step::Contrast(pair) => pair.fmt(out),
        }
    }
}
