//! What the library has offered and the layers no longer do: paths that have moved, and items
//! that they now do without. Nothing in the harness uses any of it. `tests/library/released` pins it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::build::compiler::{Build, Compiler, Job};
use crate::build::sandbox;
use crate::exec::artifact::Artifact;
use crate::exec::conditions::Conditions;
use crate::exec::engine::Engine;
use crate::exec::host::Host;
use crate::exec::invocation::{Invocation, Limits, Outcome};
use crate::exec::mounts::Mount;
use crate::manifest::{Emits, Manifest, Suite, SuiteTable};
use crate::project::Project;
use crate::suite::probes::{self, Batch, Probe};
use crate::suite::{Case, run_in_fresh_folder};

/// The modules that stood at the top of the library.
pub mod paths {
    pub mod artifact {
        pub use crate::exec::artifact::Artifact;
    }
    pub mod bench {
        pub use crate::mere::bench::{
            Cell, Comparison, Figure, Growth, Part, Peer, Plan, Report, Row, STOPWATCH_OPTION, Summary,
            Throughput, run, stopwatch,
        };
    }
    pub mod cache {
        pub use crate::exec::cache::Cache;
    }
    pub mod calls {
        pub use crate::wasm::calls::{Calls, by_function};
    }
    pub mod chain {
        pub use crate::project::chain::{Broken, Chain, End, Stage};
    }
    pub mod compiler {
        pub use crate::build::compiler::{Build, Code, Compiler, Job, NativeCompiler, ReadFile};
    }
    pub mod corpus {
        pub use crate::suite::{Case, Directives};
        pub mod probes {
            pub use crate::released::probe_limits as limits;
            pub use crate::suite::probes::{Batch, Probe};
        }
    }
    pub mod digest {
        pub use crate::support::digest::Digest;
    }
    pub mod engine {
        pub use crate::exec::engine::Engine;
    }
    pub mod files {
        pub use crate::support::files::{ensure_writable, remove_stale, write};
    }
    pub mod host {
        pub use crate::exec::host::{BEYOND_CONTROL, Host};
        pub mod node {
            pub use crate::exec::host::node::Node;
        }
    }
    pub mod invocation {
        pub use crate::exec::invocation::{
            Effort, Ending, Factor, Invocation, Limits, Outcome, Profile, Streams, World,
        };
    }
    pub mod lock {
        pub use crate::project::lock::{LOCK_FILE, Lock, MODULE_FILE};
    }
    pub mod mounts {
        pub use crate::exec::mounts::Mount;
        pub use crate::exec::reads::Reads;
    }
    pub mod parallel {
        pub use crate::support::parallel::map;
    }
    pub mod quantity {
        pub use crate::support::quantity::{Size, Time};
    }
    pub mod sandbox {
        pub use crate::build::sandbox::SCRATCH;
        pub use crate::released::Sandbox;
    }
    pub mod steps {
        pub use crate::build::steps::{PLACEHOLDERS, Step};
    }
    pub mod text {
        pub use crate::support::text::{
            clip, count, excerpt, indent, normalise, printable, read, read_bytes, shell_word,
        };
    }
}

/// The surroundings in which compilers run.
#[derive(Clone)]
pub struct Sandbox {
    /// Runs the modules and holds the cache.
    pub engine: Arc<Engine>,
    /// The folder that a compiler sees, read-only, as `.`.
    pub root: PathBuf,
    /// What else it may read.
    pub mounts: Vec<Mount>,
    /// Guest paths that are fresh, writable folders in each build.
    pub fresh_folders: Vec<String>,
    /// Its environment variables.
    pub env: Vec<(String, String)>,
    /// The form of its output.
    pub emits: Emits,
}

impl Sandbox {
    /// Has `compiler` do `job`.
    pub fn compile(&self, compiler: &Compiler, job: &Job) -> Result<Build> {
        let Sandbox { engine, root, mounts, fresh_folders, env, emits } = self.clone();
        let sandbox = sandbox::Sandbox {
            engine,
            root,
            mounts,
            fresh_folders,
            env,
            form: emits.into(),
            habits: Default::default(),
        };
        Ok(sandbox.compile(compiler, job, &Conditions::default())?.build)
    }
}

/// `mere::compile`, whose diagnostics name `file` as it leads from the current folder.
pub fn compile_here(
    engine: Arc<Engine>,
    compiler: &Compiler,
    file: &Path,
    flags: &[String],
    cached: bool,
) -> Result<Build> {
    let here = std::env::current_dir().context("cannot open the current folder")?;
    crate::mere::compile_in(&here, engine, compiler, file, flags, cached)
}

/// What a probe may use up.
pub fn probe_limits(suite: &SuiteTable) -> Limits {
    probes::limits(&suite.into())
}

impl Artifact {
    /// Why this is not a valid module with some code in it, if it is not.
    pub fn defect(&self) -> Option<String> {
        self.flaw().map(|flaw| flaw.to_string())
    }
}

#[doc(hidden)]
impl Project {
    /// The manifest, as it was written.
    pub fn manifest(&self) -> &Manifest {
        &self.written
    }

    /// Whether its files are a copy that lasts only for this run.
    pub fn is_unpacked(&self) -> bool {
        !self.is_checkout()
    }

    /// The job of building `program`, a path from the root, as `suite` says.
    pub fn suite_job(&self, suite: &SuiteTable, program: &str) -> Result<Job> {
        self.job_in(&suite.into(), program)
    }
}

impl Case {
    /// `job` with the flags that `suite` and the case give to stage `number`.
    pub fn job_for_stage(&self, job: Job, suite: &SuiteTable, number: usize) -> Job {
        self.flagged(job, &suite.into(), number)
    }

    /// What is wrong with how stage `number` built or refused the program, if anything.
    pub fn fault_in_build(&self, build: &Build, number: usize) -> Option<String> {
        self.judge_build(build, number).map(|fault| fault.to_string())
    }

    /// How the program is run, short of its folder.
    pub fn invocation(&self, suite: &SuiteTable) -> Invocation {
        self.invocation_in(&suite.into())
    }

    /// Runs `module`, built from the program, in a fresh and writable `.`.
    pub fn run(&self, project: &Project, suite: &SuiteTable, module: &Artifact) -> Result<Outcome> {
        let suite = Suite::from(suite);
        run_in_fresh_folder(
            project,
            &suite.host,
            module,
            self.invocation_in(&suite),
            &suite.conditions(),
            true,
        )
    }

    /// What is wrong with a run of the program, if anything.
    pub fn fault_in_run(&self, outcome: &Outcome) -> Option<String> {
        self.judge_run(outcome).map(|fault| fault.to_string())
    }
}

impl Batch {
    /// Runs each probe of `module` on `host`, and gives its fault if it has one.
    pub fn run(
        &self,
        project: &Project,
        suite: &SuiteTable,
        host: &Host,
        module: &Artifact,
    ) -> Result<Vec<Option<String>>> {
        let faults = self.faults(project, &suite.into(), host, module)?;
        Ok(faults.into_iter().map(|fault| Some(fault?.to_string())).collect())
    }
}

impl Probe {
    /// How it is run: on a small stack, with no files.
    pub fn invocation(&self, suite: &SuiteTable) -> Invocation {
        self.invocation_in(&suite.into())
    }
}
