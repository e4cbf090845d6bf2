//! Code for calls and for functions as values: a typed tree in, code that leaves its value out.
//!
//! A member that is given all of its arguments is called directly. Anything else is a closure, and
//! goes through an `<apply N>` helper. Either way, the last call of all takes the position of the
//! whole application, and so is a `return_call` in tail position.

use super::code::{Code, Position};
use super::helpers::Helper;
use super::layout::closure_bits;
use super::specialise::Instance;
use super::{Generator, Target};
use crate::stage0::support::diagnostic::Outcome;
use crate::stage0::syntax::terms::Operator;
use crate::stage0::types::store::Ty;
use crate::stage0::types::typed::{Expr, MOST_PARAMETERS, MemberId};

impl Generator<'_> {
    pub fn application(&mut self, function: &Expr, arguments: &[Expr], position: Position) -> Outcome<()> {
        let position_before = |later: &[Expr]| if later.is_empty() { position } else { Position::Inner };
        let mut later = arguments;
        match function {
            Expr::Use(member, types) if (1..=later.len()).contains(&self.arity(*member)) => {
                let own;
                (own, later) = later.split_at(self.arity(*member));
                self.values(own)?;
                self.call_member(*member, types, position_before(later))?;
            }
            _ => self.value(function)?,
        }
        // `f a b` applies `f` to `a` before it evaluates `b`, which only an inert `b` cannot tell.
        while let [_, after_first @ ..] = later {
            let inert =
                after_first.iter().take(MOST_PARAMETERS - 1).take_while(|argument| self.is_inert(argument));
            let together;
            (together, later) = later.split_at(1 + inert.count());
            self.values(together)?;
            self.call_helper(Helper::Apply(together.len()), position_before(later));
        }
        Ok(())
    }

    /// Whether an expression has no effect, cannot fail, and reads nothing that can change.
    fn is_inert(&self, expr: &Expr) -> bool {
        let is_inert_itself = match expr {
            Expr::Literal(_) | Expr::Variable(_) | Expr::Use(..) | Expr::Lambda(_) => true,
            Expr::Tuple(_) | Expr::Variant(..) | Expr::List(..) | Expr::Record(_, None, _) => true,
            Expr::Binary(operator, ..) => {
                matches!(operator, Operator::Add | Operator::Subtract | Operator::Multiply)
            }
            Expr::Project(_, field) => !self.program.types.declarations[field.of].in_runtime,
            _ => false,
        };
        is_inert_itself && expr.all_parts(|part| self.is_inert(part))
    }

    fn arity(&self, member: MemberId) -> usize {
        self.program.members[member].parameters.len()
    }

    /// The arguments are on the stack.
    fn call_member(&mut self, member: MemberId, types: &[Ty], position: Position) -> Outcome<()> {
        if self.closures.takes_environment(member) {
            self.variable(self.closures.environment(member));
        }
        let instance = self.instance(member, types)?;
        let function = self.function(Target::Member(instance));
        self.code.call(function, position);
        Ok(())
    }

    pub fn call_helper(&mut self, helper: Helper, position: Position) {
        let function = self.function(Target::Helper(helper));
        self.code.call(function, position);
    }

    /// Calls a function of the runtime on `()`.
    pub fn call_with_unit(&mut self, name: &str) -> Outcome<()> {
        let function = self.hook(name, 1, None)?;
        self.code.constant(0).call(function, Position::Inner);
        Ok(())
    }

    /// Calls a function of the runtime that does not return.
    pub fn fail_with(&mut self, name: &str) -> Outcome<()> {
        self.call_with_unit(name)?;
        self.code.op().unreachable();
        Ok(())
    }

    /// A member where it is not being called.
    pub fn use_member(&mut self, member: MemberId, types: &[Ty], position: Position) -> Outcome<()> {
        let arity = self.arity(member);
        if arity == 0 {
            return match &self.program.members[member].body {
                literal @ Expr::Literal(_) => self.value(literal),
                _ => self.call_member(member, types, position),
            };
        }
        let instance = self.instance(member, types)?;
        if self.closures.takes_environment(member) {
            let bits = self.closure_without_environment(Target::Member(instance), arity);
            self.variable(self.closures.environment(member));
            self.code.low_half().mark(bits);
        } else {
            let bits = self.closure_without_environment(Target::Adapter(instance), arity);
            self.code.constant(bits);
        }
        Ok(())
    }

    pub fn lambda(&mut self, member: MemberId) -> Outcome<()> {
        let instance = self.instance(member, &[])?;
        let bits = self.closure_without_environment(Target::Member(instance), self.arity(member));
        self.new_environment(member)?;
        self.code.mark(bits);
        Ok(())
    }

    fn closure_without_environment(&mut self, target: Target, arity: usize) -> i64 {
        self.widest_closure = self.widest_closure.max(arity);
        let function = self.function(target);
        closure_bits(self.module.table_slot(function), arity)
    }

    pub fn new_environment(&mut self, member: MemberId) -> Outcome<()> {
        let captured = &self.closures.group(member).captured;
        self.new_object(captured.len(), |generator, slot| {
            generator.variable(captured[slot]);
            Ok(())
        })
    }

    /// Gives the function's name.
    pub fn emit_adapter(&mut self, instance: Instance) -> String {
        let (member, arity) = (instance.member, self.arity(instance.member));
        let function = self.function(Target::Member(instance));
        self.code = Code::new(arity + 1);
        self.code.get_all(0..arity).call(function, Position::Tail);
        format!("<closure {}>", self.program.members[member].name)
    }
}
