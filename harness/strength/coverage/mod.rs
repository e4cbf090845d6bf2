//! A project in; out, what its corpus and its probes reach in the compiler, and what they leave.
//!
//! The settled stage is instrumented, and makes every build of a program that the gate asks of it.

mod instructions;
mod places;

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, bail, ensure};

use super::reach::{Counted, Reached};
use crate::build::compiler::{Build, Job};
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::Conditions;
use crate::exec::host::Host;
use crate::exec::invocation::{Ending, Invocation};
use crate::hunt;
use crate::manifest::Suite;
use crate::project::Project;
use crate::project::chain::Broken;
use crate::report::coverage::{COMPILER, Coverage, Reach, Visits};
use crate::suite::probes::{Batch, Probe};
use crate::suite::{Builder, Case, Program, Transcript};
use crate::support::{parallel, text};
use crate::wasm::counting::Counting;
use instructions::Instructions;

/// A corpus program, or a batch with its probes.
struct Subject<'a> {
    path: String,
    program: Program<'a>,
    probes: Option<Vec<Probe>>,
}

struct Survey<'a> {
    project: &'a Project,
    stage: Builder,
    counted: Counted,
    /// For each block.
    visits: Mutex<Vec<Visits>>,
    instructions: Instructions,
    /// The subjects whose build was not as expected.
    failing: Mutex<Vec<String>>,
}

/// Measures the coverage, and tells `progress` how many programs are done, of how many.
pub(crate) fn coverage(
    project: &Project,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Result<Coverage, Broken>> {
    let config = project.config();
    ensure!(config.suites().next().is_some(), "the manifest has no [corpus] or [probes] to measure");
    let remedy = match config.compiler.form.kind() {
        Kind::Wasm => "an `adapter` in place of the runner would bring this one inside",
        Kind::Native | Kind::Bytes => "this one is not wasm",
    };
    ensure!(
        matches!(config.compiler.host, Host::Wasmtime),
        "coverage is counted inside the engine, so it needs a wasm stage that runs without a `runner`: \
        {remedy}\n`fixpoint mutate --sample 20` measures the corpus with any kind of stage"
    );
    let (subjects, number) = (subjects(project)?, project.settle_by());
    if let Err(broken) = project.stage(number)? {
        return Ok(Err(broken));
    }
    let stage = Builder::plain(hunt::stage_for_tracing(project, number)?, number);
    let counted = Counted::of(&stage.compiler)?;
    let visits = Mutex::new(vec![Visits::default(); counted.blocks().len()]);
    let survey = Survey {
        project,
        stage,
        counted,
        visits,
        instructions: Default::default(),
        failing: Default::default(),
    };
    survey.compile_itself()?;
    let done = AtomicUsize::new(0);
    let visit = |subject: &Subject| {
        survey.visit(subject).with_context(|| format!("in {}", subject.path))?;
        progress(done.fetch_add(1, Relaxed) + 1, subjects.len());
        Ok(())
    };
    parallel::map(project.engine().jobs(), &subjects, visit).into_iter().collect::<Result<()>>()?;
    project.ensure_sources_unchanged()?;
    survey.conclude(&subjects).map(Ok)
}

fn subjects(project: &Project) -> Result<Vec<Subject<'_>>> {
    let config = project.config();
    let mut subjects = Vec::new();
    for (suite, is_probes) in [(&config.corpus, false), (&config.probes, true)] {
        let Some(suite) = suite else { continue };
        let found = suite.select(project.root())?;
        if let Some(&position) = found.unmatched.first() {
            bail!("`{}` in `programs` matches no file", suite.programs[position]);
        }
        for path in found.files {
            let file = project.root().join(&path);
            let loaded = match is_probes {
                true => Batch::load(&file).map(|batch| (batch.case, Some(batch.probes))),
                false => Case::load(&file).map(|case| (case, None)),
            };
            let (case, probes) = loaded.with_context(|| format!("in {path}"))?;
            subjects.push(Subject { program: Program::listed(project, suite, &path, case)?, path, probes });
        }
    }
    Ok(subjects)
}

