//! A seed in, the text of a program out. Whatever goes wrong here is an error, and no verdict on the compiler.

use anyhow::{Context, Result, ensure};

use crate::exec::host::process;
use crate::exec::invocation::Invocation;
use crate::project::Project;
use crate::support::text;

/// What writes the programs.
pub(crate) enum Generator {
    /// A host command that prints one, given `{seed}`.
    Command(Vec<String>),
    BuiltIn(fn(u64) -> String),
}

impl Generator {
    pub(crate) fn program(&self, project: &Project, seed: u64) -> Result<String> {
        let words = match self {
            Generator::BuiltIn(write) => return Ok(write(seed)),
            Generator::Command(words) => words,
        };
        let fill = |word: &String| text::fill(word, &[("{seed}", &seed.to_string())]);
        let words: Vec<String> = words.iter().map(fill).collect();
        let named = format!("the generator, `{}`,", text::shell_words(&words));
        let invocation = Invocation { limits: project.config().compiler.limits, ..Invocation::default() };
        let outcome =
            process::run(&words, &invocation, project.root()).context("the generator does not run")?;
        ensure!(outcome.ending.is_success(), "{named} {}", outcome.describe());
        ensure!(!outcome.stdout.trim_ascii().is_empty(), "{named} printed nothing");
        String::from_utf8(outcome.stdout)
            .with_context(|| format!("{named} printed something other than text"))
    }
}
