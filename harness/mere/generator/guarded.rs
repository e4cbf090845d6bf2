//! Loops whose bound lies inside a value that does not change, and may be read only once a match
//! or a test has been passed. Each is run on values that pass, and on values that do not.

use super::Generator;
use super::program::{Refusal, Section};
use super::types::{Class, Declaration, Members, Shape, Type};

/// The loop that is being written. Its parameters are `subject`, the counter `i`, and `a` and `b`.
struct Walk {
    /// A call of it, up to the counter.
    again: String,
    /// Whether it opens with a test of the counter against a constant.
    is_counted: bool,
    prints: bool,
}

impl Generator {
    pub(super) fn guarded_loop(&mut self) -> Section {
        let (declaration, kind) = match self.one_in(3) {
            true => (String::new(), self.writable_type(Class::Showable, 2)),
            false => (self.declare_variant(), Type::Declared(self.declarations.len() - 1)),
        };
        let (name, is_local) = (self.fresh_name("walk"), self.one_in(3));
        let again = if is_local { "again".to_owned() } else { format!("{name} subject") };
        let mut walk = Walk { again, is_counted: self.one_in(4), prints: false };
        let opening = if walk.is_counted { "if i > 9 then b else " } else { "" };
        let body = opening.to_owned() + &self.descend(&mut walk, "subject", &kind, 3);
        let is_requested = self.one_in(2);
        let pragma =
            if is_requested { format!("//@unroll {}\n", self.random.u8(2..5)) } else { String::new() };
        let (subject, others) =
            (format!("fn (subject: {}) ->", self.type_text(&kind)), "fn (i: int, a: int, b: int) ->");
        let definition = match is_local {
            true => format!("let {name} = {subject}\n{pragma}let rec again = {others}\n{body} in\nagain;"),
            false => format!("{pragma}let rec {name} = {subject} {others}\n{body};"),
        };
        let mut refusal = Refusal::default();
        if is_requested && !walk.is_counted {
            refusal.allow("UNROLL_BOUNDS");
        }
        if is_requested && walk.prints {
            refusal.demand("EFFECT");
        }
        let subjects = self.subjects(&kind).join(", ");
        let uses = vec![format!(
            "(list_map [{subjects}] (fn subject -> try_or (fn () -> {name} subject 0 1 2) (-1)))"
        )];
        Section { definitions: format!("{declaration}\n{definition}"), uses, refusal }
    }

    /// Values of the type: for a variant, with every constructor.
    fn subjects(&mut self, kind: &Type) -> Vec<String> {
        let mut values = self.several(2..4, |this| this.leaf(kind));
        for (case, payload) in self.constructors(kind).unwrap_or_default() {
            values.push(match payload {
                // Read as anything else, such an int is an address beyond the memory.
                Some(Type::Int) => format!("{case} (-{})", self.random.u8(1..9)),
                Some(payload) => format!("{case} ({})", self.leaf(&payload)),
                None => case,
            });
        }
        values
    }

    /// Takes `value` apart, and somewhere inside it finds a bound and goes round again.
    fn descend(&mut self, walk: &mut Walk, value: &str, kind: &Type, depth: usize) -> String {
        let part = self.fresh_name("part");
        let Some(inner) = depth.checked_sub(1) else {
            return self.measure(walk, value, kind);
        };
        if let Some(cases) = self.constructors(kind) {
            let with_payloads: Vec<_> = cases.iter().filter(|case| case.1.is_some()).cloned().collect();
            let (chosen, _) = self.pick_if_any(&with_payloads).unwrap_or(cases[0].clone());
            let arm = |(case, payload): (String, Option<Type>)| match payload {
                Some(payload) if case == chosen || self.one_in(8) => {
                    format!("\n| {case} {part} -> {}", self.descend(walk, &part, &payload, inner))
                }
                Some(_) => format!("\n| {case} _ -> a"),
                None if case == chosen => format!("\n| {case} -> {}", self.round(walk, "3", "")),
                None => format!("\n| {case} -> i"),
            };
            return format!("(match {value} with{})", cases.into_iter().map(arm).collect::<String>());
        }
        match kind.clone() {
            Type::Built(Shape::Tuple, parts) => {
                let (mut names, chosen) = (vec!["_"; parts.len()], self.random.usize(..parts.len()));
                names[chosen] = &part;
                let rest = self.descend(walk, &part, &parts[chosen], inner);
                format!("(let ({}) = {value} in {rest})", names.join(", "))
            }
            Type::Built(Shape::List, parts) if !self.one_in(4) => {
                let rest = self.descend(walk, &part, &parts[0], inner);
                format!("(match {value} with | [] -> a | [{part}, ..._] -> {rest})")
            }
            Type::Built(Shape::Vec, parts) if self.one_in(3) => {
                let rest = self.descend(walk, &part, &parts[0], inner);
                format!("(if vec_len {value} < 2 then a else let {part} = vec_get {value} 1 in {rest})")
            }
            Type::Declared(index) => {
                let Declaration { name, members: Members::Fields(fields), .. } =
                    self.declarations[index].clone()
                else {
                    unreachable!("a variant has constructors")
                };
                let (field, kind) = self.pick(&fields);
                let rest = self.descend(walk, &part, &kind, inner);
                format!("(let {part} = ({value} : {name}).{field} in {rest})")
            }
            _ => self.measure(walk, value, kind),
        }
    }

    /// A round whose bound is a small number that is read from `value`.
    fn measure(&mut self, walk: &mut Walk, value: &str, kind: &Type) -> String {
        let (guard, bound) = match (kind, self.random.u8(..4)) {
            (Type::Int, 0) if walk.is_counted => (None, value.to_owned()),
            (Type::Int, 0) => (Some(format!("{value} > 12")), value.to_owned()),
            (Type::Int, 1) => (Some(format!("{value} == 0")), format!("12 / {value}")),
            (Type::Int, 2) => (None, format!("13 % {value}")),
            (Type::Int, _) => (None, format!("{value} / 1000000000000000000 + 3")),
            (Type::Str, 0) => (Some(format!("{value} == \"\"")), format!("ord (char_at {value} 0) / 16")),
            (Type::Str, _) => (None, format!("str_len {value}")),
            (Type::Built(Shape::Vec, _), _) => (None, format!("vec_len {value}")),
            (Type::Built(Shape::List, _), _) => (None, format!("list_len {value}")),
            _ => (None, "5".to_owned()),
        };
        // Growing the vector moves the bound while the loop runs.
        let grows = *kind == Type::built(Shape::Vec, &[&Type::Int]) && self.one_in(2);
        let round =
            self.round(walk, &bound, &if grows { format!("store {value} i;") } else { String::new() });
        guard.map_or(round.clone(), |guard| format!("(if {guard} then b else {round})"))
    }

    fn round(&mut self, walk: &mut Walk, bound: &str, write: &str) -> String {
        let effect = match self.random.u8(..24) {
            0 => "trace i ();",
            1 | 2 => "note i ();",
            3 | 4 => "7 / (i - 4);",
            _ => "",
        };
        walk.prints |= effect.starts_with("trace");
        let (first, second) = (self.pure_arithmetic(1), self.pure_arithmetic(0));
        let again = format!("({{ {effect}{write} {} (i + 1) {first} {second} }})", walk.again);
        match self.random.u8(..3) {
            0 => format!("(if i >= {bound} then a + i else {again})"),
            1 => format!("(if {bound} > i then {again} else a + i)"),
            _ => format!("(if i <= {bound} then {again} else a + i)"),
        }
    }
}
