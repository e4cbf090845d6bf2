//! Single findings of a comparison in, their words out.

use std::fmt;

use super::{Both, Budget, BuiltBy, Measured, Scope, Total};
use crate::build::compiler::Build;
use crate::exec::invocation::Ending;
use crate::manifest::{Figure, Growth};
use crate::report::faults::both_lines;
use crate::suite::{Fault, UnequalLine};
use crate::support::text::{count, grouped};

/// What the head's compiler is called among the inputs.
pub(crate) const THE_COMPILER: &str = "the compiler";

/// How a program behaves otherwise than it did.
pub(crate) enum Departure {
    /// The head does not do what the program expects, and the base did, or did something else.
    Fails(Fault),
    Ending(Both<Ending>),
    /// Of the named stream; the base's line is the first.
    Output(&'static str, UnequalLine),
    /// The two builds of the compiler make different things of its sources.
    Product,
}

impl fmt::Display for Departure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Departure::Fails(fault) => write!(out, "with the head, {fault}"),
            Departure::Ending(Both { base, head }) => write!(out, "it {head}, where the base's build {base}"),
            Departure::Output(stream, line) => {
                let [base, head] = both_lines(line);
                write!(out, "line {} of its {stream} differs:\n- {base}\n+ {head}", line.number)
            }
            Departure::Product => out.write_str("its two builds make different things of its own sources"),
        }
    }
}

/// What a side did in place of building an input: how it ended, and its first words if it ended by itself.
pub(crate) fn not_built(side: &str, build: &Build) -> String {
    let lines = if build.was_refused() { 2 } else { 1 };
    format!("the {side} {}", Vec::from_iter(build.shortfall().lines().take(lines)).join("\n"))
}

/// Something to know before trusting the figures. A side is given by its name.
pub(crate) enum Note<'a> {
    Borrowed(&'a str, &'a [String]),
    AbsentSubmodules(&'a str, &'a [String]),
    FromSeed(&'a str),
    NoFixpoint(&'a str, usize),
    /// Sources of the compiler that programs are built with too.
    SharedSources(&'a [String]),
    Profiled(usize),
}

impl fmt::Display for Note<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Note::Borrowed(side, files) => {
                write!(out, "{side} has no {}, and uses today's", files.join(", "))
            }
            Note::AbsentSubmodules(side, paths) => {
                write!(
                    out,
                    "{side} is built without its submodule {}, which this clone lacks",
                    paths.join(", ")
                )
            }
            Note::FromSeed(side) => write!(out, "stage0 cannot build {side}, so its blessed compiler began"),
            Note::NoFixpoint(side, stage) => {
                write!(out, "{side} never settles, so its stage{stage} stands in")
            }
            Note::SharedSources(files) => write!(
                out,
                "both sides build programs with the head's {}, so these figures leave out the change to that",
                files.join(", ")
            ),
            Note::Profiled(inputs) => {
                write!(out, "run fuel by function is from the {} that moved most", count(*inputs, "input"))
            }
        }
    }
}

/// What the one line of a verdict is made from.
pub(crate) struct Verdict<'a> {
    pub compiler: &'a Measured,
    pub programs: &'a [Measured],
    pub budgets: &'a [Budget],
    /// How many programs were left out after too many time-outs.
    pub given_up: usize,
    pub expects_same: bool,
    /// How many changed sources of the compiler both sides built programs with.
    pub shared: usize,
}

impl fmt::Display for Verdict<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let among = |test: fn(&Measured) -> bool| {
            (self.programs.iter().filter(|program| test(program)).count(), test(self.compiler))
        };
        let listed = |(programs, compiler): (usize, bool)| {
            let programs = (programs > 0).then(|| count(programs, "program"));
            let all = Vec::from_iter(programs.into_iter().chain(compiler.then(|| THE_COMPILER.to_owned())));
            Some(all.join(" and ")).filter(|all| !all.is_empty())
        };
        let changed = among(Measured::has_changed);
        let mut parts = vec![match (listed(among(|it| it.behaviour.is_some())), changed) {
            (Some(which), _) => format!("behaviour changed in {which}"),
            (None, (0, false)) if self.programs.is_empty() => {
                "nothing emitted changed, but there is no corpus".into()
            }
            (None, (0, false)) => {
                format!("nothing emitted changed in {}", count(self.programs.len(), "program"))
            }
            (None, (0, true)) => "0 programs changed, but the code emitted for the compiler did".to_owned(),
            (None, (programs, compiler)) => format!(
                "{} changed, of {}{}",
                count(programs, "program"),
                self.programs.len(),
                if compiler { ", and so did the code emitted for the compiler" } else { "" }
            ),
        }];
        if self.expects_same && changed != (0, false) {
            parts.push("no change was expected".to_owned());
        }
        let mut add =
            |words: &str, which: Option<String>| parts.extend(which.map(|it| format!("{words} {it}")));
        let budgets = |test: fn(&&Budget) -> bool| {
            let names = Vec::from_iter(self.budgets.iter().filter(test).map(|it| it.figure.to_string()));
            (!names.is_empty()).then(|| names.join(", "))
        };
        add("over budget:", budgets(|budget| !budget.passed_by.is_empty()));
        add("only the head builds", listed(among(|it| it.built_by == BuiltBy::Head)));
        add("only the base builds", listed(among(|it| it.built_by == BuiltBy::Base)));
        add("neither side builds", listed(among(|it| it.built_by == BuiltBy::Neither)));
        add("neither side finishes", listed(among(|it| it.unfinished)));
        add("after the time-outs, not compared:", listed((self.given_up, false)));
        let shared = (self.shared > 0).then(|| count(self.shared, "library file"));
        add("not compared: the change to", shared);
        add("no figure to hold to the budget:", budgets(|budget| !budget.checked));
        out.write_str(&parts.join("; "))
    }
}

impl fmt::Display for Growth {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Growth::Percent(percent) => write!(out, "{percent}%"),
            Growth::Amount(amount) => out.write_str(&grouped(*amount)),
        }
    }
}

impl Figure {
    /// Its name in a sentence.
    pub(crate) fn words(self) -> String {
        self.to_string().replace('_', " ")
    }
}

impl Total {
    pub(super) fn label(&self) -> String {
        match (self.of, self.figure) {
            (Scope::Compiler | Scope::Corpus, figure) => figure.words(),
            (Scope::SelfBuild, Figure::ProgramSize) => "the head's compiler: size".to_owned(),
            (Scope::SelfBuild, figure) => format!("the head's compiler: {}", figure.words()),
        }
    }
}

impl Both<u64> {
    /// `+1,024`, `-3` or `0`.
    pub(super) fn signed(self) -> String {
        let sign = ["-", "", "+"][(self.growth().signum() + 1) as usize];
        format!("{sign}{}", grouped(self.head.abs_diff(self.base)))
    }

    pub(super) fn percent(self) -> String {
        match (self.base, self.head) {
            (base, head) if base == head => "same".to_owned(),
            (0, _) => "new".to_owned(),
            (_, 0) => "gone".to_owned(),
            _ => format!("{:+.2}%", 100.0 * self.share()),
        }
    }
}
