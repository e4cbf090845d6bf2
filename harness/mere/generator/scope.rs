//! The names that generated code may use, and the estimate of what it costs to run.

use super::Generator;
use super::types::Type;

/// Code that runs more often than this prints nothing and keeps its lists short.
const OFTEN: usize = 64;

#[derive(Clone)]
pub struct Binding {
    /// A name, or an expression that stands for one.
    pub text: String,
    pub kind: Type,
    /// The type variables that each use may choose afresh.
    pub free: Vec<Type>,
    /// About how many steps a call takes.
    pub cost: usize,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Library,
    Function,
    Variable,
}

impl Generator {
    /// A name that no program of the module uses yet.
    pub(super) fn fresh_name(&mut self, stem: &str) -> String {
        self.names_made += 1;
        format!("{stem}{}_{}", self.names_made, self.seed)
    }

    pub(super) fn bind_fresh(&mut self, kind: &Type) -> String {
        let name = self.fresh_name("x");
        self.bind(&name, kind);
        name
    }

    /// Sometimes hides an int or a string, which can always be made again.
    pub(super) fn bind_or_shadow(&mut self, kind: &Type) -> String {
        let variables = self.visible(Origin::Variable).into_iter();
        let simple: Vec<Binding> =
            variables.filter(|binding| matches!(binding.kind, Type::Int | Type::Str)).collect();
        match self.pick_if_any(&simple) {
            Some(hidden) if !matches!(kind, Type::Variable(..)) && self.one_in(6) => {
                self.bind(&hidden.text, kind);
                hidden.text
            }
            _ => self.bind_fresh(kind),
        }
    }

    fn bind(&mut self, name: &str, kind: &Type) {
        let (text, kind) = (name.to_owned(), kind.clone());
        self.scope.push(Binding { text, kind, free: Vec::new(), cost: 0, origin: Origin::Variable });
    }

    /// The bindings of one origin that no later one hides.
    pub(super) fn visible(&self, origin: Origin) -> Vec<Binding> {
        let is_hidden =
            |index: usize| self.scope[index + 1..].iter().any(|later| later.text == self.scope[index].text);
        let indices =
            (0..self.scope.len()).filter(|&index| self.scope[index].origin == origin && !is_hidden(index));
        indices.map(|index| self.scope[index].clone()).collect()
    }

    /// The type variables of which a value is at hand.
    pub(super) fn type_variables(&self) -> Vec<Type> {
        let kinds = self.scope.iter().map(|binding| &binding.kind);
        kinds.filter(|kind| matches!(kind, Type::Variable(..))).cloned().collect()
    }

    /// What `write` binds goes out of scope after it.
    pub(super) fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let written = write(self);
        self.scope.truncate(outer);
        written
    }

    /// Like `scoped`, for code that runs about `times` times.
    pub(super) fn repeated<T>(&mut self, times: usize, write: impl FnOnce(&mut Self) -> T) -> T {
        self.repeats *= times;
        let written = self.scoped(write);
        self.repeats /= times;
        written
    }

    /// Also returns what one run of the written code costs.
    pub(super) fn measured<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (T, usize) {
        let before = self.cost;
        let written = self.scoped(write);
        (written, (self.cost - before) / self.repeats)
    }

    pub(super) fn runs_often(&self) -> bool {
        self.repeats > OFTEN
    }
}
