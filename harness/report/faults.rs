//! A program's [`Fault`] in, its words out. The first line stands alone.

use std::fmt;

use super::endings::Room;
use crate::suite::{Fault, Overflow, UnequalLine};
use crate::support::text;

/// How much is shown of a stream that lacks what was expected.
const LINES_QUOTED: usize = 12;

/// How many functions a fault names.
const MOST_NAMES: usize = 4;

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |written: &[u8]| text::indent(&text::excerpt(written, LINES_QUOTED), 2);
        match self {
            Fault::NotRefused(outcome) => {
                write!(out, "it must be refused, but the compiler {}", outcome.account(Room::AMPLE))
            }
            Fault::NotBuilt(build) => write!(out, "the compiler {}", build.shortfall()),
            Fault::DiagnosticsLack { wanted, written } => {
                write!(out, "the diagnostics lack `{wanted}`:\n{}", quoted(written))
            }
            Fault::WrongEnding { status, run } => {
                write!(out, "it must exit with status {status}, but it {}", run.account(Room::AMPLE))
            }
            Fault::WrongOutput(line, run) => {
                let [wanted, found] = both_lines(line);
                write!(out, "line {} of its stdout is {found}, and must be {wanted}", line.number)?;
                if line.lines[1].as_ref() != Some(&run.stdout) {
                    out.write_str(&run.quoted_stdout(Room::TIGHT))?;
                }
                out.write_str(&run.quoted_stderr(Room::TIGHT))
            }
            Fault::StderrLacks { wanted, run } => {
                write!(
                    out,
                    "its stderr lacks `{wanted}`:\n{}{}",
                    quoted(&run.stderr),
                    run.quoted_stdout(Room::TIGHT)
                )
            }
            Fault::OtherStatusThanTranscript { line, status, outcome } => write!(
                out,
                "the call on line {line} of its transcript must end with status {status}, but the compiler {}",
                outcome.account(Room::AMPLE)
            ),
            Fault::OtherTextThanTranscript(line @ UnequalLine { number, lines }) => {
                let [wanted, found] = both_lines(line);
                match lines {
                    [Some(_), Some(_)] => {
                        write!(
                            out,
                            "the compiler prints {found} where line {number} of its transcript has {wanted}"
                        )
                    }
                    [Some(_), None] => {
                        write!(
                            out,
                            "the compiler does not go on with {wanted}, as line {number} of its transcript does"
                        )
                    }
                    [None, _] => {
                        write!(
                            out,
                            "the compiler also prints {found} after line {} of its transcript",
                            number - 1
                        )
                    }
                }
            }
            Fault::ControlHeld(run) => write!(
                out,
                "this control must overflow the stack, or the probes prove nothing, but it {}",
                run.account(Room::TIGHT)
            ),
            Fault::WrongAnswer { printed, expected, run } => {
                write!(
                    out,
                    "it printed {:?}, not {expected:?}{}",
                    text::clip(printed),
                    run.quoted_stderr(Room::TIGHT)
                )
            }
            Fault::Overflowed(overflow @ Overflow { run, .. }) => {
                write!(out, "{overflow}{}{}", run.quoted_stdout(Room::TIGHT), run.quoted_stderr(Room::TIGHT))
            }
            Fault::Stopped(run) => write!(out, "it {}", run.account(Room::AMPLE)),
        }
    }
}

/// The line of each text, quoted.
pub(super) fn both_lines(line: &UnequalLine) -> [String; 2] {
    line.lines.each_ref().map(|line| match line {
        Some(line) => text::clip(&format!("{:?}", String::from_utf8_lossy(line))),
        None => "absent".to_owned(),
    })
}

impl fmt::Display for Overflow {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // A loop of true tail calls can fill the root stack, so the engine's frames say no more than this.
        if let Some(function) = self.run.backtrace.get(1).filter(|_| self.run.filled_root_stack()) {
            return write!(out, "it hit a stack overflow (the root stack is full) in `{function}`");
        }
        write!(out, "it {}", self.run.ending)?;
        if !self.recursing.is_empty() {
            write!(out, " in {}", names(&self.recursing))?;
        }
        let suspects = &self.with_plain_calls;
        let culprits: Vec<String> =
            self.recursing.iter().filter(|name| suspects.contains(name)).cloned().collect();
        let call = "plain call directly before a return";
        match (&culprits[..], &suspects[..]) {
            ([], []) => write!(out, "; the module holds no {call}"),
            ([], _) => write!(out, "; the module holds a {call}, but only in {}", names(suspects)),
            _ => write!(out, "; the module holds a {call}, in {}", names(&culprits)),
        }
    }
}

fn names(names: &[String]) -> String {
    let shown: Vec<String> =
        names.iter().take(MOST_NAMES).map(|name| format!("`{}`", text::clip(name))).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
