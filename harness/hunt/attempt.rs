//! Something to build and a way to judge it in; out, whether one builder's build of it works.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use super::dumps::{self, Pass};
use super::{filled, run_traced_compiler};
use crate::artifact::Artifact;
use crate::compiler::{Build, Compiler, Job};
use crate::corpus::Case;
use crate::host::Host;
use crate::invocation::{Invocation, Limits, Outcome};
use crate::manifest::SuiteTable;
use crate::mounts::Mount;
use crate::project::Project;
use crate::quantity::Time;
use crate::{files, text};

/// An attempt may take this many times as long as usual, and a little more.
const PATIENCE: u32 = 20;
const LEAST_WAIT: Duration = Duration::from_millis(500);

/// A compiler, and flags to give it.
#[derive(Clone)]
pub struct Builder {
    pub compiler: Compiler,
    /// 0 for stage0, which takes no flags.
    pub number: usize,
    pub flags: Vec<String>,
}

impl Builder {
    /// `None` if the stage cannot be built.
    pub fn stage(project: &Project, number: usize) -> Result<Option<Self>> {
        let compiler = project.stage(number)?.ok();
        Ok(compiler.map(|compiler| Self { compiler, number, flags: Vec::new() }))
    }

    /// Stage1, without which there is nothing to hunt with.
    pub fn stage1(project: &Project) -> Result<Self> {
        Ok(Self { compiler: project.stage(1)??, number: 1, flags: Vec::new() })
    }

    pub fn blessed(project: &Project) -> Result<Option<Self>> {
        let compiler = if project.manifest().lock.is_some() { project.blessed()? } else { None };
        Ok(compiler.map(|compiler| Self { compiler, number: project.settle_by(), flags: Vec::new() }))
    }

    pub fn with_flags(&self, flags: &[String]) -> Self {
        Self { flags: [&self.flags, flags].concat(), ..self.clone() }
    }

    /// The passes that it can be told to skip.
    pub fn optional_passes(&self, project: &Project) -> Result<Vec<String>> {
        let can_skip = |pass: &Pass| pass.is_optional && !project.manifest().debug.skip_pass.is_empty();
        let passes = dumps::passes(project, &self.compiler, &project.compiler_job())?;
        Ok(passes.into_iter().filter(can_skip).map(|pass| pass.name).collect())
    }

    pub fn skipping(&self, project: &Project, passes: &[String]) -> Self {
        let flags =
            passes.iter().flat_map(|pass| filled(&project.manifest().debug.skip_pass, "{pass}", pass));
        self.with_flags(&flags.collect::<Vec<_>>())
    }

    pub fn label(&self) -> String {
        format!("{} {}", self.compiler.name, text::shell_words(&self.flags)).trim_end().to_owned()
    }
}

/// A program, and what is expected of it.
#[derive(Clone)]
pub struct Program<'a> {
    pub project: &'a Project,
    pub suite: &'a SuiteTable,
    pub job: Job,
    pub case: Case,
}

impl<'a> Program<'a> {
    pub fn read(project: &'a Project, path: &Path) -> Result<Self> {
        let job = project.program_job(path)?;
        let suite = project.manifest().suite_for_programs()?;
        let case = Case::read(path).with_context(|| format!("in {}", path.display()))?;
        Ok(Self { project, suite, job, case })
    }

    pub fn job_for(&self, builder: &Builder) -> Job {
        self.case.job_for_stage(self.job.clone(), self.suite, builder.number).with_flags(&builder.flags)
    }

    pub fn build(&self, builder: &Builder) -> Result<Build> {
        self.project.compile(&builder.compiler, &self.job_for(builder))
    }

    /// `stage` under each variant that applies to the program.
    pub fn variants(&self, stage: &Builder) -> Vec<Builder> {
        let applies = |name: &String| {
            !self.case.must_be_refused() && !self.case.directives.skipped_variants.contains(name)
        };
        let variants = self.suite.variants.iter().filter(|(name, _)| applies(name));
        variants.map(|(_, flags)| stage.with_flags(flags)).collect()
    }

