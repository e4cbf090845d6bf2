//! One build under way: its calls made in order, and what they wrote.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result, bail};

use super::built::Built;
use super::compiler::{Code, Compiler, Job, NativeCompiler};
use super::sandbox::Sandbox;
use super::steps::{Call, Names, Step};
use super::surroundings::Surroundings;
use crate::exec::conditions::{Conditions, Run, Usage};
use crate::exec::host::Host;
use crate::exec::host::process::{self, Manner};
use crate::exec::invocation::{Ending, Invocation, Outcome, Streams, World};
use crate::exec::reads::Reads;
use crate::support::text;

const LINES_QUOTED: usize = 10;

pub(super) struct Session<'a> {
    sandbox: &'a Sandbox,
    compiler: &'a Compiler,
    job: &'a Job,
    pub(super) conditions: Conditions,
    pub(super) surroundings: Surroundings,
    pub(super) calls: Vec<Call>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        sandbox: &'a Sandbox,
        compiler: &'a Compiler,
        job: &'a Job,
        conditions: &Conditions,
    ) -> Result<Self> {
        let varied = conditions.varied.with(&job.varied);
        let conditions = Conditions { portable: true, varied, ..conditions.clone() };
        let surroundings =
            Surroundings::new(sandbox, &job.mounts, &conditions, compiler.runs_outside(&job.host))?;
        let mut session = Session { sandbox, compiler, job, conditions, surroundings, calls: Vec::new() };
        session.calls = session.plan_calls()?;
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
        let names = Names {
            root: &self.sandbox.root,
            scratch: &self.surroundings.scratch_name,
            input: self.job.input.as_deref().unwrap_or_default(),
            sources: &self.job.sources,
            flags: &self.job.flags,
        };
        names.expand(&steps)
    }

    pub(super) fn run(&self) -> Result<Built> {
        let Built { mut build, mut usage, mut drew_randomness, .. } = Built::default();
        let mut written = None;
        for call in &self.calls {
            let exchange = build.outcome.exchange.take().or_else(|| self.job.exchange.clone());
            let Run { mut outcome, usage: cost, drew_randomness: drew } = self.make(call, exchange)?;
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
        for said in [&mut build.outcome.stdout, &mut build.outcome.stderr] {
            *said = self.surroundings.with_usual_scratch(std::mem::take(said));
        }
        let outputs: Vec<&String> = self.calls.iter().map(|call| &call.output).collect();
        Ok(Built {
            build,
            usage,
            drew_randomness,
            strays: self.surroundings.other_files(self.sandbox, &outputs),
        })
    }

    fn make(&self, call: &Call, exchange: Option<Vec<u8>>) -> Result<Run> {
        let mut reads = Reads::default();
        let mut stdin = Vec::new();
        for name in &call.stdin {
            let content = self.read(name, &mut reads).map_err(anyhow::Error::msg);
            stdin.extend(content.with_context(|| format!("cannot read {name} for stdin"))?);
        }
        let invocation = Invocation {
            args: std::iter::once(self.surroundings.own_path.to_owned()).chain(call.args.clone()).collect(),
            env: self.surroundings.env.clone(),
            mounts: self.surroundings.mounts.clone(),
            streams: Streams::Captured { stdin },
            limits: self.job.limits,
            world: World::Controlled(self.job.varied.clone()),
            exchange,
            ..Invocation::default()
        };
        let (engine, root) = (&self.sandbox.engine, &self.surroundings.working_folder);
        let mut run = match &self.compiler.code {
            Code::Wasm(module) => {
                self.job.host.run_under(engine, module, invocation, &self.conditions, root)?
            }
            Code::Native(native) => self.call_native(native.as_ref(), call)?.into(),
            Code::Command { .. } => {
                let manner = Manner { varied: self.conditions.varied.clone(), laps: None };
                process::run_in(&manner, &call.args, &invocation, root)?.into()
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
            Ending::Exited(126 | 127) => "cannot start",
            Ending::Exited(137 | 143) => "was ended from outside, by SIGKILL or SIGTERM",
            _ => return Ok(()),
        };
        let (name, ending) = (&self.compiler.name, &outcome.ending);
        let said = text::indent(&text::excerpt(&outcome.stderr, LINES_QUOTED), 2);
        let message = format!(
            "the host command for {name} {ending}, which a shell gives for a program that {meaning}\n{said}"
        );
        bail!(message.trim_end().to_owned())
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
        if call.prints_output && outcome.ending.is_success() {
            let printed = std::mem::take(&mut outcome.stdout);
            self.save(call, &printed)?;
            return Ok(Some(printed));
        }
        let path = self.surroundings.scratch().join(&call.output);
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
