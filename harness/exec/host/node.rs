//! The second engine: a module and its invocations in, their outcomes on V8 out.
//!
//! Node's WASI has no read-only folders and no fixed clock. It is given only
//! modules that have already run under wasmtime's control.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::process;
use crate::exec::artifact::Artifact;
use crate::exec::invocation::{Ending, Invocation, Limits, Outcome, Streams};
use crate::support::{files, text};

const SCRIPT: &str = include_str!("node.mjs");

/// How much is shown of what a Node that fails has to say.
const LINES_QUOTED: usize = 30;

/// The first Node whose V8 has tail calls.
const OLDEST_MAJOR_VERSION: u32 = 20;

/// A Node.js that was found to work.
#[derive(Clone, Debug)]
pub struct Node {
    program: String,
    version: String,
}

/// What the script writes for one run.
#[derive(Deserialize)]
struct Answer {
    status: Option<i32>,
    error: Option<String>,
    #[serde(default)]
    overflow: bool,
    #[serde(default)]
    backtrace: Vec<String>,
}

impl Node {
    /// Checks that `program` is a Node with tail calls.
    pub fn find(program: &str) -> Result<Node> {
        let answer = std::process::Command::new(program).arg("--version").output();
        let answer =
            answer.with_context(|| format!("the V8 check needs Node, and `{program}` does not start"))?;
        let version = String::from_utf8_lossy(&answer.stdout).trim().to_owned();
        let major = version.trim_start_matches('v').split('.').next().and_then(|major| major.parse().ok());
        ensure!(
            major >= Some(OLDEST_MAJOR_VERSION),
            "the V8 check needs Node {OLDEST_MAJOR_VERSION} or later, and `{program} --version` says `{version}`"
        );
        // It runs in a scratch folder, from which a relative path would lead nowhere.
        let program = match program.contains('/') {
            true => files::slash_separated(&std::path::absolute(program)?),
            false => program.to_owned(),
        };
        Ok(Node { program, version })
    }

    /// As Node gives it: `v20.1.0`.
    pub fn version(&self) -> &str {
        &self.version
    }

    #[doc(hidden)]
    /// Runs `module` once for each invocation, in one process, under the first one's limits.
    pub fn run_each(&self, module: &Artifact, invocations: &[Invocation]) -> Result<Vec<Outcome>> {
        let limits = invocations.first().map(|first| first.limits).unwrap_or_default();
        let folder = files::scratch_folder()?;
        let folder = folder.path();
        write_plan(folder, module, invocations, limits).context("cannot write to the scratch folder")?;
        let script = files::slash_separated(&folder.join("run.mjs"));
        let words = [self.program.clone(), "--no-warnings".to_owned(), script];
        let whole = process::run(&words, &Invocation { limits, ..Invocation::default() }, folder)?;
        Ok((0..invocations.len()).map(|run| outcome(folder, run, limits, &whole)).collect())
    }
}

fn write_plan(
    folder: &Path,
    module: &Artifact,
    invocations: &[Invocation],
    limits: Limits,
) -> std::io::Result<()> {
    let mut runs = Vec::new();
    for (run, invocation) in invocations.iter().enumerate() {
        let stdin: &[u8] = match &invocation.streams {
            Streams::Captured { stdin } => stdin,
            Streams::Inherited => &[],
        };
        fs::write(folder.join(format!("{run}.stdin")), stdin)?;
        let mount =
            |mount: &crate::exec::mounts::Mount| json!([mount.guest, mount.folder().to_string_lossy()]);
        let mounts: Value = invocation.mounts.iter().map(mount).collect();
        runs.push(json!({ "args": invocation.args, "env": invocation.env, "mounts": mounts }));
    }
    let plan = json!({ "stack": limits.stack.0, "runs": runs });
    fs::write(folder.join("plan.json"), plan.to_string())?;
    fs::write(folder.join("module.wasm"), module.bytes())?;
    fs::write(folder.join("run.mjs"), SCRIPT)
}

/// A run with no answer shares the fate of the whole process.
fn outcome(folder: &Path, run: usize, limits: Limits, whole: &Outcome) -> Outcome {
    let read = |extension| fs::read(folder.join(format!("{run}.{extension}"))).unwrap_or_default();
    let Ok(answer) = serde_json::from_slice::<Answer>(&read("json")) else {
        return match whole.ending {
            Ending::TimedOut(_) => whole.clone(),
            _ => {
                let said = text::indent(&text::excerpt(&whole.stderr, LINES_QUOTED), 2);
                let reason = format!("Node {}\n{said}", whole.ending);
                Outcome::of(Ending::NotRunnable(reason.trim_end().to_owned()))
            }
        };
    };
    let ending = match answer.status {
        Some(status) => Ending::Exited(status),
        None if answer.overflow => Ending::StackOverflow(limits.stack),
        None => Ending::Trapped(answer.error.unwrap_or_default()),
    };
    Outcome {
        stdout: read("stdout"),
        stderr: read("stderr"),
        backtrace: answer.backtrace,
        elapsed: whole.elapsed,
        ..Outcome::of(ending)
    }
    .with_root_stack(limits.stack)
}
