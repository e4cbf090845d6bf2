//! A run or a build that went wrong in; out, the words for how it ended.

use std::fmt;

use crate::build::compiler::Build;
use crate::exec::artifact::Artifact;
use crate::exec::invocation::{Ending, Outcome};
use crate::project::chain::Broken;
use crate::support::text;

impl Outcome {
    /// The ending, then the start of standard error, then the backtrace of a crash.
    pub fn describe(&self) -> String {
        let mut parts = vec![text::printable(&self.ending.to_string())];
        if !self.stderr.is_empty() {
            parts.push(text::indent(&text::excerpt(&self.stderr, 30), 2));
        }
        if !matches!(self.ending, Ending::Exited(_)) && !self.backtrace.is_empty() {
            parts.push(self.describe_backtrace());
        }
        parts.join("\n")
    }

    /// The backtrace, a function a line, with a run of one function folded.
    pub fn describe_backtrace(&self) -> String {
        let line = |frames: &[String]| {
            let name = text::excerpt(frames[0].as_bytes(), 1);
            match frames.len() {
                1 => format!("\n  {name}"),
                times => format!("\n  {name} ({times} frames)"),
            }
        };
        let runs = self.backtrace.chunk_by(|one, next| one == next);
        let lines: String = runs.take(16).map(line).collect();
        format!("backtrace, innermost first:{lines}")
    }
}

impl Build {
    /// The valid module, or what the compiler did instead: "exited with status 1".
    pub fn module(&self) -> Result<&Artifact, String> {
        let call = self.failed_call.as_ref().map(|args| format!("\nin the call: {args}"));
        let (ended, call) = (self.outcome.describe(), call.unwrap_or_default());
        match (&self.output, &self.defect) {
            _ if !self.outcome.ending.is_success() => Err(format!("{ended}{call}")),
            (Some(module), None) => Ok(module),
            (_, defect) => {
                let defect = defect.as_deref().unwrap_or("wrote nothing");
                Err(format!("{defect}, though it {ended}{call}"))
            }
        }
    }

    /// What the compiler did in place of writing a valid module; nothing, if it wrote one.
    pub(crate) fn shortfall(&self) -> String {
        self.module().err().unwrap_or_default()
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} failed to build stage{}: it {}", self.builder, self.number, self.build.shortfall())
    }
}

impl std::error::Error for Broken {}
