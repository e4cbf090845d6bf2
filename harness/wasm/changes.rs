//! Two modules in; out, the places in the first that a run must pass before it can tell them apart.
//!
//! If they differ only inside function bodies, a run that passes none of those places does just the
//! same on both. Custom sections do not count, since no code can read them.

use wasm_encoder::SectionId;
use wasmparser::{FunctionBody, Operator, Result};

use super::blocks::{Layout, instructions, opens};
use super::sections::{self, Section};

/// Offsets of instructions in `old`, one for each function that differs; `None` if anything else does.
pub fn gateways(old: &[u8], new: &[u8]) -> Result<Option<Vec<usize>>> {
    let fixed = |module| {
        let is_fixed = |section: &Section| !section.is_custom() && !section.is(SectionId::Code);
        Vec::from_iter(sections::split(module).into_iter().filter(is_fixed).map(|it| (it.id, it.contents)))
    };
    if fixed(old) != fixed(new) {
        return Ok(None);
    }
    let pairs = Layout::of(old)?.bodies.into_iter().zip(Layout::of(new)?.bodies);
    let changed = pairs.filter(|((_, one), (_, other))| one.as_bytes() != other.as_bytes());
    changed.map(|((_, one), (_, other))| gateway(&one, &other)).collect::<Result<_>>().map(Some)
}

/// The first instruction that differs; or, if the difference goes on past the end of a frame around
/// that, the one that opens the outermost such frame. Control is structured, so there is no other way in.
fn gateway(old: &FunctionBody, new: &FunctionBody) -> Result<usize> {
    let (one, other) = (instructions(old)?, instructions(new)?);
    let locals = |body: &FunctionBody, code: usize| body.as_bytes()[..code - body.range().start].to_vec();
    let entry = one[0].1.start;
    if locals(old, entry) != locals(new, other[0].1.start) {
        return Ok(entry);
    }
    let bytes = |body: &FunctionBody<'_>, range: &std::ops::Range<usize>| {
        body.as_bytes()[range.start - body.range().start..range.end - body.range().start].to_vec()
    };
    let is_same = |(a, b): &(&(Operator, _), &(Operator, _))| bytes(old, &a.1) == bytes(new, &b.1);
    let before = one.iter().zip(&other).take_while(is_same).count();
    let after = one[before..].iter().rev().zip(other[before..].iter().rev()).take_while(is_same).count();
    let left =
        [&one, &other].map(|code| frames_left(code[before..code.len() - after].iter().map(|it| &it.0)));
    let mut openers = Vec::new();
    for (operator, range) in &one[..before] {
        match operator {
            _ if opens(operator) => openers.push(range.start),
            Operator::End | Operator::Delegate { .. } => drop(openers.pop()),
            _ => {}
        }
    }
    let found = match left[0].max(left[1]) {
        0 => one.get(before).map(|(_, range)| range.start),
        frames => openers.iter().nth_back(frames - 1).copied(),
    };
    Ok(found.unwrap_or(entry))
}

/// How many of the frames that are open before `code` it ends, or starts another arm of.
fn frames_left<'a>(code: impl Iterator<Item = &'a Operator<'a>>) -> usize {
    let (mut depth, mut lowest) = (0_isize, 0);
    for operator in code {
        match operator {
            _ if opens(operator) => depth += 1,
            Operator::End | Operator::Delegate { .. } => depth -= 1,
            Operator::Else | Operator::Catch { .. } | Operator::CatchAll => lowest = lowest.min(depth - 1),
            _ => {}
        }
        lowest = lowest.min(depth);
    }
    lowest.unsigned_abs()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wasm::blocks::{blocks, holding};

    const OLD: &str = "(module (memory 1) (func (param i32) (result i32)
        (if (result i32) (local.get 0) (then (i32.const 1)) (else (i32.const 2)))))";

    /// The blocks that lead to what the edits change: 0 is the entry, 1 and 2 are the arms.
    fn leading(edits: &[(&str, &str)]) -> Option<Vec<usize>> {
        let new = edits.iter().fold(OLD.to_owned(), |text, (old, new)| text.replace(old, new));
        let [old, new] = [OLD, &new].map(|text| wat::parse_str(text).unwrap());
        let blocks = blocks(&old).unwrap();
        Some(gateways(&old, &new).unwrap()?.iter().map(|at| holding(&blocks, *at).unwrap()).collect())
    }

    #[test]
    fn a_change_inside_one_arm_is_behind_that_arm() {
        assert_eq!(leading(&[]), Some(vec![]));
        assert_eq!(leading(&[("const 1", "const 300")]), Some(vec![1]));
        assert_eq!(leading(&[("(i32.const 2)", "(i32.eqz (i32.const 2))")]), Some(vec![2]));
    }

    #[test]
    fn a_wider_change_is_behind_what_holds_it_all() {
        assert_eq!(leading(&[("const 1", "const 3"), ("const 2", "const 4")]), Some(vec![0]));
        assert_eq!(leading(&[("(if", "(local i32) (if")]), Some(vec![0]));
        assert_eq!(leading(&[("(memory 1)", "(memory 2)")]), None);
    }
}
