//! Seeds each fault of corpus/faults/ in a copy of the compiler, and checks that
//! `verify` gives its verdict and cause and that the debugging commands name it.
//!
//! `cargo test --release --test faults NAME -- --nocapture` shows one hunt.

#![cfg(unix)]

#[path = "../support/mod.rs"]
#[allow(dead_code, reason = "these tests use only a part of it")]
mod support;

mod fault;
mod tools;

use fault::{Fault, add_healthy_seed};
use support::CHECKOUT;

fn check(name: &str) {
    let fault = Fault::load(name);
    let copy = fault.seeded();
    let (verified, report) = copy.verify("", &fault.verdict);
    println!("$ fixpoint verify\n{}", verified.all());

    let checks = report["checks"].as_array().unwrap().iter();
    let mut failures = checks.flat_map(|check| check["failures"].as_array().into_iter().flatten());
    let names_cause = |failure: &serde_json::Value| {
        let text = ["subject", "message"].map(|key| failure[key].as_str().unwrap()).join("\n");
        failure["verdict"] == report["verdict"] && fault.cause.iter().all(|cause| text.contains(cause))
    };
    assert!(failures.any(names_cause), "no failure names {:?}", fault.cause);

    if !fault.in_seed && !fault.hunt.is_empty() {
        add_healthy_seed(&copy);
    }
    for hunt in &fault.hunt {
        let ran = copy.run(&hunt.command);
        println!("$ fixpoint {}\n{}", hunt.command, ran.all());
        for text in &hunt.prints {
            ran.says(text);
        }
        ran.exits(1);
    }
}

macro_rules! faults {
    ($($name:ident)*) => {
        const FAULTS: &[&str] = &[$(stringify!($name)),*];
        $(#[test] fn $name() { check(stringify!($name)); })*
    };
}

faults! {
    clock cycle endless_loop escape_lost false_tail_call folded_remainder frame_not_popped
    no_output payload_before_tag poisoned_seed randomness root_left_off strings_by_identity
    tail_and tail_annotation tail_arm tail_back_pipe tail_block tail_call_not_emitted tail_else
    tail_guarded_arm tail_let tail_let_rec tail_or tail_pipe tail_short_lambda tail_then
    truncated_output
}

#[test]
fn every_fault_has_a_test() {
    let files = std::fs::read_dir(format!("{CHECKOUT}/corpus/faults")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> =
        names.filter_map(|name| Some(name.strip_suffix(".toml")?.to_owned())).collect();
    names.sort();
    assert_eq!(names, FAULTS);
}
