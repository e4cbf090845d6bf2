//! A compiler of any kind, a job for it, and what came of the job: plain data for the sandbox.

use std::sync::Arc;

use crate::build::steps::Step;
use crate::exec::artifact::Artifact;
use crate::exec::host::Host;
use crate::exec::invocation::{Ending, Factor, Limits, Outcome};
use crate::exec::mounts::Mount;
use crate::support::digest::Digest;

/// Something that can be given a [`Job`].
#[derive(Clone)]
pub struct Compiler {
    /// What reports call it: `stage1`, `blessed`.
    pub name: String,
    /// What it is made of.
    pub code: Code,
}

/// The kinds of compiler.
#[derive(Clone)]
pub enum Code {
    /// An artifact, of whatever kind: every stage but, perhaps, stage0.
    Wasm(Artifact),
    /// A compiler inside the harness.
    Native(Arc<dyn NativeCompiler>),
    /// Host commands, which stand in for a job's steps.
    Command {
        /// Builds stage1.
        for_compiler: Vec<String>,
        /// Builds one program, if it can.
        for_program: Option<Vec<String>>,
    },
}

/// Gives a native compiler a file's content, or the reason that it cannot have it.
pub type ReadFile<'a> = &'a (dyn Fn(&str) -> Result<Vec<u8>, String> + Sync);

/// A stage0 that is written in Rust and does no I/O of its own.
pub trait NativeCompiler: Send + Sync {
    /// What reports say that it is.
    fn description(&self) -> String;

    /// Changes whenever its output for the same files might.
    fn fingerprint(&self) -> Digest;

    /// The module for a command line, or the diagnostics that refuse it.
    fn compile(&self, args: &[String], read: ReadFile) -> Result<Vec<u8>, String>;

    /// Whether these diagnostics of its own tell of a failing host, and not of its input.
    fn blames_host(&self, _diagnostics: &str) -> bool {
        false
    }
}

impl Compiler {
    /// The compiler that `module` is.
    pub fn from_wasm(name: impl Into<String>, module: Artifact) -> Compiler {
        Compiler { name: name.into(), code: Code::Wasm(module) }
    }

    /// Its module, if it has one.
    pub fn module(&self) -> Option<&Artifact> {
        match &self.code {
            Code::Wasm(module) => Some(module),
            Code::Native(_) | Code::Command { .. } => None,
        }
    }

    /// Whether it can build a corpus program or a probe batch.
    pub fn builds_programs(&self) -> bool {
        !matches!(self.code, Code::Command { for_program: None, .. })
    }

    /// Whether it is a host process when `host` is what runs modules.
    pub(crate) fn runs_outside(&self, host: &Host) -> bool {
        match self.code {
            Code::Wasm(ref module) => matches!(host.for_artifact(module), Host::Runner(_)),
            Code::Native(_) => false,
            Code::Command { .. } => true,
        }
    }

    /// What it is, exactly enough to tell it from any other.
    pub fn identity(&self) -> String {
        match &self.code {
            Code::Wasm(module) => format!("sha256:{}", module.digest()),
            Code::Native(native) => native.description(),
            Code::Command { for_compiler, .. } => format!("command: {}", for_compiler.join(" ")),
        }
    }
}

/// One thing to compile. A project makes these; change their fields freely.
#[derive(Clone)]
pub struct Job {
    /// The calls to make.
    pub steps: Vec<Step>,
    /// The program, as the compiler sees it; `None` when the job is the compiler itself.
    pub input: Option<String>,
    /// The files that `{sources}` stands for.
    pub sources: Vec<String>,
    /// The digest of the input or the sources.
    pub content: Digest,
    /// Further arguments.
    pub flags: Vec<String>,
    /// Further mounts.
    pub mounts: Vec<Mount>,
    /// What each call may use up.
    pub limits: Limits,
    /// What runs a wasm compiler.
    pub host: Host,
    /// The parts of the controlled world that take their second value.
    pub varied: Vec<Factor>,
    /// Whether the build may come from the cache and go to it.
    pub cached: bool,
    /// See [`crate::exec::invocation::Invocation::exchange`].
    pub exchange: Option<Vec<u8>>,
}

impl Job {
    /// This job with further arguments.
    pub fn with_flags(mut self, flags: &[impl AsRef<str>]) -> Job {
        self.flags.extend(flags.iter().map(|flag| flag.as_ref().to_owned()));
        self
    }
}

/// What came of a [`Job`].
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// How the last call that was made ended, with the streams and time of all the calls.
    pub outcome: Outcome,
    /// What the compiler wrote, valid or not.
    pub output: Option<Artifact>,
    /// What is wrong with what it wrote, or that it wrote nothing: "wrote an empty file".
    pub defect: Option<String>,
    /// Of several calls, the arguments of the one that failed.
    pub failed_call: Option<String>,
    /// Whether it came from the cache.
    pub cached: bool,
}

impl Build {
    /// What the compiler wrote, if it ended well and that is valid.
    pub(crate) fn product(&self) -> Option<&Artifact> {
        self.output.as_ref().filter(|_| self.outcome.ending.is_success() && self.defect.is_none())
    }

    /// All that the compiler said, on either stream.
    pub(crate) fn diagnostics(&self) -> Vec<u8> {
        [&self.outcome.stderr[..], &self.outcome.stdout].concat()
    }

    /// Whether the compiler turned its input down in good order, as opposed to crashing.
    pub fn was_refused(&self) -> bool {
        matches!(self.outcome.ending, Ending::Exited(status) if status != 0)
    }
}
