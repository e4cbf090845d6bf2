//! A type in, a pattern out, with its names brought into scope; and the matches made of them.

use super::Generator;
use super::scope::Origin;
use super::types::{Class, Declaration, Members, Shape, Type};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Matches every value.
    Total,
    /// May fail to match.
    Partial,
    /// May fail, and binds nothing, so it can be one of several alternatives.
    Nameless,
}

impl Generator {
    /// A `match` or `if let` whose arms come from `arm`.
    pub(super) fn matching(&mut self, depth: usize, arm: &mut dyn FnMut(&mut Self) -> String) -> String {
        let (subject, kind) = self.subject(depth);
        if self.one_in(6) {
            let (pattern, yes) = self.scoped(|this| (this.pattern(&kind, Form::Partial, 2), arm(this)));
            return format!("(if let {pattern} = {subject}\nthen {yes}\nelse {})", arm(self));
        }
        let mut arms = self.several(1..4, |this| {
            this.scoped(|this| format!("\n| {} -> {}", this.guarded_pattern(&kind, depth), arm(this)))
        });
        arms.push(self.scoped(|this| format!("\n| {} -> {}", this.total_pattern(&kind), arm(this))));
        format!("(match {subject} with{})", arms.concat())
    }

    /// By preference a variable with some structure, so that what was built is also taken apart.
    fn subject(&mut self, depth: usize) -> (String, Type) {
        let mut structured = self.visible(Origin::Variable);
        structured.retain(|binding| {
            matches!(
                binding.kind,
                Type::Declared(_)
                    | Type::Built(Shape::Tuple | Shape::List | Shape::Option | Shape::Result, _)
            )
        });
        if let Some(binding) = self.pick_if_any(&structured)
            && !self.one_in(3)
        {
            return (binding.text, binding.kind);
        }
        let kind = self.any_type(Class::Comparable, 2);
        (self.expression(&kind, depth), kind)
    }

    fn guarded_pattern(&mut self, kind: &Type, depth: usize) -> String {
        let pattern = match self.random.u8(..6) {
            0 => self.several(2..4, |this| this.pattern(kind, Form::Nameless, 2)).join(" | "),
            _ => self.pattern(kind, Form::Partial, 3),
        };
        if self.one_in(3) {
            format!("{pattern} when {}", self.expression(&Type::Bool, depth))
        } else {
            pattern
        }
    }

    pub(super) fn total_pattern(&mut self, kind: &Type) -> String {
        self.pattern(kind, Form::Total, 2)
    }

    fn pattern(&mut self, kind: &Type, form: Form, depth: usize) -> String {
        let taken_apart = depth.checked_sub(1).and_then(|inner| self.take_apart(kind, form, inner));
        match taken_apart {
            Some(pattern) if form != Form::Nameless && self.one_in(8) => {
                format!("(({pattern}) as {})", self.bind_fresh(kind))
            }
            Some(pattern) => pattern,
            None if form == Form::Nameless || self.one_in(5) => "_".to_owned(),
            None => self.bind_fresh(kind),
        }
    }

    fn part(&mut self, kind: &Type, form: Form, depth: usize) -> String {
        let depth = if self.one_in(2) { 0 } else { depth };
        self.pattern(kind, form, depth)
    }

    fn take_apart(&mut self, kind: &Type, form: Form, depth: usize) -> Option<String> {
        let cases = match kind {
            Type::Built(Shape::Tuple, parts) => {
                let parts: Vec<String> = parts.iter().map(|part| self.part(part, form, depth)).collect();
                return Some(format!("({})", parts.join(", ")));
            }
            Type::Declared(index) => match self.declarations[*index].clone() {
                Declaration { name, members: Members::Fields(fields), .. } => {
                    return Some(self.record_pattern(&name, fields, form, depth));
                }
                Declaration { members: Members::Constructors(cases), .. } => cases,
            },
            _ if form == Form::Total => return None,
            Type::Int | Type::Bool | Type::Str | Type::Unit => {
                return Some(self.pattern_literal(kind));
            }
            Type::Built(Shape::List, parts) if !self.one_in(4) => {
                return Some(self.list_pattern(&parts[0], form, depth));
            }
            Type::Built(Shape::List, parts) => {
                vec![("Cons".into(), Some(Type::built(Shape::Tuple, &[&parts[0], kind])))]
            }
            _ => self.constructors(kind)?,
        };
        if form == Form::Total && cases.len() > 1 {
            return None;
        }
        Some(match self.pick(&cases) {
            (case, Some(payload)) => format!("({case} ({}))", self.part(&payload, form, depth)),
            (case, None) => format!("({case})"),
        })
    }

    fn record_pattern(
        &mut self,
        name: &str,
        mut fields: Vec<(String, Type)>,
        form: Form,
        depth: usize,
    ) -> String {
        self.random.shuffle(&mut fields);
        fields.truncate(self.random.usize(1..=fields.len()));
        let fields: Vec<String> = fields
            .iter()
            .map(|(field, kind)| format!("{field} = {}", self.part(kind, form, depth)))
            .collect();
        format!("({name} {{ {} }})", fields.join(", "))
    }

    fn list_pattern(&mut self, item: &Type, form: Form, depth: usize) -> String {
        let mut items = self.several(0..3, |this| this.part(item, form, depth));
        if !items.is_empty() && self.one_in(2) {
            items.push(format!("...{}", self.pattern(&item.list(), form, 0)));
        }
        format!("[{}]", items.join(", "))
    }
}
