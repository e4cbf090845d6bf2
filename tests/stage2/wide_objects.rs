//! Objects of every kind keep their fields across collections, however wide they are.

use fixpoint::invocation::Limits;

use crate::compile::{joined, module, printed};

const CHURN: &str = "let churn = fn (rounds: int) -> for i in 1..rounds do { show i; () };";

/// The program takes the number of strings to make between building a value and reading it.
fn assert_prints(source: &str, expected: &str) {
    let source = format!("{CHURN}\nlet [rounds] = list_map (args ()) int_of_str;\n{source}");
    for (flags, rounds) in [(&[][..], "300000"), (&["--gc-stress", "-O0"], "30")] {
        assert_eq!(printed(&module(&source, flags), &[rounds], Limits::default()), expected, "{flags:?}");
    }
}

#[test]
fn a_record_larger_than_the_nursery() {
    let (fields, values) =
        (joined(135_000, |i| format!("f{i}: int"), ","), joined(135_000, |i| format!("f{i} = x"), ","));
    let source = format!(
        "{CHURN}\ntype Wide = {{ {fields} }};\n//@inline never\nlet make = fn (x: int) -> Wide {{ {values} }};
let wide = make (list_len (args ()) + 7);\n{{ churn 300000; (wide.f0, wide.f70000, wide.f134999) }}"
    );
    assert_eq!(printed(&module(&source, &[]), &[], Limits::default()), "(7, 7, 7)");
}

/// At 32 KiB it starts out old, and its strings young.
#[test]
fn an_old_record_of_young_strings_and_its_update() {
    let fields = joined(4200, |i| format!("f{i}: {}", if i % 100 == 0 { "str" } else { "int" }), ",");
    let values = joined(4200, |i| format!("f{i} = {}", if i % 100 == 0 { "show (n + 1)" } else { "n" }), ",");
    let source = format!(
        "type Wide = {{ {fields} }};\n//@inline never\nlet make = fn (n: int) -> Wide {{ {values} }};
let old = make (min rounds 7);\nlet new = {{ old | f100 = show (min rounds 9) }};
{{ churn rounds; (old.f100, new.f100, new.f4100, new.f4199) }}"
    );
    assert_prints(&source, r#"("8", "9", "8", 7)"#);
}

#[test]
fn a_wide_variant_with_a_hole_and_a_wide_tuple() {
    let (types, values) =
        (joined(600, |_| "int".to_owned(), " * "), joined(600, |i| format!("n + {i}"), ", "));
    let skipped = joined(599, |_| "_".to_owned(), ", ");
    let source = format!(
        "type chain = End | Link of {types} * chain;
//@tail_mod_cons
let rec build = fn (n: int) -> if n == 0 then End else Link ({values}, build (n - 1));
let rec sum = fn (links: chain) ->
  match links with | End -> 0 | Link ({skipped}, last, rest) -> last + sum rest;
let (links, tuple) = let n = min rounds 1 in (build 300, ({values}));
{{ churn rounds; let ({skipped}, last) = tuple in (sum links, last) }}"
    );
    assert_prints(&source, "(224850, 600)");
}

#[test]
fn functions_that_share_many_captures() {
    let values = joined(1100, |i| format!("let x{i} = show (n + {i}) in"), "\n");
    let total = joined(1100, |i| format!("str_len x{i}"), " + ");
    let source = format!(
        "let make = fn (n: int) -> {values}
let rec ping = fn (k: int) -> if k == 0 then {total} else pong (k - 1)
and pong = fn (k: int) -> list_sum (list_map [k] (\\next -> str_len x1099 + ping next)) in
fn (k: int) -> ping k + str_len x0;
let closure = make (min rounds 0);\n{{ churn rounds; closure 2 }}"
    );
    assert_prints(&source, "3299");
}

/// A long function keeps far values in an object, but not while frames lie in the collector's spare memory.
#[test]
fn a_long_function_under_a_pile_of_frames_does_not_allocate() {
    let values = joined(1600, |i| format!("let x{i} = n * {} in", i + 2), "\n");
    let source = format!(
        "//@inline never\nlet long = fn (n: int) -> {values} {};
//@stackless
let rec sum = fn (n: int) -> if n == 0 then 0 else long n + sum (n - 1);
let kept = [show rounds];\nlet total = sum 2000;\n(total, kept == [show rounds])",
        joined(1600, |i| format!("x{i}"), " + ")
    );
    assert_prints(&source, &format!("({}, true)", (2..1602).sum::<u64>() * (1..=2000).sum::<u64>()));
}
