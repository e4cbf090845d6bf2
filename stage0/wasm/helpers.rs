//! The small functions that compiled code leans on: a helper's description in, its code out.
//! Allocation moves a pointer through memory that grows, and nothing is ever freed.

use wasm_encoder::{BlockType, Catch};

use super::code::{Code, Position, at};
use super::layout::{
    ARITY_SHIFT, HEAP, HEAP_LIMIT, PAGE_SHIFT, SLACK, SLOT_SHIFT, STR_HEADER, WORD, closure_bits,
};
use super::{Generator, Target};
use crate::stage0::support::diagnostic::Outcome;

const MOST_PAGES: i64 = 1 << 16;
/// In pages. A host can back a part of memory with one only if all of that part is there.
const HUGE_PAGE: i64 = 32;
const THE_TABLE: u32 = 0;
const THE_TAG: u32 = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Helper {
    /// A closure and this many arguments in, the result out.
    Apply(usize),
    /// The code of a partial application that waits for this many arguments. Its environment has
    /// a closure and that closure's first argument.
    Curry(usize),
    /// This many words in, an object that holds them out.
    New(usize),
    /// An object of this many words in, a copy out.
    Copy(usize),
    /// A number of bytes in, their address out.
    Allocate,
    NewStr,
    NewArray,
    /// Makes memory large enough for the heap.
    Grow,
    Divide,
    Remainder,
    Try,
    Throw,
}

impl Helper {
    fn name_and_parameters(self) -> (String, usize) {
        match self {
            Helper::Apply(count) => (format!("apply {count}"), count + 1),
            Helper::Curry(count) => (format!("curry {count}"), count + 1),
            Helper::New(count) => (format!("new {count}"), count),
            Helper::Copy(count) => (format!("copy {count}"), 1),
            Helper::Allocate => ("allocate".into(), 1),
            Helper::NewStr => ("new str".into(), 1),
            Helper::NewArray => ("new array".into(), 1),
            Helper::Grow => ("grow".into(), 0),
            Helper::Divide => ("divide".into(), 2),
            Helper::Remainder => ("remainder".into(), 2),
            Helper::Try => ("try".into(), 2),
            Helper::Throw => ("throw".into(), 0),
        }
    }
}

