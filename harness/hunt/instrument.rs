//! A module in; out, the same module keeping a record of its calls.
//!
//! The record lives in a second memory, out of the program's reach, and has a
//! fixed size: a count, the latest calls, and a hash of each block of calls.
//!
//! A global names the traced function on whose behalf code is running. Every
//! function sets it before each call: a traced one to itself, any other to what
//! it found on entry. So it makes no difference to the record whether a helper
//! is inlined, or whether a call is a tail call. Entering the function that is
//! already running is not recorded, so a self call and a loop look alike.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;
use wasm_encoder::{
    BlockType, ConstExpr, Encode, Function, GlobalType, InstructionSink, MemArg, SectionId, ValType,
};
use wasmparser::types::TypesRef;
use wasmparser::{FunctionBody, Operator, Validator, WasmFeatures};

use crate::wasm::extend::{Extension, extend};
use crate::wasm::sections;

/// How many calls share one hash.
pub const BLOCK: u64 = 1 << BLOCK_BITS;
const BLOCK_BITS: i64 = 16;

/// The record stops a run at this many calls.
pub const MOST_CALLS: u64 = BLOCKS * BLOCK;
const BLOCKS: u64 = 1 << 18;

/// The latest calls that are kept: a block, and the one before it.
const KEPT: u64 = 2 * BLOCK;

// The layout of the record, in 64-bit words.
const STOP_AT: u64 = 0;
const COUNT: u64 = 1;
const LATEST: u64 = 2;
const HASHES: u64 = LATEST + KEPT;
const PAGES: u64 = (8 * (HASHES + BLOCKS)).div_ceil(1 << 16);

/// Each call is added to its block's hash, which is rotated before and multiplied after.
const HASH_ROTATION: i64 = 23;
const HASH_MULTIPLIER: i64 = 0x517c_c1b7_2722_0a95;

const FUNCTION_TYPE: u8 = 0x60;

/// One call, between traced functions. Their numbers start from 1; 0 is the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub caller: u32,
    pub callee: u32,
}

/// The record that a run left.
pub struct Record(pub Vec<u8>);

impl Record {
    /// What to start a run with so that it traps on entering call number `stop_at`, from 1.
    pub fn request(stop_at: u64) -> Vec<u8> {
        stop_at.to_le_bytes().to_vec()
    }

    fn word(&self, index: u64) -> u64 {
        let bytes = self.0.get(8 * index as usize..).and_then(<[u8]>::first_chunk);
        bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    pub fn count(&self) -> u64 {
        self.word(COUNT)
    }

    pub fn hash(&self, block: u64) -> u64 {
        self.word(HASHES + block)
    }

    /// The call at `position`, from 0, if it was made and is still kept.
    pub fn call(&self, position: u64) -> Option<Call> {
        let word = self.word(LATEST + position % KEPT);
        let kept = self.count().saturating_sub(KEPT)..self.count();
        kept.contains(&position).then_some(Call { caller: (word >> 32) as u32, callee: word as u32 })
    }
}

/// A module that keeps a record.
pub struct Instrumented {
    pub module: Vec<u8>,
    /// The index of the function that does the recording.
    pub recorder: u32,
    /// Where each stretch of copied code starts, here and in the original.
    copies: Vec<(usize, usize)>,
}

impl Instrumented {
    /// Where the instruction at `offset` is in the original.
    pub fn original_offset(&self, offset: usize) -> Option<usize> {
        let (new, old) = self.copies[..self.copies.partition_point(|(new, _)| *new <= offset)].last()?;
        Some(old + (offset - new))
    }
}

/// `numbers` maps the index of each traced function to its number.
pub fn instrument(module: &[u8], numbers: &HashMap<u32, u32>) -> Result<Instrumented> {
    let types = Validator::new_with_features(WasmFeatures::all()).validate_all(module)?;
    let first_body = sections::imported_functions(&sections::split(module));
    let instrumenter =
        Instrumenter { module, numbers, first_body, types: types.as_ref(), copies: RefCell::default() };
    let module = extend(module, &instrumenter)?;
    let code = sections::split(&module).iter().find(|it| it.is(SectionId::Code)).map(sections::bodies);
    let bodies = code.into_iter().flatten().zip(instrumenter.copies.take());
    let copies =
        bodies.flat_map(|(body, copies)| copies.into_iter().map(move |(new, old)| (body.start + new, old)));
    Ok(Instrumented { copies: copies.collect(), module, recorder: instrumenter.recorder_index() })
}

struct Instrumenter<'a> {
    module: &'a [u8],
    numbers: &'a HashMap<u32, u32>,
    /// The index of the first function that is not imported.
    first_body: u32,
    types: TypesRef<'a>,
    /// For each body so far: where each stretch of copied code starts, in that body and in the original module.
    copies: RefCell<Vec<Vec<(usize, usize)>>>,
}

