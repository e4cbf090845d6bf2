//! A case, and a build or a run of it, in; out, what was not as expected.

use super::case::Case;
use crate::build::compiler::Build;
use crate::exec::invocation::{Ending, Outcome};
use crate::support::text;

/// One way in which a program or a probe fails.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// It must be refused, and this is what the compiler did.
    NotRefused(Box<Outcome>),
    NotBuilt(Box<Build>),
    DiagnosticsLack {
        wanted: String,
        written: Vec<u8>,
    },
    WrongEnding {
        status: i32,
        run: Box<Outcome>,
    },
    /// The expected line is the first of the two.
    WrongOutput(UnequalLine, Box<Outcome>),
    StderrLacks {
        wanted: String,
        run: Box<Outcome>,
    },
    /// The call on this line of the transcript must end with `status`.
    OtherStatusThanTranscript {
        line: usize,
        status: i32,
        outcome: Box<Outcome>,
    },
    /// The transcript's line is the first of the two. The second is absent too if several could have been meant.
    OtherTextThanTranscript(UnequalLine),
    /// A control did this, and did not overflow.
    ControlHeld(Box<Outcome>),
    WrongAnswer {
        printed: String,
        expected: String,
        run: Box<Outcome>,
    },
    Overflowed(Overflow),
    /// A probe ended in some other way than by printing its answer.
    Stopped(Box<Outcome>),
}

/// What a probe's stack overflow shows.
#[derive(Clone, Debug)]
pub(crate) struct Overflow {
    pub run: Box<Outcome>,
    /// The functions that fill the stack.
    pub recursing: Vec<String>,
    /// The module's functions that hold a plain call directly before a return.
    pub with_plain_calls: Vec<String>,
}

/// The first line at which two texts differ.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UnequalLine {
    pub number: usize,
    /// That line of each, with its line end; `None` where the text is over.
    pub lines: [Option<Vec<u8>>; 2],
}

impl UnequalLine {
    pub(crate) fn between(one: &[u8], other: &[u8]) -> Option<UnequalLine> {
        fn lines(bytes: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
            bytes.split_inclusive(|byte| *byte == b'\n').map(Some).chain([None])
        }
        let (number, (one, other)) = (1..).zip(lines(one).zip(lines(other))).find(|(_, (a, b))| a != b)?;
        Some(UnequalLine { number, lines: [one, other].map(|line| line.map(<[u8]>::to_vec)) })
    }
}

impl Case {
    /// What is wrong with how stage `number` built or refused the program, if anything.
    pub(crate) fn judge_build(&self, build: &Build, number: usize) -> Option<Fault> {
        let demand = |texts: &[String]| {
            let written = build.diagnostics();
            Some(Fault::DiagnosticsLack { wanted: first_lacking(&written, texts)?, written })
        };
        if self.must_be_refused() {
            let status = self.directives.exit.unwrap_or(1);
            if build.outcome.ending != Ending::Exited(status) || status == 0 {
                return Some(Fault::NotRefused(Box::new(build.outcome.clone())));
            }
            return demand(&self.directives.errors);
        }
        match build.product() {
            None => Some(Fault::NotBuilt(Box::new(build.clone()))),
            Some(_) if number == 0 => None,
            Some(_) => demand(&self.directives.warnings),
        }
    }

    /// What is wrong with a run of the program, if anything.
    pub(crate) fn judge_run(&self, run: &Outcome) -> Option<Fault> {
        let status = self.directives.exit.unwrap_or(0);
        if run.ending != Ending::Exited(status) {
            return Some(Fault::WrongEnding { status, run: Box::new(run.clone()) });
        }
        if let Some(line) = self.stdout.as_ref().and_then(|expected| difference(expected, &run.stdout)) {
            return Some(Fault::WrongOutput(line, Box::new(run.clone())));
        }
        let wanted = first_lacking(&run.stderr, &self.directives.stderr)?;
        Some(Fault::StderrLacks { wanted, run: Box::new(run.clone()) })
    }
}

fn first_lacking(written: &[u8], wanted: &[String]) -> Option<String> {
    let text = String::from_utf8_lossy(written);
    wanted.iter().find(|wanted| !text.contains(wanted.as_str())).cloned()
}

/// The first line at which `printed` departs from an expected file, which an editor
/// or a checkout may have given CRLF or a byte-order mark, or robbed of its last line end.
fn difference(expected: &[u8], printed: &[u8]) -> Option<UnequalLine> {
    let clean = text::normalise(expected);
    let lacks_only_line_end =
        !clean.is_empty() && !clean.ends_with(b"\n") && printed.strip_suffix(b"\n") == Some(&clean);
    if printed == expected || lacks_only_line_end {
        return None;
    }
    UnequalLine::between(&clean, printed)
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
