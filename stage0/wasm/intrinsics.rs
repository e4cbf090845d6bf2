//! The operations that the runtime is written over: a name and arguments in, inline code out.
//! stage1/runtime/core/intrinsics.mere declares and describes them.

use wasm_encoder::{InstructionSink, ValType};

use super::Generator;
use super::code::{Position, at};
use super::derive::Operation;
use super::helpers::Helper;
use super::layout::{SCRATCH_ADDRESS, STR_HEADER, WORD};
use crate::stage0::support::diagnostic::{Code, Outcome, Report, refuse};
use crate::stage0::types::store::{Ty, UNIT, WIDE};
use crate::stage0::types::typed::Expr;

/// How the next one or two arguments reach an instruction.
#[derive(Clone, Copy)]
enum Operand {
    /// As it is.
    Word,
    /// Its low half, as an i32.
    Low,
    /// Evaluated and dropped.
    Unused,
    /// A string and an offset: the i32 address of that byte.
    Byte,
    /// An array and an index: the i32 address of the word before that slot.
    Slot,
}

type Instructions = for<'a, 'b> fn(&'a mut InstructionSink<'b>) -> &'a mut InstructionSink<'b>;

/// The intrinsics that are only a few instructions.
fn plain(name: &str) -> Option<(&'static [Operand], Instructions)> {
    use Operand::{Byte, Low, Slot, Unused, Word};
    Some(match name {
        "__and" => (&[Word, Word], |op| op.i64_and()),
        "__or" => (&[Word, Word], |op| op.i64_or()),
        "__xor" => (&[Word, Word], |op| op.i64_xor()),
        "__shift_left" => (&[Word, Word], |op| op.i64_shl()),
        "__shift_right" => (&[Word, Word], |op| op.i64_shr_s()),
        "__shift_right_unsigned" => (&[Word, Word], |op| op.i64_shr_u()),
        "__divide_unsigned" => (&[Word, Word], |op| op.i64_div_u()),
        "__below" => (&[Word, Word], |op| op.i64_lt_u().i64_extend_i32_u()),
        "__leading_zeros" => (&[Word], |op| op.i64_clz()),
        "__str_len" | "__array_len" | "__load32" => (&[Low], |op| op.i64_load32_u(at(0))),
        "__str_get8" => (&[Byte], |op| op.i64_load8_u(at(0))),
        "__str_get32" => (&[Byte], |op| op.i64_load32_u(at(0))),
        "__str_get64" => (&[Byte], |op| op.i64_load(at(0))),
        "__str_set8" => (&[Byte, Word], |op| op.i64_store8(at(0)).i64_const(0)),
        "__str_set32" => (&[Byte, Word], |op| op.i64_store32(at(0)).i64_const(0)),
        "__str_set64" => (&[Byte, Word], |op| op.i64_store(at(0)).i64_const(0)),
        "__str_fill" => (&[Byte, Low, Low], |op| op.memory_fill(0).i64_const(0)),
        "__str_address" => (&[Low], |op| op.i32_const(STR_HEADER as i32).i32_add().i64_extend_i32_u()),
        "__bytes_of_str" | "__str_of_bytes" | "__wide" => (&[Word], |op| op),
        "__array_get" => (&[Slot], |op| op.i64_load(at(WORD))),
        "__array_set" => (&[Slot, Word], |op| op.i64_store(at(WORD)).i64_const(0)),
        "__array_clear" => (&[Unused, Unused], |op| op.i64_const(0)),
        "__trap" => (&[Unused], |op| op.unreachable()),
        "__scratch" => (&[Unused], |op| op.i64_const(SCRATCH_ADDRESS)),
        "__load8" => (&[Low], |op| op.i64_load8_u(at(0))),
        "__load64" => (&[Low], |op| op.i64_load(at(0))),
        "__store8" => (&[Low, Word], |op| op.i64_store8(at(0)).i64_const(0)),
        "__store32" => (&[Low, Word], |op| op.i64_store32(at(0)).i64_const(0)),
        "__store64" => (&[Low, Word], |op| op.i64_store(at(0)).i64_const(0)),
        "__memory_copy" => (&[Low, Low, Low], |op| op.memory_copy(0, 0).i64_const(0)),
        _ => return None,
    })
}

