//! What a bisection finds, step by step and in all, as data and in words.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::dumps::Dumps;
use super::finding::Pair;
use super::trace::{Suspect, Trace};
use crate::build::compiler::Build;
use crate::diff::{self, TextReport};
use crate::project::chain::Broken;
use crate::suite::Fault;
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

/// The failure that a bisection starts from.
pub(crate) enum Trouble {
    Broken(Broken),
    /// What stage1 and stage2 made of a program, or with none, of the compiler.
    Stage2Departs {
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
    NoOptionalPass,
    /// `alone` is whether the later optional passes may stay.
    Pass {
        name: &'a str,
        alone: bool,
    },
    /// `row` is its (column, value) pairs, and `cure` the flags that stop short of it.
    Decision {
        id: usize,
        last: usize,
        cure: &'a [String],
        row: &'a [(String, String)],
    },
    /// The name of a builder whose build works.
    Reference(&'a str),
    NoReference,
    Dumps(&'a Dumps),
    /// One of so many functions that differ, and how it does.
    Function {
        function: &'a Suspect,
        differing: usize,
        change: &'a diff::Report,
    },
    Trace(&'a Trace),
    NoTrace(&'a anyhow::Error),
    Contrast(Pair),
}

impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Trouble::Broken(broken) => broken.fmt(out),
            Trouble::Stage2Departs { input, builds } => {
                let input = input.as_deref().unwrap_or("the compiler");
                write!(
                    out,
                    "stage2 does not compile {input} as stage1 does: it {}",
                    departure(&builds[0], &builds[1])
                )
            }
            Trouble::Program { name, builder, fault } => write!(out, "{name} fails with {builder}: {fault}"),
        }
    }
}

fn departure(expected: &Build, found: &Build) -> String {
    match (expected.module(), found.module()) {
        (_, Err(failure)) => failure,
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
            Step::NoOptionalPass => out.write_str("no optional pass is at fault"),
            Step::Pass { name, alone } => {
                let others = if *alone { "" } else { " and the optional passes after it" };
                write!(out, "pass at fault: {} (skipping it{others} cures the failure)", one_line(name))
            }
            Step::Decision { id, last, cure, row } => {
                write!(out, "decision at fault: {id} of {} (it passes with {})", grouped(*last as u64), cure.join(" "))?;
                let mut telling = row.iter().filter(|(column, value)| column != "id" && !matches!(&**value, "" | "-"));
                telling.try_for_each(|(column, value)| write!(out, "\n  {:<10} {}", one_line(column), one_line(value)))
            }
            Step::Reference(name) => write!(out, "it passes when built by {name}, so the two are compared"),
            Step::NoReference => out.write_str(
                "neither stage0 nor a blessed compiler makes it pass, so there is no good build to compare with",
            ),
            Step::Dumps(dumps) => out.write_str(dumps.render(false).trim_end()),
            Step::Function { function, differing, change } => {
                writeln!(out, "function at fault: {function}, of {} that differ", grouped(*differing as u64))?;
                out.write_str(TextReport::new(false).diffs(change).finish().trim())
            }
            Step::Trace(trace) => trace.fmt(out),
            Step::NoTrace(error) => write!(out, "no function is named: {error:#}"),
            Step::Contrast(pair) => pair.fmt(out),
        }
    }
}
