//! Where the calls of two builds part, as data and in words.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::backtrace;
use crate::exec::stack::Frame;
use crate::support::text::{self, counted, one_line};

const BACKTRACE_LINES: usize = 8;

/// A [`Trace`], and what that cannot gain a field for.
#[derive(Serialize)]
pub(crate) struct PlacedTrace {
    #[serde(flatten)]
    pub trace: Trace,
    /// Each side's backtrace with its places, if the traces part.
    pub frames: [Vec<Frame>; 2],
    /// How both runs failed, if they did and the traces agree.
    pub shared_failure: Option<String>,
}

/// What a comparison of two traces found.
#[derive(Debug, Serialize, Deserialize)]
pub struct Trace {
    /// How many functions were traced.
    pub functions: usize,
    /// How many calls the two made alike.
    pub common_calls: u64,
    /// The last of those, oldest first, if the traces part.
    pub recent_calls: Vec<NamedCall>,
    /// What each did next, if the traces part.
    pub next: Option<[Next; 2]>,
    /// The functions that ran between the last common call and the parting, likeliest first.
    pub suspects: Vec<Suspect>,
}

/// A call between two traced functions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NamedCall {
    /// The nearest traced function that led to the call, if any did.
    pub caller: Option<String>,
    /// The function that was entered.
    pub callee: String,
}

/// What one side did where the traces part.
#[derive(Debug, Serialize, Deserialize)]
pub struct Next {
    /// The side.
    pub label: String,
    /// The call that it made, if it made another.
    pub call: Option<NamedCall>,
    /// How it ended, if it made none.
    pub ending: Option<String>,
    /// The functions that were running, innermost first.
    pub backtrace: Vec<String>,
}

/// A function that may be the first to misbehave.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suspect {
    /// Its name in the source.
    pub name: String,
    /// `FILE:LINE`, where a module records it.
    pub place: Option<String>,
}

impl fmt::Display for NamedCall {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let caller = self.caller.as_deref().unwrap_or("(the start)");
        write!(out, "{} -> {}", one_line(caller), one_line(&self.callee))
    }
}

impl fmt::Display for Suspect {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&one_line(&self.name))?;
        self.place.iter().try_for_each(|place| write!(out, " ({})", one_line(place)))
    }
}

impl Next {
    /// The backtrace, without places.
    fn bare_frames(&self) -> Vec<Frame> {
        self.backtrace.iter().map(|name| Frame { function: name.clone(), place: None }).collect()
    }

    fn write(&self, out: &mut fmt::Formatter, frames: &[Frame]) -> fmt::Result {
        match (&self.call, &self.ending) {
            (Some(call), _) => write!(out, "then {} calls {call}", self.label)?,
            (None, ending) => {
                write!(out, "then {} {}", self.label, one_line(ending.as_deref().unwrap_or_default()))?
            }
        }
        if !frames.is_empty() {
            write!(out, "\n{}", text::indent(&backtrace::render(frames, BACKTRACE_LINES), 2))?;
        }
        Ok(())
    }
}

impl Trace {
    fn write(&self, out: &mut fmt::Formatter, frames: &[Vec<Frame>; 2]) -> fmt::Result {
        let (calls, functions) =
            (counted(self.common_calls as usize, "call"), counted(self.functions, "function"));
        let Some(next) = &self.next else {
            return write!(out, "the traces agree: {calls} among {functions}");
        };
        write!(out, "the traces part after {calls} among {functions}")?;
        if !self.recent_calls.is_empty() {
            write!(out, "\nthe last calls in common:")?;
            self.recent_calls.iter().try_for_each(|call| write!(out, "\n  {call}"))?;
        }
        for (next, frames) in next.iter().zip(frames) {
            writeln!(out)?;
            next.write(out, frames)?;
        }
        if let Some((first, callers)) = self.suspects.split_first() {
            write!(out, "\nfirst to misbehave: {first}")?;
            callers.iter().try_for_each(|caller| write!(out, "\n  or, after it returned: {caller}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Next {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(out, &self.bare_frames())
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(
            out,
            &self.next.as_ref().map(|next| next.each_ref().map(Next::bare_frames)).unwrap_or_default(),
        )
    }
}

impl fmt::Display for PlacedTrace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.trace.write(out, &self.frames)?;
        self.shared_failure.iter().try_for_each(|failure| write!(out, "\nand each of them {failure}"))
    }
}
