//! A project, and perhaps a program, in; out, a failure that can be tried again with other flags.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::failure::Failure;
use super::passes;
use super::subject::{Activity, CompilerTest, Subject, Task, same_result, stage1};
use crate::build::compiler::Job;
use crate::exec::invocation::Ending;
use crate::manifest::Suite;
use crate::project::Project;
use crate::project::chain::Broken;
use crate::report::bisection::Trouble;
use crate::suite::probes::{self, Batch};
use crate::suite::{Builder, Program, Runs};
use crate::support::parallel;

/// So many programs for each thread are tried at once, before the search can stop.
const PROGRAMS_A_ROUND: usize = 4;

/// `builder`'s build of `subject` does not work.
pub struct Failing<'a> {
    pub subject: Subject<'a>,
    pub builder: Builder,
    pub trouble: Trouble,
    pub failure: Failure,
}

/// The failure of `file`; or else the first of the bootstrap, the corpus and the probes.
///
/// Stage1 does what the sources say, since stage0 built it. Where a stage does otherwise than the
/// one before it, it is that one's build of the compiler that is wrong.
pub fn find<'a>(
    project: &'a Project,
    file: Option<&Path>,
    activity: Activity<'a>,
) -> Result<Option<Failing<'a>>> {
    activity("building the stages");
    let mut finder = Finder { project, activity, stages: vec![stage1(project)?], broken: None };
    for number in 2..=project.first_of_equals() + 1 {
        match project.stage(number)? {
            Ok(stage) => finder.stages.push(Builder::plain(stage, number)),
            Err(broken) => {
                finder.broken = Some(broken);
                break;
            }
        }
    }
    if let Some(file) = file {
        return finder.in_file(file);
    }
    if let Some(failing) = finder.in_bootstrap()? {
        return Ok(Some(failing));
    }
    let (root, jobs) = (project.root(), project.engine().jobs());
    for suite in project.config().suites() {
        for round in suite.select(root)?.files.chunks(PROGRAMS_A_ROUND * jobs) {
            let found = parallel::map(jobs, round, |path| finder.in_file(&root.join(path)));
            if let Some(failing) = found.into_iter().find_map(Result::transpose) {
                return failing.map(Some);
            }
        }
    }
    Ok(None)
}

struct Finder<'a> {
    project: &'a Project,
    activity: Activity<'a>,
    /// From stage1 up to the second of the two that must agree, or as far as they can be built.
    stages: Vec<Builder>,
    broken: Option<Broken>,
}

impl<'a> Finder<'a> {
    fn subject(&self, task: Task<'a>) -> Subject<'a> {
        Subject::new(self.project, task, self.activity)
    }

    fn in_bootstrap(&self) -> Result<Option<Failing<'a>>> {
        let job = self.project.compiler_job();
        let (Some(broken), [stage1]) = (&self.broken, &self.stages[..]) else {
            return self.departure(None, job);
        };
        Ok(Some(Failing {
            subject: self.subject(Task::Compiler(None)).knowing(stage1, &broken.build),
            builder: stage1.clone(),
            failure: Failure::of_build(&broken.build, &job),
            trouble: Trouble::Broken(broken.clone()),
        }))
    }

