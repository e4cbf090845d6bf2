//! The scaling benchmark's programs, smaller: ten times the size takes at most 15 times the fuel.

use std::iter::successors;

use fixpoint::invocation::Limits;

use crate::compile::check_within;

#[path = "../../harness/mere/bench/shapes.rs"]
mod shapes;

fn compiles_with(fuel: u64, source: &str) -> bool {
    check_within(source, Limits { fuel: Some(fuel), ..Limits::default() }).ending.is_success()
}

#[test]
fn the_work_follows_the_size_in_every_direction() {
    for (direction, size, program) in shapes::DIRECTIONS {
        let (small, large) = (shapes::source(program, size / 2), shapes::source(program, size / 2 * 10));
        // Each step is a quarter more, so 12 times the first that is enough is at most 15 times the need.
        let enough = successors(Some(1_000_000), |fuel| Some(fuel + fuel / 4))
            .take(40)
            .find(|&fuel| compiles_with(fuel, &small))
            .unwrap_or_else(|| panic!("{direction} does not compile"));
        assert!(compiles_with(12 * enough, &large), "{direction} needs more than 12 times {enough}");
    }
}
