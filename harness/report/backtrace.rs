//! Frames in; out, a short backtrace, in which a recursion is shown once.

use crate::exec::stack::Frame;
use crate::support::text::count;

/// The most frames in one round of a recursion that is folded.
const LONGEST_ROUND: usize = 4;

/// `frames` under a heading, in about `most_lines` lines.
pub(crate) fn render(frames: &[Frame], most_lines: usize) -> String {
    let (mut lines, mut rest) = (Vec::new(), frames);
    while !rest.is_empty() && (lines.len() < most_lines || rest.len() == 1) {
        let (length, times) = recursion(rest).unwrap_or((1, 1));
        lines.extend(rest[..length].iter().map(|frame| match times {
            1 => format!("\n  {frame}"),
            _ => format!("\n  {frame} ({times} frames)"),
        }));
        rest = &rest[length * times..];
    }
    if !rest.is_empty() {
        lines.push(format!("\n  ... and {}", count(rest.len(), "more frame")));
    }
    format!("backtrace, innermost first:{}", lines.concat())
}

/// The length of the round that `frames` starts by repeating, and how often it comes.
fn recursion(frames: &[Frame]) -> Option<(usize, usize)> {
    let times = |length| frames.chunks_exact(length).take_while(|round| **round == frames[..length]).count();
    (1..=LONGEST_ROUND).map(|length| (length, times(length))).find(|&(_, times)| times > 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutual_recursion_is_shown_once_and_the_rest_is_counted() {
        let frame = |name: char| Frame { function: name.to_string(), place: None };
        let frames: Vec<Frame> = "xababablmn".chars().map(frame).collect();
        let expected =
            "backtrace, innermost first:\n  x\n  a (3 frames)\n  b (3 frames)\n  l\n  ... and 2 more frames";
        assert_eq!(render(&frames, 4), expected);
    }
}
