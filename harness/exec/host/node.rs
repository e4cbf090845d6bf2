//! The second engine: a module and its invocations in, their outcomes on V8 out.
//!
//! Node's WASI has no read-only folders and no fixed clock. It is given only
//! modules that have already run under wasmtime's control.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::process::{self, Manner};
use crate::exec::artifact::Artifact;
use crate::exec::assembly::Assembly;
use crate::exec::conditions::Launch;
use crate::exec::invocation::{Ending, Invocation, Limits, Outcome, Streams};
use crate::exec::mounts::Mount;
use crate::support::{files, text};
use crate::wasm::proposals;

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
    /// Runs `module` once for each invocation, in one process. Each has the first one's limits to itself.
    /// It is an error if Node cannot compile the module, or fails by itself.
    pub fn run_each(&self, module: &Artifact, invocations: &[Invocation]) -> Result<Vec<Outcome>> {
        self.run_each_under(module, invocations, &Launch::default())
    }

    /// [`Node::run_each`], for a module that is started as `launch` says.
    pub(crate) fn run_each_under(
        &self,
        module: &Artifact,
        invocations: &[Invocation],
        launch: &Launch,
    ) -> Result<Vec<Outcome>> {
        let assembly = Assembly::of(module, launch)?;
        let limits = invocations.first().map(|first| first.limits).unwrap_or_default();
        let folder = files::scratch_folder()?;
        let folder = folder.path();
        write_plan(folder, &assembly, invocations, limits).context("cannot write to the scratch folder")?;
        let script = files::slash_separated(&folder.join("run.mjs"));
        let words = [self.program.clone(), "--no-warnings".to_owned(), script];
        let mut mounts: Vec<Mount> = invocations.iter().flat_map(|each| each.mounts.clone()).collect();
        mounts.push(Mount::writable(folder, ".")?);
        let laps = folder.join("laps");
        let manner = Manner { laps: Some(&laps), ..Manner::default() };
        let whole = Invocation { limits, mounts, ..Invocation::default() };
        let whole = process::run_in(&manner, &words, &whole, folder)?;
        if let Ok(refusal) = fs::read(folder.join("refusal")) {
            bail!(self.lack_of_proposal(module, &refusal));
        }
        let started = fs::read(laps).unwrap_or_default().len();
        let outcome = |run| match (answer(folder, run, limits, &whole), &whole.ending) {
            (Some(outcome), _) => Ok(outcome),
            (None, Ending::TimedOut(_) | Ending::TooMuchOutput(_)) if started > 0 => {
                Ok(match run < started {
                    true => Outcome::of(whole.ending.clone()),
                    false => {
                        Outcome::of(Ending::NotRunnable(format!("an earlier run of it {}", whole.ending)))
                    }
                })
            }
            (None, ending) => {
                let said = text::indent(&text::excerpt(&whole.stderr, LINES_QUOTED), 2);
                bail!(format!("Node {} itself {ending}\n{said}", self.version).trim_end().to_owned())
            }
        };
        (0..invocations.len()).map(outcome).collect()
    }

    fn lack_of_proposal(&self, module: &Artifact, refusal: &[u8]) -> String {
        let used = proposals::used_by(module.bytes()).join(", ");
        let used = if used.is_empty() { used } else { format!(", which uses {used}") };
        let said = text::excerpt(refusal, 1);
        format!(
            "Node {} cannot compile a valid module{used}: name a newer one with --node\n  {said}",
            self.version
        )
    }
}

fn write_plan(
    folder: &Path,
    assembly: &Assembly,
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
        let mount = |mount: &Mount| {
            let [host, folder] = [&mount.host, mount.folder()].map(Path::to_string_lossy);
            json!({ "guest": mount.guest, "host": host, "folder": folder })
        };
        let mounts: Value = invocation.mounts.iter().map(mount).collect();
        runs.push(json!({ "args": invocation.args, "env": invocation.env, "mounts": mounts }));
    }
    let plan = json!({ "stack": limits.stack.0, "runs": runs, "assembly": assembly });
    fs::write(folder.join("plan.json"), plan.to_string())?;
    for part in &assembly.parts {
        fs::write(folder.join(format!("{:?}.wasm", part.role)), part.module.bytes())?;
    }
    fs::write(folder.join("run.mjs"), SCRIPT)
}

/// What came of a run, if it got to its end.
fn answer(folder: &Path, run: usize, limits: Limits, whole: &Outcome) -> Option<Outcome> {
    let read = |extension| fs::read(folder.join(format!("{run}.{extension}"))).unwrap_or_default();
    let answer: Answer = serde_json::from_slice(&read("json")).ok()?;
    let (stdout, stderr) = (read("stdout"), read("stderr"));
    let passed = limits.output.filter(|limit| stdout.len() + stderr.len() > limit.bytes());
    let ending = match (passed, answer.status) {
        (Some(limit), _) => Ending::TooMuchOutput(limit),
        (None, Some(status)) => Ending::Exited(status),
        (None, None) if answer.overflow => Ending::StackOverflow(limits.stack),
        (None, None) => Ending::Trapped(answer.error.unwrap_or_default()),
    };
    Some(
        Outcome {
            stdout,
            stderr,
            backtrace: answer.backtrace,
            elapsed: whole.elapsed,
            ..Outcome::of(ending)
        }
        .with_root_stack(limits.stack),
    )
}
