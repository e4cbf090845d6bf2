//! NAME.transcript in; out, whether the compiler says just that when it is given the program again.
//!
//! ```text
//! # A call: the further arguments, then all that the compiler prints, and its status unless that is 0.
//! $ --dump types
//!   main : [..]
//! ...
//! [1]
//! ```

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::builder::Builder;
use super::fault::{Fault, UnequalLine};
use super::program::{Program, Runs};
use super::recorded::{CRASHES, Recorded};
use crate::build::compiler::Build;
use crate::exec::invocation::Ending;
use crate::support::{files, text};

const EXTENSION: &str = "transcript";
/// What the compiler prints is indented, so that it can be any text.
const INDENT: &str = "  ";
const ANY_LINES: &str = "...";
const ANY_TEXT: &str = "[..]";

/// The calls of the compiler that are written down beside one program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Transcript {
    lines: Vec<String>,
    calls: Vec<Call>,
}

#[derive(Clone, Debug)]
struct Call {
    flags: Vec<String>,
    /// The lines of the file that say what it prints.
    printed: Range<usize>,
    /// If it is written, with the position of its line.
    status: Option<(i32, usize)>,
}

impl Call {
    fn status(&self) -> i32 {
        self.status.map_or(0, |(status, _)| status)
    }

    /// The lines of the file that answer it.
    fn answer(&self) -> Range<usize> {
        self.printed.start..self.status.map_or(self.printed.end, |(_, line)| line + 1)
    }
}

impl Transcript {
    pub(crate) fn path_for(program: &Path) -> PathBuf {
        program.with_extension(EXTENSION)
    }

    /// The transcript of the program at `path`. It has no calls if there is no such file.
    pub(crate) fn beside(path: &Path) -> Result<Transcript> {
        let path = Transcript::path_for(path);
        match path.exists() || path.is_symlink() {
            true => Transcript::parse(&text::read(&path)?).context("in its .transcript file"),
            false => Ok(Transcript::default()),
        }
    }

    /// The transcripts in the folders of `programs` that belong to none of `owners`. All are paths from `root`.
    pub(crate) fn orphans(root: &Path, programs: &[String], owners: &[String]) -> Vec<String> {
        let owned = BTreeSet::from_iter(owners.iter().map(|it| Transcript::path_for(Path::new(it))));
        let mut orphans = BTreeSet::new();
        for folder in BTreeSet::from_iter(programs.iter().filter_map(|it| Path::new(it).parent())) {
            let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
            let paths = entries.map(|entry| folder.join(entry.file_name()));
            // An editor's own files start with a dot.
            let is_hidden =
                |path: &Path| path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            let transcripts = paths.filter(|path| files::has_extension(path, EXTENSION) && !is_hidden(path));
            orphans.extend(transcripts.filter(|path| !owned.contains(path)));
        }
        orphans.iter().map(|path| files::slash_separated(path)).collect()
    }

    fn parse(content: &str) -> Result<Transcript> {
        let lines = Vec::from_iter(content.lines().map(|line| line.trim_end().to_owned()));
        let (mut calls, mut is_open) = (Vec::<Call>::new(), false);
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_empty()) {
            let number = index + 1;
            let status = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.parse().ok());
            let is_printed = line.starts_with(INDENT) || line == ANY_LINES;
            match (line.strip_prefix('$'), calls.last_mut().filter(|_| is_open)) {
                (Some(words), _) => {
                    let flags = shlex::split(words);
                    let flags = flags.with_context(|| format!("line {number}: a quotation is not closed"))?;
                    calls.push(Call { flags, printed: number..number, status: None });
                }
                (None, Some(call)) if is_printed => call.printed.end = number,
                (None, Some(call)) if status.is_some() => call.status = status.zip(Some(index)),
                _ if line.starts_with('#') => {}
                _ => bail!(
                    "line {number}: a call is `$ ARGUMENTS`, then what it prints, indented by two spaces, then `[STATUS]` unless that is 0"
                ),
            }
            is_open = is_printed || line.starts_with('$');
        }
        ensure!(!calls.is_empty(), "it holds no call, which is a line that starts with `$`");
        Ok(Transcript { lines, calls })
    }

    /// `stage` with the arguments of each call.
    pub(crate) fn builders(&self, stage: &Builder) -> Vec<Builder> {
        self.calls.iter().map(|call| stage.with_flags(&call.flags)).collect()
    }

    /// The first call that `stage` does not answer as written, or whose module misbehaves.
    pub(crate) fn fault(
        &self,
        program: &Program,
        stage: &Builder,
        runs: &mut Runs,
    ) -> Result<Option<(Builder, Fault)>> {
        for (call, builder) in self.calls.iter().zip(self.builders(stage)) {
            let attempt = program.attempt(&builder, runs)?;
            let misbehaviour = || program.case.judge_run(attempt.run.as_ref()?);
            if let Some(fault) = self.judge(call, &attempt.build).or_else(misbehaviour) {
                return Ok(Some((builder, fault)));
            }
        }
        Ok(None)
    }

    /// Whether `build` is the answer that is written for the call at this position.
    pub(crate) fn holds(&self, call: usize, build: &Build) -> bool {
        self.judge(&self.calls[call], build).is_none()
    }

    fn judge(&self, call: &Call, build: &Build) -> Option<Fault> {
        if build.defect.is_some() && build.output.is_some() {
            return Some(Fault::NotBuilt(Box::new(build.clone())));
        }
        let status = call.status();
        if build.outcome.ending != Ending::Exited(status) {
            let outcome = Box::new(build.outcome.clone());
            return Some(Fault::OtherStatusThanTranscript { line: call.printed.start, status, outcome });
        }
        let mut line = departure(&self.lines[call.printed.clone()], &printed_by(build))?;
        line.number += call.printed.start;
        Some(Fault::OtherTextThanTranscript(line))
    }

    /// Writes down what `stage` says in each call that has no answer yet; with `update`, also in each that no longer
    /// holds. Only the user can say which lines matter, so a call that leaves some out is never rewritten.
    pub(super) fn record(
        &self,
        program: &Program,
        path: &Path,
        stage: &Builder,
        update: bool,
    ) -> Result<Recorded> {
        let mut lines = self.lines.clone();
        for (call, builder) in self.calls.iter().zip(self.builders(stage)).rev() {
            let build = program.build(&builder)?;
            let (written, printed) = (call.answer(), printed_by(&build));
            let status = match (self.judge(call, &build), &build.outcome.ending) {
                (None, _) if written.is_empty() => 0,
                (None, _) => continue,
                (Some(fault), &Ending::Exited(status))
                    if !matches!(fault, Fault::NotBuilt(_))
                        && (!CRASHES.contains(&status) || status == call.status()) =>
                {
                    let leaves_out = |line: &String| line == ANY_LINES || line.contains(ANY_TEXT);
                    let in_source = lines[written.clone()].iter().any(leaves_out);
                    if in_source || !(update || written.is_empty()) {
                        return Ok(Recorded::Contradicts { fault, in_source });
                    }
                    status
                }
                (Some(fault), _) => return Ok(Recorded::Crashed { builder: builder.command_line(), fault }),
            };
            // Silence is an answer too, and must not be taken for the lack of one next time.
            let status = (status != 0 || printed.is_empty()).then(|| format!("[{status}]"));
            lines.splice(written, printed.into_iter().chain(status));
        }
        if lines == self.lines {
            return Ok(Recorded::Already);
        }
        files::write(&Transcript::path_for(path), (lines.join("\n") + "\n").as_bytes())?;
        Ok(Recorded::Wrote(vec![EXTENSION], Vec::new()))
    }
}

