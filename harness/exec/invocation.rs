//! One run of a WASI command as plain data: what it is given, and how it ended.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::exec::mounts::Mount;
use crate::exec::reads::Reads;
use crate::exec::stack::{Frame, Stack};
use crate::support::digest::Digest;
use crate::support::quantity::{Size, Time};

/// Everything that a run is given.
#[derive(Clone, Default)]
pub struct Invocation {
    /// The arguments, starting with the program's own name.
    pub args: Vec<String>,
    /// The environment variables.
    pub env: Vec<(String, String)>,
    /// The only parts of the file system that the program reaches.
    pub mounts: Vec<Mount>,
    /// Where its three standard streams lead.
    pub streams: Streams,
    /// What it may use up.
    pub limits: Limits,
    /// Its clock, random source and directory order.
    pub world: World,
    /// How hard the engine works on the native code.
    pub effort: Effort,
    /// Whether to sample the call stack.
    pub profile: bool,
    /// Bytes for the start of the exported memory `fixpoint.exchange`, through
    /// which an instrumented module talks to the harness.
    pub exchange: Option<Vec<u8>>,
}

impl Invocation {
    /// Changes with all that it gives, but for where its mounts are on the host and what they hold.
    pub(crate) fn stamp(&self) -> Digest {
        let Invocation { args, env, mounts, streams, limits, world, effort, profile, exchange } = self;
        let mounts = Vec::from_iter(mounts.iter().map(|mount| (&mount.guest, mount.writable)));
        let stdin = match streams {
            Streams::Captured { stdin } => Some(Digest::of(stdin)),
            Streams::Inherited => None,
        };
        Digest::of_value(&(args, env, mounts, stdin, limits, world, effort, profile, exchange))
    }
}

/// Where a program's standard streams lead.
#[derive(Clone)]
pub enum Streams {
    /// Input is given, and output is kept in the [`Outcome`].
    Captured {
        /// All of standard input.
        stdin: Vec<u8>,
    },
    /// They are the harness's own.
    Inherited,
}

impl Default for Streams {
    fn default() -> Streams {
        Streams::Captured { stdin: Vec::new() }
    }
}

/// What a run may use up. The engine instruments code only for a timeout or fuel.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Limits {
    /// The call stack.
    pub stack: Size,
    /// Each linear memory.
    pub memory: Option<Size>,
    /// All that it writes, to streams and files.
    pub output: Option<Size>,
    /// Time on the wall clock, not counting compilation to native code.
    pub timeout: Option<Time>,
    /// Roughly, wasm instructions.
    pub fuel: Option<u64>,
}

impl Default for Limits {
    /// Only the stack is bounded, at a kibibyte for each of 500,000 frames.
    fn default() -> Limits {
        Limits { stack: Size::mib(512), memory: None, output: None, timeout: None, fuel: None }
    }
}

/// How hard the engine works on native code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub enum Effort {
    /// For a module that runs once, briefly: compiling it is most of the time.
    Quick,
    /// For a module whose own speed matters.
    #[default]
    Full,
}

/// What a program sees beyond its arguments and files.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum World {
    /// The host's own clock, randomness and directory order.
    Real,
    /// Fixed ones, except that each factor listed takes a second fixed value.
    Controlled(Vec<Factor>),
}

impl Default for World {
    fn default() -> World {
        World::Controlled(Vec::new())
    }
}

impl World {
    /// Whether `factor` takes its second value.
    pub fn varies(&self, factor: Factor) -> bool {
        matches!(self, World::Controlled(varied) if varied.contains(&factor))
    }
}

/// Something that a compiler's output must not depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Factor {
    /// The clocks, and the times of files.
    Clock,
    /// The random source, which also seeds most hash tables.
    Randomness,
    /// Environment variables that the manifest does not set.
    Environment,
    /// The order in which a folder is listed.
    DirectoryOrder,
}

impl Factor {
    /// Every factor.
    pub const ALL: [Factor; 4] =
        [Factor::Clock, Factor::Randomness, Factor::Environment, Factor::DirectoryOrder];
}

