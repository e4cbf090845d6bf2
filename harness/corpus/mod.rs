//! Programs with expected results: a case and a compiler in, what was not as expected out.

mod directives;
pub mod probes;

pub use directives::Directives;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::artifact::Artifact;
use crate::compiler::{Build, Job};
use crate::host::Host;
use crate::invocation::{Effort, Ending, Invocation, Limits, Outcome, Streams, World};
use crate::manifest::SuiteTable;
use crate::mounts::Mount;
use crate::project::Project;
use crate::{files, text};

/// How much is shown of a stream that lacks what was expected.
const LINES_QUOTED: usize = 12;

/// One program, and what is expected of it.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// What its comments say.
    pub directives: Directives,
    /// The content of NAME.out. Only a program that must be refused has none.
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
            "nothing is expected of it: it needs {wanted} or an `expect-error` directive"
        );
        Ok(case)
    }

    /// Like [`Case::load`], for a program that may have no expected result.
    pub fn read(path: &Path) -> Result<Case> {
        let beside = |extension| {
            let path = path.with_extension(extension);
            path.exists().then(|| text::read_bytes(&path)).transpose()
        };
        Ok(Case {
            directives: Directives::parse(&text::read_bytes(path)?)?,
            stdout: beside("out")?,
            stdin: text::normalise(&beside("in")?.unwrap_or_default()),
        })
    }

    /// Whether anything says what it should do.
    pub(crate) fn has_expectation(&self) -> bool {
        self.stdout.is_some() || self.must_be_refused()
    }

    /// Whether the compiler must turn it down.
    pub fn must_be_refused(&self) -> bool {
        !self.directives.errors.is_empty()
    }

    /// `job` with the flags that `suite` and the case give to stage `number`.
    pub fn job_for_stage(&self, job: Job, suite: &SuiteTable, number: usize) -> Job {
        match number {
            0 => job,
            _ => job.with_flags(&suite.flags).with_flags(&self.directives.build_args),
        }
    }

    /// What is wrong with how stage `number` built or refused the program, if anything.
    pub fn fault_in_build(&self, build: &Build, number: usize) -> Option<String> {
        let outcome = &build.outcome;
        let diagnostics = [&outcome.stderr[..], &outcome.stdout].concat();
        if self.must_be_refused() {
            let status = self.directives.exit.unwrap_or(1);
            if outcome.ending != Ending::Exited(status) || status == 0 {
                return Some(format!("it must be refused, but the compiler {}", outcome.describe()));
            }
            return lacking("the diagnostics lack", &diagnostics, &self.directives.errors);
        }
        match build.module() {
            Err(failure) => Some(format!("the compiler {failure}")),
            Ok(_) if number == 0 => None,
            Ok(_) => lacking("the diagnostics lack", &diagnostics, &self.directives.warnings),
        }
    }

    /// How the program is run, short of its folder.
    pub fn invocation(&self, suite: &SuiteTable) -> Invocation {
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

    /// Runs `module`, built from the program, in a fresh and writable `.`.
    pub fn run(&self, project: &Project, suite: &SuiteTable, module: &Artifact) -> Result<Outcome> {
        let folder = files::scratch_folder()?;
        let mounts = vec![Mount::writable(folder.path(), ".")?];
        let invocation = Invocation { mounts, ..self.invocation(suite) };
        let outcome = Host::of(&suite.runner).run(project.engine(), module, invocation, project.root());
        outcome.context("cannot run a corpus program")
    }

    /// What is wrong with a run of the program, if anything.
    pub fn fault_in_run(&self, outcome: &Outcome) -> Option<String> {
        let status = self.directives.exit.unwrap_or(0);
        if outcome.ending != Ending::Exited(status) {
            return Some(format!("it must exit with status {status}, but it {}", outcome.describe()));
        }
        let wrong_output = self.stdout.as_ref().and_then(|expected| difference(expected, &outcome.stdout));
        wrong_output.or_else(|| lacking("its stderr lacks", &outcome.stderr, &self.directives.stderr))
    }
}

fn lacking(complaint: &str, written: &[u8], wanted: &[String]) -> Option<String> {
    let text = String::from_utf8_lossy(written);
    let missing = wanted.iter().find(|wanted| !text.contains(wanted.as_str()))?;
    Some(format!("{complaint} `{missing}`:\n{}", text::indent(&text::excerpt(written, LINES_QUOTED), 2)))
}

/// The first line at which `printed` departs from an expected file, which an editor
/// or a checkout may have given CRLF or a byte-order mark, or robbed of its last line end.
fn difference(expected: &[u8], printed: &[u8]) -> Option<String> {
    let clean = text::normalise(expected);
    let lacks_only_line_end =
        !clean.is_empty() && !clean.ends_with(b"\n") && printed.strip_suffix(b"\n") == Some(&clean);
    if printed == expected || printed == clean || lacks_only_line_end {
        return None;
    }
    let (number, wanted, found) = first_unequal_line(&clean, printed)?;
    Some(format!("line {number} of its stdout is {found}, and must be {wanted}"))
}

/// The number of the first line that differs, and that line of each text, quoted.
pub(crate) fn first_unequal_line(one: &[u8], other: &[u8]) -> Option<(usize, String, String)> {
    fn lines(bytes: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
        bytes.split_inclusive(|byte| *byte == b'\n').map(Some).chain([None])
    }
    let quote = |line: Option<&[u8]>| match line {
        Some(line) => text::clip(&format!("{:?}", String::from_utf8_lossy(line))),
        None => "absent".to_owned(),
    };
    let (number, (one, other)) = (1..).zip(lines(one).zip(lines(other))).find(|(_, (a, b))| a != b)?;
    Some((number, quote(one), quote(other)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_expected_file_is_forgiven_its_form() {
        assert_eq!(difference(b"\xef\xbb\xbfa\r\nb", b"a\nb\n"), None);
        assert_eq!(difference(b"a\r\n", b"a\r\n"), None);
        for printed in [&b"a\r\n"[..], b"a", b"a\n\n", b""] {
            assert!(difference(b"a\n", printed).is_some(), "{printed:?}");
        }
        assert!(difference(b"", b"\n").is_some());
    }
}
