//! Code that makes data: a literal, tuple, variant, list or record in, code that leaves it out.
//! One that is made only of constants is static data.

use super::Generator;
use super::code::Position;
use super::helpers::Helper;
use super::layout::{WORD, payload_is_inline, tag_bits};
use crate::stage0::support::diagnostic::Outcome;
use crate::stage0::types::store::TypeId;
use crate::stage0::types::typed::{Constructor, Expr, MOST_PARAMETERS};

impl Generator<'_> {
    pub fn construct(&mut self, expr: &Expr) -> Outcome<()> {
        if self.is_constant(expr) {
            let bits = self.static_value(expr);
            self.code.constant(bits);
            return Ok(());
        }
        match expr {
            Expr::Tuple(items) => {
                self.new_object(items.len(), |generator, position| generator.value(&items[position]))
            }
            Expr::Variant(constructor, Some(payload)) => self.variant(*constructor, payload),
            Expr::List(cons, items, rest) => self.list(*cons, items, rest),
            Expr::Record(id, base, fields) => self.record(*id, base.as_deref(), fields),
            _ => unreachable!("literals and bare constructors are constants"),
        }
    }

    /// The runtime's records may have mutable fields, so each is a new one.
    fn is_constant(&self, expr: &Expr) -> bool {
        let is_plain_data = match expr {
            Expr::Literal(_) | Expr::Tuple(_) | Expr::Variant(..) | Expr::List(..) => true,
            Expr::Record(id, None, _) => !self.program.types.declarations[*id].in_runtime,
            _ => false,
        };
        is_plain_data && expr.all_parts(|part| self.is_constant(part))
    }

    fn static_value(&mut self, expr: &Expr) -> i64 {
        let mut parts = Vec::new();
        expr.each_part(&mut |part| parts.push(self.static_value(part)));
        match expr {
            Expr::Literal(constant) => self.data.constant(constant),
            Expr::Variant(constructor, None) => tag_bits(constructor.position),
            Expr::Variant(constructor, _) if payload_is_inline(&self.program.types, *constructor) => {
                tag_bits(constructor.position) | parts[0]
            }
            Expr::Variant(constructor, _) => tag_bits(constructor.position) | self.data.words(&parts),
            Expr::List(cons, items, _) => {
                let prepend = |rest, item: &i64| tag_bits(cons.position) | self.data.words(&[*item, rest]);
                parts[..items.len()].iter().rfold(parts[items.len()], prepend)
            }
            Expr::Record(_, _, fields) => {
                let mut words = vec![0; fields.len()];
                fields.iter().zip(parts).for_each(|((position, _), bits)| words[*position] = bits);
                self.data.words(&words)
            }
            _ => self.data.words(&parts),
        }
    }

    /// Allocates `count` words, whose values `word` leaves on the stack one by one.
    pub fn new_object(
        &mut self,
        count: usize,
        word: impl Fn(&mut Self, usize) -> Outcome<()>,
    ) -> Outcome<()> {
        if count == 0 {
            self.code.constant(0);
        } else if count <= MOST_PARAMETERS {
            (0..count).try_for_each(|position| word(self, position))?;
            self.call_helper(Helper::New(count), Position::Inner);
        } else {
            self.allocate(count);
            self.fill((0..count).map(|position| (position, position)), word)?;
        }
        Ok(())
    }

    pub fn allocate(&mut self, words: usize) {
        self.code.constant((WORD * words) as i64);
        self.call_helper(Helper::Allocate, Position::Inner);
    }

    /// Sets some words of the object on the stack, and leaves it there.
    fn fill<T>(
        &mut self,
        words: impl Iterator<Item = (usize, T)>,
        word: impl Fn(&mut Self, T) -> Outcome<()>,
    ) -> Outcome<()> {
        let object = self.code.stash();
        for (position, source) in words {
            self.code.get(object).address();
            word(self, source)?;
            self.code.set_field(position);
        }
        self.code.get(object).release([object]);
        Ok(())
    }

    fn variant(&mut self, constructor: Constructor, payload: &Expr) -> Outcome<()> {
        self.value(payload)?;
        if payload_is_inline(&self.program.types, constructor) {
            self.code.low_half();
        } else {
            self.call_helper(Helper::New(1), Position::Inner);
        }
        self.code.mark(tag_bits(constructor.position));
        Ok(())
    }

    /// Each cell is linked to the one before as it is made, so that few values are alive at once.
    fn list(&mut self, cons: Constructor, items: &[Expr], rest: &Expr) -> Outcome<()> {
        let mut last_cell = None;
        for (index, item) in items.iter().enumerate() {
            if let Some(cell) = last_cell {
                self.code.get(cell).address();
            }
            self.value(item)?;
            let is_last = index + 1 == items.len();
            if is_last {
                self.value(rest)?;
            } else {
                self.code.constant(0);
            }
            self.call_helper(Helper::New(2), Position::Inner);
            self.code.mark(tag_bits(cons.position));
            if !is_last {
                let cell = *last_cell.get_or_insert_with(|| self.code.take_local());
                self.code.op().local_tee(cell);
            }
            if index > 0 {
                self.code.set_field(1);
            }
        }
        self.code.release(last_cell);
        Ok(())
    }

    fn record(&mut self, id: TypeId, base: Option<&Expr>, fields: &[(usize, Expr)]) -> Outcome<()> {
        let count = self.program.types.declarations[id].fields().len();
        if let Some(base) = base {
            self.value(base)?;
            self.call_helper(Helper::Copy(count), Position::Inner);
        } else if fields.is_sorted_by_key(|(position, _)| *position) {
            return self.new_object(count, |generator, position| generator.value(&fields[position].1));
        } else {
            self.allocate(count);
        }
        self.fill(fields.iter().map(|(position, value)| (*position, value)), Self::value)
    }
}
