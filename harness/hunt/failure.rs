//! A fault or a failed build in; out, what tells it from other failures, so that a hunt keeps to one.

use std::path::Path;

use crate::build::compiler::{Build, Job};
use crate::exec::artifact::Artifact;
use crate::exec::invocation::{Ending, Outcome};
use crate::report::symptom::{Crash, Fate, Manner};
use crate::suite::{Fault, UnequalLine};
use crate::support::text;
use crate::wasm::validity::Flaw;

/// How one attempt failed.
#[derive(Clone)]
pub struct Failure {
    sign: Sign,
    /// The function in which it trapped or exited. Inlining changes that, so it counts only among mixtures.
    innermost: Option<String>,
    /// One line for a reader.
    pub words: String,
}

#[derive(Clone, PartialEq)]
enum Sign {
    /// What became of a build, be it the subject's or one that a compiler under test made.
    Built(Fate),
    /// With the gist of its standard error.
    Ended(Manner, String),
    Printed(UnequalLine),
    Lacks(String),
    /// The compiler's IR check complains, in whatever words.
    Complaint,
}

impl Failure {
    /// The `fault` of the program that `job` builds.
    pub fn of_fault(fault: &Fault, job: &Job) -> Failure {
        let ended = |run: &Outcome| {
            let said = gist(&String::from_utf8_lossy(&run.stderr), job);
            (Sign::Ended(Manner::of(&run.ending), said), innermost(run))
        };
        let (sign, innermost) = match fault {
            Fault::NotBuilt(build) => (Sign::Built(fate(build, job)), None),
            Fault::WrongOutput(line, _) | Fault::OtherTextThanTranscript(line) => {
                (Sign::Printed(line.clone()), None)
            }
            Fault::DiagnosticsLack { wanted, .. } | Fault::StderrLacks { wanted, .. } => {
                (Sign::Lacks(wanted.clone()), None)
            }
            Fault::Overflowed(overflow) => ended(&overflow.run),
            Fault::NotRefused(run)
            | Fault::OtherStatusThanTranscript { outcome: run, .. }
            | Fault::WrongEnding { run, .. }
            | Fault::ControlHeld(run)
            | Fault::WrongAnswer { run, .. }
            | Fault::Stopped(run) => ended(run),
        };
        Failure { sign, innermost, words: first_line(&fault.to_string()) }
    }

    /// A compiler made `build` of `job`, and should have done otherwise.
    pub fn of_build(build: &Build, job: &Job) -> Failure {
        let fate = fate(build, job);
        let words = match &fate {
            Fate::Built => "the compiler writes other bytes or diagnostics".to_owned(),
            Fate::Refused(reason) => format!("the compiler refuses its input: {reason}"),
            Fate::Crashed(how) => format!("the compiler {how}"),
        };
        let (fate, innermost) = match fate {
            Fate::Crashed(Crash::Ended(manner, function)) => {
                (Fate::Crashed(Crash::Ended(manner, None)), function)
            }
            fate => (fate, None),
        };
        Failure { sign: Sign::Built(fate), innermost, words }
    }

    pub fn of_complaint() -> Failure {
        Failure { sign: Sign::Complaint, innermost: None, words: "the IR check complains".to_owned() }
    }

    pub fn is_complaint(&self) -> bool {
        self.sign == Sign::Complaint
    }

    pub fn is_hang(&self) -> bool {
        use Manner::TimedOut;
        matches!(self.sign, Sign::Ended(TimedOut, _) | Sign::Built(Fate::Crashed(Crash::Ended(TimedOut, _))))
    }

    pub fn is_like(&self, other: &Failure) -> bool {
        self.sign == other.sign
    }

    /// [`Failure::is_like`], and in the same function.
    pub fn is_just_like(&self, other: &Failure) -> bool {
        self.is_like(other) && self.innermost == other.innermost
    }
}

/// What a compiler made of `job`.
pub fn fate(build: &Build, job: &Job) -> Fate {
    let outcome = &build.outcome;
    if build.product().is_some() {
        return Fate::Built;
    }
    if build.was_refused() {
        return Fate::Refused(gist(&String::from_utf8_lossy(&build.diagnostics()), job));
    }
    Fate::Crashed(match (&outcome.ending, build.output.as_ref().map(Artifact::flaw)) {
        (Ending::Exited(_), Some(Some(Flaw::Invalid { message, .. }))) => {
            Crash::Invalid(Some(gist(&message, job)))
        }
        (Ending::Exited(_), Some(Some(Flaw::Empty)) | None) => Crash::NoOutput,
        (Ending::Exited(_), Some(_)) => Crash::Invalid(None),
        (ending, _) => Crash::Ended(Manner::of(ending), innermost(outcome)),
    })
}

/// Where a run meets a limit is a matter of chance.
fn innermost(run: &Outcome) -> Option<String> {
    run.backtrace.first().filter(|_| matches!(run.ending, Ending::Trapped(_) | Ending::Exited(_))).cloned()
}

fn gist(said: &str, job: &Job) -> String {
    let file = job.input.as_deref().and_then(|input| Path::new(input).file_name());
    // No word holds a line end.
    text::gist(said, &file.map_or("\n".into(), |name| name.to_string_lossy()))
}

fn first_line(text: &str) -> String {
    text.lines().next().unwrap_or_default().trim_end_matches(':').to_owned()
}
