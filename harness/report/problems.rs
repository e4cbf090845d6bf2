//! A check's [`Problem`] in, its words out. The first line stands alone.

use std::collections::BTreeSet;
use std::fmt;

use super::endings::Room;
use super::faults::both_lines;
use super::finding::{Breach, Damage, Dependence, Pair, Problem, Unsettled};
use crate::build::sandbox::SCRATCH;
use crate::build::surroundings::{OTHER_HOME, OTHER_SCRATCH};
use crate::exec::variation::{Change, Circumstance};
use crate::project::lock::LOCK_FILE;
use crate::support::text::count;

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Problem::Broken(broken) => {
                write!(out, "its builder, {}, {}", broken.builder, broken.build.shortfall_in(Room::TIGHT))
            }
            Problem::Unsettled(how, pair) => write!(out, "{how}\n{pair}"),
            Problem::Unrepeatable { cause, name, first, rebuilt } => match rebuilt.module() {
                Ok(second) => write!(out, "{cause}\n{}", first.contrast(name, second, "rebuilt")),
                Err(failure) => match cause {
                    Dependence::On(changes) => write!(out, "{}", failed_rebuild(changes, &failure)),
                    _ => write!(out, "{cause}\nin the rebuild it {failure}"),
                },
            },
            Problem::UnrepeatableDiagnostics { cause, line: Some(line), .. } => {
                let [first, second] = both_lines(line);
                write!(
                    out,
                    "{cause}\nline {} of its diagnostics is {first}, and in the rebuild {second}",
                    line.number
                )
            }
            Problem::UnrepeatableDiagnostics { cause, endings: [first, second], .. } => {
                write!(out, "{cause}\nit {first}, and in the rebuild it {second}")
            }
            Problem::DependsOnEngine([one, other]) => {
                write!(
                    out,
                    "its output depends on the engine\n{}",
                    one.contrast("on wasmtime", other, "on V8")
                )
            }
            Problem::BreaksOnEngine(build) => write!(out, "it {}", build.shortfall()),

            Problem::EmptySuite { glob: Some(glob) } => {
                write!(out, "`{glob}` matches no file, and an empty set proves nothing")
            }
            Problem::EmptySuite { glob: None } => {
                out.write_str("`programs` leaves no file, and an empty set proves nothing")
            }
            Problem::Unreadable(reason) => out.write_str(reason),
            Problem::NeverBuilt { first_stage, last } => {
                write!(
                    out,
                    "no stage would build it: `first-stage` is {first_stage}, and the last is stage{last}"
                )
            }
            Problem::OrphanTranscript => {
                out.write_str("it is never checked, since no corpus program beside it has its name")
            }
            Problem::NoControl => {
                out.write_str("it has no control (`NAME overflow`) to show that the stack is small enough")
            }
            Problem::OnlyControls => {
                out.write_str("it has only controls, and an empty set of probes proves nothing")
            }
            Problem::Program { builders, fault } => {
                write!(out, "with {}, {fault}", builders[0])?;
                match &builders[1..] {
                    [] => Ok(()),
                    others => write!(out, "\nit also fails with {}", others.join(", ")),
                }
            }
            Problem::Probe { builders, fault } => write!(out, "built by {}, {fault}", builders.join(", ")),
            Problem::DifferentBytes(pair @ Pair([(one, _), (other, _)])) => {
                write!(out, "{one} and {other} emit different bytes\n{pair}")
            }
            Problem::DifferentDiagnostics { builders: [one, other], line } => {
                let [first, second] = both_lines(line);
                write!(
                    out,
                    "{one} and {other} give different diagnostics: line {} is {first} and {second}",
                    line.number
                )
            }
            Problem::TailCalls(breach) => breach.fmt(out),

            Problem::SeedAstray([ours, theirs]) => write!(
                out,
                "it leads to another fixpoint than stage0 does, so it carries something that the sources do not say\n{}",
                ours.contrast("from stage0", theirs, "from the seed")
            ),
            Problem::SeedNeverSettles => out.write_str("the stages that it builds never settle"),
            Problem::SeedDamaged(damage, broken) => write!(out, "{}\n{broken}", damage.not_just_old()),
            Problem::Stale(damage) => damage.fmt(out),
        }
    }
}

impl fmt::Display for Pair {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [(name, one), (other_name, other)] = &self.0;
        out.write_str(&one.contrast(name, other, other_name))
    }
}