impl Generator<'_> {
    /// Asks for the helpers whose code depends on all the rest of the program.
    pub fn request_last_helpers(&mut self) {
        for waiting in 1..self.widest_closure {
            let curry = self.function(Target::Helper(Helper::Curry(waiting)));
            self.module.curry_functions.push(curry);
        }
        let throw = Target::Helper(Helper::Throw);
        self.pending.extend(self.requested.get(&throw).map(|function| (*function, throw)));
    }

    /// Gives the function's name.
    pub fn emit_helper(&mut self, helper: Helper) -> Outcome<String> {
        let (name, parameters) = helper.name_and_parameters();
        self.code = Code::new(parameters);
        match helper {
            Helper::Apply(count) => self.emit_apply(count),
            Helper::Curry(count) => self.emit_curry(count),
            Helper::New(count) => self.emit_object(count, |code, position| code.get(position as u32)),
            Helper::Copy(count) => self.emit_object(count, |code, position| code.get(0).field(position)),
            Helper::Allocate => {
                let address = self.claim(|code| code.get(0));
                self.code.get(address);
            }
            Helper::NewStr => self.emit_sequence(STR_HEADER, 1)?,
            Helper::NewArray => self.emit_sequence(WORD, WORD)?,
            Helper::Grow => self.emit_grow()?,
            Helper::Divide => self.emit_divide()?,
            Helper::Remainder => {
                self.check_divisor("_fail_modulo")?;
                self.code.get_all(0..2).op().i64_rem_s();
            }
            Helper::Try => self.emit_try(),
            Helper::Throw if self.module.has_tag => _ = self.code.op().throw(THE_TAG),
            Helper::Throw => _ = self.code.op().unreachable(),
        }
        Ok(format!("<{name}>"))
    }

    /// Tail-calls the closure in `local`, whose `count` arguments are on the stack.
    fn enter_closure(&mut self, local: u32, count: usize) {
        let signature = self.module.word_signature(count + 1, true);
        self.code.get(local).get(local).constant(SLOT_SHIFT).op().i64_shr_u().i32_wrap_i64();
        self.code.op().return_call_indirect(THE_TABLE, signature);
    }

    fn closure_arity(&mut self, local: u32) -> &mut Code {
        self.code.get(local).constant(ARITY_SHIFT).op().i64_shr_u().i64_const(0xFF).i64_and();
        &mut self.code
    }

    fn emit_apply(&mut self, count: usize) {
        self.closure_arity(0).constant(count as i64).op().i64_eq();
        self.code.when().get_all(1..=count);
        self.enter_closure(0, count);
        self.code.end().get_all(0..2);
        if count > 1 {
            self.call_helper(Helper::Apply(1), Position::Inner);
            self.code.get_all(2..=count);
            return self.call_helper(Helper::Apply(count - 1), Position::Tail);
        }
        // The table slot of `<curry N>` is N, which is also its arity.
        self.call_helper(Helper::New(2), Position::Inner);
        self.closure_arity(0).constant(1).op().i64_sub().i64_const(closure_bits(1, 1)).i64_mul().i64_or();
    }

    fn emit_curry(&mut self, count: usize) {
        let environment = count as u32;
        let closure = self.code.get(environment).field(0).stash();
        self.code.get(environment).field(1).get_all(0..count);
        self.enter_closure(closure, count + 1);
    }

    /// Takes as many bytes from the heap as `size` leaves, and gives the local with their address.
    fn claim(&mut self, size: impl Fn(&mut Code) -> &mut Code) -> u32 {
        let address = self.code.take_local();
        self.code.op().global_get(HEAP).local_tee(address);
        size(&mut self.code).op().i64_add().global_set(HEAP);
        self.code.op().global_get(HEAP).global_get(HEAP_LIMIT).i64_gt_u();
        self.code.when();
        self.call_helper(Helper::Grow, Position::Inner);
        self.code.op().drop();
        self.code.end();
        address
    }

    fn emit_object(&mut self, count: usize, word: impl Fn(&mut Code, usize) -> &mut Code) {
        let object = self.claim(|code| code.constant((WORD * count) as i64));
        for position in 0..count {
            word(self.code.get(object).address(), position).set_field(position);
        }
        self.code.get(object);
    }

    /// A length in; a header that holds it, and room for that many items, out.
    fn emit_sequence(&mut self, header: usize, item: usize) -> Outcome<()> {
        self.code.get(0).constant(MOST_PAGES << PAGE_SHIFT).op().i64_ge_u();
        self.code.when();
        self.fail_with("_out_of_memory")?;
        self.code.end();
        let object = self.claim(|code| {
            code.get(0).constant(item as i64).op().i64_mul();
            code.constant((header + WORD - 1) as i64).op().i64_add().i64_const(-(WORD as i64)).i64_and();
            code
        });
        self.code.get(object).address().get(0).op().i64_store32(at(0)).local_get(object);
        Ok(())
    }

    /// Asks for twice the pages that the heap needs, in whole huge pages, and failing that for just enough.
    fn emit_grow(&mut self) -> Outcome<()> {
        self.code.op().global_get(HEAP).i64_const(SLACK).i64_add().i64_const(PAGE_SHIFT).i64_shr_u();
        self.code.constant(1).op().i64_add();
        let needed = self.code.stash();
        let grown = self.code.block();
        for (factor, unit) in [(2, HUGE_PAGE), (1, 1)] {
            self.code.get(needed).constant(factor).op().i64_mul().i64_const(unit - 1).i64_add();
            self.code.constant(-unit).op().i64_and().i32_wrap_i64().memory_size(0).i32_sub();
            self.code.op().memory_grow(0).i32_const(-1).i32_ne();
            self.code.branch_if(grown);
        }
        self.fail_with("_out_of_memory")?;
        self.code.end().op().memory_size(0).i64_extend_i32_u().i64_const(PAGE_SHIFT).i64_shl();
        self.code.constant(SLACK).op().i64_sub().global_set(HEAP_LIMIT).i64_const(0);
        Ok(())
    }

    fn check_divisor(&mut self, failure: &str) -> Outcome<()> {
        self.code.get(1).op().i64_eqz();
        self.code.when();
        self.fail_with(failure)?;
        self.code.end();
        Ok(())
    }

    /// The least int divided by -1 wraps, where the instruction would trap.
    fn emit_divide(&mut self) -> Outcome<()> {
        self.check_divisor("_fail_division")?;
        self.code.get(1).constant(-1).op().i64_eq();
        self.code.when().constant(0).get(0).op().i64_sub().return_();
        self.code.end().get_all(0..2).op().i64_div_s();
        Ok(())
    }

    fn emit_try(&mut self) {
        self.module.has_tag = true;
        self.code.block();
        self.code.op().try_table(BlockType::Empty, [Catch::One { tag: THE_TAG, label: 0 }]);
        self.code.get(0).constant(0);
        self.call_helper(Helper::Apply(1), Position::Inner);
        self.code.op().return_().end();
        self.code.end().get(1);
    }
}
