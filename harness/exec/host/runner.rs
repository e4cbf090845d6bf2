//! An artifact and a host command in; out, a run of the command, with the artifact as its `{module}`.
//! A native artifact's command is that word alone.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use super::process::{self, Manner};
use crate::exec::artifact::{Artifact, Kind};
use crate::exec::conditions::{Conditions, Launch, Run};
use crate::exec::invocation::{Ending, Invocation};
use crate::exec::variation::{Circumstance, Stream, Variation};
use crate::support::files::{self, slash_separated};
use crate::support::text::fill;

pub(crate) const MODULE: &str = "{module}";

/// The folder of the further files of the stage that is at work.
pub(crate) const ARTIFACTS: &str = "{artifacts}";

const NODE_OPTIONS: &str = "NODE_OPTIONS";

/// Whether the command is Node, whose clock and randomness can be replaced.
pub(crate) fn is_node(words: &[String]) -> bool {
    words
        .first()
        .and_then(|program| Path::new(program).file_stem())
        .is_some_and(|it| it == "node" || it == "nodejs")
}

pub(super) fn run(
    words: &[String],
    module: &Artifact,
    mut invocation: Invocation,
    conditions: &Conditions,
    folder: &Path,
) -> Result<Run> {
    let scratch = files::scratch_folder()?;
    let home = conditions.home.as_deref().unwrap_or(scratch.path());
    let path = home.join(file_name(module, &conditions.launch));
    // The calls of one build share a home.
    if !path.exists() {
        let made = fs::create_dir_all(path.parent().unwrap_or(home));
        made.and_then(|()| fs::write(&path, module.bytes())).context("cannot write to the scratch folder")?;
        module.set_mode(&path)?;
    }
    let stack = invocation.limits.stack;
    let [path, home] = [&path, home].map(slash_separated);
    let (bytes, kib) = (stack.0.to_string(), stack.0.div_ceil(1024).to_string());
    let values = [(MODULE, path.as_str()), (ARTIFACTS, &home), ("{stack}", &bytes), ("{stack_kib}", &kib)];
    let filled = words.iter().map(|word| fill(word, &values));
    let command: Vec<String> = filled.chain(invocation.args.iter().skip(1).cloned()).collect();
    if conditions.portable && is_node(words) {
        pin_node(&mut invocation, conditions, scratch.path())?;
    }
    let manner = Manner {
        varied: conditions.varied.clone(),
        is_isolated: conditions.launch.is_isolated,
        is_native: module.kind() == Kind::Native && words == [MODULE],
        laps: None,
    };
    let mut outcome = process::run_in(&manner, &command, &invocation, folder)?;
    // Node ends with status 1 after a crash, as a compiler does after a refusal.
    if let (Ending::Exited(1..), Ok(thrown)) = (&outcome.ending, fs::read(scratch.path().join("thrown"))) {
        outcome.ending = Ending::Trapped(format!("nothing caught {}", String::from_utf8_lossy(&thrown)));
    }
    Ok(Run { drew_randomness: scratch.path().join("drew").exists(), ..outcome.into() })
}

/// The path of `module`'s file from its home.
pub(crate) fn file_name(module: &Artifact, launch: &Launch) -> String {
    let extension = launch.extension.as_deref().unwrap_or(module.kind().extension());
    launch.name.clone().unwrap_or_else(|| format!("module.{extension}"))
}

/// Has Node load pinned.cjs first, from `folder`.
fn pin_node(invocation: &mut Invocation, conditions: &Conditions, folder: &Path) -> Result<()> {
    let script = folder.join("pinned.cjs");
    let written = fs::write(&script, include_str!("pinned.cjs"));
    let written =
        written.and_then(|()| fs::write(folder.join("settings.json"), settings(&conditions.varied)));
    written.context("cannot write to the scratch folder")?;
    let declared =
        invocation.env.iter().find(|(name, _)| name == NODE_OPTIONS).map(|(_, value)| value.clone());
    let inherited = || std::env::var(NODE_OPTIONS).ok().filter(|_| !conditions.launch.is_isolated);
    let others = declared.or_else(inherited).unwrap_or_default();
    invocation
        .env
        .push((NODE_OPTIONS.to_owned(), format!("--require {} {others}", json!(slash_separated(&script)))));
    Ok(())
}

fn settings(varied: &Variation) -> String {
    let (seed, flip) = match varied.changes(Circumstance::Randomness).then_some(varied.stream) {
        None => (0, 0),
        Some(Stream::Complement) => (0, u8::MAX),
        Some(Stream::Independent) => (1, 0),
        Some(Stream::AnotherIndependent) => (2, 0),
    };
    json!({ "isVaried": varied.changes(Circumstance::Clock), "seed": seed, "flip": flip }).to_string()
}
