//! Code for binary operators: the operator and its operands in, code that leaves the result out.

use super::Generator;
use super::code::Position;
use super::derive::Operation;
use super::helpers::Helper;
use super::layout::{STR_HEADER, WORD};
use crate::stage0::support::diagnostic::Outcome;
use crate::stage0::syntax::terms::{Constant, Operator};
use crate::stage0::types::store::Ty;
use crate::stage0::types::typed::Expr;

impl Generator<'_> {
    pub fn binary(&mut self, operator: Operator, ty: Ty, operands: &[Expr; 2]) -> Outcome<()> {
        if operator.is_comparison() {
            self.comparison(operator, ty, operands)?;
            self.code.op().i64_extend_i32_u();
            return Ok(());
        }
        self.values(operands)?;
        let may_trap = !matches!(operands[1], Expr::Literal(Constant::Int(1..)));
        match operator {
            Operator::Concatenate => {
                let concat = self.hook("_concat", 2, None)?;
                self.code.call(concat, Position::Inner);
            }
            Operator::Divide if may_trap => self.call_helper(Helper::Divide, Position::Inner),
            Operator::Remainder if may_trap => self.call_helper(Helper::Remainder, Position::Inner),
            _ => self.instruction(operator),
        }
        Ok(())
    }

    /// The operator on two ints. A comparison leaves an i32.
    fn instruction(&mut self, operator: Operator) {
        let mut op = self.code.op();
        match operator {
            Operator::Add => op.i64_add(),
            Operator::Subtract => op.i64_sub(),
            Operator::Multiply => op.i64_mul(),
            Operator::Divide => op.i64_div_s(),
            Operator::Remainder => op.i64_rem_s(),
            Operator::Equal => op.i64_eq(),
            Operator::NotEqual => op.i64_ne(),
            Operator::Less => op.i64_lt_s(),
            Operator::LessOrEqual => op.i64_le_s(),
            Operator::Greater => op.i64_gt_s(),
            Operator::GreaterOrEqual => op.i64_ge_s(),
            Operator::Concatenate => unreachable!("`++` is a call"),
        };
    }

    /// Leaves an i32.
    pub fn comparison(&mut self, operator: Operator, ty: Ty, operands: &[Expr; 2]) -> Outcome<()> {
        let ground = self.ground(ty)?;
        let is_equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        let has_bare_constructor = operands.iter().any(|operand| matches!(operand, Expr::Variant(_, None)));
        if self.grounds.is_scalar(ground) || (is_equality && has_bare_constructor) {
            self.values(operands)?;
            self.instruction(operator);
            return Ok(());
        }
        if !is_equality {
            self.values(operands)?;
            self.call_operation(Operation::Compare, ground, Position::Inner)?;
            self.code.constant(0);
            self.instruction(operator);
            return Ok(());
        }
        if let [left, Expr::Literal(constant)] = operands {
            self.value(left)?;
            self.equals_constant(constant)?;
        } else {
            self.values(operands)?;
            self.call_operation(Operation::Equal, ground, Position::Inner)?;
            self.code.op().i32_wrap_i64();
        }
        if operator == Operator::NotEqual {
            self.code.op().i32_eqz();
        }
        Ok(())
    }

    /// Replaces the value on the stack with an i32 that says whether it is `constant`.
    pub fn equals_constant(&mut self, constant: &Constant) -> Outcome<()> {
        match constant {
            // A short string's length and bytes fit in one word.
            Constant::Str(text) if STR_HEADER + text.len() <= WORD => {
                let bytes = text.iter().rfold(0, |later: i64, byte| later << 8 | i64::from(*byte));
                let unused_bits = 8 * (WORD - STR_HEADER - text.len()) as i64;
                let word = (bytes << (8 * STR_HEADER) | text.len() as i64) << unused_bits;
                self.code.field(0).constant(unused_bits).op().i64_shl().i64_const(word).i64_eq();
            }
            Constant::Str(text) => {
                let (address, equal) = (self.data.string(text), self.hook("_equal_str", 2, None)?);
                self.code.constant(address).call(equal, Position::Inner).op().i32_wrap_i64();
            }
            _ => {
                let bits = self.data.constant(constant);
                self.code.constant(bits).op().i64_eq();
            }
        }
        Ok(())
    }
}
