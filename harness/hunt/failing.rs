//! A project, and perhaps a program, in; out, a failure that can be tried again with other flags.

use std::path::Path;

use anyhow::{Result, bail};

use super::passes;
use super::subject::{CompilerTest, Subject, same_result, shorten, stage1};
use crate::build::compiler::Job;
use crate::exec::invocation::Ending;
use crate::manifest::Suite;
use crate::project::Project;
use crate::report::bisection::Trouble;
use crate::suite::probes::{self, Batch};
use crate::suite::{Builder, Program};
use crate::support::parallel;

/// So many programs for each thread are tried at once, before the search can stop.
const PROGRAMS_A_ROUND: usize = 4;

/// `builder`'s build of `subject` does not work.
pub struct Failing<'a> {
    pub subject: Subject<'a>,
    pub builder: Builder,
    pub trouble: Trouble,
}

/// The failure of `file`; or else the first of the bootstrap, the corpus and the probes.
///
/// Stage1 is the builder throughout: stage0 built it, so it does what the sources say.
/// Where stage2 does otherwise, it is stage1's build of the compiler that is wrong.
pub fn find<'a>(project: &'a Project, file: Option<&Path>) -> Result<Option<Failing<'a>>> {
    let stage1 = stage1(project)?;
    let finder = Finder { project, stage2: Builder::stage(project, 2)?, stage1 };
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
    stage1: Builder,
    stage2: Option<Builder>,
}

impl<'a> Finder<'a> {
    fn in_bootstrap(&self) -> Result<Option<Failing<'a>>> {
        let Err(broken) = self.project.stage(2)? else {
            return self.in_stage2(None, self.project.compiler_job());
        };
        let subject = Subject::Compiler { project: self.project, test: None };
        Ok(Some(Failing { subject, builder: self.stage1.clone(), trouble: Trouble::Broken(broken) }))
    }

    /// Whether stage2 does `job`, which builds `input` or else the compiler, differently from stage1.
    fn in_stage2(&self, input: Option<&str>, mut job: Job) -> Result<Option<Failing<'a>>> {
        let (project, Some(stage2)) = (self.project, &self.stage2) else {
            return Ok(None);
        };
        let expected = project.compile(&self.stage1.compiler, &job)?;
        let found = project.compile(&stage2.compiler, &job)?;
        if same_result(project, &expected, &found) {
            return Ok(None);
        }
        shorten(&mut job.limits, expected.outcome.elapsed);
        Ok(Some(Failing {
            trouble: Trouble::Stage2Departs {
                input: input.map(str::to_owned),
                builds: Box::new([expected.clone(), found]),
            },
            subject: Subject::Compiler { project, test: Some(Box::new(CompilerTest { job, expected })) },
            builder: self.stage1.clone(),
        }))
    }

    fn in_file(&self, path: &Path) -> Result<Option<Failing<'a>>> {
        let name = path.strip_prefix(self.project.root()).unwrap_or(path).display().to_string();
        let program = Program::read(self.project, path)?;
        let programs = match &self.project.config().probes {
            Some(suite) if path.with_extension("probes").exists() => {
                each_probe(&name, path, &program, suite)?
            }
            _ => vec![(name.clone(), self.with_expectation(&name, program.clone())?)],
        };
        for (name, program) in programs {
            for builder in [self.stage1.clone()].into_iter().chain(program.variants(&self.stage1)) {
                if let Some(fault) = program.fault(&builder)? {
                    let trouble = Trouble::Program { name, builder: builder.command_line(), fault };
                    return Ok(Some(Failing {
                        subject: Subject::Program(Box::new(program)),
                        builder,
                        trouble,
                    }));
                }
            }
        }
        self.in_stage2(Some(&name), program.job_for(&self.stage1))
    }

    /// A program that comes with no expected result must do what its plainest build does.
    fn with_expectation(&self, name: &str, mut program: Program<'a>) -> Result<Program<'a>> {
        if program.case.has_expectation() {
            return Ok(program);
        }
        for reference in references(self.project, &self.stage1)? {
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
        Some((format!("{name} {}", probe.name), Program { suite, job: job.clone(), case, ..*batch }))
    };
    Ok(Batch::load(path)?.probes.into_iter().filter_map(as_program).collect())
}