impl fmt::Display for Factor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Factor::Clock => "the clock",
            Factor::Randomness => "randomness",
            Factor::Environment => "the environment",
            Factor::DirectoryOrder => "directory order",
        })
    }
}

/// How a run ended. It displays as a predicate: "exited with status 1".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// It returned from `_start` (status 0) or called `proc_exit`.
    Exited(i32),
    /// It used up a stack of this size.
    StackOverflow(Size),
    /// It failed after it was refused memory beyond this size.
    OutOfMemory(Size),
    /// It was still running after this time.
    TimedOut(Time),
    /// It used up this much fuel.
    OutOfFuel(u64),
    /// It wrote more than this.
    TooMuchOutput(Size),
    /// It trapped, or its process was killed, for this reason.
    Trapped(String),
    /// It could not start, for this reason.
    NotRunnable(String),
}

impl Default for Ending {
    fn default() -> Ending {
        Ending::Exited(0)
    }
}

impl Ending {
    /// Whether it exited with status 0.
    pub fn is_success(&self) -> bool {
        *self == Ending::Exited(0)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exited(status) => write!(out, "exited with status {status}"),
            Ending::StackOverflow(size) => {
                write!(out, "hit a stack overflow (the stack is {size})")
            }
            Ending::OutOfMemory(size) => write!(out, "ran out of memory (the limit is {size})"),
            Ending::TimedOut(time) => write!(out, "timed out (the time limit is {time})"),
            Ending::OutOfFuel(fuel) => write!(out, "ran out of fuel (the limit is {fuel})"),
            Ending::TooMuchOutput(size) => write!(out, "passed the output limit of {size}"),
            Ending::Trapped(reason) => write!(out, "trapped: {reason}"),
            Ending::NotRunnable(reason) => write!(out, "cannot run: {reason}"),
        }
    }
}

/// A module that keeps its references on a stack of its own says that it is full by trapping in this function.
pub(crate) const ROOT_STACK_OVERFLOW: &str = "_root_stack_overflow";

/// What came of a run.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output, if that was captured.
    pub stdout: Vec<u8>,
    /// Its standard error, if that was captured.
    pub stderr: Vec<u8>,
    /// The innermost functions that were running when it stopped, innermost first.
    pub backtrace: Vec<String>,
    /// What it looked at in its read-only mounts.
    pub reads: Reads,
    /// How long it ran, not counting compilation to native code.
    pub elapsed: Duration,
    /// After each write to a captured standard error: its length, and the time since the start.
    pub stderr_times: Vec<(usize, Duration)>,
    /// The samples, if they were asked for.
    pub profile: Option<Profile>,
    /// The whole of the memory `fixpoint.exchange`, if the invocation filled it.
    pub exchange: Option<Vec<u8>>,
}

impl Outcome {
    /// An outcome with nothing but its ending.
    pub fn of(ending: Ending) -> Outcome {
        Outcome { ending, ..Outcome::default() }
    }

    /// Whether it trapped in the function that stands for a full root stack.
    pub(crate) fn filled_root_stack(&self) -> bool {
        self.backtrace.first().is_some_and(|name| name == ROOT_STACK_OVERFLOW)
    }

    /// The same, with a full root stack counted as an overflow of this `stack`.
    pub(crate) fn with_root_stack(mut self, stack: Size) -> Outcome {
        if matches!(self.ending, Ending::Trapped(_)) && self.filled_root_stack() {
            self.ending = Ending::StackOverflow(stack);
        }
        self
    }

    /// The backtrace with the places in the source, as far as the module records them.
    pub(crate) fn frames(&self) -> Vec<Frame> {
        self.reads.1.frames(&self.backtrace)
    }

    pub(crate) fn stack_mut(&mut self) -> &mut Stack {
        &mut self.reads.1
    }
}

/// Where a program spent its time.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The whole profile, in the Firefox Profiler's format.
    pub json: Vec<u8>,
    /// The time in each function itself, longest first.
    pub functions: Vec<(String, Duration)>,
}
