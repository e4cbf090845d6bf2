//! Large functions: the compiler's work, in fuel, follows their size, and what it builds is right.

use fixpoint::invocation::Limits;
use fixpoint::quantity::Size;

use crate::code::Code;
use crate::compile::{check_within, joined, module, printed};

/// About twice what a step takes, and a fraction of what it would if the work were quadratic.
const FUEL_FOR_A_STEP: u64 = 2_500_000;

fn in_function(body: &str) -> String {
    format!(
        "//@inline never\nlet opaque = fn value -> value;\n\
         //@inline never\nlet main = fn (n: int) ->\n{body};\nmain (list_len (args ()))"
    )
}

/// Every string is still needed at the end, where their digits are counted.
fn strings_live_to_the_end(count: usize) -> String {
    let steps = joined(count, |i| format!("let x{i} = show (n + {i}) in"), "\n");
    let names = joined(count, |i| format!("x{i}"), ", ");
    in_function(&format!("{steps}\nstr_len (str_join \"\" [{names}])"))
}

fn assert_compiles_in_linear_work(source: &str, steps: u64) {
    let outcome = check_within(source, Limits { fuel: Some(steps * FUEL_FOR_A_STEP), ..Limits::default() });
    assert!(outcome.ending.is_success(), "it {}", outcome.describe());
}

#[test]
fn ten_thousand_references_may_be_live_at_once() {
    assert_compiles_in_linear_work(&strings_live_to_the_end(10_000), 10_000);
}

#[test]
fn references_that_wait_long_survive_every_collection() {
    for flags in [&[][..], &["--gc-stress"], &["--gc-stress", "-O0"]] {
        let module = module(&strings_live_to_the_end(700), flags);
        assert_eq!(printed(&module, &[], Limits::default()), "1990");
    }
}

#[test]
fn a_long_function_is_cut_into_parts_that_keep_its_required_tail_call() {
    let steps = joined(4000, |i| format!("let x{} = opaque (x{i} + 1) in", i + 1), "\n");
    let source = format!(
        "//@inline never\nlet opaque = fn value -> value;
//@musttail
let rec ping = fn (x0: int) -> {steps} if x4000 > 20000000 then x4000 else pong x4000
//@musttail
and pong = fn (n: int) -> ping n;
ping 0"
    );
    let module = module(&source, &["--tail-calls=required"]);
    let code = Code::of(&module);
    let longest = code.functions.values().map(Vec::len).max();
    assert!(longest < Some(5000), "{longest:?} instructions");
    let limits = Limits { stack: Size::kib(64), ..Limits::default() };
    assert_eq!(printed(&module, &[], limits), "20004000");
}

#[test]
fn a_copy_of_a_function_stays_within_the_limit_on_parameters() {
    let actions = joined(20, |i| format!("f{i}: int -> int"), ", ");
    let applied = joined(20, |i| format!("f{i} 0"), " + ");
    let values = joined(60, |i| format!("let x{i} = opaque (n + 1) in"), "\n");
    let closure = format!("(\\y -> y + {})", joined(60, |i| format!("x{i}"), " + "));
    let source = in_function(&format!(
        "//@hot\nlet rec all = fn (rounds: int, {actions}) ->\n\
         if rounds == 0 then {applied} else all (rounds - 1) {} in\n{values}\n\
         let f = {closure} in all 1 {1} + all 2 {1}",
        joined(20, |i| format!("f{i}"), " "),
        "f ".repeat(20)
    ));
    assert_eq!(printed(&module(&source, &[]), &[], Limits::default()), "2400");
}