impl fmt::Display for Unsettled {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Unsettled::Late { settles_at, demanded } => {
                write!(out, "the stages settle at stage{settles_at}, not stage{demanded}")
            }
            Unsettled::Cycle { first, period } => {
                write!(out, "stage{first} comes back as stage{}: a cycle of {period}", first + period)
            }
            Unsettled::Open { last } => write!(out, "no stage equals the next, up to stage{last}"),
        }
    }
}

impl fmt::Display for Dependence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Dependence::Unknown => out.write_str(
                "its output changes from run to run, through something that the harness cannot control",
            ),
            Dependence::Combination => out.write_str(
                "its output changes when everything is varied at once, though no one thing changes it",
            ),
            Dependence::ScratchPath => write!(
                out,
                "its output depends on the temporary folder: it holds the path of {{module}} or {{output}}\n\
                 if that is meant, {} accepts it",
                allowance(&[Change::of(Circumstance::TemporaryFolder)])
            ),
            Dependence::On(changes) => {
                writeln!(out, "its output depends on {}", named(changes))?;
                write!(out, "if that is meant, {} accepts it", allowance(changes))
            }
        }
    }
}

/// For a compiler that builds as it is, and under `changes` ends in `failure`.
fn failed_rebuild(changes: &[Change], failure: &str) -> String {
    let particulars: String = changes.iter().filter_map(particulars).map(|line| line + "\n").collect();
    format!(
        "whether it builds at all depends on {}\n{particulars}in the rebuild it {failure}\n\
         to go on regardless, {} leaves that unvaried",
        named(changes),
        allowance(changes)
    )
}

/// What a change does to a compiler's arguments, which may be all that matters about it.
fn particulars(change: &Change) -> Option<String> {
    match (change.circumstance, change.variable) {
        (Circumstance::TemporaryFolder, None) => Some(format!(
            "the scratch folder is {OTHER_SCRATCH} in place of {SCRATCH}, so each path in it is {} longer",
            count(OTHER_SCRATCH.len() - SCRATCH.len(), "byte")
        )),
        (Circumstance::CompilerPath, None) => Some(format!("argument 0 starts with {OTHER_HOME}")),
        _ => None,
    }
}

fn named(changes: &[Change]) -> String {
    Vec::from_iter(changes.iter().map(ToString::to_string)).join(" and on ")
}

fn allowance(changes: &[Change]) -> String {
    let keys = Vec::from_iter(BTreeSet::from_iter(changes.iter().map(Change::key)));
    format!("`allow = {keys:?}` under [determinism]")
}

impl fmt::Display for Breach {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Breach::NoReport(build) => {
                write!(out, "asked for its report, the compiler {}", build.shortfall())
            }
            Breach::ReportChangesModule => out.write_str("asking for the report changes the module"),
            Breach::EmptyReport => out.write_str("it lists no tail call, and an empty report proves nothing"),
            Breach::MissingColumn(name) => write!(out, "the report has no column `{name}`"),
            Breach::RaggedRow { line, cells, columns } => {
                write!(out, "line {line} of the report has {}, not {columns}", count(*cells, "column"))
            }
            Breach::UnknownProof { line, proof } => {
                write!(out, "line {line} of the report has the proof `{proof}`, not `return_call` or `loop`")
            }
            Breach::Undecodable(reason) => out.write_str(reason),
            Breach::NoSuchFunction(function) => {
                write!(out, "the report has tail calls in `{function}`, and the module has no such function")
            }
            Breach::TooFewReturnCalls { function, promised, found } => {
                let calls = count(*promised, "tail call");
                write!(
                    out,
                    "the report has {calls} as `return_call` in `{function}`, and the binary has {found}"
                )
            }
            Breach::NoLoop(function) => write!(
                out,
                "the report has a tail call as a loop in `{function}`, and the binary has no branch to a loop there"
            ),
        }
    }
}

impl Damage {
    /// The words for a seed that has this damage, and cannot build the sources.
    pub(crate) fn not_just_old(&self) -> String {
        format!("the seed is damaged, not just old: {self}")
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Damage::Missing => write!(out, "the blessed compiler is missing"),
            Damage::Unreadable(reason) => out.write_str(reason),
            Damage::Invalid(flaw) => write!(out, "the blessed compiler is {flaw}"),
            Damage::OutOfDate { blessed, wanted } => {
                write!(
                    out,
                    "the blessed compiler is {}, and the sources give {}",
                    blessed.short(),
                    wanted.short()
                )
            }
            Damage::WrongLock => write!(out, "{LOCK_FILE} does not describe the blessed compiler"),
        }
    }
}
