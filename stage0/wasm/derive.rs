//! The operations that follow a type: an operation and a ground type in, a function out.
//!
//! The runtime's hook is used where it has one. Derived code ends in a tail call on the last part
//! of a value, so the length of a list takes no stack.

use std::rc::Rc;

use super::code::{Code, Position};
use super::layout::tag_bits;
use super::specialise::Ground;
use super::{Generator, Target};
use crate::stage0::support::diagnostic::Outcome;
use crate::stage0::types::store::{TUPLE, TypeForm};
use crate::stage0::types::typed::Constructor;

/// Every derived function has two parameters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    /// Two values in, a bool out.
    Equal,
    /// Two values in; a negative, zero or positive int out.
    Compare,
    /// The hash so far and a value in, the hash of both out.
    Hash,
    /// A buffer and a value in. Appends what `show` gives.
    Write,
}

const HASH_MULTIPLIER: i64 = 1_000_003;
const FIRST: u32 = 0;
const SECOND: u32 = 1;

impl Operation {
    fn name(self) -> &'static str {
        match self {
            Operation::Equal => "equal",
            Operation::Compare => "compare",
            Operation::Hash => "hash",
            Operation::Write => "write",
        }
    }

    fn has_two_values(self) -> bool {
        matches!(self, Operation::Equal | Operation::Compare)
    }
}