impl Extension for Instrumenter<'_> {
    fn exchange(&self) -> (u32, u64) {
        (self.types.memory_count(), PAGES)
    }

    fn addition(&self, id: SectionId) -> Option<Vec<u8>> {
        let mut entry = Vec::new();
        match id {
            SectionId::Type => {
                entry.push(FUNCTION_TYPE);
                [ValType::I32][..].encode(&mut entry);
                0u32.encode(&mut entry);
            }
            SectionId::Function => self.types.core_type_count_in_module().encode(&mut entry),
            SectionId::Global => {
                GlobalType { val_type: ValType::I32, mutable: true, shared: false }.encode(&mut entry);
                ConstExpr::i32_const(0).encode(&mut entry);
            }
            SectionId::Code => self.recorder().encode(&mut entry),
            _ => return None,
        }
        Some(entry)
    }

    fn rewrite(&self, position: u32, body: &FunctionBody) -> Result<Vec<u8>> {
        let index = self.first_body + position;
        let (mut code, on_behalf_of) = self.declare_one_more_local(index, body)?;
        let mut entry = InstructionSink::new(&mut code);
        match self.numbers.get(&index) {
            Some(&number) => {
                entry.i32_const(number as i32).local_tee(on_behalf_of).call(self.recorder_index())
            }
            None => entry.global_get(self.running_global()).local_set(on_behalf_of),
        };
        let mut operators = body.get_operators_reader()?;
        let mut copies = vec![(code.len(), operators.original_position())];
        while !operators.eof() {
            let (operator, start) = operators.read_with_offset()?;
            if is_call(&operator) {
                InstructionSink::new(&mut code).local_get(on_behalf_of).global_set(self.running_global());
                copies.push((code.len(), start));
            }
            code.extend(&self.module[start..operators.original_position()]);
        }
        self.copies.borrow_mut().push(copies);
        Ok(code)
    }
}

impl Instrumenter<'_> {
    fn recorder_index(&self) -> u32 {
        self.types.function_count()
    }

    fn running_global(&self) -> u32 {
        self.types.global_count()
    }

    /// A body's declarations of locals with an `i32` added, and the index of that.
    fn declare_one_more_local(&self, index: u32, body: &FunctionBody) -> Result<(Vec<u8>, u32)> {
        let signature = self.types[self.types.core_function_at(index)].unwrap_func();
        let mut groups = body.get_locals_reader()?;
        let (start, mut local) = (groups.original_position(), signature.params().len() as u32);
        for _ in 0..groups.get_count() {
            local += groups.read()?.0;
        }
        let mut code = Vec::new();
        (groups.get_count() + 1).encode(&mut code);
        code.extend(&self.module[start..groups.original_position()]);
        1u32.encode(&mut code);
        ValType::I32.encode(&mut code);
        Ok((code, local))
    }

    /// The function that each traced one calls on entry, with its own number.
    fn recorder(&self) -> Function {
        let (callee, call, count, slot) = (0, 1, 2, 3);
        let word =
            |index: u64| MemArg { offset: 8 * index, align: 3, memory_index: self.types.memory_count() };
        let mut function = Function::new([(2, ValType::I64), (1, ValType::I32)]);
        let mut code = function.instructions();
        // Nothing is recorded if the function is already running.
        code.local_get(callee).global_get(self.running_global()).i32_eq().br_if(0);

        // A call is one word: the caller's number, then the callee's.
        code.global_get(self.running_global()).i64_extend_i32_u().i64_const(32).i64_shl();
        code.local_get(callee).i64_extend_i32_u().i64_or().local_set(call);
        code.i32_const(0).i64_load(word(COUNT)).local_set(count);

        // It goes into the ring of the latest calls.
        code.local_get(count).i32_wrap_i64().i32_const(KEPT as i32 - 1).i32_and().i32_const(3).i32_shl();
        code.local_get(call).i64_store(word(LATEST));

        // It goes into its block's hash.
        code.local_get(count).i64_const(BLOCK_BITS).i64_shr_u().i32_wrap_i64().i32_const(3).i32_shl();
        code.local_tee(slot).local_get(slot).i64_load(word(HASHES)).i64_const(HASH_ROTATION).i64_rotl();
        code.local_get(call).i64_add().i64_const(HASH_MULTIPLIER).i64_mul().i64_store(word(HASHES));

        // It is counted, and traps if the run is to stop here.
        code.i32_const(0).local_get(count).i64_const(1).i64_add().local_tee(count).i64_store(word(COUNT));
        code.local_get(count).i32_const(0).i64_load(word(STOP_AT)).i64_eq();
        code.if_(BlockType::Empty).unreachable().end().end();
        function
    }
}

fn is_call(operator: &Operator) -> bool {
    matches!(
        operator,
        Operator::Call { .. }
            | Operator::CallIndirect { .. }
            | Operator::CallRef { .. }
            | Operator::ReturnCall { .. }
            | Operator::ReturnCallIndirect { .. }
            | Operator::ReturnCallRef { .. }
    )
}
