//! The text of a program in; out, the reference's answer, and whether each builder keeps to it.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::marks;
use crate::build::compiler::Build;
use crate::exec::host::process;
use crate::exec::invocation::{Ending, Invocation, Limits, Outcome};
use crate::hunt::{CANDIDATE, Mirror};
use crate::project::Project;
use crate::report::fuzzing::{Kind, Unanswered};
use crate::suite::{Builder, Fault, Program, Runs, UnequalLine};
use crate::support::files::slash_separated;
use crate::support::quantity::Time;
use crate::support::text;

/// With these an oracle says that it has no answer. The last two are a shell's, for a command that it cannot run.
const NO_ANSWER: [i32; 3] = [125, 126, 127];

/// How many follow [`CANDIDATE`] in the name of a program's file.
const RANDOM_LETTERS: usize = 6;

/// `message` with `stem` for the passing name of a program's file.
pub(super) fn renamed(message: &str, stem: &str) -> String {
    let mut parts = message.split(CANDIDATE);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |sofar, part| sofar + stem + part.get(RANDOM_LETTERS..).unwrap_or(part))
}

/// The reference, and the builders that are held against it.
pub(super) struct Panel<'a> {
    pub project: &'a Project,
    pub builders: Vec<Builder>,
    /// Without one, the reference is stage0.
    pub oracle: Option<&'a [String]>,
    /// Where programs are put, so that they find what a case would.
    pub mirror: Mirror,
}

/// One program, on disk for as long as this lives.
pub(super) struct Subject<'a> {
    pub text: &'a str,
    pub program: Program<'a>,
    file: NamedTempFile,
    /// How long its builds and runs may be expected to take. Without that, the manifest's limits hold.
    usual_time: Option<Duration>,
    runs: Runs,
}

/// What the reference says that a program does.
#[derive(Clone, PartialEq)]
pub(super) struct Answer {
    pub status: i32,
    pub stdout: Vec<u8>,
}

/// What one builder made of a program.
pub(super) enum Conduct {
    Agrees,
    /// It turned the program down, as it may or must.
    Declines,
    Differs(Fault),
}

/// What stays the same about a fault as its program shrinks.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sign {
    pub kind: Kind,
    gist: String,
}

impl Sign {
    pub fn of(fault: &Fault) -> Sign {
        let (kind, said) = match fault {
            Fault::WrongOutput(..) => (Kind::WrongOutput, String::new()),
            Fault::WrongEnding { run, .. } => (Kind::WrongEnding, run.ending.to_string()),
            Fault::NotBuilt(build) if build.was_refused() => {
                // Warnings may come first.
                let said = String::from_utf8_lossy(&build.diagnostics()).into_owned();
                let error = said.lines().find(|line| line.contains("error")).unwrap_or(&said);
                (Kind::WrongRefusal, error.to_owned())
            }
            Fault::NotBuilt(build) => (Kind::Crash, build.shortfall()),
            _ => (Kind::WrongDiagnostics, String::new()),
        };
        Sign { kind, gist: text::gist(&said, CANDIDATE) }
    }
}

impl<'a> Panel<'a> {
    /// An error may be the text's own: a directive that means nothing.
    pub fn subject<'t>(&'t self, text: &'t str, usual_time: Option<Duration>) -> Result<Subject<'t>> {
        let (file, mut program) = self.on_disk(text)?;
        if let Some(usual) = usual_time {
            shorten(&mut program.job.limits, usual);
        }
        Ok(Subject { text, program, file, usual_time, runs: Runs::new() })
    }

