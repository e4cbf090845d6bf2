//! Seeds in, the text of a well-typed Core Mere module out.
//!
//! A module holds one program for each seed, and runs the one that its first argument names; its
//! second argument says how deep the deep recursions go. A program depends only on its seed. It
//! always ends: recursion counts down, and a running estimate of the cost keeps loops from nesting.

mod builders;
mod calls;
mod counted;
mod expressions;
mod functions;
mod patterns;
mod recursion;
mod scope;
mod types;
mod values;

use std::ops::Range;

use fastrand::Rng;

use scope::Binding;
use types::{Class, Declaration, Type};

/// The state while one program is written.
struct Generator {
    random: Rng,
    seed: u64,
    names_made: usize,
    declarations: Vec<Declaration>,
    /// The names in scope, innermost last.
    scope: Vec<Binding>,
    /// About how often the code being written runs.
    repeats: usize,
    /// About how many steps the code written so far takes.
    cost: usize,
}

/// The module that holds the programs of `seeds`.
pub fn module(seeds: Range<u64>) -> String {
    let program = |seed| Generator::new(seed).program();
    let programs: String = seeds.clone().map(program).collect();
    let arms: String = seeds.map(|seed| format!("| {seed} -> main_{seed} ()\n")).collect();
    let prelude = include_str!("prelude.mere");
    format!("{prelude}{programs}\nmatch chosen with\n{arms}| _ -> exit 2\n")
}

impl Generator {
    fn new(seed: u64) -> Generator {
        Generator {
            random: Rng::with_seed(seed),
            seed,
            names_made: 0,
            declarations: Vec::new(),
            scope: calls::library(),
            repeats: 1,
            cost: 0,
        }
    }

    fn program(&mut self) -> String {
        let mut parts = vec![format!("\n// ---- Seed {}", self.seed)];
        parts.extend(self.several(1..4, Self::declare_type));
        parts.extend(self.several(0..2, Self::constant));
        parts.extend(self.several(1..4, |this| this.definition(3) + ";"));
        let mut statements = self.several(1..4, Self::observation);
        if self.one_in(2) {
            let (definition, call) = self.deep_recursion();
            parts.push(definition + ";");
            statements.push(format!("observe (fn () -> show {call})"));
        }
        statements.push(self.ending());
        let body = statements.join(";\n");
        parts.push(format!("//@inline never\nlet main_{} = fn () -> {{\n{body} }};\n", self.seed));
        parts.join("\n")
    }

    /// A top-level value. It has no effect, since every program of the module evaluates it.
    fn constant(&mut self) -> String {
        let kind = self.any_type(Class::Comparable, 2);
        let value = self.construct(&kind, 0);
        format!("let {} = {value};", self.bind_fresh(&kind))
    }

    /// Prints the result of one of the functions, and then a value that may depend on it.
    fn observation(&mut self) -> String {
        let kind = self.any_type(Class::Showable, 1);
        let value = self.scoped(|this| this.call_own_function() + &this.expression(&kind, 3));
        format!("observe (fn () ->\nshow ({value}))")
    }

    /// The last statement, where a failure is not caught.
    fn ending(&mut self) -> String {
        let value = self.expression(&Type::Int, 3);
        match self.random.u8(..8) {
            0 => format!("exit (bit_and {value} 63)"),
            1 => format!("if even {value} then fail \"even\" else 0"),
            _ => value,
        }
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.random.usize(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn pick_if_any<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    fn several<T>(&mut self, count: Range<usize>, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.random.usize(count)).map(|_| make(self)).collect()
    }
}
