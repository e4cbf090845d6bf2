//! A module in; out, the stretches of its code that its own branch hints call unlikely.

use std::ops::Range;

use wasmparser::{BranchHintSectionReader, Operator, Result};

use super::blocks::{Layout, instructions, opens};
use super::sections;

const SECTION: &str = "metadata.code.branch_hint";

/// Each arm of an `if` that is hinted not to be taken, in order and none inside another.
/// A hint that is malformed is no hint.
pub fn unlikely(module: &[u8]) -> Result<Vec<Range<usize>>> {
    let sections = sections::split(module);
    let hinted = sections.iter().filter(|section| section.custom_name == Some(SECTION));
    let hinted = hinted.filter_map(|section| BranchHintSectionReader::new(section.reader()).ok());
    let (bodies, mut arms) = (Layout::of(module)?.bodies, Vec::new());
    for function in hinted.flat_map(|reader| reader.into_iter().map_while(Result::ok)) {
        let Ok(position) = bodies.binary_search_by_key(&function.func, |(index, _)| *index) else {
            continue;
        };
        let body = &bodies[position].1;
        let code = instructions(body)?;
        for hint in function.hints.into_iter().map_while(Result::ok) {
            let at =
                code.binary_search_by_key(&(body.range().start + hint.func_offset as usize), |it| it.1.start);
            arms.extend(at.ok().and_then(|at| arm(&code[at..], !hint.taken)));
        }
    }
    arms.sort_by_key(|arm| arm.start);
    arms.dedup_by(|inner, outer| inner.end <= outer.end);
    Ok(arms)
}

/// The first arm, or else the second, of the `if` that `code` starts with.
fn arm(code: &[(Operator, Range<usize>)], is_first: bool) -> Option<Range<usize>> {
    let [(Operator::If { .. }, opener), rest @ ..] = code else {
        return None;
    };
    let (mut start, mut depth) = (is_first.then_some(opener.end), 0);
    for (operator, range) in rest {
        match operator {
            Operator::Else if depth == 0 && !is_first => start = Some(range.end),
            Operator::Else | Operator::End if depth == 0 => return Some(start?..range.end),
            Operator::End | Operator::Delegate { .. } => depth -= 1,
            _ => depth += usize::from(opens(operator)),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arm_that_a_hint_speaks_against_is_unlikely() {
        let lengths = |taken: u8| {
            let hint = format!("(@metadata.code.branch_hint \"\\0{taken}\")");
            let text = format!("(func i32.const 0 {hint} if block nop end else nop end nop)");
            Vec::from_iter(unlikely(&wat::parse_str(text).unwrap()).unwrap().iter().map(Range::len))
        };
        assert_eq!([lengths(0), lengths(1)], [[5], [2]]);
    }
}
