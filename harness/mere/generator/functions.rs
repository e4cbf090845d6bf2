//! Named functions, for the top level or for a `let`: each is written and brought into scope.

use super::Generator;
use super::scope::{Binding, Origin};
use super::types::{Class, Type};

/// A body no longer than this is within the budget of `//@inline always`.
const SHORT_BODY: usize = 80;

impl Generator {
    /// A `let` or `let rec` without its ending. It must start a line, as it may have a pragma.
    pub(super) fn definition(&mut self, depth: usize) -> String {
        if !self.runs_often() && self.one_in(3) {
            self.shallow_recursion(depth)
        } else {
            self.function(depth)
        }
    }

    fn function(&mut self, depth: usize) -> String {
        let name = self.fresh_name("f");
        let free = self.several(0..3, |this| {
            let class = this.pick(&[Class::Plain, Class::Comparable, Class::Any]);
            this.fresh_type_variable(class)
        });
        let ((header, body, kind), cost) = self.measured(|this| {
            let mut parameters = free.clone();
            let mut header: String = free.iter().map(|kind| this.parameter(kind)).collect();
            let most = this.pick(&[3, 3, 4, 10]);
            for _ in 0..this.random.usize(1..most) {
                let kind = this.any_type(Class::Any, 1);
                header += &this.parameter(&kind);
                parameters.push(kind);
            }
            let result = this.any_type(Class::Any, 2);
            let depth = this.pick(&[depth, depth, 1]);
            (header, this.expression(&result, depth), result.after(&parameters))
        });
        let is_short = body.len() <= SHORT_BODY && !body.contains(['[', '\n']) && cost < 8;
        let pragma = match self.random.u8(..8) {
            0..=3 if is_short => "//@inline always\n",
            0 => "//@inline never\n",
            1 => "//@hot\n",
            2 => "//@cold\n",
            _ => "",
        };
        self.scope.push(Binding { text: name.clone(), kind, free, cost, origin: Origin::Function });
        format!("{pragma}let {name} = {header}\n{body}")
    }

    pub(super) fn fresh_type_variable(&mut self, class: Class) -> Type {
        self.names_made += 1;
        Type::Variable(self.names_made, class)
    }

    /// `fn NAME ->`, with the name brought into scope.
    pub(super) fn parameter(&mut self, kind: &Type) -> String {
        let name = self.bind_fresh(kind);
        match self.annotation(kind) {
            Some(written) if self.one_in(3) => format!("fn ({name}: {written}) -> "),
            _ => format!("fn {name} -> "),
        }
    }
}
