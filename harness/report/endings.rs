//! A run or a build that went wrong in; out, the words for how it ended.

use std::fmt;

use super::backtrace;
use crate::build::compiler::Build;
use crate::exec::artifact::Artifact;
use crate::exec::invocation::{Ending, Outcome};
use crate::exec::stack::Frame;
use crate::project::chain::Broken;
use crate::suite::IrComplaint;
use crate::support::text;
use crate::wasm::names::function_title;
use crate::wasm::validity::Flaw;

/// How many lines an account gives to each of its parts.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    stream: usize,
    backtrace: usize,
}

impl Room {
    pub(crate) const AMPLE: Room = Room { stream: 30, backtrace: 16 };

    /// For an account that shares one screen with the rest of a report.
    pub(crate) const TIGHT: Room = Room { stream: 6, backtrace: 5 };
}

impl Outcome {
    /// The ending, then the start of standard error, then the backtrace of a crash.
    pub fn describe(&self) -> String {
        let crashed = !matches!(self.ending, Ending::Exited(_)) && !self.backtrace.is_empty();
        let backtrace = crashed.then(|| format!("\n{}", self.describe_backtrace()));
        self.ending_and_stderr(Room::AMPLE) + &backtrace.unwrap_or_default()
    }

    /// The backtrace, a function and its place a line, with a recursion folded.
    pub fn describe_backtrace(&self) -> String {
        backtrace::render(&self.frames(), Room::AMPLE.backtrace)
    }

    /// All about a run that should have gone otherwise: the ending, both streams, and where it stopped.
    pub(crate) fn account(&self, room: Room) -> String {
        if self.ending.is_success() || self.backtrace.is_empty() {
            let room = Room { stream: room.stream + room.backtrace, ..room };
            return self.ending_and_stderr(room) + &self.quoted_stdout(room);
        }
        let streams = self.ending_and_stderr(room) + &self.quoted_stdout(room);
        format!("{streams}\n{}", backtrace::render(&self.frames(), room.backtrace))
    }

    fn ending_and_stderr(&self, room: Room) -> String {
        let ending = text::printable(&self.ending.to_string());
        match self.stderr.is_empty() {
            true => ending,
            false => format!("{ending}\n{}", text::indent(&text::excerpt(&self.stderr, room.stream), 2)),
        }
    }

    /// Standard output under a heading, after a line end; nothing, if it is empty.
    pub(super) fn quoted_stdout(&self, room: Room) -> String {
        quoted("stdout", &self.stdout, room)
    }

    /// The same for standard error.
    pub(super) fn quoted_stderr(&self, room: Room) -> String {
        quoted("stderr", &self.stderr, room)
    }
}

/// A long stream loses its middle, since a program's last words are often why it stopped.
fn quoted(name: &str, written: &[u8], room: Room) -> String {
    let text = String::from_utf8_lossy(written);
    let lines: Vec<&str> = text.lines().collect();
    let shown =
        |lines: &[&str]| lines.iter().map(|line| format!("\n  {}", text::clip(line))).collect::<String>();
    let (first, last) = (room.stream / 3, room.stream - room.stream / 3);
    let body = match lines.len() {
        0 => return String::new(),
        length if length <= room.stream + 1 => shown(&lines),
        length => {
            let gap = text::count(length - room.stream, "line");
            format!("{}\n  ... {gap} left out{}", shown(&lines[..first]), shown(&lines[length - last..]))
        }
    };
    text::printable(&format!("\nits {name}:{body}"))
}

impl Build {
    /// The valid module, or what the compiler did instead: "exited with status 1".
    pub fn module(&self) -> Result<&Artifact, String> {
        self.product().ok_or_else(|| self.failure(self.outcome.describe()))
    }

    /// What the compiler did in place of writing a valid module; nothing, if it wrote one.
    pub(crate) fn shortfall(&self) -> String {
        self.shortfall_in(Room::AMPLE)
    }

    pub(crate) fn shortfall_in(&self, room: Room) -> String {
        if self.product().is_some() { String::new() } else { self.failure(self.outcome.account(room)) }
    }

    fn failure(&self, ended: String) -> String {
        let call = self.failed_call.as_deref().map(in_the_call).unwrap_or_default();
        if !self.outcome.ending.is_success() {
            return format!("{ended}{call}");
        }
        let defect = self.defect.as_deref().unwrap_or("wrote nothing");
        let function = self.output.as_ref().and_then(invalid_function).unwrap_or_default();
        format!("{defect}, though it {ended}{function}{call}")
    }
}

/// A link may name hundreds of files, and then their length may be why it failed.
fn in_the_call(args: &str) -> String {
    match text::clip(args) {
        shown if shown == args => format!("\nin the call: {args}"),
        shown => format!("\nin the call: {shown} ({} bytes in all)", text::grouped(args.len() as u64)),
    }
}

/// The line that names the function at which `module` stops being valid.
fn invalid_function(module: &Artifact) -> Option<String> {
    let Flaw::Invalid { offset, .. } = module.flaw()? else {
        return None;
    };
    let lines = module.lines();
    let index = lines.function_at(offset)?;
    let place = lines.at(offset).or_else(|| lines.of_function(index)).map(|place| place.to_string());
    Some(format!(
        "\nthe invalid code is in {}",
        Frame { function: function_title(module.bytes(), index), place }
    ))
}

impl fmt::Display for Broken {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} failed to build stage{}: it {}", self.builder, self.number, self.build.shortfall())
    }
}

impl std::error::Error for Broken {}

impl fmt::Display for IrComplaint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let IrComplaint { builder, flags, outcome } = self;
        let (flags, said) = (text::shell_words(flags), [&outcome.stderr[..], &outcome.stdout].concat());
        match outcome.ending {
            Ending::Exited(_) if !said.is_empty() => {
                write!(
                    out,
                    "with {flags}, {builder} says: {}",
                    text::excerpt(said.trim_ascii(), 4).replace('\n', "\n  ")
                )
            }
            _ => write!(out, "with {flags}, {builder} {}", outcome.account(Room { stream: 2, backtrace: 2 })),
        }
    }
}