impl Generator<'_> {
    pub fn intrinsic(&mut self, name: &str, ty: Ty, arguments: &[Expr], position: Position) -> Outcome<()> {
        match (name, arguments) {
            ("__str_new", [_]) => self.helper_on(Helper::NewStr, arguments, position),
            ("__array_new", [_]) => self.helper_on(Helper::NewArray, arguments, position),
            ("__try", [_, _]) => self.helper_on(Helper::Try, arguments, position),
            ("__throw", [_]) => {
                self.operands(name, &[Operand::Unused], arguments)?;
                self.helper_on(Helper::Throw, &[], position)
            }
            ("__write", [_, _]) => self.structural(Operation::Write, ty, arguments, position),
            ("__hash", [_]) => {
                self.code.constant(0);
                self.structural(Operation::Hash, ty, arguments, position)
            }
            ("__set", [Expr::Project(record, field), value]) => {
                self.value(record)?;
                self.code.address();
                self.value(value)?;
                self.code.set_field(field.position);
                self.code.constant(0);
                Ok(())
            }
            ("__str_of_byte", [byte]) => {
                self.value(byte)?;
                let table = self.data.one_byte_strings();
                self.code.constant(0xFF).op().i64_and();
                self.code.constant(WORD as i64).op().i64_mul().i64_const(table).i64_add();
                Ok(())
            }
            ("__str_copy", [_, _, _, _, _]) => self.copy_bytes(arguments),
            _ if name.starts_with("__wasi_") => self.wasi_call(name, ty, arguments),
            _ => {
                let (operands, instructions) = plain(name).ok_or_else(|| self.misused(name))?;
                self.operands(name, operands, arguments)?;
                instructions(&mut self.code.op());
                Ok(())
            }
        }
    }

    fn misused(&self, name: &str) -> Box<Report> {
        refuse(Code::Name, self.span(), format!("`{name}` is not an intrinsic that takes these arguments"))
    }

    fn operands(&mut self, name: &str, operands: &[Operand], arguments: &[Expr]) -> Outcome<()> {
        let mut arguments = arguments.iter();
        for operand in operands {
            for _ in 0..if matches!(operand, Operand::Byte | Operand::Slot) { 2 } else { 1 } {
                self.value(arguments.next().ok_or_else(|| self.misused(name))?)?;
            }
            let mut op = self.code.op();
            match operand {
                Operand::Word => &mut op,
                Operand::Low => op.i32_wrap_i64(),
                Operand::Unused => op.drop(),
                Operand::Byte => op.i64_add().i32_wrap_i64().i32_const(STR_HEADER as i32).i32_add(),
                Operand::Slot => op.i64_const(WORD as i64).i64_mul().i64_add().i32_wrap_i64(),
            };
        }
        if arguments.next().is_some() { Err(self.misused(name)) } else { Ok(()) }
    }

    fn helper_on(&mut self, helper: Helper, arguments: &[Expr], position: Position) -> Outcome<()> {
        self.values(arguments)?;
        self.call_helper(helper, position);
        Ok(())
    }

    /// An operation that follows the type of the last argument.
    fn structural(
        &mut self,
        operation: Operation,
        ty: Ty,
        arguments: &[Expr],
        position: Position,
    ) -> Outcome<()> {
        let (parameters, _) = self.program.types.signature(ty);
        let ground = self.ground(parameters[arguments.len() - 1])?;
        self.values(arguments)?;
        self.call_operation(operation, ground, position)
    }

    /// `__str_copy` has its source first, and the instruction has its target first.
    fn copy_bytes(&mut self, arguments: &[Expr]) -> Outcome<()> {
        self.operands("__str_copy", &[Operand::Byte], &arguments[..2])?;
        self.code.op().i64_extend_i32_u();
        let source = self.code.stash();
        self.operands("__str_copy", &[Operand::Byte], &arguments[2..4])?;
        self.code.get(source).address().release([source]);
        self.operands("__str_copy", &[Operand::Low], &arguments[4..])?;
        self.code.op().memory_copy(0, 0).i64_const(0);
        Ok(())
    }

    fn wasi_call(&mut self, name: &str, ty: Ty, arguments: &[Expr]) -> Outcome<()> {
        let types = &self.program.types;
        let (parameters, result) = types.signature(ty);
        let passing = |parameter: &Ty| match parameter {
            _ if types.is(*parameter, UNIT) => (Operand::Unused, None),
            _ if types.is(*parameter, WIDE) => (Operand::Word, Some(ValType::I64)),
            _ => (Operand::Low, Some(ValType::I32)),
        };
        let (operands, passed): (Vec<_>, Vec<_>) = parameters.iter().map(passing).unzip();
        self.operands(name, &operands, arguments)?;
        let result = (!types.is(result, UNIT)).then_some(ValType::I32);
        let import =
            self.module.import(&name["__wasi_".len()..], passed.into_iter().flatten().collect(), result);
        self.code.call_import(import);
        match result {
            Some(_) => self.code.op().i64_extend_i32_u(),
            None => self.code.op().i64_const(0),
        };
        Ok(())
    }
}
