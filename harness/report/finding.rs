//! What a check finds, as data: the problem, the verdict that it calls for, and what to do next.

use super::advice::Advice;
use super::gate::{Failure, Verdict};
use crate::build::compiler::Build;
use crate::exec::artifact::Artifact;
use crate::exec::invocation::Ending;
use crate::exec::variation::Change;
use crate::project::Project;
use crate::project::chain::Broken;
use crate::suite::{Fault, IrComplaint, UnequalLine};
use crate::support::digest::Digest;
use crate::wasm::validity::Flaw;

/// One thing that does not hold.
#[derive(Clone)]
pub(crate) struct Finding {
    /// What failed: a stage, a program, a probe.
    pub subject: String,
    /// The file at fault, from the root.
    pub file: Option<String>,
    pub problem: Problem,
    pub advice: Advice,
    /// What the compiler's own check says, which is nearer to the cause than the problem is.
    pub ir_complaint: Option<IrComplaint>,
}

impl Finding {
    pub(crate) fn new(subject: impl Into<String>, problem: Problem, advice: Advice) -> Finding {
        Finding { subject: subject.into(), file: None, problem, advice, ir_complaint: None }
    }

    pub(crate) fn in_file(self, file: &str) -> Finding {
        Finding { file: Some(file.to_owned()), ..self }
    }

    /// A problem with the file at `path`, which only its author can mend.
    pub(crate) fn of_file(path: &str, problem: Problem) -> Finding {
        Finding::new(path, problem, Advice::MendFile(path.to_owned())).in_file(path)
    }

    /// The finding in words, as a report holds it.
    pub(crate) fn failure(&self, project: &Project) -> Failure {
        Failure {
            verdict: self.problem.verdict(),
            subject: self.subject.clone(),
            message: match &self.ir_complaint {
                Some(complaint) => format!("{complaint}\n{}", self.problem),
                None => self.problem.to_string(),
            },
            file: self.file.clone(),
            next: self.advice.words(project),
        }
    }
}

/// Every way in which the gate fails.
#[derive(Clone)]
pub(crate) enum Problem {
    Broken(Broken),
    /// The pair are the stages that should have been equal.
    Unsettled(Unsettled, Pair),
    /// A compiler did not build the stage or program called `name` again as it had.
    Unrepeatable {
        cause: Dependence,
        name: String,
        first: Artifact,
        rebuilt: Box<Build>,
    },
    /// The same, where no artifact differs: how the two builds ended, and the first line in which they part.
    UnrepeatableDiagnostics {
        cause: Dependence,
        endings: [Ending; 2],
        line: Option<UnequalLine>,
    },
    /// What the fixpoint built on wasmtime, and on V8.
    DependsOnEngine([Artifact; 2]),
    BreaksOnEngine(Box<Build>),

    /// A glob of a suite matches nothing; or with none, the globs together leave nothing.
    EmptySuite {
        glob: Option<String>,
    },
    /// A case or a list of probes cannot be read, for this reason.
    Unreadable(String),
    NeverBuilt {
        first_stage: usize,
        last: usize,
    },
    /// A transcript lies among a suite's programs, and is no corpus program's.
    OrphanTranscript,
    NoControl,
    OnlyControls,
    /// A program fails with each of these builders, and the fault is the first one's.
    Program {
        builders: Vec<String>,
        fault: Fault,
    },
    /// The same, for a probe or a whole batch.
    Probe {
        builders: Vec<String>,
        fault: Fault,
    },
    DifferentBytes(Pair),
    DifferentDiagnostics {
        builders: [String; 2],
        line: UnequalLine,
    },
    TailCalls(Breach),

    /// What stage0 leads to, and what the seed does.
    SeedAstray([Artifact; 2]),
    SeedNeverSettles,
    SeedDamaged(Damage, Broken),
    Stale(Damage),
}

/// Two artifacts that differ, each with its name.
#[derive(Clone)]
pub(crate) struct Pair(pub [(String, Artifact); 2]);

/// How stages that were all built fail to be a fixpoint.
#[derive(Clone, Copy)]
pub(crate) enum Unsettled {
    Late { settles_at: usize, demanded: usize },
    Cycle { first: usize, period: usize },
    Open { last: usize },
}

/// What a compiler's output depends on besides its input.
#[derive(Clone)]
pub(crate) enum Dependence {
    /// It changes though nothing is varied.
    Unknown,
    /// It changes only when everything is varied.
    Combination,
    /// It holds a path that a host process is given afresh for each build.
    ScratchPath,
    On(Vec<Change>),
}

/// How a compiler's report of its tail calls fails.
#[derive(Clone)]
pub(crate) enum Breach {
    NoReport(Box<Build>),
    ReportChangesModule,
    EmptyReport,
    MissingColumn(&'static str),
    RaggedRow {
        line: usize,
        cells: usize,
        columns: usize,
    },
    UnknownProof {
        line: usize,
        proof: String,
    },
    /// The module cannot be decoded, for this reason.
    Undecodable(String),
    NoSuchFunction(String),
    TooFewReturnCalls {
        function: String,
        promised: usize,
        found: usize,
    },
    NoLoop(String),
}

/// How the blessed compiler and its lock fall short.
#[derive(Clone)]
pub(crate) enum Damage {
    Missing,
    /// One of the two cannot be read, for this reason.
    Unreadable(String),
    Invalid(Flaw),
    OutOfDate {
        blessed: Digest,
        wanted: Digest,
    },
    WrongLock,
}

impl Problem {
    pub(crate) fn verdict(&self) -> Verdict {
        match self {
            Problem::Broken(_) | Problem::BreaksOnEngine(_) => Verdict::Broken,
            Problem::Unrepeatable { .. }
            | Problem::UnrepeatableDiagnostics { .. }
            | Problem::DependsOnEngine(_) => Verdict::Nondeterministic,
            Problem::Unsettled(Unsettled::Cycle { .. }, _) => Verdict::Cycle,
            Problem::Unsettled(Unsettled::Open { .. }, _) => Verdict::Diverges,
            Problem::Unsettled(Unsettled::Late { .. }, _) => Verdict::Late,
            Problem::EmptySuite { .. }
            | Problem::Unreadable(_)
            | Problem::NeverBuilt { .. }
            | Problem::OrphanTranscript
            | Problem::NoControl
            | Problem::OnlyControls
            | Problem::Program { .. }
            | Problem::Probe { .. }
            | Problem::DifferentBytes(_)
            | Problem::DifferentDiagnostics { .. }
            | Problem::TailCalls(_) => Verdict::Misbehaves,
            Problem::SeedAstray(_) | Problem::SeedNeverSettles | Problem::SeedDamaged(..) => {
                Verdict::Untrusted
            }
            Problem::Stale(_) => Verdict::Stale,
        }
    }
}
