//! A reduced program in; out, a corpus case: its directives, and the files beside it.

use std::path::Path;

use anyhow::Result;

use super::mirror::CANDIDATE;
use crate::exec::invocation::Ending;
use crate::suite::{Builder, Program};
use crate::support::bundle::Bundle;
use crate::support::{files, text};

/// What a corpus case needs besides its program.
#[derive(Default)]
pub struct CaseFiles {
    directives: Vec<(&'static str, String)>,
    stdout: Option<Vec<u8>>,
    stdin: Vec<u8>,
    fixtures: Bundle,
    pub has_expectation: bool,
}

impl CaseFiles {
    /// What is expected is what the builder `good` makes of the program.
    pub fn describe(program: &Program, good: &Builder) -> Result<Self> {
        let given = &program.case.directives;
        let mut case =
            Self { stdin: program.case.stdin.clone(), fixtures: program.fixtures.clone(), ..Self::default() };
        case.direct("build-args", text::shell_words(&given.build_args));
        case.direct("run-args", text::shell_words(&given.run_args));
        case.direct("run-stack", given.run_stack.map(|size| size.to_string()).unwrap_or_default());
        case.direct("skip-variant", text::shell_words(&given.skipped_variants));
        let build = program.build(good)?;
        if let Some(module) = build.product() {
            let outcome = program.run(module, |_| ())?;
            if let Ending::Exited(status) = outcome.ending {
                case.direct("expect-exit", if status == 0 { String::new() } else { status.to_string() });
                case.stdout = Some(outcome.stdout);
            }
            if is_beyond(program, &Builder::stage0(program.project)) {
                case.direct("first-stage", "1".to_owned());
            }
        } else if build.was_refused() {
            let diagnostics = String::from_utf8_lossy(&build.outcome.stderr);
            let mut parts = diagnostics.lines().next().unwrap_or_default().split(": ");
            let kind = parts.find(|part| !part.contains(CANDIDATE));
            case.direct("expect-error", text::printable(kind.unwrap_or_default()));
        }
        case.has_expectation = case.stdout.is_some() || build.was_refused();
        Ok(case)
    }

    /// Adds a directive, unless it has nothing to say.
    fn direct(&mut self, key: &'static str, value: String) {
        if !value.is_empty() {
            self.directives.push((key, value));
        }
    }

    /// Writes the files, and gives the program's text.
    pub fn write(&self, path: &Path, comment: &str, source: &str) -> Result<String> {
        let header = self.directives.iter().map(|(key, value)| format!("{comment} {key}: {value}\n"));
        let text = header.collect::<String>() + source;
        files::write(path, text.as_bytes())?;
        if let Some(stdout) = &self.stdout {
            files::write(&path.with_extension("out"), stdout)?;
        }
        if !self.stdin.is_empty() {
            files::write(&path.with_extension("in"), &self.stdin)?;
        }
        let folder = path.with_extension("files");
        self.fixtures.files().try_for_each(|(name, content)| files::write(&folder.join(name), content))?;
        Ok(text)
    }
}

/// Whether stage0 turns down a program that is not meant for it.
fn is_beyond(program: &Program, stage0: &Builder) -> bool {
    let is_meant_for_it = program.case.stdout.is_some() && program.case.directives.first_stage == 0;
    !is_meant_for_it && program.build(stage0).is_ok_and(|build| build.was_refused())
}
