//! Large programs compile and run, and those that double at each step are refused with little work.

use fixpoint::invocation::{Ending, Limits};
use fixpoint::quantity::Size;

use crate::compile::{build_with, check_within, joined, module_of, printed};
use crate::support::built::STAGE2;

/// `input` is 1, and known only at run time, so that nothing folds away.
fn output(source: &str) -> String {
    let source = format!("let input = 1 + list_len (args ());\n{source}");
    printed(&module_of(&build_with(&STAGE2, &source, &[])), &[], Limits::default())
}

/// A refusal takes no more than a few times the work and memory of compiling the compiler.
#[track_caller]
fn assert_refused_as(code: &str, source: &str, text: &str) {
    let limits = Limits { fuel: Some(10_000_000_000), memory: Some(Size::mib(400)), ..Limits::default() };
    let outcome = check_within(source, limits);
    let diagnostics = String::from_utf8_lossy(&outcome.stderr);
    assert!(matches!(outcome.ending, Ending::Exited(1)), "it {}", outcome.describe());
    for part in [&format!("error[{code}]"), "--> program.mere:", text] {
        assert!(diagnostics.contains(part), "no `{part}` in {diagnostics}");
    }
}

#[track_caller]
fn assert_refused(source: &str, text: &str) {
    assert_refused_as("LIMIT", source, text);
}

/// `f0` is needed at 2 to the 40th types.
fn doubling(first: &str) -> String {
    let steps = joined(40, |i| format!("let f{} = fn x -> f{i} [x] ++ f{i} (Some x);", i + 1), "\n");
    format!("let f0 = {first};\n{steps}\nf40 1")
}

#[test]
fn a_list_of_20_000_items() {
    let items = joined(20_000, |item| format!("input + {item}"), ",\n");
    assert_eq!(output(&format!("list_sum [{items}]")), "200010000");
}

#[test]
fn a_chain_of_10_000_lets() {
    let steps = joined(10_000, |i| format!("let x{} = (x{i} * 3 + 1) % 1009 in", i + 1), "\n");
    let expected = (0..10_000).fold(1, |x, _| (x * 3 + 1) % 1009);
    assert_eq!(output(&format!("let f = fn x0 -> {steps} x10000; f input")), expected.to_string());
}

#[test]
fn a_match_of_5_000_arms() {
    let constructors = joined(5_000, |arm| format!("| C{arm} of int"), "\n");
    let arms = joined(5_000, |arm| format!("| C{arm} x -> x + {arm}"), "\n");
    let subject = "if input == 1 then C4999 input else C0 0";
    assert_eq!(output(&format!("type t = {constructors};\nmatch ({subject}) with {arms}")), "5000");
}

#[test]
fn a_program_of_100_000_lines() {
    let section = |i| {
        let steps = joined(9, |step| format!("  let x = x + {step} in"), "\n");
        format!("let f{} = fn (x: int) ->\n{steps} f{i} x;", i + 1)
    };
    let sections = joined(10_000, section, "\n");
    assert_eq!(output(&format!("let f0 = fn (x: int) -> x;\n{sections}\nf10000 input")), "360001");
}

#[test]
fn copies_that_double_are_refused_only_where_the_code_follows_the_type() {
    assert_refused(&doubling("fn x -> show x"), "100000 copies");
    assert_eq!(output(&doubling("fn x -> \"\"").replace("f40 1", "f10 input")), "\"\"");
    module_of(&build_with(&STAGE2, &doubling("fn x -> \"\""), &[]));
}

#[test]
fn a_few_copies_of_a_long_function_are_refused_by_their_size() {
    let long = joined(2_000, |i| format!("show (x, {i})"), " ++ ");
    let steps = doubling(&format!("fn x -> {long}"));
    assert_refused(&steps.replace("f40 1", "f12 1"), "16 MiB of copied source");
}

#[test]
fn derived_code_that_doubles_is_refused() {
    let declare = |others: &str| {
        format!("type 'a t = End | List of ('a list) t | Option of ('a option) t | Value of 'a {others};")
    };
    assert_refused(&format!("{}\nshow (End : int t)", declare("")), "program.mere:2:1");
    let others = joined(2_000, |i| format!("| C{i} of int"), " ");
    assert_refused(&format!("{}\n(End : int t) == End", declare(&others)), "16 MiB of copied source");
}

#[test]
fn forced_inlining_that_doubles_is_refused_at_the_first_function_over_the_budget() {
    let steps = joined(60, |i| format!("//@inline always\nlet f{} = fn x -> f{i} (f{i} x);", i + 1), "\n");
    let source = format!("let f0 = fn (x: int) -> x * x + 1;\n{steps}\nf60 (list_len (args ()))");
    assert_refused_as("INLINE_BUDGET", &source, "`f8` cannot be inlined");
}

#[test]
fn stackless_calls_that_each_save_all_the_earlier_results() {
    let calls = joined(1500, |i| format!("let x{i} = f (n - {i} - 1) in"), "\n");
    let sum = joined(1500, |i| format!("x{i}"), " + ");
    let source = format!("//@stackless\nlet rec f = fn (n: int) -> if n < 0 then 1 else {calls} {sum};\nf 0");
    assert_refused(&source, "save more values");
}
