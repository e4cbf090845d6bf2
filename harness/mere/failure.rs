//! How a Mere program's run ended, in; out, whether it failed, and the frames that its author wrote.

use std::path::Path;

use super::embedded::is_runtime_file;
use crate::exec::invocation::Outcome;
use crate::exec::stack::Frame;
use crate::support::files::slash_separated;

/// The runtime's functions that end a program which did not ask to end.
const REPORTERS: [&str; 2] = ["_report", "_out_of_memory"];

/// The frames of a run that stopped in Mere's runtime, or whose module was built from Mere.
pub(crate) struct Stopped {
    frames: Vec<Frame>,
}

impl Stopped {
    /// `entry` is the file that was compiled, if the module did not come ready made.
    /// A module's paths start from that file's folder, and those given here from the current one.
    pub(crate) fn of(outcome: &Outcome, entry: Option<&Path>) -> Option<Stopped> {
        let mut frames = outcome.frames();
        if entry.is_none() && !frames.iter().any(is_in_runtime) {
            return None;
        }
        let folder = entry.and_then(Path::parent).unwrap_or(Path::new(""));
        for frame in frames.iter_mut().filter(|frame| !is_in_runtime(frame)) {
            if file_of(frame).is_some_and(|file| folder.join(file).is_file()) {
                frame.place = frame.place.as_ref().map(|place| slash_separated(&folder.join(place)));
            }
        }
        Some(Stopped { frames })
    }

    pub(crate) fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// Whether it was a failure, and not a call of `exit`.
    pub(crate) fn is_failure(&self) -> bool {
        self.frames.iter().any(|frame| is_in_runtime(frame) && REPORTERS.contains(&frame.function.as_str()))
    }

    /// Without the runtime and the compiler's helpers, and with a copy `f$2` called `f`.
    pub(crate) fn own_frames(&self) -> Vec<Frame> {
        let own = self.frames.iter().filter(|frame| frame.place.is_some() && !is_in_runtime(frame));
        let renamed = |frame: &Frame| {
            let name = frame.function.split_once('$').map_or(&*frame.function, |(name, _)| name);
            Frame { function: name.to_owned(), place: frame.place.clone() }
        };
        own.map(renamed).collect()
    }

    /// The program's function that has the most frames; of several, the innermost.
    pub(crate) fn recursing(&self) -> Option<String> {
        let own = self.own_frames();
        let times = |name: &str| own.iter().filter(|frame| frame.function == name).count();
        own.iter().rev().map(|frame| &frame.function).max_by_key(|name| times(name)).cloned()
    }
}

fn is_in_runtime(frame: &Frame) -> bool {
    file_of(frame).is_some_and(is_runtime_file)
}

/// The place without its line and column.
fn file_of(frame: &Frame) -> Option<&str> {
    Some(frame.place.as_ref()?.trim_end_matches(|letter: char| letter == ':' || letter.is_ascii_digit()))
}
