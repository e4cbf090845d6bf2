//! A module in; out, its blocks: the stretches of code that run from end to end, or not at all.
//!
//! A block ends at a branch, at a label, and at a call, which need not come back. Code that no
//! path leads to is in no block.

use std::ops::Range;

use wasmparser::{FunctionBody, Operator, Parser, Payload, Result, TypeRef};

/// One stretch of a function's code.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// The function's index, imports included.
    pub function: u32,
    /// Where it lies in the module.
    pub range: Range<usize>,
    /// How many instructions it has that do work, which the brackets, `nop` and `unreachable` do not.
    pub instructions: u32,
    /// Whether only a call lies between it and the block before.
    pub follows_call: bool,
}

/// What a module defines, as far as its blocks go.
pub struct Layout<'a> {
    /// Each body, with its function's index.
    pub bodies: Vec<(u32, FunctionBody<'a>)>,
    /// How many memories it imports or defines.
    pub memories: u32,
}

impl<'a> Layout<'a> {
    pub fn of(module: &'a [u8]) -> Result<Layout<'a>> {
        let mut layout = Layout { bodies: Vec::new(), memories: 0 };
        let mut imported = 0;
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        match import?.ty {
                            TypeRef::Func(_) | TypeRef::FuncExact(_) => imported += 1,
                            TypeRef::Memory(_) => layout.memories += 1,
                            _ => {}
                        }
                    }
                }
                Payload::MemorySection(section) => layout.memories += section.count(),
                Payload::CodeSectionEntry(body) => {
                    layout.bodies.push((imported + layout.bodies.len() as u32, body));
                }
                _ => {}
            }
        }
        Ok(layout)
    }
}

/// The blocks of a valid module, in the order of their offsets.
pub fn blocks(module: &[u8]) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    for (function, body) in Layout::of(module)?.bodies {
        split(function, &body, &mut blocks)?;
    }
    Ok(blocks)
}

/// The position among `blocks` of the one that holds `offset`, if any does.
pub fn holding(blocks: &[Block], offset: usize) -> Option<usize> {
    let position = blocks.partition_point(|block| block.range.end <= offset);
    blocks.get(position).filter(|block| block.range.contains(&offset)).map(|_| position)
}

/// A body's instructions, each with where it lies in the module.
pub fn instructions<'a>(body: &FunctionBody<'a>) -> Result<Vec<(Operator<'a>, Range<usize>)>> {
    let mut reader = body.get_operators_reader()?;
    let mut found = Vec::new();
    while !reader.eof() {
        let (operator, start) = reader.read_with_offset()?;
        found.push((operator, start..reader.original_position()));
    }
    Ok(found)
}

/// An open `block`, `loop`, `if` or `try`.
struct Frame {
    is_loop: bool,
    /// Whether it can be entered, and so its other arms can.
    is_entered: bool,
    /// Whether it is an `if` whose `else` has not come.
    can_be_skipped: bool,
    /// Whether anything jumps to its end.
    is_left: bool,
}

fn split(function: u32, body: &FunctionBody, blocks: &mut Vec<Block>) -> Result<()> {
    let mut frames = vec![Frame { is_loop: false, is_entered: true, can_be_skipped: false, is_left: false }];
    let mut next = Next::Starts { follows_call: false };
    for (operator, range) in instructions(body)? {
        if let Next::Starts { follows_call } = next {
            blocks.push(Block { function, range: range.clone(), instructions: 0, follows_call });
        }
        let is_live = next != Next::Dead;
        if let Some(block) = blocks.last_mut().filter(|_| is_live) {
            block.range.end = range.end;
            block.instructions += u32::from(does_work(&operator));
        }
        for depth in targets(&operator)?.into_iter().filter(|_| is_live) {
            if let Some(frame) = frames.iter_mut().nth_back(depth as usize) {
                frame.is_left |= !frame.is_loop;
            }
        }
        next = after(&operator, is_live, &mut frames);
    }
    Ok(())
}

/// How an instruction stands to the one before it.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Continues,
    Starts { follows_call: bool },
    Dead,
}