    /// Runs `module` in a fresh folder. Its native code is kept only if the job is cached.
    pub fn run(&self, module: &Artifact, adjust: impl FnOnce(&mut Invocation)) -> Result<Outcome> {
        let folder = files::scratch_folder()?;
        let mut invocation = self.case.invocation(self.suite);
        invocation.mounts = vec![Mount::writable(folder.path(), ".")?];
        adjust(&mut invocation);
        match Host::of(&self.suite.runner) {
            Host::Wasmtime if !self.job.cached => self.project.engine().run_once(module, invocation),
            host => host.run(self.project.engine(), module, invocation, self.project.root()),
        }
    }

    /// What is wrong with `builder`'s build of the program, or with a run of that.
    pub fn fault(&self, builder: &Builder) -> Result<Option<String>> {
        let build = self.build(builder)?;
        match (self.case.fault_in_build(&build, builder.number), build.module()) {
            (None, Ok(module)) => Ok(self.case.fault_in_run(&self.run(module, |_| ())?)),
            (fault, _) => Ok(fault),
        }
    }
}

/// A job that a build of the compiler must do as stage1 did.
pub struct CompilerTest {
    pub job: Job,
    pub expected: Build,
}

/// What is built, and how it is judged.
pub enum Subject<'a> {
    Program(Box<Program<'a>>),
    /// The compiler. Without a test it need only be built.
    Compiler {
        project: &'a Project,
        test: Option<Box<CompilerTest>>,
    },
}

impl Subject<'_> {
    pub fn project(&self) -> &Project {
        match self {
            Subject::Program(program) => program.project,
            Subject::Compiler { project, .. } => project,
        }
    }

    pub fn job_for(&self, builder: &Builder) -> Job {
        match self {
            Subject::Program(program) => program.job_for(builder),
            Subject::Compiler { project, .. } => project.compiler_job().with_flags(&builder.flags),
        }
    }

    pub fn build(&self, builder: &Builder) -> Result<Build> {
        self.project().compile(&builder.compiler, &self.job_for(builder))
    }

    pub fn passes(&self, builder: &Builder) -> Result<bool> {
        match self {
            Subject::Program(program) => Ok(program.fault(builder)?.is_none()),
            Subject::Compiler { .. } => {
                self.build(builder)?.module().map_or(Ok(false), |module| self.works(module))
            }
        }
    }

    pub fn works(&self, module: &Artifact) -> Result<bool> {
        Ok(match self {
            Subject::Program(program) => program.case.fault_in_run(&program.run(module, |_| ())?).is_none(),
            Subject::Compiler { test: None, .. } => true,
            Subject::Compiler { project, test: Some(test) } => {
                let candidate = Compiler::from_wasm("candidate", module.clone());
                same_result(project, &project.compile(&candidate, &test.job)?, &test.expected)
            }
        })
    }

    /// Runs an instrumented build as [`Subject::works`] would run a plain one.
    pub fn run_traced(&self, module: &Artifact, exchange: Vec<u8>) -> Result<Outcome> {
        match self {
            Subject::Program(program) => {
                program.run(module, |invocation| invocation.exchange = Some(exchange))
            }
            Subject::Compiler { project, test } => {
                let job = test.as_ref().map_or_else(|| project.compiler_job(), |test| test.job.clone());
                run_traced_compiler(project, module, &job, exchange)
            }
        }
    }
}

/// Whether two compilers ended alike, said the same and wrote the same.
pub fn same_result(project: &Project, one: &Build, other: &Build) -> bool {
    let [one, other] = [one, other].map(|build| {
        let output = build.output.as_ref().map(|module| project.identity(module));
        (&build.outcome.ending, &build.outcome.stdout, &build.outcome.stderr, output)
    });
    one == other
}

/// Shortens a time limit to what is ample for work that takes `usual`, so that an
/// attempt that never ends costs little.
pub fn shorten(limits: &mut Limits, usual: Duration) {
    let ample = usual * PATIENCE + LEAST_WAIT;
    limits.timeout = Some(Time(limits.timeout.map_or(ample, |limit| limit.0.min(ample))));
}
