//! One function's code while it is being written: instructions in, the bytes of a body out.
//! It keeps track of locals, of labels, and of calls, whose indices are known only at the end.

use wasm_encoder::{BlockType, Function, InstructionSink, MemArg, ValType};

/// The most that a call instruction takes.
const CALL_BYTES: usize = 4;

/// Whether an expression's value is the function's result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Tail,
    Inner,
}

/// An open block, by how many blocks are around it.
#[derive(Clone, Copy)]
pub struct Label(u32);

#[derive(Clone, Copy)]
enum Callee {
    Import(u32),
    Defined(u32, Position),
}

pub struct Code {
    pub parameters: usize,
    pub has_result: bool,
    bytes: Vec<u8>,
    /// The calls that belong between the bytes, by offset.
    calls: Vec<(usize, Callee)>,
    open_blocks: u32,
    local_count: u32,
    free_locals: Vec<u32>,
}

/// A memory access at this offset from the address on the stack.
pub fn at(offset: usize) -> MemArg {
    MemArg { offset: offset as u64, align: 0, memory_index: 0 }
}

impl Code {
    pub fn new(parameters: usize) -> Code {
        Code {
            parameters,
            has_result: true,
            bytes: Vec::new(),
            calls: Vec::new(),
            open_blocks: 0,
            local_count: parameters as u32,
            free_locals: Vec::new(),
        }
    }

    /// A function with no parameters and no result.
    pub fn entry_point() -> Code {
        Code { has_result: false, ..Code::new(0) }
    }

    pub fn op(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }

    /// No less than the size of the finished body.
    pub fn len(&self) -> usize {
        self.bytes.len() + CALL_BYTES * (self.calls.len() + 2)
    }

    pub fn local_count(&self) -> usize {
        self.local_count as usize
    }

    pub fn take_local(&mut self) -> u32 {
        self.free_locals.pop().unwrap_or_else(|| {
            self.local_count += 1;
            self.local_count - 1
        })
    }

    pub fn release(&mut self, locals: impl IntoIterator<Item = u32>) {
        self.free_locals.extend(locals);
    }

    /// Takes back locals that were released for a while, and are free again.
    pub fn reclaim(&mut self, locals: &[u32]) {
        for local in locals {
            let position = self.free_locals.iter().rposition(|free| free == local);
            self.free_locals.swap_remove(position.expect("borrowed locals are released"));
        }
    }

    /// Moves the value on the stack to a local, which the caller releases.
    pub fn stash(&mut self) -> u32 {
        let local = self.take_local();
        self.op().local_set(local);
        local
    }

    pub fn get(&mut self, local: u32) -> &mut Code {
        self.op().local_get(local);
        self
    }

    pub fn get_all(&mut self, locals: impl IntoIterator<Item = usize>) -> &mut Code {
        locals.into_iter().fold(self, |code, local| code.get(local as u32))
    }

    pub fn constant(&mut self, value: i64) -> &mut Code {
        self.op().i64_const(value);
        self
    }

    pub fn call(&mut self, function: u32, position: Position) -> &mut Code {
        self.calls.push((self.bytes.len(), Callee::Defined(function, position)));
        self
    }

    pub fn call_import(&mut self, import: u32) {
        self.calls.push((self.bytes.len(), Callee::Import(import)));
    }

    /// Opens a block with no result. A branch to its label goes to its `end`.
    pub fn block(&mut self) -> Label {
        self.op().block(BlockType::Empty);
        self.opened()
    }

    pub fn value_block(&mut self) -> Label {
        self.op().block(BlockType::Result(ValType::I64));
        self.opened()
    }

    /// Opens a block whose label is its start.
    pub fn repeat(&mut self) -> Label {
        self.op().loop_(BlockType::Empty);
        self.opened()
    }

    /// Opens a block that runs only if the i32 on the stack is not zero.
    pub fn when(&mut self) -> &mut Code {
        self.op().if_(BlockType::Empty);
        self.opened();
        self
    }

    fn opened(&mut self) -> Label {
        self.open_blocks += 1;
        Label(self.open_blocks)
    }

    pub fn end(&mut self) -> &mut Code {
        self.op().end();
        self.open_blocks -= 1;
        self
    }

    pub fn branch(&mut self, label: Label) -> &mut Code {
        let depth = self.open_blocks - label.0;
        self.op().br(depth);
        self
    }

    pub fn branch_if(&mut self, label: Label) {
        let depth = self.open_blocks - label.0;
        self.op().br_if(depth);
    }

    pub fn branch_table(&mut self, labels: &[Label], otherwise: Label) {
        let open = self.open_blocks;
        self.op().br_table(labels.iter().map(|label| open - label.0), open - otherwise.0);
    }

    /// The finished body, in a module where `imports` functions come before the defined ones.
    pub fn encode(&self, imports: u32) -> Function {
        let extra_locals = self.local_count - self.parameters as u32;
        let mut body = Function::new((extra_locals > 0).then_some((extra_locals, ValType::I64)));
        let mut copied = 0;
        for &(offset, callee) in &self.calls {
            body.raw(self.bytes[copied..offset].iter().copied());
            copied = offset;
            let mut op = body.instructions();
            match callee {
                Callee::Import(import) => op.call(import),
                Callee::Defined(function, Position::Inner) => op.call(imports + function),
                Callee::Defined(function, Position::Tail) => op.return_call(imports + function),
            };
        }
        body.raw(self.bytes[copied..].iter().copied()).instructions().end();
        body
    }
}
