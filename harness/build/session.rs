//! One build under way: its calls made in order, and what they wrote.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, bail};

use super::built::Built;
use super::compiler::{Build, Code, Compiler, Job, NativeCompiler};
use super::isolation::Declared;
use super::replica::Replica;
use super::sandbox::Sandbox;
use super::steps::{Call, Names, Step};
use super::surroundings::Surroundings;
use crate::exec::artifact::Artifact;
use crate::exec::conditions::{Conditions, Launch, Run, Usage};
use crate::exec::host::Host;
use crate::exec::host::process::{self, Manner};
use crate::exec::invocation::{Ending, Invocation, Outcome, Streams, World};
use crate::exec::reads::Reads;
use crate::exec::variation::Circumstance;
use crate::support::bundle::Bundle;
use crate::support::digest::Digest;
use crate::support::{files, text};

const LINES_QUOTED: usize = 10;

/// A status with which a shell reports the host's failures, and which a broken compiler may give as well.
#[derive(Debug)]
pub(crate) struct ShellTrouble {
    pub compiler: String,
    message: String,
}

impl std::fmt::Display for ShellTrouble {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

pub(super) struct Session<'a> {
    sandbox: &'a Sandbox,
    compiler: &'a Compiler,
    job: &'a Job,
    pub(super) conditions: Conditions,
    pub(super) surroundings: Surroundings,
    pub(super) calls: Vec<Call>,
    /// There is none unless the build is isolated.
    pub(super) declared: Option<Declared>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        sandbox: &'a Sandbox,
        compiler: &'a Compiler,
        job: &'a Job,
        conditions: &Conditions,
    ) -> Result<Self> {
        let varied = conditions.varied.with(&job.varied);
        let isolation = sandbox.habits.isolation_of(compiler, &job.host);
        let launch = Launch { is_isolated: isolation.is_some(), ..sandbox.habits.launch.clone() };
        let mut conditions = Conditions { portable: true, varied, launch, ..conditions.clone() };
        let surroundings = Surroundings::new(sandbox, compiler, job, &conditions)?;
        conditions.home = Some(surroundings.home());
        conditions.lineage = Some(Digest::of_value(&(job.sources.first(), &compiler.name)));
        let mut session =
            Session { sandbox, compiler, job, conditions, surroundings, calls: Vec::new(), declared: None };
        session.calls = session.plan_calls()?;
        let search_path =
            session.surroundings.env.iter().find(|(name, _)| name == "PATH").map_or("", |(_, value)| value);
        let command = match (compiler.module(), &job.host) {
            (Some(_), Host::Runner(words)) => &words[..],
            _ => session.calls.first().map_or(&[][..], |call| &call.args),
        };
        let declare =
            |isolation| Declared::of(isolation, &sandbox.root, job, command, &session.calls, search_path);
        session.declared = isolation.map(declare).transpose()?;
        Ok(session)
    }

    fn plan_calls(&self) -> Result<Vec<Call>> {
        let steps = match (&self.compiler.code, &self.job.input) {
            (Code::Command { for_compiler, .. }, None) => vec![Step::with_args(for_compiler)],
            (Code::Command { for_program, .. }, Some(_)) => {
                let missing = "[stage0] has no `program_command`, so it builds only the compiler";
                vec![Step::with_args(for_program.as_ref().context(missing)?)]
            }
            _ => self.job.steps.clone(),
        };
        let companions = self.compiler.module().into_iter().flat_map(|module| module.companions().files());
        let names = Names {
            root: &self.sandbox.root,
            scratch: &self.surroundings.scratch_name,
            artifacts: (&self.surroundings.artifacts_name, companions.map(|(name, _)| name).collect()),
            input: self.job.input.as_deref().unwrap_or_default(),
            sources: &self.job.sources,
            flags: &self.job.flags,
        };
        names.expand(&steps)
    }

    pub(super) fn run(&self) -> Result<Built> {
        let _folders = self.surroundings.make_folders()?;
        let Some(declared) = &self.declared else {
            return self.run_in(&self.surroundings.working_folder);
        };
        // The copy must move even if the scratch folder may not.
        let varied = &self.conditions.varied;
        let place = if varied.changes(Circumstance::Folder) { "elsewhere" } else { "" };
        let copy = declared.copy_into(&self.surroundings.folder().join(place))?;
        match [Circumstance::DirectoryOrder, Circumstance::FileTimes].into_iter().any(|it| varied.changes(it))
        {
            true => self.run_in(&Replica::of(&copy, &declared.names(), varied)?.folder),
            false => self.run_in(&copy),
        }
    }

    /// A host process starts in `folder`.
    fn run_in(&self, folder: &Path) -> Result<Built> {
        let Built { mut build, mut usage, mut drew_randomness, .. } = Built::default();
        let mut written = None;
        for call in &self.calls {
            let exchange = build.outcome.exchange.take().or_else(|| self.job.exchange.clone());
            let Run { mut outcome, usage: cost, drew_randomness: drew, .. } =
                self.make(call, exchange, folder)?;
            drew_randomness |= drew;
            usage = usage.into_iter().chain(cost).reduce(Usage::then);
            self.reject_trouble_of_shell(&outcome)?;
            written = self.collect_output(call, &mut outcome)?;
            append(&mut build.outcome, outcome);
            if !build.outcome.ending.is_success() || written.is_none() {
                build.failed_call = (self.calls.len() > 1).then(|| call.args.join(" "));
                break;
            }
        }
        (build.output, build.defect) = match written {
            Some(bytes) => self.sandbox.form.assemble(bytes),
            None => (None, Some("wrote nothing".to_owned())),
        };
        build.output = build.output.map(|module| self.with_source_map(module));
        if self.job.input.is_none() && build.product().is_some() {
            self.add_artifacts(&mut build)?;
        }
        for said in [&mut build.outcome.stdout, &mut build.outcome.stderr] {
            let plain = self
                .surroundings
                .with_usual_names(std::mem::take(said), self.declared.as_ref().map(|_| folder));
            *said = self.sandbox.habits.filters.iter().fold(plain, |said, filter| filter.apply(&said));
        }
        let companions = build.output.as_ref().map(|output| output.companions().clone()).unwrap_or_default();
        let outputs = self.calls.iter().map(|call| call.output.as_str());
        let outputs: Vec<&str> = outputs.chain(companions.files().map(|(name, _)| name)).collect();
        Ok(Built {
            build,
            usage,
            drew_randomness,
            strays: self.surroundings.other_files(self.sandbox, &outputs),
        })
    }

    /// `module` with the source map that was written beside it. The compiler chose the name and may have
    /// left a link, so only a file in its own scratch folder is read.
    fn with_source_map(&self, module: Artifact) -> Artifact {
        let (scratch, Some(last)) = (self.surroundings.scratch(), self.calls.last()) else {
            return module;
        };
        let is_own = |map: &PathBuf| {
            let is_modest =
                |file: fs::Metadata| self.job.limits.output.is_none_or(|limit| file.len() <= limit.0);
            map.is_file()
                && map.metadata().is_ok_and(is_modest)
                && dunce::canonicalize(&scratch).is_ok_and(|scratch| map.starts_with(scratch))
        };
        let paths = module.source_map_paths(&scratch.join(&last.output));
        let map = paths.flat_map(dunce::canonicalize).find(is_own).and_then(|map| fs::read(map).ok());
        module.with_source_map(map.as_deref())
    }

    /// Gives a new stage the further files that belong to it.
    fn add_artifacts(&self, build: &mut Build) -> Result<()> {
        let (scratch, globs) = (self.surroundings.scratch(), &self.sandbox.habits.artifacts);
        let found = files::select(&scratch, globs.iter().map(String::as_str))?;
        build.defect =
            found.unmatched.first().map(|&at| format!("wrote no `{}`, which `artifacts` lists", globs[at]));
        let companions = Bundle::read(&scratch, found.files)?;
        build.output = build.output.take().map(|module| module.with_companions(companions));
        Ok(())
    }

    fn make(&self, call: &Call, exchange: Option<Vec<u8>>, folder: &Path) -> Result<Run> {
        let mut reads = Reads::default();
        let mut stdin = Vec::new();
        for name in &call.stdin {
            let content = self.read(name, &mut reads).map_err(anyhow::Error::msg);
            stdin.extend(content.with_context(|| format!("cannot read {name} for stdin"))?);
        }
        let invocation = Invocation {
            args: std::iter::once(self.surroundings.own_path.clone()).chain(call.args.clone()).collect(),
            env: self.surroundings.env.clone(),
            mounts: self.surroundings.mounts.clone(),
            streams: Streams::Captured { stdin },
            limits: self.job.limits,
            world: World::Controlled(self.job.varied.clone()),
            exchange,
            ..Invocation::default()
        };
        let engine = &self.sandbox.engine;
        let mut run = match &self.compiler.code {
            Code::Wasm(module) => {
                self.job.host.run_under(engine, module, invocation, &self.conditions, folder)?
            }
            Code::Native(native) => self.call_native(native.as_ref(), call)?.into(),
            Code::Command { .. } => {
                let (varied, is_isolated) = (self.conditions.varied.clone(), self.declared.is_some());
                let manner = Manner { varied, is_isolated, ..Manner::default() };
                process::run_in(&manner, &call.args, &invocation, folder)?.into()
            }
        };
        run.outcome.reads.extend(reads);
        Ok(run)
    }

    /// A command or a runner is often a script, whose shell reports the host's failures as statuses.
    fn reject_trouble_of_shell(&self, outcome: &Outcome) -> Result<()> {
        let ((Code::Command { .. }, _) | (Code::Wasm(_), Host::Runner(_))) =
            (&self.compiler.code, &self.job.host)
        else {
            return Ok(());
        };
        let meaning = match outcome.ending {
            // No shell stands between a native stage and its status.
            _ if self.compiler.module().is_some() && self.job.host.is_system() => return Ok(()),
            Ending::Exited(126 | 127) => "cannot start",
            Ending::Exited(137 | 143) => "was ended from outside, by SIGKILL or SIGTERM",
            _ => return Ok(()),
        };
        let (name, ending) = (&self.compiler.name, &outcome.ending);
        let said = text::indent(&text::excerpt(&outcome.stderr, LINES_QUOTED), 2);
        let message = format!(
            "the host command for {name} {ending}, which a shell gives for a program that {meaning}\n{said}"
        );
        bail!(ShellTrouble { compiler: name.clone(), message: message.trim_end().to_owned() })
    }

    /// Reads a file on the compiler's behalf, by the name that the compiler would use.
    fn read(&self, name: &str, reads: &mut Reads) -> Result<Vec<u8>, String> {
        if self.compiler.runs_outside(&self.job.host) {
            return fs::read(self.sandbox.root.join(name)).map_err(|error| error.to_string());
        }
        reads.read_file(Path::new(name), &self.surroundings.mounts)
    }

    fn call_native(&self, native: &dyn NativeCompiler, call: &Call) -> Result<Outcome> {
        let started = Instant::now();
        let reads = Mutex::new(Reads::default());
        let read = |name: &str| self.read(name, &mut reads.lock().expect("no holder panics"));
        let mut outcome = Outcome::default();
        match catch_unwind(AssertUnwindSafe(|| native.compile(&call.args, &read))) {
            Ok(Ok(module)) if call.prints_output => outcome.stdout = module,
            Ok(Ok(module)) => self.save(call, &module)?,
            Ok(Err(diagnostics)) if native.blames_host(&diagnostics) => {
                bail!(diagnostics.trim_end().to_owned())
            }
            Ok(Err(diagnostics)) => {
                outcome.ending = Ending::Exited(1);
                outcome.stderr = format!("{}\n", diagnostics.trim_end()).into_bytes();
            }
            Err(_) => outcome.ending = Ending::Trapped("a panic".to_owned()),
        }
        outcome.reads = reads.into_inner().expect("no holder panics");
        outcome.elapsed = started.elapsed();
        Ok(outcome)
    }

    fn save(&self, call: &Call, content: &[u8]) -> Result<()> {
        let path = self.surroundings.scratch().join(&call.output);
        // An earlier call may have left anything under this name, a link included.
        let _ = fs::remove_file(&path);
        fs::write(path, content).context("cannot write to the scratch folder")
    }

    /// What a call produced, if anything; output that came on stdout is saved for the later calls.
    fn collect_output(&self, call: &Call, outcome: &mut Outcome) -> Result<Option<Vec<u8>>> {
        let path = self.surroundings.scratch().join(&call.output);
        if call.prints_output && outcome.ending.is_success() && !(call.may_name_output && path.is_file()) {
            let printed = std::mem::take(&mut outcome.stdout);
            self.save(call, &printed)?;
            return Ok(Some(printed));
        }
        let Some(file) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) else {
            return Ok(None);
        };
        if let Some(limit) = self.job.limits.output.filter(|limit| file.len() > limit.0) {
            outcome.ending = Ending::TooMuchOutput(limit);
            return Ok(None);
        }
        Ok(Some(fs::read(path).context("cannot read from the scratch folder")?))
    }
}

/// Adds a later call's outcome to the account of a build.
fn append(total: &mut Outcome, mut later: Outcome) {
    let (length, time) = (total.stderr.len(), total.elapsed);
    let shifted = later.stderr_times.iter().map(|mark| (length + mark.0, time + mark.1));
    total.stderr_times.extend(shifted);
    total.stdout.append(&mut later.stdout);
    total.stderr.append(&mut later.stderr);
    total.reads.extend(later.reads);
    total.elapsed += later.elapsed;
    total.ending = later.ending;
    total.backtrace = later.backtrace;
    total.exchange = later.exchange;
}
