//! A module in; out, the same module counting how often each of its blocks is entered.
//!
//! Run it with [`Counting::request`] as the invocation's exchange, and give what comes back to
//! [`Counting::counts`]. The calls of one build add up, since each starts with what the last left.

use std::collections::BTreeMap;

use anyhow::Result;
use wasm_encoder::{InstructionSink, MemArg};
use wasmparser::FunctionBody;

use super::blocks::{self, Block, Layout};
use super::extend::{Extension, extend};

const COUNTER_BYTES: usize = size_of::<u64>();
const PAGE_BYTES: usize = 1 << 16;

/// An instrumented module.
pub struct Counting {
    pub module: Vec<u8>,
    /// What it counts, with offsets into the original.
    pub blocks: Vec<Block>,
}

impl Counting {
    /// Counts every block of `module`, which must be valid.
    pub fn of(module: &[u8]) -> Result<Counting> {
        Counting::of_blocks(module, blocks::blocks(module)?)
    }

    /// Counts only `blocks`, which are some of the module's, in order.
    pub fn of_blocks(module: &[u8], blocks: Vec<Block>) -> Result<Counting> {
        let counters = Counters { module, blocks: &blocks, memory: Layout::of(module)?.memories };
        Ok(Counting { module: extend(module, &counters)?, blocks })
    }

    /// What to start a run with.
    pub fn request() -> Option<Vec<u8>> {
        Some(Vec::new())
    }

    /// How often each block was entered, from the exchange that a run left.
    pub fn counts(&self, exchange: &[u8]) -> Vec<u64> {
        let counters = exchange.as_chunks::<COUNTER_BYTES>().0.iter().map(|bytes| u64::from_le_bytes(*bytes));
        counters.chain(std::iter::repeat(0)).take(self.blocks.len()).collect()
    }

    /// How many instructions each function ran itself, by its index. Those that never ran are left out.
    pub fn instructions_by_function(&self, counts: &[u64]) -> BTreeMap<u32, u64> {
        let mut functions = BTreeMap::new();
        for (block, count) in self.blocks.iter().zip(counts).filter(|(_, count)| **count > 0) {
            *functions.entry(block.function).or_default() += count * u64::from(block.instructions);
        }
        functions
    }
}

struct Counters<'a> {
    module: &'a [u8],
    blocks: &'a [Block],
    memory: u32,
}

impl Extension for Counters<'_> {
    fn exchange(&self) -> (u32, u64) {
        (self.memory, (self.blocks.len() * COUNTER_BYTES).div_ceil(PAGE_BYTES) as u64)
    }

    fn rewrite(&self, _: u32, body: &FunctionBody) -> Result<Vec<u8>> {
        let range = body.range();
        let before = |offset| self.blocks.partition_point(|block| block.range.start < offset);
        let (mut code, mut copied) = (Vec::new(), range.start);
        for position in before(range.start)..before(range.end) {
            let start = self.blocks[position].range.start;
            code.extend(&self.module[copied..start]);
            copied = start;
            let offset = (position * COUNTER_BYTES) as u64;
            let counter = MemArg { offset, align: 3, memory_index: self.memory };
            let mut sink = InstructionSink::new(&mut code);
            sink.i32_const(0).i32_const(0).i64_load(counter).i64_const(1).i64_add().i64_store(counter);
        }
        code.extend(&self.module[copied..range.end]);
        Ok(code)
    }
}
