//! A wanted type in, an expression out, by the forms that belong to that type: literals,
//! operators, constructors and lambdas. At depth 0 they have no effect.

use super::Generator;
use super::types::{Class, Declaration, Members, Shape, Type};

const EDGE_INTS: [&str; 8] =
    ["64", "255", "65536", "2147483648", "4294967297", "(-2147483649)", "int_max", "int_min"];
const STRINGS: [&str; 8] = ["", "a", "b", "ab", "abc", r"a\0b", r#"\"\n\\"#, "longer than 8 é"];

impl Generator {
    pub(super) fn construct(&mut self, wanted: &Type, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match wanted {
            Type::Int | Type::Bool | Type::Str | Type::Unit if depth == 0 => self.literal(wanted),
            Type::Int if self.one_in(4) => self.counted_loop(inner),
            Type::Int => self.arithmetic(inner),
            Type::Bool => self.condition(inner),
            Type::Str => self.text(inner),
            Type::Unit => {
                format!("(if {} then {})", self.expression(&Type::Bool, inner), self.traced(wanted, inner))
            }
            Type::Variable(..) => self.variable(wanted).expect("a parameter has this type"),
            Type::Declared(index) => self.declared(*index, depth),
            Type::Built(shape, parts) => self.built(wanted, *shape, parts, depth),
        }
    }

    fn literal(&mut self, wanted: &Type) -> String {
        match (wanted, self.random.u8(..12)) {
            (Type::Int, 0) => self.pick(&EDGE_INTS).to_owned(),
            (Type::Int, 1) => format!("(-{})", self.random.u8(1..9)),
            _ => self.pattern_literal(wanted),
        }
    }

    /// A literal that is also a pattern.
    pub(super) fn pattern_literal(&mut self, wanted: &Type) -> String {
        match wanted {
            Type::Int => self.random.u8(..6).to_string(),
            Type::Bool => self.random.bool().to_string(),
            Type::Str => format!("\"{}\"", self.pick(&STRINGS)),
            _ => "()".to_owned(),
        }
    }

    fn arithmetic(&mut self, depth: usize) -> String {
        let left = self.expression(&Type::Int, depth);
        match self.random.u8(..10) {
            0 => format!("(-{left})"),
            1 | 2 => format!(
                "({left} {} {})",
                self.pick(&["/", "%"]),
                self.pick(&["1", "2", "3", "7", "8", "10", "(-1)", "(-4)", "4294967296"])
            ),
            3 => format!(
                "({left} {} (bit_or {} 1))",
                self.pick(&["/", "%"]),
                self.expression(&Type::Int, depth)
            ),
            4 => format!("({} {left} {})", self.pick(&["bit_shl", "bit_shr"]), self.random.u8(..12)),
            _ => format!("({left} {} {})", self.pick(&["+", "-", "*"]), self.expression(&Type::Int, depth)),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let (operand, operators): (Type, &[&str]) = match self.random.u8(..4) {
            0 => (Type::Bool, &["&&", "||"]),
            _ => (self.any_type(Class::Comparable, 1), &["==", "!=", "<", "<=", ">", ">="]),
        };
        format!(
            "({} {} {})",
            self.expression(&operand, depth),
            self.pick(operators),
            self.expression(&operand, depth)
        )
    }

    fn text(&mut self, depth: usize) -> String {
        match self.variable(&Type::Str) {
            Some(name) if self.one_in(3) => format!("(clip \"<{{{name}}}|{{str_rev {name}}}>\")"),
            _ => format!(
                "(clip ({} ++ {}))",
                self.expression(&Type::Str, depth),
                self.expression(&Type::Str, depth)
            ),
        }
    }

    fn built(&mut self, wanted: &Type, shape: Shape, parts: &[Type], depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match shape {
            Shape::Tuple => format!("({})", self.each(parts, inner).join(", ")),
            Shape::List => self.list(&parts[0], depth),
            Shape::Option | Shape::Result if depth > 0 && self.one_in(4) => {
                self.early_return(wanted, shape, parts, inner)
            }
            Shape::Option if self.one_in(4) => "None".to_owned(),
            Shape::Option => format!("(Some ({}))", self.expression(&parts[0], inner)),
            Shape::Result if self.one_in(3) => {
                format!("(Err ({}))", self.expression(&parts[1], inner))
            }
            Shape::Result => format!("(Ok ({}))", self.expression(&parts[0], inner)),
            Shape::Vec => format!("(vec_of {})", self.expression(&parts[0].list(), inner)),
            Shape::Map => format!("(map_of {})", self.each(parts, inner).join(" ")),
            Shape::Function => self.lambda(&parts[0], &parts[1], depth),
        }
    }

    fn list(&mut self, item: &Type, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.random.u8(..if depth == 0 { 1 } else { 5 }) {
            1 if *item == Type::Int => format!("(1..{} % 5)", self.expression(item, inner)),
            2 => {
                let longer =
                    format!("({} :: {})", self.expression(item, inner), self.expression(&item.list(), inner));
                if self.runs_often() { format!("(list_take {longer} 4)") } else { longer }
            }
            3 => {
                let source = self.any_type(Class::Any, 0);
                let items = self.expression(&source.list(), inner);
                self.repeated(4, |this| {
                    let name = this.bind_or_shadow(&source);
                    format!(
                        "[{} | {name} <- {items}, {}]",
                        this.expression(item, inner),
                        this.expression(&Type::Bool, inner)
                    )
                })
            }
            _ => format!(
                "[{}]",
                self.several(0..3 + depth.min(1), |this| this.expression(item, inner)).join(", ")
            ),
        }
    }

    fn early_return(&mut self, wanted: &Type, shape: Shape, parts: &[Type], depth: usize) -> String {
        let mut source = parts.to_vec();
        source[0] = self.any_type(Class::Any, 1);
        let value = self.expression(&Type::Built(shape, source.clone()), depth);
        let mark = if shape == Shape::Option { "?" } else { "?!" };
        self.scoped(|this| {
            format!(
                "(let {} = ({value}){mark} in\n{})",
                this.bind_or_shadow(&source[0]),
                this.expression(wanted, depth)
            )
        })
    }

    fn lambda(&mut self, parameter: &Type, result: &Type, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        self.repeated(2, |this| match this.random.u8(..8) {
            0 | 1 if (parameter, result) == (&Type::Int, &Type::Int) => {
                format!("({} {})", this.pick(&["+", "*"]), this.expression(parameter, inner))
            }
            2 if depth > 0 => {
                let middle = this.any_type(Class::Any, 0);
                let steps = [
                    Type::built(Shape::Function, &[parameter, &middle]),
                    Type::built(Shape::Function, &[&middle, result]),
                ];
                format!("({})", this.each(&steps, inner).join(" >> "))
            }
            3 => format!("(\\{} -> {})", this.bind_or_shadow(parameter), this.expression(result, inner)),
            _ => format!("(fn {} -> {})", this.bind_or_shadow(parameter), this.expression(result, inner)),
        })
    }

    fn declared(&mut self, index: usize, depth: usize) -> String {
        let Declaration { name, members, .. } = self.declarations[index].clone();
        let inner = depth.saturating_sub(1);
        match members {
            Members::Constructors(cases) => {
                // The last constructor may be recursive, and must not recur for ever.
                let usable = if depth == 0 { (cases.len() - 1).max(1) } else { cases.len() };
                match self.pick(&cases[..usable]) {
                    (case, Some(payload)) => {
                        format!("({case} ({}))", self.expression(&payload, inner))
                    }
                    (case, None) => format!("({case})"),
                }
            }
            Members::Fields(mut fields) => {
                self.random.shuffle(&mut fields);
                let mut opening = format!("{name} {{");
                if depth > 0 && self.one_in(2) {
                    opening = format!("{{ ({} : {name}) |", self.expression(&Type::Declared(index), inner));
                    fields.truncate(self.random.usize(1..=fields.len()));
                }
                let values: Vec<String> = fields
                    .iter()
                    .map(|(field, kind)| format!("{field} = {}", self.expression(kind, inner)))
                    .collect();
                format!("({opening} {} }})", values.join(", "))
            }
        }
    }
}
