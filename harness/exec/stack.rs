//! Where in a module a run stopped, in; out, the functions of the source that were running.
//!
//! A run keeps only offsets. The module's line tables are read when a backtrace is shown.

use std::fmt;

use serde::Serialize;

use super::artifact::Artifact;
use crate::support::text::{clip, one_line};

/// One function of a backtrace.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Frame {
    pub function: String,
    /// `FILE:LINE:COLUMN` of what it was doing, or else `FILE:LINE` of the function.
    pub place: Option<String>,
}

/// A frame as the engine gives it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub function: u32,
    /// Of the instruction, from the start of the module, if the engine kept track.
    pub offset: Option<usize>,
}

/// The innermost frames of a run that has stopped.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stack {
    pub module: Option<Artifact>,
    /// Innermost first, with `None` for a frame of some other module.
    pub positions: Vec<Option<Position>>,
}

impl Stack {
    /// The frames that have these `names`, and those of the functions that were inlined in them.
    pub(crate) fn frames(&self, names: &[String]) -> Vec<Frame> {
        let lines = self.module.as_ref().filter(|_| !names.is_empty()).map(Artifact::lines);
        let mut frames = Vec::new();
        for (depth, name) in names.iter().enumerate() {
            let Some((lines, at)) = lines.as_ref().zip(self.positions.get(depth).copied().flatten()) else {
                frames.push(Frame { function: name.clone(), place: None });
                continue;
            };
            frames.extend(lines.frames(at.function, at.offset).into_iter().map(|frame| Frame {
                function: frame.inlined.unwrap_or_else(|| name.clone()),
                place: frame.place.map(|place| place.to_string()),
            }));
        }
        frames
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&one_line(&clip(&self.function)))?;
        self.place.iter().try_for_each(|place| write!(out, " ({})", one_line(&clip(place))))
    }
}
