//! What runs a module: wasmtime in this process, V8 through Node, or a command of the user's.

pub(crate) mod machine;
pub mod node;
pub(crate) mod process;
pub(crate) mod runner;

use std::path::Path;

use anyhow::Result;

use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::{Conditions, Run};
use crate::exec::engine::Engine;
use crate::exec::invocation::{Invocation, Outcome};

/// What the harness can neither fix nor vary for a host process.
pub const BEYOND_CONTROL: &str = "the clock, randomness, the machine and its user, the rest of the inherited \
    environment, which files are reached (a cache of its own among them), and the stack and memory limits";

/// Something that runs WASI commands.
#[derive(Clone, Debug, Default)]
pub enum Host {
    /// The engine in this process: the only host under the harness's full control.
    #[default]
    Wasmtime,
    /// V8.
    Node(node::Node),
    /// A command that is given the module as `{module}`, followed by its arguments.
    Runner(Vec<String>),
}

impl Host {
    /// Runs `module`. A runner starts in `folder`.
    pub fn run(
        &self,
        engine: &Engine,
        module: &Artifact,
        invocation: Invocation,
        folder: &Path,
    ) -> Result<Outcome> {
        Ok(self.run_under(engine, module, invocation, &Conditions::default(), folder)?.outcome)
    }

    /// [`Host::run`], under further conditions.
    pub(crate) fn run_under(
        &self,
        engine: &Engine,
        module: &Artifact,
        invocation: Invocation,
        conditions: &Conditions,
        folder: &Path,
    ) -> Result<Run> {
        match self.for_artifact(module) {
            Host::Wasmtime => engine.run_under(module, invocation, conditions),
            Host::Node(node) => {
                Ok(node.run_each_under(module, &[invocation], &conditions.launch)?.remove(0).into())
            }
            Host::Runner(words) => runner::run(words, module, invocation, conditions, folder),
        }
    }

    /// The operating system, which runs a native artifact.
    pub(crate) fn system() -> Host {
        Host::Runner(vec![runner::MODULE.to_owned()])
    }

    pub(crate) fn is_system(&self) -> bool {
        matches!(self, Host::Runner(words) if words == &[runner::MODULE])
    }

    /// This host, except that a wasm seed of a native compiler runs in the engine.
    pub(crate) fn for_artifact(&self, artifact: &Artifact) -> &Host {
        if self.is_system() && artifact.kind() == Kind::Wasm { &Host::Wasmtime } else { self }
    }
}