impl Generator<'_> {
    /// The two arguments are on the stack.
    pub fn call_operation(
        &mut self,
        operation: Operation,
        ground: Ground,
        position: Position,
    ) -> Outcome<()> {
        if operation == Operation::Equal && self.grounds.is_scalar(ground) {
            self.code.op().i64_eq().i64_extend_i32_u();
            return Ok(());
        }
        let hook = if operation == Operation::Hash { None } else { self.operation_hook(operation, ground)? };
        let function = hook.unwrap_or_else(|| self.function(Target::Derived(operation, ground)));
        self.code.call(function, position);
        Ok(())
    }

    /// The runtime's own code for the operation. A hash hook takes only the value.
    fn operation_hook(&mut self, operation: Operation, ground: Ground) -> Outcome<Option<u32>> {
        let declaration = &self.program.types.declarations[self.grounds.head(ground)];
        let name = format!("_{}_{}", operation.name(), declaration.name);
        let exists = declaration.in_runtime && self.program.library.contains_key(name.as_str());
        let arity = if operation == Operation::Hash { 1 } else { 2 };
        exists.then(|| self.hook(&name, arity, Some(ground))).transpose()
    }

    /// Gives the function's name.
    pub fn emit_derived(&mut self, operation: Operation, ground: Ground) -> Outcome<String> {
        self.code = Code::new(2);
        let head = self.grounds.head(ground);
        let declaration = &self.program.types.declarations[head];
        if operation == Operation::Hash
            && let Some(hook) = self.operation_hook(operation, ground)?
        {
            self.code.get(SECOND).call(hook, Position::Inner);
            self.mix_into_hash();
        } else if operation != Operation::Write && self.grounds.is_scalar(ground) {
            self.derive_from_bits(operation);
        } else if head == TUPLE || matches!(declaration.form, TypeForm::Record(_)) {
            self.derive_product(operation, ground)?;
        } else if let TypeForm::Variant(_) = declaration.form {
            self.derive_variant(operation, ground)?;
        } else {
            self.derive_opaque(operation)?;
        }
        Ok(format!("<{} {}>", operation.name(), if head == TUPLE { "tuple" } else { &declaration.name }))
    }

    /// Adds the int on the stack to the hash so far.
    fn mix_into_hash(&mut self) {
        self.code.get(FIRST).constant(HASH_MULTIPLIER).op().i64_mul().i64_add();
    }

    fn derive_from_bits(&mut self, operation: Operation) {
        if operation.has_two_values() {
            self.code.get_all(0..2).op().i64_gt_s();
            self.code.get_all(0..2).op().i64_lt_s().i32_sub().i64_extend_i32_s();
        } else {
            // A constructor's position is in the high half.
            self.code.get(SECOND).get(SECOND).tag().op().i64_extend_i32_u().i64_add();
            self.mix_into_hash();
        }
    }

    /// A function equals nothing and has no order.
    fn derive_opaque(&mut self, operation: Operation) -> Outcome<()> {
        match operation {
            Operation::Equal | Operation::Compare => self.code.constant(0),
            Operation::Hash => self.code.get(FIRST),
            Operation::Write => {
                let write = self.hook("_write_function", 1, None)?;
                self.code.get(FIRST).call(write, Position::Tail)
            }
        };
        Ok(())
    }

    fn field_grounds(&mut self, ground: Ground) -> Outcome<Rc<[Ground]>> {
        match self.grounds.head(ground) {
            TUPLE => Ok(self.grounds.arguments(ground)),
            record => {
                let fields = self.program.types.declarations[record].fields();
                fields.iter().map(|(_, ty)| self.part_ground(ground, *ty)).collect()
            }
        }
    }

    fn derive_product(&mut self, operation: Operation, ground: Ground) -> Outcome<()> {
        let fields = self.field_grounds(ground)?;
        if operation == Operation::Write {
            return self.write_product(ground, &fields);
        }
        if fields.is_empty() {
            self.leave_without_parts(operation);
        }
        for (position, field) in fields.iter().enumerate() {
            self.code.get(FIRST);
            if operation.has_two_values() {
                self.code.field(position);
            }
            self.code.get(SECOND).field(position);
            if position + 1 == fields.len() {
                return self.call_operation(operation, *field, Position::Tail);
            }
            self.call_operation(operation, *field, Position::Inner)?;
            if operation == Operation::Hash {
                self.code.op().local_set(FIRST);
            } else {
                let result = self.code.stash();
                self.code.get(result).constant(i64::from(operation == Operation::Equal)).op().i64_ne();
                self.code.when().get(result).op().return_();
                self.code.end().release([result]);
            }
        }
        Ok(())
    }

    /// The result when there is nothing more to look at.
    fn leave_without_parts(&mut self, operation: Operation) {
        match operation {
            Operation::Hash => self.code.get(FIRST),
            _ => self.code.constant(i64::from(operation == Operation::Equal)),
        };
    }

    fn write_product(&mut self, ground: Ground, fields: &[Ground]) -> Outcome<()> {
        let head = self.grounds.head(ground);
        let record = &self.program.types.declarations[head];
        let (mut text, closer) =
            if head == TUPLE { ("(".to_owned(), ")") } else { (format!("{} {{ ", record.name), " }") };
        for (position, field) in fields.iter().enumerate() {
            if let Some((name, _)) = record.fields().get(position) {
                text = format!("{text}{name} = ");
            }
            self.write_text(&text)?;
            self.write_field(position, *field)?;
            text = if position + 1 < fields.len() { ", " } else { "" }.to_owned();
        }
        self.write_text(&(text + closer))?;
        self.code.constant(0);
        Ok(())
    }

    fn write_text(&mut self, text: &str) -> Outcome<()> {
        let (address, push) = (self.data.string(text.as_bytes()), self.hook("strbuf_push", 2, None)?);
        self.code.get(FIRST).constant(address).call(push, Position::Inner).op().drop();
        Ok(())
    }

    fn write_field(&mut self, position: usize, field: Ground) -> Outcome<()> {
        self.code.get(FIRST).get(SECOND).field(position);
        self.call_operation(Operation::Write, field, Position::Inner)?;
        self.code.op().drop();
        Ok(())
    }

    fn derive_variant(&mut self, operation: Operation, ground: Ground) -> Outcome<()> {
        if operation == Operation::Write
            && let Some((nil, item)) = self.as_list(ground)?
        {
            return self.write_list(nil, item);
        }
        self.derive_from_tags(operation);
        let of = self.grounds.head(ground);
        let constructors = self.program.types.declarations[of].constructors();
        for (position, (name, payload)) in constructors.iter().enumerate() {
            if payload.is_none() && operation != Operation::Write {
                continue;
            }
            self.code.get(SECOND).tag().op().i32_const(position as i32).i32_eq();
            self.code.when();
            if operation == Operation::Write {
                self.write_text(&format!("{name}{}", if payload.is_some() { " " } else { "" }))?;
            }
            if let Some(payload) = payload {
                let payload = self.part_ground(ground, *payload)?;
                self.derive_payload(operation, Constructor { of, position }, payload)?;
            }
            self.code.end();
        }
        self.leave_without_parts(operation);
        Ok(())
    }

    /// Returns if the constructors alone give the answer. A hash takes the constructor in.
    fn derive_from_tags(&mut self, operation: Operation) {
        if operation.has_two_values() {
            self.code.get(FIRST).tag().get(SECOND).tag().op().i32_ne();
            self.code.when();
            match operation {
                Operation::Equal => self.code.op().i64_const(0).return_(),
                _ => self.code.get_all(0..2).op().i64_sub().return_(),
            };
            self.code.end();
        } else if operation == Operation::Hash {
            self.code.get(SECOND).tag().op().i64_extend_i32_u();
            self.mix_into_hash();
            self.code.op().local_set(FIRST);
        }
    }

    fn derive_payload(
        &mut self,
        operation: Operation,
        constructor: Constructor,
        payload: Ground,
    ) -> Outcome<()> {
        if operation.has_two_values() {
            self.fetch_payload(constructor, FIRST);
        } else {
            self.code.get(FIRST);
        }
        self.fetch_payload(constructor, SECOND);
        self.call_operation(operation, payload, Position::Tail)?;
        self.code.op().return_();
        Ok(())
    }

    /// The position of `Nil` and the type of an item, for a type that is only `Nil` and
    /// `Cons of item * self`.
    fn as_list(&mut self, ground: Ground) -> Outcome<Option<(usize, Ground)>> {
        let (nil_position, nil, cons, pair) =
            match self.program.types.declarations[self.grounds.head(ground)].constructors() {
                [(nil, None), (cons, Some(pair))] => (0, nil, cons, *pair),
                [(cons, Some(pair)), (nil, None)] => (1, nil, cons, *pair),
                _ => return Ok(None),
            };
        let is_named_so = &**nil == "Nil" && &**cons == "Cons" && self.program.types.is(pair, TUPLE);
        let pair = self.part_ground(ground, pair)?;
        Ok(match *self.grounds.arguments(pair) {
            [item, rest] if is_named_so && rest == ground => Some((nil_position, item)),
            _ => None,
        })
    }

    fn write_list(&mut self, nil_position: usize, item: Ground) -> Outcome<()> {
        self.write_text("[")?;
        let end = self.code.block();
        self.code.get(SECOND).constant(tag_bits(nil_position)).op().i64_eq();
        self.code.branch_if(end);
        let next_item = self.code.repeat();
        self.write_field(0, item)?;
        self.code.get(SECOND).field(1).op().local_tee(SECOND).i64_const(tag_bits(nil_position)).i64_eq();
        self.code.branch_if(end);
        self.write_text(", ")?;
        self.code.branch(next_item).end().end();
        self.write_text("]")?;
        self.code.constant(0);
        Ok(())
    }
}
