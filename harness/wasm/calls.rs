//! A module in; for each function by name, how its calls and loops were emitted, out.

use std::collections::{BTreeMap, HashMap};

use wasmparser::{Catch, FunctionBody, Handle, Operator, Result};

use super::blocks::Layout;
use super::names::function_names;

/// Counts of instructions in one function.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Calls {
    /// `return_call`, `return_call_indirect` and `return_call_ref`.
    pub return_calls: usize,
    /// Branches to the head of a loop.
    pub loop_branches: usize,
    /// Plain calls after which the function does nothing but return.
    pub plain_before_return: usize,
}

/// The counts for each name in the name section, or for `function N` without one.
pub fn by_function(module: &[u8]) -> Result<BTreeMap<String, Calls>> {
    let named = function_names(module).into_iter();
    let names: HashMap<u32, &str> = named.map(|each| (each.index, each.name)).collect();
    let mut functions: BTreeMap<String, Calls> = BTreeMap::new();
    for (index, body) in Layout::of(module)?.bodies {
        let name = names.get(&index).map_or_else(|| format!("function {index}"), |name| name.to_string());
        count(&body, functions.entry(name).or_default())?;
    }
    Ok(functions)
}

/// The first other function that calls the function `index`, and the offset of that call.
pub(crate) fn first_call_of(module: &[u8], index: u32) -> Result<Option<(u32, usize)>> {
    for (caller, body) in Layout::of(module)?.bodies.into_iter().filter(|(caller, _)| *caller != index) {
        for instruction in body.get_operators_reader()?.into_iter_with_offsets() {
            if let (Operator::Call { function_index } | Operator::ReturnCall { function_index }, offset) =
                instruction?
                && function_index == index
            {
                return Ok(Some((caller, offset)));
            }
        }
    }
    Ok(None)
}

/// An open block, and how many plain calls run straight on to its end.
#[derive(Default)]
struct Block {
    is_loop: bool,
    calls_reaching_end: usize,
}

fn count(body: &FunctionBody, calls: &mut Calls) -> Result<()> {
    let mut blocks = vec![Block::default()];
    // The calls whose results are on the stack, with nothing done since.
    let mut pending = 0;
    for operator in body.get_operators_reader()? {
        let operator = operator?;
        calls.loop_branches += usize::from(branches_to_loop(&operator, &blocks));
        let arriving = std::mem::take(&mut pending);
        match operator {
            Operator::Call { .. } | Operator::CallIndirect { .. } | Operator::CallRef { .. } => pending = 1,
            Operator::ReturnCall { .. }
            | Operator::ReturnCallIndirect { .. }
            | Operator::ReturnCallRef { .. } => calls.return_calls += 1,
            Operator::Block { .. }
            | Operator::If { .. }
            | Operator::Try { .. }
            | Operator::TryTable { .. } => blocks.push(Block::default()),
            Operator::Loop { .. } => blocks.push(Block { is_loop: true, ..Block::default() }),
            Operator::Else => leave(&mut blocks, 0, arriving),
            Operator::Br { relative_depth } => leave(&mut blocks, relative_depth, arriving),
            Operator::End | Operator::Delegate { .. } => {
                pending = arriving + blocks.pop().map_or(0, |block| block.calls_reaching_end)
            }
            Operator::Return => calls.plain_before_return += arriving,
            _ => {}
        }
    }
    calls.plain_before_return += pending;
    Ok(())
}

/// Notes that `calls` go on at the end of the block `depth` levels out.
fn leave(blocks: &mut [Block], depth: u32, calls: usize) {
    let target = blocks.iter_mut().nth_back(depth as usize);
    if let Some(block) = target.filter(|block| !block.is_loop) {
        block.calls_reaching_end += calls;
    }
}

fn branches_to_loop(operator: &Operator, blocks: &[Block]) -> bool {
    let is_loop = |depth: u32| blocks.iter().nth_back(depth as usize).is_some_and(|block| block.is_loop);
    match operator {
        Operator::Br { relative_depth }
        | Operator::BrIf { relative_depth }
        | Operator::BrOnNull { relative_depth }
        | Operator::BrOnNonNull { relative_depth }
        | Operator::BrOnCast { relative_depth, .. }
        | Operator::BrOnCastFail { relative_depth, .. }
        | Operator::BrOnCastDescEq { relative_depth, .. }
        | Operator::BrOnCastDescEqFail { relative_depth, .. } => is_loop(*relative_depth),
        Operator::BrTable { targets } => {
            is_loop(targets.default()) || targets.targets().flatten().any(is_loop)
        }
        Operator::TryTable { try_table } => try_table.catches.iter().any(|catch| {
            let (Catch::One { label, .. }
            | Catch::OneRef { label, .. }
            | Catch::All { label }
            | Catch::AllRef { label }) = catch;
            is_loop(*label)
        }),
        Operator::Resume { resume_table, .. }
        | Operator::ResumeThrow { resume_table, .. }
        | Operator::ResumeThrowRef { resume_table, .. } => resume_table
            .handlers
            .iter()
            .any(|handle| matches!(handle, Handle::OnLabel { label, .. } if is_loop(*label))),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_with_a_label_can_close_a_loop() -> anyhow::Result<()> {
        let branches = [
            "br_table 0 L",
            "br_on_null L",
            "br_on_non_null L",
            "br_on_cast L anyref i31ref",
            "br_on_cast_fail L anyref i31ref",
            "try_table (catch_all L) end",
        ];
        for branch in branches {
            for (label, expected) in [("$loop", 1), ("$block", 0)] {
                let body = format!("loop $loop block $block {} end end", branch.replace('L', label));
                let module = wat::parse_str(format!("(func $walk {body})"))?;
                assert_eq!(by_function(&module)?["walk"].loop_branches, expected, "{body}");
            }
        }
        Ok(())
    }

    #[test]
    fn a_call_is_before_a_return_through_any_number_of_block_ends() -> anyhow::Result<()> {
        let module = wat::parse_str(
            "(module
               (func $arms (result i32)
                 (block (result i32)
                   (if (result i32) (i32.const 0) (then (call $arms)) (else (br 1 (call $arms))))))
               (func $adds (result i32) (i32.add (block (result i32) (call $adds)) (i32.const 1)))
               (func $tail (loop (br_if 0 (i32.const 0))) (return_call $tail)))",
        )?;
        let found = by_function(&module)?;
        assert_eq!(found["arms"].plain_before_return, 2);
        assert_eq!(found["adds"], Calls::default());
        assert_eq!((found["tail"].return_calls, found["tail"].loop_branches), (1, 1));
        Ok(())
    }
}
