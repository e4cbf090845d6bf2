//! A wanted type in, an expression out, by the forms that can have any type.
//!
//! Every expression is an atom or is in brackets, so it can stand anywhere.

use super::Generator;
use super::scope::Origin;
use super::types::{Class, Members, Shape, Type};

impl Generator {
    pub(super) fn expression(&mut self, wanted: &Type, depth: usize) -> String {
        self.cost += self.repeats;
        let Some(inner) = depth.checked_sub(1) else {
            return self.leaf(wanted);
        };
        let written = match self.random.u8(..36) {
            0..=2 => Some(self.leaf(wanted)),
            3..=9 | 28 | 29 if self.is_sealed => None,
            3..=6 => self.call(Origin::Function, wanted, inner),
            7..=9 => self.call(Origin::Variable, wanted, inner),
            10..=13 => self.call(Origin::Library, wanted, inner),
            14..=21 => Some(self.around(inner, &mut |this| this.expression(wanted, inner))),
            22 | 23 => self.field(wanted, inner),
            24..=26 => Some(self.traced(wanted, inner)),
            // The engine's cost for a throw grows with the depth of the stack.
            27 if !self.runs_often() || self.one_in(16) => Some(self.failure(wanted, inner)),
            28 => Some(self.computed_call(wanted, inner)),
            29 => Some(self.local_function(wanted, inner)),
            _ => None,
        };
        written.unwrap_or_else(|| self.construct(wanted, depth))
    }

    pub(super) fn leaf(&mut self, wanted: &Type) -> String {
        match self.variable(wanted) {
            Some(name) if !self.one_in(6) => name,
            _ => self.construct(wanted, 0),
        }
    }

    /// A construct with the results of `inside` in its tail positions.
    pub(super) fn around(&mut self, depth: usize, inside: &mut dyn FnMut(&mut Self) -> String) -> String {
        self.scoped(|this| match this.random.u8(..10) {
            0 | 1 => format!(
                "(if {}\nthen {}\nelse {})",
                this.expression(&Type::Bool, depth),
                inside(this),
                inside(this)
            ),
            2..=4 => this.matching(depth, inside),
            5 | 6 => format!("({{ {};\n{} }})", this.statement(depth), inside(this)),
            _ => format!("({}{})", this.let_binding(depth), inside(this)),
        })
    }

    /// `let PATTERN = VALUE in`, whose names stay in scope.
    pub(super) fn let_binding(&mut self, depth: usize) -> String {
        let kind = self.any_type(Class::Any, 2);
        let value = self.expression(&kind, depth);
        let pattern = if self.one_in(3) { self.total_pattern(&kind) } else { self.bind_or_shadow(&kind) };
        format!("let {pattern} = {value} in\n")
    }

    /// An effect: on a container in scope, in a loop, or of any expression.
    pub(super) fn statement(&mut self, depth: usize) -> String {
        let mut containers = self.visible(Origin::Variable);
        containers.retain(|binding| matches!(binding.kind, Type::Built(Shape::Vec | Shape::Map, _)));
        if let Some(container) = self.pick_if_any(&containers)
            && let Type::Built(shape, parts) = &container.kind
            && !self.one_in(3)
        {
            let writer = if *shape == Shape::Vec { "store" } else { "put" };
            return format!("({writer} {} {})", container.text, self.each(parts, depth).join(" "));
        }
        let kind = self.any_type(Class::Any, 1);
        match self.random.u8(..4) {
            0 => self.looping(depth),
            1 => self.traced(&kind, depth),
            2 => self.construct(&Type::Unit, depth + 1),
            _ => self.expression(&kind, depth),
        }
    }

    fn looping(&mut self, depth: usize) -> String {
        let item = self.any_type(Class::Any, 0);
        let items = self.expression(&item.list(), depth);
        self.repeated(4, |this| {
            if this.one_in(3) {
                let turns = this.fresh_name("turns");
                let body = this.statement(depth.saturating_sub(1));
                let round = format!("{{ vec_push {turns} 0; {body}; () }}");
                return format!("(let {turns} = vec_new () in\nwhile vec_len {turns} < 3 do {round})");
            }
            let pragma = this.pick(&["", "", "\n//@unroll never\n"]);
            let name = this.bind_or_shadow(&item);
            format!("({pragma}for {name} in {items} do {})", this.traced(&Type::Unit, depth))
        })
    }

    pub(super) fn each(&mut self, kinds: &[Type], depth: usize) -> Vec<String> {
        kinds.iter().map(|kind| self.expression(kind, depth)).collect()
    }

    /// A value whose moment of evaluation shows in the output.
    pub(super) fn traced(&mut self, wanted: &Type, depth: usize) -> String {
        let effect = if self.runs_often() || self.one_in(2) { "note" } else { "trace" };
        format!("({effect} {} {})", self.random.u32(1..1000), self.expression(wanted, depth))
    }

    fn field(&mut self, wanted: &Type, depth: usize) -> Option<String> {
        let mut fitting = Vec::new();
        for (index, declaration) in self.declarations.iter().enumerate() {
            if let Members::Fields(fields) = &declaration.members
                && !(self.is_sealed && declaration.class == Class::Any)
            {
                let named = fields.iter().filter(|field| field.1 == *wanted);
                fitting.extend(named.map(|field| (index, declaration.name.clone(), field.0.clone())));
            }
        }
        let (index, record, field) = self.pick_if_any(&fitting)?;
        Some(format!("(({} : {record}).{field})", self.expression(&Type::Declared(index), depth)))
    }

    /// Something that may fail, most often under a handler of its own.
    fn failure(&mut self, wanted: &Type, depth: usize) -> String {
        let (number, value) = (self.expression(&Type::Int, depth), self.expression(wanted, depth));
        let risky = match self.random.u8(..4) {
            0 => format!("(if even {number} then fail \"even\" else {value})"),
            1 => format!("(let _ = 1 {} (bit_and {number} 1) in {value})", self.pick(&["/", "%"])),
            2 => format!("(match {number} % 3 with | 0 | 1 -> {value})"),
            _ => format!("(const {value} (char_at \"abc\" {number}))"),
        };
        if self.one_in(4) {
            risky
        } else {
            format!("(try_or (fn () -> {risky}) {})", self.expression(wanted, depth))
        }
    }

    fn computed_call(&mut self, wanted: &Type, depth: usize) -> String {
        let parameters = self.several(1..4, |this| this.any_type(Class::Any, 1));
        let callee = self.expression(&wanted.after(&parameters), depth + 1);
        let arguments = self.each(&parameters, depth);
        self.application(&callee, arguments)
    }

    fn local_function(&mut self, wanted: &Type, depth: usize) -> String {
        self.scoped(|this| {
            let definition = this.definition(depth);
            let first_use = this.call_own_function();
            format!("(\n{definition} in\n{first_use}{})", this.expression(wanted, depth))
        })
    }
}