impl Survey<'_> {
    fn build(&self, job: &Job) -> Result<(Build, Reached)> {
        let compile =
            |compiler: &_, job: &_| self.project.compile_under(compiler, job, &Conditions::default());
        let (build, reached) = self.counted.build(job, compile)?;
        let ending = &build.outcome.ending;
        ensure!(
            !matches!(ending, Ending::TimedOut(_)),
            "the instrumented stage {ending}, so the counts would be short"
        );
        let reached =
            reached.with_context(|| format!("the instrumented stage {ending}, and left no counts"))?;
        Ok((build, reached))
    }

    fn compile_itself(&self) -> Result<()> {
        let (build, reached) = self.build(&self.project.compiler_job())?;
        for (block, visits) in self.visits.lock().expect("no holder panics").iter_mut().enumerate() {
            visits.self_compile = reached.has(block);
        }
        match build.product() {
            Some(module) => self.instructions.add(COMPILER, module, None)?,
            None => self.failing.lock().expect("no holder panics").push(COMPILER.to_owned()),
        }
        Ok(())
    }

    fn visit(&self, subject: &Subject) -> Result<()> {
        let Subject { path, program, probes } = subject;
        let mut builders = vec![self.stage.clone()];
        builders.extend(self.stage.variants(program.suite));
        let report = self.project.config().compiler.tail_call_report.as_ref();
        builders.extend(report.filter(|_| probes.is_some()).map(|flags| self.stage.with_flags(flags)));
        let (mut all, mut modules) = (Vec::new(), HashSet::new());
        for builder in builders.iter().filter(|builder| !builder.skips(&program.case)) {
            let (build, reached) = self.build(&program.job_for(builder))?;
            all.push(reached);
            if program.case.judge_build(&build, builder.number).is_some() {
                self.failing.lock().expect("no holder panics").push(path.clone());
            }
            if let Some(module) = build.product().filter(|module| modules.insert(module.digest())) {
                let run = |counting: &Artifact| subject.exchanges(counting);
                let run = is_in_engine(program.suite).then_some(&run as &dyn Fn(&Artifact) -> _);
                self.instructions.add(path, module, run)?;
            }
        }
        if probes.is_none() {
            let transcript = Transcript::beside(&self.project.root().join(path))?;
            for (call, builder) in transcript.builders(&self.stage).iter().enumerate() {
                let (build, reached) = self.build(&program.job_for(builder))?;
                all.push(reached);
                if !transcript.holds(call, &build) {
                    self.failing.lock().expect("no holder panics").push(path.clone());
                }
            }
        }
        for (block, visits) in self.visits.lock().expect("no holder panics").iter_mut().enumerate() {
            visits.programs += usize::from(all.iter().any(|reached| reached.has(block)));
        }
        Ok(())
    }

    fn conclude(self, subjects: &[Subject]) -> Result<Coverage> {
        let (project, config) = (self.project, self.project.config());
        let module = self.stage.compiler.module().context("a stage is a module")?;
        let visits = self.visits.into_inner().expect("no holder panics");
        let places::Placed { functions, files, unlikely } =
            places::place(module, self.counted.blocks(), &visits, project.sources())?;
        let mut unreached_functions =
            Vec::from_iter(functions.iter().filter(|it| it.visits.programs == 0).map(|it| it.name.clone()));
        unreached_functions.sort();
        unreached_functions.dedup();
        let mut failing = self.failing.into_inner().expect("no holder panics");
        failing.sort();
        failing.dedup();
        let lines = files.iter().flat_map(|file| &file.lines).map(|line| line.visits);
        let read = |name: &String| Ok((name.clone(), text::read_bytes(&project.root().join(name))?));
        let probe_batches = subjects.iter().filter(|subject| subject.probes.is_some()).count();
        Ok(Coverage {
            format: 1,
            stage: self.stage.label(),
            built_with: if self.stage.number > 1 { config.debug.trace_flags.clone() } else { Vec::new() },
            programs: subjects.len() - probe_batches,
            probe_batches,
            failing,
            function_count: Reach::of(functions.iter().map(|function| function.visits)),
            block_count: functions.iter().map(|function| function.blocks).sum(),
            unlikely_block_count: unlikely,
            line_count: module.places_instructions().then(|| Reach::of(lines)),
            unreached_functions,
            unemitted_instructions: self.instructions.unemitted(),
            unexecuted_instructions: config
                .suites()
                .all(is_in_engine)
                .then(|| self.instructions.unexecuted()),
            functions,
            files,
            sources: project.sources().iter().map(read).collect::<Result<_>>()?,
        })
    }
}

fn is_in_engine(suite: &Suite) -> bool {
    matches!(suite.host, Host::Wasmtime)
}

impl Subject<'_> {
    /// What `module` counted in each of its runs that was as expected. A control only overflows.
    fn exchanges(&self, module: &Artifact) -> Result<Vec<Vec<u8>>> {
        let program = &self.program;
        let Some(probes) = &self.probes else {
            let run = program.run(module, |invocation| invocation.exchange = Counting::request())?;
            let is_checked = !program.case.must_be_refused() && program.case.judge_run(&run).is_none();
            return Ok(Vec::from_iter(run.exchange.filter(|_| is_checked)));
        };
        let mut exchanges = Vec::new();
        for probe in probes.iter().filter(|probe| !probe.is_control()) {
            let invocation =
                Invocation { exchange: Counting::request(), ..probe.invocation_in(program.suite) };
            let run = program
                .project
                .run_under(&program.suite.host, module, invocation, &program.suite.conditions())?
                .outcome;
            exchanges.extend(probe.fault(&run, module).is_none().then_some(run.exchange).flatten());
        }
        Ok(exchanges)
    }
}
