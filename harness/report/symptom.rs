//! How two builders disagree on a program, without what changes as it shrinks: as data, and in words.

use std::fmt;

use crate::exec::invocation::Ending;
use crate::support::text::printable;

/// What a compiler made of a program.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fate {
    Built,
    /// With the gist of its diagnostics.
    Refused(String),
    Crashed(Crash),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Crash {
    NoOutput,
    /// With the gist of what the validator said, if it got that far.
    Invalid(Option<String>),
    /// With the function in which it trapped.
    Ended(Manner, Option<String>),
}

/// An ending, without the limit that was reached.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Manner {
    Plain(Ending),
    StackOverflow,
    OutOfMemory,
    TimedOut,
    OutOfFuel,
}

/// What shows that two builders disagree, once each has had its fate.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Evidence {
    /// Their fates differ, or the bad one crashed.
    Fates,
    /// They wrote different bytes or diagnostics.
    Output,
    /// What they built ends in these ways and, if those are the same, prints differently.
    Runs([Manner; 2]),
}

/// Two builders by name, the fate of the program under the bad one, and the evidence.
pub(crate) struct Disagreement<'a> {
    pub good: String,
    pub bad: String,
    pub fate: &'a Fate,
    pub evidence: &'a Evidence,
}

impl Manner {
    pub(crate) fn of(ending: &Ending) -> Manner {
        match ending {
            Ending::StackOverflow(_) => Manner::StackOverflow,
            Ending::OutOfMemory(_) => Manner::OutOfMemory,
            Ending::TimedOut(_) => Manner::TimedOut,
            Ending::OutOfFuel(_) => Manner::OutOfFuel,
            _ => Manner::Plain(ending.clone()),
        }
    }
}

impl fmt::Display for Manner {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Manner::Plain(ending) => out.write_str(&printable(&ending.to_string())),
            Manner::StackOverflow => out.write_str("hit a stack overflow"),
            Manner::OutOfMemory => out.write_str("ran out of memory"),
            Manner::TimedOut => out.write_str("timed out"),
            Manner::OutOfFuel => out.write_str("ran out of fuel"),
        }
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Crash::NoOutput => out.write_str("wrote nothing"),
            Crash::Invalid(None) => out.write_str("wrote an invalid module"),
            Crash::Invalid(Some(why)) => write!(out, "wrote an invalid module: {why}"),
            Crash::Ended(manner, None) => manner.fmt(out),
            Crash::Ended(manner, Some(function)) => write!(out, "{manner} in {}", printable(function)),
        }
    }
}

impl fmt::Display for Disagreement<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Disagreement { good, bad, .. } = self;
        match (self.evidence, self.fate) {
            (_, Fate::Crashed(how)) => write!(out, "{bad} {how}"),
            (Evidence::Output, _) => write!(out, "{good} and {bad} give different bytes or diagnostics"),
            (Evidence::Runs([one, other]), _) if one == other => {
                write!(out, "it prints differently when built by {good} and by {bad}")
            }
            (Evidence::Runs([one, other]), _) => {
                write!(out, "built by {good} it {one}, but built by {bad} it {other}")
            }
            (_, Fate::Refused(reason)) => write!(out, "{good} builds it, but {bad} refuses it: {reason}"),
            (_, Fate::Built) => write!(out, "{bad} builds it, but {good} does not"),
        }
    }
}
