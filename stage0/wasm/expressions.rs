//! Code for expressions, variables and `let`: a typed tree in, code that leaves its value out.
//!
//! Tail position flows into both branches of `if`, every arm of a match and the body of a `let`.
//! The other forms that have one are sugar for these.

use std::ops::Range;

use super::Generator;
use super::closures::Variable;
use super::code::{Label, Position, at};
use crate::stage0::support::diagnostic::Outcome;
use crate::stage0::syntax::terms::Constant;
use crate::stage0::types::typed::{Binder, Definition, Expr, Pattern};

impl Generator<'_> {
    pub fn expression(&mut self, expr: &Expr, position: Position) -> Outcome<()> {
        match expr {
            Expr::Variable(binder) => self.variable(*binder),
            Expr::Use(member, types) => self.use_member(*member, types, position)?,
            Expr::Intrinsic(name, ty, arguments) => self.intrinsic(name, *ty, arguments, position)?,
            Expr::Lambda(member) => self.lambda(*member)?,
            Expr::Apply(function, arguments) => self.application(function, arguments, position)?,
            Expr::Let(definitions, body) => self.let_chain(definitions, body, position)?,
            Expr::If(parts) => self.conditional(parts, position)?,
            Expr::Match(subject, arms) => self.match_arms(subject, arms, position)?,
            Expr::Binary(operator, ty, operands) => self.binary(*operator, *ty, operands)?,
            Expr::Project(record, field) => {
                self.value(record)?;
                self.code.field(field.position);
            }
            Expr::Literal(_) | Expr::Tuple(_) | Expr::Variant(..) | Expr::List(..) | Expr::Record(..) => {
                self.construct(expr)?
            }
        }
        Ok(())
    }

    pub fn value(&mut self, expr: &Expr) -> Outcome<()> {
        self.expression(expr, Position::Inner)
    }

    pub fn values(&mut self, exprs: &[Expr]) -> Outcome<()> {
        exprs.iter().try_for_each(|expr| self.value(expr))
    }

    pub fn variable(&mut self, variable: Variable) {
        let closures = self.closures;
        let captured_at = self.member.and_then(|member| closures.group(member).slots.get(&variable));
        let own_environment = self.code.parameters.saturating_sub(1) as u32;
        if closures.is_empty_environment(variable) {
            self.code.constant(0);
        } else if closures.is_global(variable) {
            let address = self.data.global(variable);
            self.code.op().i32_const(address).i64_load(at(0));
        } else if self.member.is_some_and(|member| closures.environment(member) == variable) {
            self.code.get(own_environment);
        } else if let Some(slot) = captured_at {
            self.code.get(own_environment).field(*slot);
        } else {
            self.read_local(variable);
        }
    }

    /// Code only ever branches forwards, so a local is free once its last read has been written.
    /// A long chain of `let`s then needs few.
    fn read_local(&mut self, variable: Variable) {
        self.code.get(self.locals[variable]);
        self.reads_left[variable] -= 1;
        if self.reads_left[variable] == 0 {
            self.code.release([self.locals[variable]]);
        }
    }

    pub fn open_variable(&mut self, variable: Variable, local: u32) {
        self.locals[variable] = local;
        self.reads_left[variable] = self.closures.reads(variable);
    }

    /// Gives a local to each of the variables that is read.
    pub fn open_variables(&mut self, variables: Range<Variable>) {
        for variable in variables.filter(|variable| self.closures.reads(*variable) > 0) {
            let local = self.code.take_local();
            self.open_variable(variable, local);
        }
    }

    /// Moves the value on the stack to a new variable.
    pub fn define_variable(&mut self, variable: Variable) {
        if self.closures.reads(variable) == 0 {
            self.code.op().drop();
        } else {
            let local = self.code.stash();
            self.open_variable(variable, local);
        }
    }

    fn let_chain(&mut self, definitions: &[Definition], body: &Expr, position: Position) -> Outcome<()> {
        for definition in definitions {
            match definition {
                Definition::Bind(pattern, binders, value) => self.bind(pattern, binders.clone(), value)?,
                Definition::Define(members) if self.closures.takes_environment(members.start) => {
                    self.new_environment(members.start)?;
                    self.define_variable(self.closures.environment(members.start));
                }
                Definition::Define(_) => {}
            }
        }
        self.expression(body, position)
    }

    pub fn bind_globals(&mut self, pattern: &Pattern, binders: Range<Binder>, value: &Expr) -> Outcome<()> {
        self.bind(pattern, binders.clone(), value)?;
        for binder in binders.filter(|binder| self.closures.reads(*binder) > 0) {
            let (address, local) = (self.data.global(binder), self.locals[binder]);
            self.code.op().i32_const(address).local_get(local);
            self.code.set_field(0);
            self.code.release([local]);
        }
        Ok(())
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expr; 3], position: Position) -> Outcome<()> {
        let done = self.code.value_block();
        let otherwise = self.code.block();
        self.jump(condition, false, otherwise)?;
        self.expression(yes, position)?;
        self.code.branch(done).end();
        self.expression(no, position)?;
        self.code.end();
        Ok(())
    }

    /// Branches to `label` if the condition comes out as `wanted`.
    pub fn jump(&mut self, condition: &Expr, wanted: bool, label: Label) -> Outcome<()> {
        // `first` alone settles `&&` when it is false, and `||` when it is true.
        let (first, second, settling) = match condition {
            Expr::If(parts) => match &**parts {
                [first, second, Expr::Literal(Constant::Bool(false))] => (first, second, false),
                [first, Expr::Literal(Constant::Bool(true)), second] => (first, second, true),
                _ => return self.jump_on_value(condition, wanted, label),
            },
            _ => return self.jump_on_value(condition, wanted, label),
        };
        if wanted == settling {
            self.jump(first, wanted, label)?;
            return self.jump(second, wanted, label);
        }
        let settled = self.code.block();
        self.jump(first, settling, settled)?;
        self.jump(second, wanted, label)?;
        self.code.end();
        Ok(())
    }

    fn jump_on_value(&mut self, condition: &Expr, wanted: bool, label: Label) -> Outcome<()> {
        match condition {
            Expr::Binary(operator, ty, operands) => self.comparison(*operator, *ty, operands)?,
            _ => {
                self.value(condition)?;
                self.code.op().i32_wrap_i64();
            }
        }
        if !wanted {
            self.code.op().i32_eqz();
        }
        self.code.branch_if(label);
        Ok(())
    }
}