    fn on_disk(&self, text: &str) -> Result<(NamedTempFile, Program<'a>)> {
        let model = self.mirror.file();
        let suffix =
            model.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
        let folder = model.parent().unwrap_or(Path::new("/"));
        let made = tempfile::Builder::new()
            .prefix(CANDIDATE)
            .rand_bytes(RANDOM_LETTERS)
            .suffix(&suffix)
            .tempfile_in(folder);
        let written = made.and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file));
        let file = written.context("cannot write to the scratch folder")?;
        let mut program = Program::read(self.project, file.path())?;
        program.job.cached = false;
        Ok((file, program))
    }

    /// The reference's answer, and how long it took over it.
    pub fn answer(&self, subject: &mut Subject) -> Result<Result<(Answer, Duration), Unanswered>> {
        let run = match self.oracle {
            Some(words) => self.ask_oracle(words, subject)?,
            None => {
                let (_file, program) = self.for_stage0(subject)?;
                let build = program.build(&Builder::stage0(self.project))?;
                let Some(artifact) = build.product() else {
                    return Ok(Err(Unanswered::NotBuilt(Box::new(build))));
                };
                let run = program.run(artifact, |invocation| subject.hasten(invocation))?;
                subject.runs.outcomes.insert(artifact.digest(), run.clone());
                Outcome { elapsed: run.elapsed.max(build.outcome.elapsed), ..run }
            }
        };
        Ok(match run.ending {
            Ending::Exited(status) if self.oracle.is_none() || !NO_ANSWER.contains(&status) => {
                Ok((Answer { status, stdout: run.stdout }, run.elapsed))
            }
            _ => Err(Unanswered::Stopped(Box::new(run))),
        })
    }

    fn ask_oracle(&self, words: &[String], subject: &Subject) -> Result<Outcome> {
        let path = slash_separated(subject.file.path());
        let mut command: Vec<String> =
            words.iter().map(|word| text::fill(word, &[("{input}", &path)])).collect();
        if command == words {
            command.push(path);
        }
        let mut invocation = subject.program.invocation();
        command.extend(invocation.args.iter().skip(1).cloned());
        subject.hasten(&mut invocation);
        process::run(&command, &invocation, self.project.root()).context("the oracle does not run")
    }

    /// The subject's twin, if it has one, and else the subject.
    fn for_stage0<'t>(&'t self, subject: &Subject<'t>) -> Result<(Option<NamedTempFile>, Program<'t>)> {
        let twin = marks::twin(subject.text);
        if twin == subject.text {
            return Ok((None, subject.program.clone()));
        }
        let (file, mut program) = self.on_disk(&twin)?;
        program.job.limits = subject.program.job.limits;
        Ok((Some(file), program))
    }

    /// Also gives the longest time that a build or a run of it took, short of a time-out.
    /// There is no `answer` for a program that must be refused.
    pub fn conduct(
        &self,
        builder: &Builder,
        subject: &mut Subject,
        answer: Option<&Answer>,
    ) -> Result<(Conduct, Duration)> {
        let (_file, mut program) = match builder.number {
            0 => self.for_stage0(subject)?,
            _ => (None, subject.program.clone()),
        };
        let (build, took) = (program.build(builder)?, |outcome: &Outcome| match outcome.ending {
            Ending::TimedOut(_) => Duration::ZERO,
            _ => outcome.elapsed,
        });
        let diagnostics = String::from_utf8_lossy(&build.diagnostics()).into_owned();
        // Stage0 may take less than the later stages do.
        let may_decline = builder.number == 0 || marks::foresees(subject.text, &diagnostics);
        let conduct = match (program.case.judge_build(&build, builder.number), build.product().zip(answer)) {
            (Some(Fault::NotBuilt(_)), _) if build.was_refused() && may_decline => Conduct::Declines,
            (Some(fault), _) => Conduct::Differs(fault),
            (None, None) => Conduct::Declines,
            (None, Some((artifact, answer))) => {
                let run = match subject.runs.outcomes.get(&artifact.digest()) {
                    Some(known) => known.clone(),
                    None => program.run(artifact, |invocation| subject.hasten(invocation))?,
                };
                program.case.directives.exit = Some(answer.status);
                // An expected file is forgiven its line ends, but an answer is exact.
                let unequal = || {
                    UnequalLine::between(&answer.stdout, &run.stdout)
                        .map(|line| Fault::WrongOutput(line, Box::new(run.clone())))
                };
                let conduct =
                    program.case.judge_run(&run).or_else(unequal).map_or(Conduct::Agrees, Conduct::Differs);
                let longest = took(&run).max(took(&build.outcome));
                subject.runs.outcomes.insert(artifact.digest(), run);
                return Ok((conduct, longest));
            }
        };
        Ok((conduct, took(&build.outcome)))
    }
}

impl Subject<'_> {
    /// Whether all that built it wrote the same bytes, so that one run stood for them all.
    pub fn had_one_run(&self) -> bool {
        self.runs.outcomes.len() == 1
    }

    /// The build in which `builder`, a stage after stage0, traps on it, if it does.
    pub fn trap_of(&self, builder: &Builder) -> Result<Option<Build>> {
        let is_asked = builder.number > 0 && !builder.skips(&self.program.case);
        let build = is_asked.then(|| self.program.build(builder)).transpose()?;
        Ok(build.filter(|build| matches!(build.outcome.ending, Ending::Trapped(_))))
    }

    fn hasten(&self, invocation: &mut Invocation) {
        if let Some(usual) = self.usual_time {
            shorten(&mut invocation.limits, usual);
        }
    }
}

/// Shortens a time limit to what is ample for work that takes `usual`, so that an
/// attempt that never ends costs little.
fn shorten(limits: &mut Limits, usual: Duration) {
    const PATIENCE: u32 = 20;
    const LEAST_WAIT: Duration = Duration::from_millis(500);
    let ample = usual * PATIENCE + LEAST_WAIT;
    limits.timeout = Some(Time(limits.timeout.map_or(ample, |limit| limit.0.min(ample))));
}