fn after(operator: &Operator, is_live: bool, frames: &mut Vec<Frame>) -> Next {
    use Operator::*;
    let starts_if = |is_reached| if is_reached { Next::Starts { follows_call: false } } else { Next::Dead };
    if opens(operator) {
        let (is_loop, can_be_skipped) = (matches!(operator, Loop { .. }), matches!(operator, If { .. }));
        frames.push(Frame { is_loop, is_entered: is_live, can_be_skipped, is_left: false });
    }
    match operator {
        Else | Catch { .. } | CatchAll => frames.last_mut().map_or(Next::Dead, |frame| {
            (frame.can_be_skipped, frame.is_left) = (false, frame.is_left || is_live);
            starts_if(frame.is_entered)
        }),
        End | Delegate { .. } => match frames.pop() {
            Some(frame) if frame.is_left || (frame.can_be_skipped && frame.is_entered) => starts_if(true),
            _ if is_live => Next::Continues,
            _ => Next::Dead,
        },
        _ if !is_live => Next::Dead,
        Unreachable | Br { .. } | BrTable { .. } | Return => Next::Dead,
        ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. } => Next::Dead,
        Throw { .. } | ThrowRef | Rethrow { .. } => Next::Dead,
        Call { .. } | CallIndirect { .. } | CallRef { .. } => Next::Starts { follows_call: true },
        Loop { .. } | If { .. } | BrIf { .. } | BrOnNull { .. } | BrOnNonNull { .. } => starts_if(true),
        BrOnCast { .. } | BrOnCastFail { .. } => starts_if(true),
        _ => Next::Continues,
    }
}

/// The labels that an instruction may jump to, counted from the frame around it.
fn targets(operator: &Operator) -> Result<Vec<u32>> {
    use Operator::*;
    let label = |catch: &wasmparser::Catch| match *catch {
        wasmparser::Catch::One { label, .. } | wasmparser::Catch::OneRef { label, .. } => label,
        wasmparser::Catch::All { label } | wasmparser::Catch::AllRef { label } => label,
    };
    Ok(match operator {
        Br { relative_depth }
        | BrIf { relative_depth }
        | BrOnNull { relative_depth }
        | BrOnNonNull { relative_depth }
        | BrOnCast { relative_depth, .. }
        | BrOnCastFail { relative_depth, .. } => vec![*relative_depth],
        BrTable { targets } => targets.targets().chain([Ok(targets.default())]).collect::<Result<_>>()?,
        TryTable { try_table } => try_table.catches.iter().map(label).collect(),
        _ => Vec::new(),
    })
}

/// Whether an instruction opens a frame.
pub fn opens(operator: &Operator) -> bool {
    use Operator::*;
    matches!(operator, Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. })
}

/// Whether an instruction is more than a bracket, or a mark that nothing gets there.
pub fn does_work(operator: &Operator) -> bool {
    use Operator::*;
    !matches!(operator, Block { .. } | Loop { .. } | Else | End | Nop | Unreachable)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(body: &str) -> Vec<u32> {
        let module = wat::parse_str(format!("(module (tag $t) (func $f (param i32) {body}))")).unwrap();
        blocks(&module).unwrap().iter().map(|block| block.instructions).collect()
    }

    #[test]
    fn a_block_ends_at_a_branch_a_label_or_a_call() {
        assert_eq!(sizes("(block (drop (local.get 0))) (drop (local.get 0))"), [4]);
        assert_eq!(
            sizes("(if (local.get 0) (then (call $f (local.get 0)) (drop (i32.const 1))))"),
            [2, 2, 2, 0]
        );
        assert_eq!(sizes("(loop (br_if 0 (local.get 0))) (return)"), [0, 2, 1]);
        assert_eq!(sizes("(block (try_table (catch $t 0) (throw $t))) (return)"), [2, 1]);
    }

    #[test]
    fn code_that_no_path_leads_to_is_in_no_block() {
        assert_eq!(
            sizes("(if (local.get 0) (then (return)) (else (return))) (drop (local.get 0))"),
            [2, 1, 1]
        );
        assert_eq!(sizes("(block (return) (br 0)) (drop (local.get 0))"), [1]);
    }
}
