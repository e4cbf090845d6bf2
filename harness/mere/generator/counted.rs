//! Loops over ints whose number of rounds is known when they start, for the unroller: any
//! direction, step, test and remainder, and bounds at the very ends of the range of ints.

use super::Generator;
use super::types::Type;

impl Generator {
    /// An expression of type int.
    pub(super) fn counted_loop(&mut self, depth: usize) -> String {
        let (sign, starts, tests) = self.pick(&[
            ("+", ["0", "(-3)", "int_min", "(int_max - 20)"], [("<", ">="), ("<=", ">"), ("!=", "==")]),
            ("-", ["0", "3", "int_max", "(int_min + 20)"], [(">", "<="), (">=", "<"), ("!=", "==")]),
        ]);
        let (start, (goes_on, stops)) = (self.pick(&starts), self.pick(&tests));
        let step = if goes_on == "!=" { 1 } else { self.random.u8(1..4) };
        let pragma = match self.random.u8(..8) {
            0 | 1 => String::new(),
            factor => format!("//@unroll {factor}\n"),
        };
        let name = self.fresh_name("rounds");
        let again =
            format!("{name} (i {sign} {step}) {} {}", self.pure_arithmetic(2), self.pure_arithmetic(1));
        let body = match self.random.bool() {
            true => format!("if i {goes_on} bound then {again} else a - b + i"),
            false => format!("if i {stops} bound then a - b + i else {again}"),
        };
        let (span, first) = (self.expression(&Type::Int, depth), self.expression(&Type::Int, depth));
        self.cost += 50 * self.repeats;
        format!(
            "(let (bound, first) = ({start} {sign} bit_and {span} 15, {first}) in
{pragma}let rec {name} = fn (i, a, b) -> {body} in\n{name} {start} first 1)"
        )
    }

    /// Over the variables `i`, `a` and `b`.
    pub(super) fn pure_arithmetic(&mut self, depth: usize) -> String {
        let Some(inner) = depth.checked_sub(1) else {
            return self.pick(&["i", "a", "a", "b", "3", "31"]).to_owned();
        };
        let (left, right) = (self.pure_arithmetic(inner), self.pure_arithmetic(inner));
        match self.random.u8(..5) {
            0 => format!("(if {left} < {right} then b else a + i)"),
            _ => format!("({left} {} {right})", self.pick(&["+", "-", "*"])),
        }
    }
}