/// As a transcript has it. An editor may strip the space at the end of a line or of a file, so none counts.
fn printed_by(build: &Build) -> Vec<String> {
    let said = String::from_utf8_lossy(&build.diagnostics()).replace('\0', "\u{fffd}");
    said.trim_end().lines().map(|line| format!("{INDENT}{line}").trim_end().to_owned()).collect()
}

/// The first of the `written` lines that no reading of those before it lets `printed` go on with.
fn departure(written: &[String], printed: &[String]) -> Option<UnequalLine> {
    let unequal = |index: usize, at: Option<usize>| {
        let lines = [written.get(index), at.and_then(|at| printed.get(at))];
        let bare = |line: &String| line.strip_prefix(INDENT).unwrap_or(line).as_bytes().to_vec();
        Some(UnequalLine { number: index + 1, lines: lines.map(|line| line.map(bare)) })
    };
    // How many printed lines the written ones so far may stand for.
    let mut places = BTreeSet::from([0]);
    for (index, line) in written.iter().enumerate() {
        let (first, is_certain) = (*places.first()?, places.len() == 1);
        let goes_on = |at: &usize| printed.get(*at).is_some_and(|found| fits(line, found));
        places = match line == ANY_LINES {
            true => (first..=printed.len()).collect(),
            false => places.into_iter().filter(goes_on).map(|at| at + 1).collect(),
        };
        if places.is_empty() {
            return unequal(index, is_certain.then_some(first));
        }
    }
    unequal(written.len(), Some(*places.last().filter(|last| **last < printed.len())?))
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((start, rest)) = pattern.split_once(ANY_TEXT) else {
        return pattern == line;
    };
    let (middle, end) = rest.rsplit_once(ANY_TEXT).unwrap_or(("", rest));
    let between = line.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    let passed = |between: &str| {
        middle.split(ANY_TEXT).try_fold(between, |rest, part| Some(rest.split_once(part)?.1)).is_some()
    };
    between.is_some_and(passed)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The number of the written line at which the texts part, with `/` for a line end.
    fn parts_at(written: &str, printed: &str) -> Option<usize> {
        let lines = |text: &str| Vec::from_iter(text.split_terminator('/').map(str::to_owned));
        departure(&lines(written), &lines(printed)).map(|line| line.number)
    }

    #[test]
    fn only_what_is_left_out_may_differ() {
        for written in ["a/b/a/c", "...", ".../a/c", "a/.../b/...", "a/[..]/.../c"] {
            assert_eq!(parts_at(written, "a/b/a/c"), None, "{written}");
        }
        for (written, number) in [("", 1), ("a/b", 3), ("b/...", 1), (".../a", 3), (".../c/.../b", 4)] {
            assert_eq!(parts_at(written, "a/b/a/c"), Some(number), "{written}");
        }
        assert!(fits("a[..]b[..]c", "a1b2bc") && fits("[..]", ""));
        assert!(!fits("ab[..]bc", "abc") && !fits("[..]b[..]a[..]", "ab") && !fits("a", "ab"));
    }

    #[test]
    fn a_line_that_belongs_to_no_call_is_an_error() {
        for content in ["  a", "$\na", "$\n[1]\n  a", "$\n# note\n  a", "$\n[one]", "$ 'x", "# none"] {
            assert!(Transcript::parse(content).is_err(), "{content:?}");
        }
    }
}
