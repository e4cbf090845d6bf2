//! What a run of the fuzzer came to: as data, and in words.

use std::fmt;

use serde::Serialize;

use crate::build::compiler::Build;
use crate::exec::invocation::Outcome;
use crate::support::text::{count, excerpt, indent, printable};

/// How much is shown of what went wrong.
const LINES_QUOTED: usize = 6;

const NOTHING_TO_DIFFER: &str = "note: every stage wrote the same bytes as stage0, so no run could differ: \
    to find a fault that they share, give [fuzz] an `oracle`";

/// Each program is counted once: it agreed, differed, was refused, was skipped or was repeated.
#[derive(Default, Serialize)]
pub(crate) struct Fuzzing {
    /// What says how a program should behave.
    pub reference: &'static str,
    pub first_seed: u64,
    pub last_seed: u64,
    pub programs: u64,
    pub agreed: u64,
    /// Of those that agreed, how many every stage built to the same bytes as stage0, the reference.
    pub same_bytes: u64,
    pub differed: u64,
    /// No stage ran it, since all refused it as the generator foresaw.
    pub refused: u64,
    /// The reference had no answer.
    pub skipped: u64,
    /// An earlier seed gave the same text.
    pub repeated: u64,
    pub agreements: Vec<Agreement>,
    pub first_skipped: Option<Skip>,
    pub stopped_early: bool,
    /// Why a stage could not be built.
    pub broken: Option<String>,
    /// How the generator or the host failed, which ended the run.
    pub trouble: Option<String>,
    /// The gravest first.
    pub findings: Vec<Discovery>,
}

/// Of the programs that agreed, how many one builder ran.
#[derive(Serialize)]
pub(crate) struct Agreement {
    pub builder: String,
    pub programs: u64,
}

#[derive(Serialize)]
pub(crate) struct Skip {
    pub seed: u64,
    pub reason: String,
}

/// Why a program cannot be compared.
pub(crate) enum Unanswered {
    NotBuilt(Box<Build>),
    /// It did not exit, or an oracle declined.
    Stopped(Box<Outcome>),
    /// A stage differs from the oracle, whose status may mean that its own run was cut short.
    Doubtful(i32),
    /// A second run gave another answer.
    Unsteady,
    /// Its directives leave out every stage.
    ForNoStage,
}

/// The gravest first: what nobody would notice comes before what is loud.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    WrongOutput,
    WrongEnding,
    Crash,
    WrongRefusal,
    WrongDiagnostics,
}

/// Programs that differ in the same way, under the same builders, and the case made from one of them.
#[derive(Serialize)]
pub(crate) struct Discovery {
    pub kind: Kind,
    pub builders: Vec<String>,
    /// What the first of those does with the case.
    pub message: String,
    pub seed: u64,
    pub other_seeds: Vec<u64>,
    pub case: String,
    /// Whether the corpus's globs take the case, so that the gate runs it.
    pub is_in_corpus: bool,
    pub original_lines: usize,
    pub lines: usize,
    pub ran_out_of_time: bool,
    pub replay: String,
}

impl Unanswered {
    pub(crate) fn words(&self, reference: &str) -> String {
        match self {
            Unanswered::NotBuilt(build) => format!("{reference} {}", build.shortfall()),
            Unanswered::Stopped(run) => format!("under {reference} it {}", run.describe()),
            Unanswered::Doubtful(status) => {
                format!("{reference} gave status {status}, which may stand for a signal or a time limit")
            }
            Unanswered::Unsteady => format!("two runs under {reference} differ"),
            Unanswered::ForNoStage => "its `first-stage` leaves out every stage".to_owned(),
        }
    }
}

impl Fuzzing {
    pub(crate) fn found_fault(&self) -> bool {
        self.differed > 0 || self.broken.is_some()
    }

    pub(crate) fn progress(&self, planned: Option<u64>) -> String {
        let of = planned.map(|planned| format!(" of {planned}")).unwrap_or_default();
        format!("{}{of} tried: {} agree, {} differ", self.programs, self.agreed, self.differed)
    }

    fn summary(&self) -> String {
        let Fuzzing { reference, first_seed, programs, agreed, differed, .. } = *self;
        let others =
            [(self.refused, "rightly refused"), (self.skipped, "skipped"), (self.repeated, "repeated")];
        let others = others.iter().filter(|(number, _)| *number > 0);
        let others: String = others.map(|(number, what)| format!(", {number} {what}")).collect();
        let (programs, last) = (count(programs as usize, "program"), self.last_seed);
        let seeds =
            if last == first_seed { format!("seed {last}") } else { format!("seeds {first_seed} to {last}") };
        format!("{programs}, {seeds}, against {reference}: {differed} differed, {agreed} agreed{others}")
    }
}

impl fmt::Display for Fuzzing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |text: &str| indent(&excerpt(text.as_bytes(), LINES_QUOTED), 3);
        for (rank, finding) in (1..).zip(&self.findings) {
            let programs = count(1 + finding.other_seeds.len(), "program");
            let builders = printable(&finding.builders.join(", "));
            writeln!(
                out,
                "{rank}. {} in {programs}: {builders}\n{}",
                finding.kind,
                quoted(&finding.message)
            )?;
            let cut_short = if finding.ran_out_of_time { "; there was no time for more" } else { "" };
            let (lines, before) = (count(finding.lines, "line"), finding.original_lines);
            writeln!(out, "   case:   {} ({lines}, from {before}{cut_short})", printable(&finding.case))?;
            if !finding.is_in_corpus {
                writeln!(
                    out,
                    "           `verify` will not run it until `programs` under [corpus] takes it"
                )?;
            }
            writeln!(out, "   replay: {}", printable(&finding.replay))?;
            if !finding.other_seeds.is_empty() {
                let seeds = Vec::from_iter(finding.other_seeds.iter().map(u64::to_string));
                writeln!(out, "   others: {}", seeds.join(" "))?;
            }
            writeln!(out)?;
        }
        if let Some(broken) = &self.broken {
            writeln!(out, "a stage is missing:\n{}\n", quoted(broken))?;
        }
        if let Some(Skip { seed, reason }) = &self.first_skipped {
            writeln!(out, "the first to be skipped is seed {seed}:\n{}\n", quoted(reason))?;
        }
        if self.programs == 0 {
            return write!(out, "no program was tried");
        }
        let each =
            self.agreements.iter().map(|Agreement { builder, programs }| format!("{builder} {programs}"));
        if self.same_bytes == self.agreed && self.agreed > 0 && self.differed == 0 {
            writeln!(out, "{NOTHING_TO_DIFFER}")?;
        }
        if self.agreed > 0 {
            writeln!(out, "agreed: {}", printable(&Vec::from_iter(each).join(", ")))?;
        }
        write!(out, "{}{}", self.summary(), if self.stopped_early { "; stopped early" } else { "" })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Kind::WrongOutput => "wrong output",
            Kind::WrongEnding => "wrong ending",
            Kind::Crash => "compiler crash",
            Kind::WrongRefusal => "wrong refusal",
            Kind::WrongDiagnostics => "wrong diagnostics",
        })
    }
}
