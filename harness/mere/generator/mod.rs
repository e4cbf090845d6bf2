//! Seeds in, well-typed Mere programs out.
//!
//! A program depends only on its seed. It always ends: recursion counts down, and a running
//! estimate of the cost keeps loops from nesting. It is Core Mere, but for the lines that have a
//! twin, and it says when a refusal is a right answer.

mod builders;
mod calls;
mod counted;
mod expressions;
mod functions;
mod guarded;
mod heaps;
mod patterns;
mod program;
mod recursion;
mod scope;
mod shapes;
mod site;
mod steps;
mod stored;
mod traits;
mod types;
mod values;
mod vectors;

use std::ops::Range;

use fastrand::Rng;

pub use program::{Program, Refusal, module, twin};
use scope::Binding;
use types::Declaration;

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
    /// Whether the code being written must apply no closure that it did not make.
    is_sealed: bool,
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
            is_sealed: false,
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