    /// Whether the last stage does `job`, which builds `input` or else the compiler, otherwise than its builder.
    fn departure(&self, input: Option<&str>, job: Job) -> Result<Option<Failing<'a>>> {
        let (project, [.., builder, last]) = (self.project, &self.stages[..]) else {
            return Ok(None);
        };
        let expected = project.compile(&builder.compiler, &job)?;
        (self.activity)(&format!(
            "having {} compile {}",
            last.compiler.name,
            input.unwrap_or("the compiler")
        ));
        let found = project.compile(&last.compiler, &job)?;
        if same_result(project, &expected, &found) {
            return Ok(None);
        }
        Ok(Some(Failing {
            failure: Failure::of_build(&found, &job),
            trouble: Trouble::Departs {
                builder: builder.number,
                input: input.map(str::to_owned),
                builds: Box::new([expected.clone(), found]),
            },
            subject: self.subject(Task::Compiler(Some(Box::new(CompilerTest { job, expected })))),
            builder: builder.clone(),
        }))
    }

    fn in_file(&self, path: &Path) -> Result<Option<Failing<'a>>> {
        let name = path.strip_prefix(self.project.root()).unwrap_or(path).display().to_string();
        let program = Program::read(self.project, path)?;
        let programs = match &self.project.config().probes {
            Some(suite) if path.with_extension("probes").exists() => {
                each_probe(&name, path, &program, suite)?
            }
            _ => vec![(name.clone(), self.with_expectation(&name, program)?)],
        };
        let Some((_, first)) = programs.first() else {
            return Ok(None);
        };
        let trusted = &self.stages[..self.stages.len().min(self.project.first_of_equals())];
        let (last, earlier) = trusted.split_last().context("there is always a stage1")?;
        let ways: Vec<Builder> = [last.clone()].into_iter().chain(first.variants(last)).collect();
        for (name, program) in &programs {
            for builder in earlier.iter().filter(|stage| !stage.skips(&program.case)).chain(&ways) {
                let builder = self.first_to_build(builder, program);
                (self.activity)(&format!("trying {name} with {}", builder.command_line()));
                let attempt = program.attempt(&builder, &mut Runs::new())?;
                if let Some(fault) = attempt.fault {
                    let subject = self.subject(Task::Program(Box::new(program.clone())));
                    return Ok(Some(Failing {
                        failure: Failure::of_fault(&fault, &program.job),
                        trouble: Trouble::Program {
                            name: name.clone(),
                            builder: builder.command_line(),
                            fault,
                        },
                        subject: subject.knowing(&builder, &attempt.build),
                        builder,
                    }));
                }
            }
        }
        let mut departures = ways.iter().map(|way| self.departure(Some(&name), first.job_for(way)));
        departures.find_map(Result::transpose).transpose()
    }

    /// `builder`, or if `program` is meant for later stages only, the last stage with the same flags.
    fn first_to_build(&self, builder: &Builder, program: &Program) -> Builder {
        match self.stages.last().filter(|_| builder.number < program.case.directives.first_stage) {
            Some(last) => last.with_flags(&builder.flags),
            None => builder.clone(),
        }
    }

    /// A program that comes with no expected result must do what its plainest build does.
    fn with_expectation(&self, name: &str, mut program: Program<'a>) -> Result<Program<'a>> {
        if program.case.has_expectation() {
            return Ok(program);
        }
        for reference in references(self.project, &self.stages[0])? {
            if let Some(module) = program.build(&reference)?.product()
                && let outcome = program.run(module, |_| ())?
                && let Ending::Exited(status) = outcome.ending
            {
                (program.case.stdout, program.case.directives.exit) = (Some(outcome.stdout), Some(status));
                return Ok(program);
            }
        }
        bail!("nothing says what {name} should do: it has no .out file, and no build of it runs to its end")
    }
}

/// The builders that are least likely to share a fault with `stage1`, best first.
pub fn references(project: &Project, stage1: &Builder) -> Result<Vec<Builder>> {
    let stage0 = Some(Builder::stage0(project)).filter(|stage0| stage0.compiler.builds_programs());
    let unoptimised = passes::skipping(project, stage1, &passes::optional(project, stage1)?);
    Ok([stage0, Builder::blessed(project)?, Some(unoptimised)].into_iter().flatten().collect())
}

/// Each probe of a batch, but for the controls, as a program of its own.
fn each_probe<'a>(
    name: &str,
    path: &Path,
    batch: &Program<'a>,
    suite: &'a Suite,
) -> Result<Vec<(String, Program<'a>)>> {
    let job = Job { steps: suite.steps.clone(), ..batch.job.clone() };
    let as_program = |probe: probes::Probe| {
        let mut case = batch.case.clone();
        case.stdout = Some((probe.expected? + "\n").into_bytes());
        case.directives.run_stack = Some(probes::limits(suite).stack);
        case.directives.run_args = vec![probe.name.clone()];
        Some((format!("{name} {}", probe.name), Program { suite, job: job.clone(), case, ..batch.clone() }))
    };
    Ok(Batch::load(path)?.probes.into_iter().filter_map(as_program).collect())
}
