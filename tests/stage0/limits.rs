//! Large programs compile and run, and those past a limit are refused. tests/stage2/limits.rs has the
//! limits that the two compilers share, each at its number.

use super::*;

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn a_list_of_20_000_items() {
    let items = repeat(20_000, |item| format!("x + {item},"));
    assert_eq!(output(&format!("let f = fn x -> [{items}]; list_sum (f 1)")), "200010000");
    assert_eq!(output(&format!("list_sum [{}]", items.replace("x + ", ""))), "199990000");
}

#[test]
fn a_chain_of_lets_needs_few_locals() {
    let steps = repeat(60_000, |step| format!("let x{} = x{step} + 1 in\n", step + 1));
    assert_eq!(output(&format!("let f = fn x0 -> {steps} x60000; f 0")), "60000");
    let steps = repeat(60_000, |step| format!("let x{} = x{step}? in let x{0} = Some x{0} in\n", step + 1));
    compile(&format!("let f = fn x0 -> {steps} x60000; f (Some 0)")).unwrap();
}

#[test]
fn a_match_of_5_000_arms() {
    let constructors = repeat(5_000, |arm| format!("| C{arm} of int"));
    let arms = repeat(5_000, |arm| format!("| C{arm} x -> x + {arm}\n"));
    assert_eq!(output(&format!("type t = {constructors}; match C4999 1 with {arms}")), "5000");
    let arms = repeat(5_000, |arm| format!("| \"arm {arm}\" -> {arm}\n"));
    assert_eq!(output(&format!("match \"arm 4999\" with {arms}")), "4999");
}

#[test]
fn a_program_of_100_000_lines() {
    let lines = repeat(100_000, |line| format!("let x{} = x{line} + {line};\n", line + 1));
    assert_eq!(output(&format!("let x0 = 0;\n{lines}x100000")), "4999950000");
}

/// These are the deepest recursions of the parser and of the later passes.
#[test]
fn a_chain_at_the_limit_fits_the_stack() {
    for (start, link, end) in [
        ("let x = true; ", "if x then 1 else ", "2"),
        ("let x = 1; x", " + x", ""),
        ("1", " |> id", ""),
        ("", "id @@ ", "1"),
        ("let x = \"\"; \"", "{x}-", "\""),
    ] {
        compile(&format!("{start}{}{end}", link.repeat(200_000))).unwrap();
    }
}

#[test]
fn types_that_double_are_refused() {
    let values = repeat(100, |step| format!("let x{} = (x{step}, x{step}) in ", step + 1));
    let aliases = repeat(100, |step| format!("type t{} = t{step} * t{step};", step + 1));
    let copies = repeat(100, |step| format!("let f{} = fn x -> f{step} (x, x);", step + 1));
    for source in [
        format!("fn x0 -> {values} 1"),
        format!("type t0 = int; {aliases}"),
        format!("let f0 = show; {copies} f100 1"),
        "type 'a t = End | More of ('a list) t; (End : int t)".to_owned(),
    ] {
        assert_refused(compile(&source), "LIMIT", "more than 10000 parts");
    }
}

#[test]
fn copies_that_double_are_refused_only_where_the_code_follows_the_type() {
    let steps = repeat(40, |step| format!("let f{} = fn x -> f{step} [x] ++ f{step} (Some x);", step + 1));
    assert_refused(compile(&format!("let f0 = show; {steps} f40 1")), "LIMIT", "more than 100000 copies");
    assert!(compile(&format!("let f0 = fn x -> \"\"; {steps} f40 1")).unwrap().len() < 10_000);
}

#[test]
fn derived_code_that_doubles_is_refused() {
    let source =
        "type 'a t = End | List of ('a list) t | Option of ('a option) t | Value of 'a; (End : int t)";
    assert_refused(compile(source), "LIMIT", "more than");
}

#[test]
fn a_function_may_have_as_many_variables_as_an_engine_accepts() {
    let with_variables = |count: usize| {
        let lets = repeat(count, |step| format!("let x{step} = x + 1 in "));
        let sum = repeat(count, |step| format!(" + x{step}"));
        compile(&format!("let f = fn x -> {lets} 0{sum}; f 1"))
    };
    with_variables(50_000).unwrap();
    assert_refused(with_variables(50_001), "LIMIT", "`f` needs more than 50000");
}

#[test]
fn a_function_too_long_for_an_engine_is_refused() {
    let items = format!("[{}];", "x,".repeat(100_000)).repeat(5);
    assert_refused(compile(&format!("let f = fn x -> {{ {items} }}; f 1")), "LIMIT", "bytes of code");
}
