//! What runs a module: wasmtime in this process, V8 through Node, or a command of the user's.

pub(crate) mod family;
pub(crate) mod machine;
pub mod node;
pub(crate) mod process;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::{Conditions, Run};
use crate::exec::engine::Engine;
use crate::exec::invocation::{Invocation, Outcome};
use crate::support::files::{self, slash_separated};
use crate::support::text::fill;
use process::Manner;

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
        match (self, module.kind()) {
            (Host::Wasmtime, Kind::Wasm) => engine.run_under(module, invocation, conditions),
            (Host::Node(node), Kind::Wasm) => Ok(node.run_each(module, &[invocation])?.remove(0).into()),
            (Host::Runner(words), _) => {
                run_with_runner(words, module, &invocation, conditions, folder).map(Run::from)
            }
        }
    }
}

fn run_with_runner(
    words: &[String],
    module: &Artifact,
    invocation: &Invocation,
    conditions: &Conditions,
    folder: &Path,
) -> Result<Outcome> {
    let scratch = files::scratch_folder()?;
    let path = scratch.path().join("module").with_extension(module.kind().extension());
    fs::write(&path, module.bytes()).context("cannot write to the scratch folder")?;
    let stack = invocation.limits.stack;
    let (path, bytes, kib) =
        (slash_separated(&path), stack.0.to_string(), stack.0.div_ceil(1024).to_string());
    let values = [("{module}", path.as_str()), ("{stack}", &bytes), ("{stack_kib}", &kib)];
    let filled = words.iter().map(|word| fill(word, &values));
    let command: Vec<String> = filled.chain(invocation.args.iter().skip(1).cloned()).collect();
    let manner = Manner { varied: conditions.varied.clone(), laps: None };
    process::run_in(&manner, &command, invocation, folder)
}
