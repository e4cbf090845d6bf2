//! A program's path in; out, what is expected of it, from its comments and the files beside it.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::directives::{self, Directives};
use crate::build::compiler::Job;
use crate::exec::invocation::{Effort, Invocation, Limits, Streams, World};
use crate::manifest::Suite;
use crate::support::bundle::Bundle;
use crate::support::text;

/// One program, and what is expected of it.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// What its comments and NAME.expect say.
    pub directives: Directives,
    /// The content of NAME.out.
    pub stdout: Option<Vec<u8>>,
    /// The content of NAME.in.
    pub stdin: Vec<u8>,
}

impl Case {
    /// Reads the program at `path` and the files beside it, and demands that something is expected.
    pub fn load(path: &Path) -> Result<Case> {
        let case = Case::read(path)?;
        let wanted = path.with_extension("out");
        let wanted = wanted.file_name().unwrap_or_default().display();
        ensure!(
            case.has_expectation(),
            "nothing is expected of it: it needs {wanted}, or an `expect-exit` or `expect-error` directive; `fixpoint record` writes them"
        );
        Ok(case)
    }

    /// Like [`Case::load`], for a program that may have no expected result.
    pub fn read(path: &Path) -> Result<Case> {
        let beside = |extension| {
            let path = path.with_extension(extension);
            path.exists().then(|| text::read_bytes(&path)).transpose()
        };
        environment(path)?;
        Ok(Case {
            directives: Directives::parse(&text::read_bytes(path)?)?
                .with_file(&beside("expect")?.unwrap_or_default())
                .context("in its .expect file")?,
            stdout: beside("out")?,
            stdin: text::normalise(&beside("in")?.unwrap_or_default()),
        })
    }

    /// Whether anything says what it should do.
    pub(crate) fn has_expectation(&self) -> bool {
        self.stdout.is_some() || self.directives.exit.is_some() || self.must_be_refused()
    }

    /// Whether the compiler must turn it down.
    pub fn must_be_refused(&self) -> bool {
        !self.directives.errors.is_empty()
    }

    /// How the program is run, short of its folder.
    pub(crate) fn invocation_in(&self, suite: &Suite) -> Invocation {
        let mut limits = suite.limits.with_default_stack(Limits::default().stack);
        limits.stack = self.directives.run_stack.unwrap_or(limits.stack);
        let args = self.directives.run_args.iter().cloned();
        Invocation {
            args: std::iter::once("program".to_owned()).chain(args).collect(),
            streams: Streams::Captured { stdin: self.stdin.clone() },
            limits,
            world: World::Real,
            effort: Effort::Quick,
            ..Invocation::default()
        }
    }

    /// `job` with the flags that `suite` and the case give to stage `number`.
    pub(crate) fn flagged(&self, job: Job, suite: &Suite, number: usize) -> Job {
        match number < suite.flags_from {
            true => job,
            false => job.with_flags(&suite.flags).with_flags(&self.directives.build_args),
        }
    }
}

/// The variables that the program at `path` is run with.
pub(super) fn environment(path: &Path) -> Result<Vec<(String, String)>> {
    let mut variables = directives::environment(&text::read_bytes(path)?, true)?;
    let beside = path.with_extension("expect");
    if beside.exists() {
        variables.extend(
            directives::environment(&text::read_bytes(&beside)?, false).context("in its .expect file")?,
        );
    }
    Ok(variables)
}

/// The files that the program at `path` finds in its folder: all in NAME.files, and those beside it
/// that the suite's globs match.
pub(crate) fn fixtures(path: &Path, suite: &Suite) -> Result<Bundle> {
    let beside = Bundle::select(path.parent().unwrap_or(path), &suite.fixtures)?;
    let own = Bundle::select(&path.with_extension("files"), &["**".to_owned(), "**/.*".to_owned()])?;
    Ok(beside.files().chain(own.files()).map(|(name, content)| (name.to_owned(), content.to_vec())).collect())
}
