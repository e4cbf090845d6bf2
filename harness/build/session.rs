//! One build under way: its scratch folder, its mounts, and its calls made in order.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::built::Built;
use super::compiler::{Code, Compiler, Job, NativeCompiler};
use super::sandbox::{SCRATCH, Sandbox};
use super::steps::{Call, Names, Step};
use crate::exec::conditions::{Conditions, Run, Usage};
use crate::exec::host::{self, Host};
use crate::exec::invocation::{Ending, Factor, Invocation, Outcome, Streams, World};
use crate::exec::mounts::{Mount, Reads};
use crate::support::files::{self, slash_separated};

/// Variables that often leak into builds. They are absent unless the environment is varied.
const VARIED_ENVIRONMENT: [(&str, &str); 9] = [
    ("TZ", "Pacific/Kiritimati"),
    ("LANG", "tr_TR.UTF-8"),
    ("LC_ALL", "tr_TR.UTF-8"),
    ("USER", "someone-else"),
    ("LOGNAME", "someone-else"),
    ("HOSTNAME", "another-host"),
    ("HOME", "/home/someone-else"),
    ("PATH", "/opt/elsewhere/bin"),
    ("FIXPOINT_VARIED", "1"),
];

/// A host process needs these to find its tools, so they are not varied for one.
const NEEDED_BY_PROCESSES: [&str; 2] = ["HOME", "PATH"];

pub(super) struct Session<'a> {
    sandbox: &'a Sandbox,
    compiler: &'a Compiler,
    job: &'a Job,
    pub(super) conditions: &'a Conditions,
    /// Holds the scratch folder and the fresh ones.
    folders: TempDir,
    pub(super) mounts: Vec<Mount>,
    pub(super) calls: Vec<Call>,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        sandbox: &'a Sandbox,
        compiler: &'a Compiler,
        job: &'a Job,
        conditions: &'a Conditions,
    ) -> Result<Self> {
        let folders = files::scratch_folder()?;
        let mut session =
            Session { sandbox, compiler, job, conditions, folders, mounts: Vec::new(), calls: Vec::new() };
        session.mounts = session.make_mounts()?;
        session.calls = session.plan_calls()?;
        Ok(session)
    }

    fn scratch(&self) -> PathBuf {
        self.folders.path().join("0")
    }

    /// Whether the compiler is a host process, which sees the host's own paths.
    fn runs_outside(&self) -> bool {
        match self.compiler.code {
            Code::Wasm(_) => matches!(self.job.host, Host::Runner(_)),
            Code::Native(_) => false,
            Code::Command { .. } => true,
        }
    }

    fn make_mounts(&self) -> Result<Vec<Mount>> {
        let mut mounts = vec![Mount::read_only(&self.sandbox.root, ".")?];
        let fresh = self.sandbox.fresh_folders.iter().map(String::as_str);
        for (number, guest) in std::iter::once(SCRATCH).chain(fresh).enumerate() {
            let folder = self.folders.path().join(number.to_string());
            fs::create_dir(&folder).context("cannot make a scratch folder")?;
            mounts.push(Mount::writable(&folder, guest)?);
        }
        mounts.extend(self.sandbox.mounts.iter().chain(&self.job.mounts).cloned());
        Ok(mounts)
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
        let host_scratch = slash_separated(&self.scratch());
        let names = Names {
            root: &self.sandbox.root,
            scratch: if self.runs_outside() { &host_scratch } else { SCRATCH },
            input: self.job.input.as_deref().unwrap_or_default(),
            sources: &self.job.sources,
            flags: &self.job.flags,
        };
        names.expand(&steps)
    }

    pub(super) fn run(&self) -> Result<Built> {
        let Built { mut build, mut usage } = Built::default();
        let mut written = None;
        for call in &self.calls {
            let exchange = build.outcome.exchange.take().or_else(|| self.job.exchange.clone());
            let Run { mut outcome, usage: cost } = self.make(call, exchange)?;
            usage = usage.into_iter().chain(cost).reduce(Usage::then);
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
        Ok(Built { build, usage })
    }

    fn make(&self, call: &Call, exchange: Option<Vec<u8>>) -> Result<Run> {
        let mut reads = Reads::default();
        let mut stdin = Vec::new();
        for name in &call.stdin {
            let content = self.read(name, &mut reads).map_err(anyhow::Error::msg);
            stdin.extend(content.with_context(|| format!("cannot read {name} for stdin"))?);
        }
        let invocation = Invocation {
            args: std::iter::once("compiler".to_owned()).chain(call.args.clone()).collect(),
            env: self.environment(),
            mounts: self.mounts.clone(),
            streams: Streams::Captured { stdin },
            limits: self.job.limits,
            world: World::Controlled(self.job.varied.clone()),
            exchange,
            ..Invocation::default()
        };
        let (engine, root) = (&self.sandbox.engine, &self.sandbox.root);
        let mut run = match &self.compiler.code {
            Code::Wasm(module) => {
                self.job.host.run_under(engine, module, invocation, self.conditions, root)?
            }
            Code::Native(native) => self.call_native(native.as_ref(), call)?.into(),
            Code::Command { .. } => host::process::run(&call.args, &invocation, root)?.into(),
        };
        run.outcome.reads.extend(reads);
        Ok(run)
    }

    fn environment(&self) -> Vec<(String, String)> {
        let mut env = self.sandbox.env.clone();
        if self.job.varied.contains(&Factor::Environment) {
            for (name, value) in VARIED_ENVIRONMENT {
                let is_needed = self.runs_outside() && NEEDED_BY_PROCESSES.contains(&name);
                if !is_needed && !env.iter().any(|(set, _)| set == name) {
                    env.push((name.to_owned(), value.to_owned()));
                }
            }
        }
        env
    }

    /// Reads a file on the compiler's behalf, by the name that the compiler would use.
    fn read(&self, name: &str, reads: &mut Reads) -> Result<Vec<u8>, String> {
        if self.runs_outside() {
            return fs::read(self.sandbox.root.join(name)).map_err(|error| error.to_string());
        }
        reads.read_file(Path::new(name), &self.mounts)
    }

    fn call_native(&self, native: &dyn NativeCompiler, call: &Call) -> Result<Outcome> {
        let started = Instant::now();
        let reads = Mutex::new(Reads::default());
        let read = |name: &str| self.read(name, &mut reads.lock().expect("no holder panics"));
        let mut outcome = Outcome::default();
        match catch_unwind(AssertUnwindSafe(|| native.compile(&call.args, &read))) {
            Ok(Ok(module)) if call.prints_output => outcome.stdout = module,
            Ok(Ok(module)) => self.save(call, &module)?,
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
        let path = self.scratch().join(&call.output);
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
        let path = self.scratch().join(&call.output);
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
