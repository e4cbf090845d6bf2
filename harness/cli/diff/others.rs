//! Two artifacts in; out, how they differ in whatever of them is not wasm.

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use super::{Arguments, detail};
use crate::cli::output;
use crate::diff::files::{self, Difference, Sides};
use crate::diff::{self, Input};
use crate::exec::artifact::{Artifact, Kind};

pub fn is_either_not_wasm<'a>(artifacts: impl IntoIterator<Item = &'a Artifact>) -> bool {
    artifacts.into_iter().any(|artifact| artifact.kind() != Kind::Wasm)
}

/// Also writes the page, if one is asked for.
pub fn report(sides: Sides, arguments: &Arguments) -> Result<Difference> {
    let difference = files::compare(sides, &detail::options(arguments));
    if let Some(name) = &arguments.function {
        let [(old, _), (new, _)] = sides;
        ensure!(!difference.diffs.is_empty(), "neither {old} nor {new} has a function called `{name}`");
    }
    if let Some(path) = &arguments.html {
        let options = diff::Options { function: arguments.function.clone(), ..detail::PAGE };
        crate::support::files::write(path, files::compare(sides, &options).page().as_bytes())?;
    }
    Ok(difference)
}

/// The further files in which two stages differ: as text, and as JSON by name.
pub fn of_artifacts(
    labels: [&str; 2],
    [old, new]: [&Artifact; 2],
    arguments: &Arguments,
) -> (String, Map<String, Value>) {
    let (mut text, mut by_name) = (String::new(), Map::new());
    let options = diff::Options { function: None, ..detail::options(arguments) };
    for (name, contents) in old.unequal_companions(new) {
        let labels = labels.map(|label| format!("{label}'s {name}"));
        let sides = [0, 1].map(|side| (labels[side].as_str(), contents[side].unwrap_or_default()));
        let (words, value) = if sides.iter().all(|(_, bytes)| bytes.starts_with(b"\0asm")) {
            let [old, new] = sides.map(|(label, bytes)| Input::of(label, bytes));
            let account = diff::examine(old, new, &options);
            (detail::render(&account, arguments), json!(account))
        } else {
            let difference = files::compare(sides, &options);
            (difference.render(output::wants_colour()), json!(difference))
        };
        text += &format!("\n{words}");
        by_name.insert(name.to_owned(), value);
    }
    (text, by_name)
}
